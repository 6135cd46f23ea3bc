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
	if applied, found := strings.CutPrefix(s.ready.Text("message"), appliedPrefix); found && s.ready.IsTrue() {
		return applied
	}
	if match := progress.FindStringSubmatch(s.reconciling.Text("message")); match != nil {
		return match[2]
	}
	return cmp.Or(s.Text("lastAttemptedRevision"), s.Text("lastAppliedRevision"))
}

// lastRun is the newest entry of the history, which has only runs that got as far as applying.
func (s status) lastRun() (run fields.Map, failed bool) {
	run = s.latest()
	return run, run != nil && run.Text("lastReconciledStatus") != "ReconciliationSucceeded"
}

// failingSince is when the runs of the present revision began to fail, if the history shows that.
func (s status) failingSince() time.Time {
	run, failed := s.lastRun()
	// An entry is reused when the same failure comes back.
	history := s.List("history")
	if !failed || run.Child("metadata").Text("revision") != s.attempted() || !s.specSucceeded() && s.generation > 1 ||
		len(history) > 1 && run.Time("firstReconciled").Before(history[1].Time("lastReconciled")) {
		return time.Time{}
	}
	return run.Time("firstReconciled")
}

func (s status) kustomizationFailure(c fields.Map) health.Verdict {
	verdict, message := failedAt(c), c.Text("message")
	if match := checkedFor.FindStringSubmatch(message); match != nil {
		waited, _ := time.ParseDuration(match[1]) // The time that Flux has waited counts towards the grace period.
		verdict.Since = verdict.Since.Add(-waited).Truncate(time.Second)
	}
	verdict.Attempt.Checking = verdict.Reason == reasonHealthCheckFailed
	if run, _ := s.lastRun(); run.Text("lastReconciledStatus") == verdict.Reason {
		verdict.Since = instant.Earliest(verdict.Since, s.failingSince())
	}
	verdict.IsFinal = verdict.Reason == "BuildFailed" && doesNotBuild.MatchString(message) && !remoteBase.MatchString(message)
	return verdict
}

func (s status) runsChecks() bool {
	return !s.ready.IsFalse() && strings.HasPrefix(s.reconciling.Text("message"), "Running health checks")
}

func (s status) kustomizationInFlight(verdict health.Verdict) health.Verdict {
	run, failed := s.lastRun()
	revision, reason := s.attempted(), run.Text("lastReconciledStatus")
	checking := s.runsChecks()
	switch since := s.failingSince(); {
	// A changed ConfigMap or Secret may be the fix.
	case !since.IsZero() && s.spec.Child("postBuild")["substituteFrom"] == nil && (!checking || reason == reasonHealthCheckFailed):
		verdict = health.New(v1alpha1.Failed, reason, "this revision has failed before, and Flux is trying it again")
		waited, _ := time.ParseDuration(run.Text("lastReconciledDuration"))
		verdict.Since, checking = since.Add(-waited).Truncate(time.Second), reason == reasonHealthCheckFailed
	case !failed && s.specSucceeded() && revision != "" && revision == s.Text("lastAppliedRevision") && revision == cmp.Or(s.Text("lastAttemptedRevision"), revision):
		verdict = health.Current()
	}
	if verdict.Attempt.Checking = checking; checking {
		verdict.Attempt.OnlyReason = reasonHealthCheckFailed
	}
	return s.running(verdict)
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
