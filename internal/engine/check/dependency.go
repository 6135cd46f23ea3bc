package check

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// This file finds what a crash may be due to, besides its own revision.

const (
	// maxForeignGuesses bounds the guessed addresses in other namespaces of one container, each of which costs a watch.
	maxForeignGuesses = 2
	// maxNeighbours bounds the Services of a namespace in which any of them may be what an unread setting names.
	maxNeighbours = 100
	// maxStartUp is how long a Pod counts as starting.
	maxStartUp = 10 * time.Minute
	// maxChain bounds the Services that are followed in a row, and maxExplained the Pods that are explained on the way.
	maxChain, maxExplained = 8, 256
	// sameApply is how far apart the writes of one apply may be.
	sameApply = 5 * time.Second
)

// serviceChain has the Services whose Pods are being explained, innermost last.
type serviceChain struct {
	services  []types.UID
	explained int
	// isGuess is whether one of them is followed although nothing is seen to name it.
	isGuess bool
}

// awaitedService returns the name of a Service that a crashing container names or may name, if its Pods are still starting, or
// have become ready since the container's last run began.
func (p *Pass) awaitedService(pod *workload.Pod, c *workload.Container, lastRun time.Time) string {
	if len(p.chain.services) == 0 {
		p.chain.explained = 0
	}
	addresses, isComplete := p.addressesOf(pod, c)
	named := p.firstStarting(addresses, pod, lastRun)
	// Such a guess may delay a failure, but does not end one. Nor does it follow another.
	if named != "" || isComplete || p.Last.Status == v1alpha1.Failed || p.chain.isGuess {
		return named
	}
	p.chain.isGuess = true
	defer func() { p.chain.isGuess = false }()
	return p.firstStarting(p.neighbours(), pod, lastRun)
}

func (p *Pass) firstStarting(addresses []wiring.Address, pod *workload.Pod, lastRun time.Time) string {
	own, guesses := p.Namespace, 0
	defer func() { p.Namespace = own }()
	for _, address := range addresses {
		p.Namespace = cmp.Or(address.Namespace, own)
		isGuess := p.Namespace != own && !address.IsQualified
		if isGuess {
			guesses++
		}
		mayLook := !isGuess || guesses <= maxForeignGuesses
		if mayLook && p.isStarting(p.Named(wiring.ServiceKind, address.Service), pod, lastRun) {
			return text.Join(".", address.Service, address.Namespace)
		}
	}
	return ""
}

// addressesOf returns those in a container's own settings, and in its ConfigMaps. They are not complete if it has a Secret, whose
// data is never read, or a ConfigMap that is too long or may not be read.
func (p *Pass) addressesOf(pod *workload.Pod, c *workload.Container) (addresses []wiring.Address, isComplete bool) {
	addresses, isComplete = slices.Clone(c.Addresses), true
	for _, config := range pod.ConfigOf(c) {
		if config.Kind == wiring.SecretKind {
			isComplete = false
			continue
		}
		found, state := p.Find(lookup.Settings, lookup.ByName(config.Name))
		isComplete = isComplete && state == lookup.Done
		for _, o := range found {
			settings := o.Wiring.(*wiring.Settings)
			addresses, isComplete = append(addresses, settings.Addresses...), isComplete && !settings.HasMore
		}
	}
	// The surest come first, since only a few are followed into other namespaces.
	slices.SortStableFunc(addresses, func(a, b wiring.Address) int { return cmp.Compare(a.Form, b.Form) })
	return addresses, isComplete
}

// neighbours returns the Services of the namespace in order of name, unless there are so many that one is always starting.
func (p *Pass) neighbours() (addresses []wiring.Address) {
	if services, _ := p.FindIn(p.Namespace, lookup.Of(wiring.ServiceKind), lookup.All); len(services) <= maxNeighbours {
		for _, service := range services {
			addresses = append(addresses, wiring.Address{Service: service.Name})
		}
	}
	return slices.SortedFunc(slices.Values(addresses), func(a, b wiring.Address) int { return cmp.Compare(a.Service, b.Service) })
}

func (p *Pass) isStarting(service *lookup.Object, dependent *workload.Pod, lastRun time.Time) bool {
	chain := &p.chain
	if service == nil || len(chain.services) >= maxChain || slices.Contains(chain.services, service.UID) {
		return false
	}
	selector := service.Wiring.(*wiring.Service).Selector
	if len(selector) == 0 {
		return false
	}
	pods := slices.DeleteFunc(p.PodsBy(lookup.ByLabel(selector[0])), func(pod *workload.Pod) bool {
		return !pod.Exposure.IsSelectedBy(selector)
	})
	isServing := func(pod *workload.Pod) bool { return pod.IsReady && pod.ReadyChanged.Before(lastRun) }
	isOwn := func(pod *workload.Pod) bool { return pod.UID == dependent.UID }
	if slices.ContainsFunc(pods, isServing) || slices.ContainsFunc(pods, isOwn) {
		return false
	}
	chain.services = append(chain.services, service.UID)
	defer func() { chain.services = chain.services[:len(chain.services)-1] }()
	return slices.ContainsFunc(pods, func(pod *workload.Pod) bool {
		if !pod.IsReady && !p.Before(pod.Created.Add(maxStartUp)) {
			return false
		}
		// The work could multiply with each Service. Beyond the limit, a Pod gets the benefit of the doubt.
		chain.explained++
		return chain.explained > maxExplained || !p.explainPod(pod).IsHopeless()
	})
}

// oldPodsCrash reports whether Pods of an older revision have begun to crash since the rollout began, with nothing of theirs changed.
func (p *Pass) oldPodsCrash() bool {
	began := p.Workload.Spec().Applied
	for _, pod := range p.Workload.Pods(p, workload.Current) {
		began = instant.Earliest(began, pod.Created)
	}
	// A rollback would undo such a change.
	changedWithRollout := func(need wiring.Need) bool {
		isConfig := need.Kind == wiring.ConfigMapKind || need.Kind == wiring.SecretKind
		if !isConfig || need.IsPullSecret() {
			return false
		}
		config := p.Named(need.Kind, need.Name)
		return config != nil && config.LastChange("").At.After(config.Created) && config.LastChange("").At.Sub(began).Abs() <= sameApply
	}
	return slices.ContainsFunc(p.Workload.Pods(p, workload.Old), func(pod *workload.Pod) bool {
		f := p.explainPod(pod)
		isNewLoop := f.Reason == reasonCrashLoop && !f.LastAttempt.IsZero() && !f.Since.Before(began)
		return isNewLoop && !slices.ContainsFunc(pod.Needs, changedWithRollout)
	})
}
