package check

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

const (
	reasonAwaitingRetry = "AwaitingRetry"
	// retrySlack is added to a back-off, because the kubelet syncs a Pod only periodically.
	retrySlack = 30 * time.Second
)

func init() {
	register(Check{Reason: reasonAwaitingRetry, Doc: "What was missing or wrong has changed, and Kubernetes has not tried again yet."})
}

// notFound matches how Kubernetes says that an object is missing, by its kind.
var notFound = map[string]*regexp.Regexp{
	wiring.ConfigMapKind:              regexp.MustCompile(`configmaps? "([^"]+)" not found`),
	wiring.SecretKind:                 regexp.MustCompile(`secrets? "([^"]+)" not found`),
	wiring.ServiceAccountKind:         regexp.MustCompile(`serviceaccounts? "([^"]+)" not found`),
	wiring.ClaimKind:                  regexp.MustCompile(`persistentvolumeclaims? "([^"]+)" not found`),
	wiring.StorageClassKind:           regexp.MustCompile(`storageclass\S* "([^"]+)" not found`),
	"PriorityClass.scheduling.k8s.io": regexp.MustCompile(`no PriorityClass with name (\S+) was found`),
	"RuntimeClass.node.k8s.io":        regexp.MustCompile(`RuntimeClass "([^"]+)" not found`),
}

var missingKey = regexp.MustCompile(`couldn't find key (\S+) in (ConfigMap|Secret) [^/]+/(\S+)`)

// Missing returns the object that a message of Kubernetes says does not exist. The kind is "" if there is none.
func Missing(message string) (kind, name string) {
	if !strings.Contains(message, " found") {
		return "", ""
	}
	for _, kind := range slices.Sorted(maps.Keys(notFound)) {
		if match := notFound[kind].FindStringSubmatch(message); match != nil {
			return kind, match[1]
		}
	}
	return "", ""
}

// withBlamed makes the object that a message blames an input of a finding, which is dropped if that has long been mended.
// backOff is the longest that whoever wrote the message waits before trying again.
func (p *Pass) withBlamed(f Finding, message string, backOff time.Duration) Finding {
	if match := missingKey.FindStringSubmatch(message); match != nil {
		f.MayNeedSibling = true
		return p.withConfig(f, wiring.Need{Kind: match[2], Name: match[3]}, backOff)
	}
	kind, name := Missing(message)
	if kind == "" {
		return f
	}
	f.MayNeedSibling, f.Blames = true, p.key(kind, name)
	blamed := p.Named(kind, name)
	if blamed == nil {
		return f
	}
	if p.Before(nextTry(f, blamed.Created, backOff)) {
		return awaitingRetry(f, blamed.Created, f.Blames.Kind+" "+name+" exists now")
	}
	return Finding{}
}

// withConfig makes a ConfigMap or a Secret an input of a finding whose attempts cannot be seen.
func (p *Pass) withConfig(f Finding, config wiring.Need, backOff time.Duration) Finding {
	changed := p.lastChange(config).At
	if !changed.After(f.Since) {
		return f
	}
	if p.Before(nextTry(f, changed, backOff)) {
		f.Blames = p.key(config.Kind, config.Name)
		return awaitingRetry(f, changed, config.String()+" has changed")
	}
	f.Since = changed
	return f
}

// lastChange is zero for a ConfigMap or a Secret that cannot be seen.
func (p *Pass) lastChange(config wiring.Need) wiring.Write {
	return cmp.Or(p.Named(config.Kind, config.Name), &lookup.Object{}).LastChange(config.Key)
}

// nextTry is when an attempt must have followed a change. A back-off doubles, so it is never longer than the time spent failing.
func nextTry(f Finding, changed time.Time, backOff time.Duration) time.Time {
	return changed.Add(min(max(changed.Sub(f.Since), 0), backOff) + retrySlack)
}

// awaitingRetry is a finding one of whose inputs has changed since the last attempt.
func awaitingRetry(f Finding, changed time.Time, what string) Finding {
	return Finding{
		Reason: reasonAwaitingRetry, Message: what + ", and the next try is still to come", Effect: finding.BlocksReady,
		Since: f.Since, LastAttempt: changed, Inputs: []finding.Input{{Changed: changed}},
		Evidence: finding.Evidence{Blames: f.Blames, Location: location{Kind: f.Location.Kind, Name: f.Location.Name}},
	}
}
