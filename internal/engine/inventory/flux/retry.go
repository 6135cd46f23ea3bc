package flux

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
)

// Flux retries most failures for ever. One that a retry may mend must have repeated, or the retry must be overdue.

const (
	// soon bounds the wait for a retry that only someone else's change can make succeed. It is the default timeout of a wait.
	soon = 5 * time.Minute
	// lateness is how long after its time a retry may begin, by jitter or in a busy controller.
	lateness = 30 * time.Second
	// These are the defaults of a HelmRelease.
	defaultTimeout, defaultRetryInterval = 5 * time.Minute, 5 * time.Minute
)

func durationOf(holder fields.Map, key string) time.Duration {
	duration, _ := time.ParseDuration(holder.Text(key))
	return duration
}

// doesNotBuild matches the errors that come from the files alone, unless they also match remoteBase.
var (
	doesNotBuild = regexp.MustCompile(`^(kustomize build failed|failed to decode Kubernetes)`)
	remoteBase   = regexp.MustCompile(`://|git@|\.git\b|git fetch`)
)

// kustomizationPatience returns how long the first failure of a Kustomization must last.
func (s status) kustomizationPatience(reason, message string) time.Duration {
	interval := cmp.Or(durationOf(s.spec, "retryInterval"), durationOf(s.spec, "interval"))
	switch {
	case reason == reasonHealthCheckFailed:
		return interval + cmp.Or(durationOf(s.spec, "timeout"), durationOf(s.spec, "interval")) + lateness
	case inventory.IsTransient(message):
		return interval + lateness
	case inventory.IsInvalid(message) || doesNotBuild.MatchString(message) || strings.Contains(message, "path not found"):
		return 0
	case interval < soon:
		return interval + lateness // What is missing, such as a CRD, may come from another Kustomization.
	default:
		return 0
	}
}

var retryingAfter = regexp.MustCompile(`^retrying after (\S+)$`)

// retryInterval returns that of a HelmRelease with the strategy RetryOnFailure, and zero for any other.
func (s status) retryInterval() time.Duration {
	// A feature gate can choose this strategy too, which only the status shows.
	if announced := retryingAfter.FindStringSubmatch(s.reconciling.Text("message")); announced != nil {
		interval, _ := time.ParseDuration(announced[1])
		return interval
	}
	action, _ := s.lastAction()
	if strategy := action.Child("strategy"); strategy.Text("name") == "RetryOnFailure" {
		return cmp.Or(durationOf(strategy, "retryInterval"), defaultRetryInterval)
	}
	return 0
}

// mayRetry reports whether a HelmRelease allows another try after the failures so far.
func (s status) mayRetry() bool {
	action, failures := s.lastAction()
	retries := action.Child("remediation").Count("retries")
	// An action that fails before Helm has stored a release uses up no retry.
	return s.retryInterval() > 0 || retries < 0 || failures <= retries
}

// withReleaseRetries says which retries may mend the failure of a HelmRelease.
func (s status) withReleaseRetries(verdict health.Verdict) health.Verdict {
	action, failures := s.lastAction()
	switch retries := action.Child("remediation").Count("retries"); {
	case inventory.IsInvalid(cmp.Or(s.failedAction().Text("message"), s.message)), !s.isAboutRelease():
	case s.retryInterval() == 0 && retries > 0:
		verdict.Attempt.HasRetryLeft = failures <= retries && failures >= s.Count("failures")
	case s.Count("failures") > 1:
	case s.retryInterval() > 0:
		verdict.Attempt.Patience = s.retryInterval() + s.actionTimeout() + lateness
	case retries < 0:
		verdict.Attempt.Patience = 2*s.actionTimeout() + lateness // A rollback comes first.
	}
	return verdict
}

// lastAction returns the spec of the Helm action that Flux has tried last, and how often that has failed.
func (s status) lastAction() (spec fields.Map, failures int64) {
	action := "install"
	if strings.HasPrefix(s.Condition("Released").Text("reason"), "Upgrade") || s.wasUpgraded() {
		action = "upgrade"
	}
	return s.spec.Child(action), s.Count(action + "Failures")
}

func (s status) actionTimeout() time.Duration {
	action, _ := s.lastAction()
	return cmp.Or(durationOf(action, "timeout"), durationOf(s.spec, "timeout"), defaultTimeout)
}
