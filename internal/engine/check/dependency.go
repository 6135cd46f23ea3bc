package check

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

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
}

// awaitedService returns the name of a Service that a crashing container names, if its Pods are still starting, or have
// become ready since the container's last run began.
func (p *Pass) awaitedService(pod *workload.Pod, c *workload.Container, lastRun time.Time) string {
	own, guesses := p.Namespace, 0
	defer func() { p.Namespace = own }()
	if len(p.chain.services) == 0 {
		p.chain.explained = 0
	}
	for _, address := range c.Addresses {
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

func (p *Pass) isStarting(service *lookup.Object, dependent *workload.Pod, lastRun time.Time) (starting bool) {
	chain := &p.chain
	if service == nil || len(chain.services) >= maxChain || slices.Contains(chain.services, service.UID) {
		return false
	}
	selector := service.Wiring.(*wiring.Service).Selector
	if len(selector) == 0 {
		return false
	}
	chain.services = append(chain.services, service.UID)
	defer func() { chain.services = chain.services[:len(chain.services)-1] }()
	for _, pod := range p.PodsBy(lookup.ByLabel(selector[0])) {
		switch {
		case !pod.Exposure.IsSelectedBy(selector):
		case pod.UID == dependent.UID, pod.IsReady && pod.ReadyChanged.Before(lastRun):
			return false
		case pod.IsReady:
			starting = true
		case p.Before(pod.Created.Add(maxStartUp)) && !starting:
			// The work could multiply with each Service. Beyond the limit, a young Pod gets the benefit of the doubt.
			chain.explained++
			starting = chain.explained > maxExplained || !p.explainPod(pod).IsHopeless()
		}
	}
	return starting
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
