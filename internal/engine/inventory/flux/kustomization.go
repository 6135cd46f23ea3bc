package flux

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
)

const (
	appliedPrefix           = "Applied revision: "
	reasonHealthCheckFailed = "HealthCheckFailed"
)

var (
	// progress matches the Reconciling condition. It is the only place that names a revision before Flux has found the path in it.
	progress = regexp.MustCompile(`^(Fetching manifests|Building manifests|Detecting drift|Running health checks) for revision (\S+)`)
	// doesNotBuild matches the errors that come from the files alone, unless they also match remoteBase.
	doesNotBuild = regexp.MustCompile(`^(kustomize build failed|failed to decode Kubernetes)`)
	remoteBase   = regexp.MustCompile(`://|git@|\.git\b|git fetch|dial tcp|timeout`)
	checkedFor   = regexp.MustCompile(`^health check failed after (\S+):`)
)

// kustomizationRevision prefers the conditions, which Flux writes first.
func (s status) kustomizationRevision() string {
	if applied, found := strings.CutPrefix(s.message, appliedPrefix); found && s.ready.IsTrue() {
		return applied
	}
	if match := progress.FindStringSubmatch(s.reconciling.Text("message")); match != nil {
		return match[2]
	}
	return cmp.Or(s.lastAttempted, s.lastApplied)
}

// lastResult is the reason with which the latest run ended. The history has only runs that got as far as applying.
func (s status) lastResult() string { return s.latest.Text("lastReconciledStatus") }

func (s status) hasLastRunFailed() bool {
	return s.latest != nil && s.lastResult() != "ReconciliationSucceeded"
}

func (s status) isLastRunAttempted() bool {
	return s.latest.Child("metadata").Text("revision") == s.attempted()
}

// failingSince is when the runs of the present revision began to fail, if the history shows that.
func (s status) failingSince() time.Time {
	since := s.latest.Time("firstReconciled")
	hasNewSpec := !s.hasFinishedSpec() && s.generation > 1
	// An entry is reused when the same failure comes back.
	isReused := len(s.history) > 1 && since.Before(s.history[1].Time("lastReconciled"))
	isOutdated := !s.isLastRunAttempted() || hasNewSpec || isReused
	if !s.hasLastRunFailed() || isOutdated {
		return time.Time{}
	}
	return since
}

// backdate makes the time that Flux has waited count towards the grace period.
func backdate(since time.Time, waited string) time.Time {
	duration, _ := time.ParseDuration(waited)
	return since.Add(-duration).Truncate(time.Second)
}

func (s status) kustomizationFailure(c fields.Map) health.Verdict {
	verdict, message := failedAt(c), c.Text("message")
	if match := checkedFor.FindStringSubmatch(message); match != nil {
		verdict.Since = backdate(verdict.Since, match[1])
	}
	verdict.Attempt.Checking = verdict.Reason == reasonHealthCheckFailed
	if s.lastResult() == verdict.Reason {
		verdict.Since = instant.Earliest(verdict.Since, s.failingSince())
	}
	verdict.IsFinal = verdict.Reason == "BuildFailed" && doesNotBuild.MatchString(message) && !remoteBase.MatchString(message)
	return verdict
}

func (s status) runsChecks() bool {
	return !s.ready.IsFalse() && strings.HasPrefix(s.reconciling.Text("message"), "Running health checks")
}

func (s status) kustomizationInFlight(verdict health.Verdict) health.Verdict {
	revision, since := s.attempted(), s.failingSince()
	isChecking, failedChecks := s.runsChecks(), s.lastResult() == reasonHealthCheckFailed
	isPastFailure := isChecking && !failedChecks
	isApplied := revision != "" && revision == s.lastApplied && revision == cmp.Or(s.lastAttempted, revision)
	switch {
	// A changed ConfigMap or Secret may be the fix.
	case !since.IsZero() && !s.substitutesFromObjects() && !isPastFailure:
		verdict = health.New(v1alpha1.Failed, s.lastResult(), "this revision has failed before, and Flux is trying it again")
		verdict.Since, isChecking = backdate(since, s.latest.Text("lastReconciledDuration")), failedChecks
	case !s.hasLastRunFailed() && s.hasFinishedSpec() && isApplied:
		verdict = health.Current()
	}
	if isChecking {
		verdict.Attempt.Checking, verdict.Attempt.OnlyReason = true, reasonHealthCheckFailed
	}
	return s.markRunning(verdict)
}

func (s status) substitutesFromObjects() bool {
	return s.spec.Child("postBuild")["substituteFrom"] != nil
}

// awaitedGroups is health.Attempt.AwaitedGroups.
func (s status) awaitedGroups() string {
	if s.kind == kustomizationKind && s.spec.Text("wait") == "true" {
		return health.AppliedGroups
	}
	var groups []string
	for _, check := range s.spec.List("healthChecks") {
		if check.Text("kind") == v1alpha1.Kind {
			groups = append(groups, check.Text("namespace")+"/"+check.Text("name"))
		}
	}
	return strings.Join(groups, " ")
}
