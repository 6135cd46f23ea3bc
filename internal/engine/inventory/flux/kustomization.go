package flux

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
)

const (
	appliedPrefix           = "Applied revision: "
	reasonHealthCheckFailed = "HealthCheckFailed"
)

var (
	// progress matches the Reconciling condition. It is the only place that names a revision before Flux has found the path in it.
	progress = regexp.MustCompile(`^(Fetching manifests|Building manifests|Detecting drift|Running health checks) for revision (\S+)`)
)

// kustomizationRevision prefers the conditions, which Flux writes first.
func (s status) kustomizationRevision() string {
	if applied, found := strings.CutPrefix(s.message, appliedPrefix); found && s.ready.IsTrue() && !s.isRunning() {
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

// hasNewSpec reports whether Flux has yet to succeed with a changed spec. It may have stamped a failure of the old one with
// the new generation.
func (s status) hasNewSpec() bool { return !s.hasFinishedSpec() && s.generation > 1 }

// failedRuns returns how many runs of the present revision have failed, and since when, as far as the history shows that.
func (s status) failedRuns() (count int64, since time.Time) {
	since = s.latest.Time("firstReconciled")
	// An entry is reused when the same failure comes back.
	isReused := len(s.history) > 1 && since.Before(s.history[1].Time("lastReconciled"))
	if !s.hasLastRunFailed() || !s.isLastRunAttempted() || s.hasNewSpec() || isReused {
		return 0, time.Time{}
	}
	return max(s.latest.Count("totalReconciliations"), 1), since
}

func (s status) kustomizationFailure(c fields.Map) health.Verdict {
	verdict, message := failedAt(c), c.Text("message")
	verdict.Attempt.Checking = verdict.Reason == reasonHealthCheckFailed
	verdict.Attempt.Patience = s.kustomizationPatience(verdict.Reason, message)
	if count, since := s.failedRuns(); count > 1 && s.lastResult() == verdict.Reason {
		verdict.Since, verdict.Attempt.Patience = since, 0
	}
	isOfTheFiles := verdict.Reason == "BuildFailed" && doesNotBuild.MatchString(message) && !remoteBase.MatchString(message)
	// The first failure after a change of spec may be that of the old spec.
	verdict.IsFinal = isOfTheFiles && !s.hasNewSpec()
	return verdict
}

func (s status) runsChecks() bool {
	return s.isRunning() && strings.HasPrefix(s.reconciling.Text("message"), "Running health checks")
}

func (s status) kustomizationInFlight(verdict health.Verdict) health.Verdict {
	revision, isChecking, failedChecks := s.attempted(), s.runsChecks(), s.lastResult() == reasonHealthCheckFailed
	count, since := s.failedRuns()
	isPastFailure := isChecking && !failedChecks
	isApplied := revision != "" && revision == s.lastApplied && revision == cmp.Or(s.lastAttempted, revision)
	switch {
	// A changed ConfigMap or Secret may be the fix.
	case count > 0 && len(s.valuesFrom()) == 0 && !isPastFailure:
		verdict = health.New(v1alpha1.Failed, s.lastResult(), "this revision has failed before, and Flux is trying it again")
		verdict.Since, isChecking = since, failedChecks
	case !s.hasLastRunFailed() && s.hasFinishedSpec() && isApplied:
		verdict = health.Current()
	}
	if isChecking {
		verdict.Attempt.Checking, verdict.Attempt.OnlyReason = true, reasonHealthCheckFailed
	}
	return s.markRunning(verdict)
}

func (s status) addKustomizationFacts(f *inventory.Facts) {
	attempted, run := s.attempted(), s.latest.Child("metadata")
	origin := cmp.Or(run.Text("originRevision"), s.Text("lastAppliedOriginRevision"))
	f.Applied.Revision = named(cmp.Or(run.Text("revision"), s.lastApplied), origin)
	// Before Flux 2.7 there is no history, and so no two revisions are known to be the same.
	f.Applied.Revision.Digests = []string{cmp.Or(s.latest.Text("digest"), s.lastApplied)}
	f.Applied.Succeeded = s.lastApplied == f.Applied.Revision.ID && !s.hasLastRunFailed() && s.hasFinishedSpec()
	f.Attempt.Revision = named(attempted)
	if attempted == f.Applied.Revision.ID {
		f.Attempt.Revision = f.Applied.Revision
	}
	f.Attempt.Read = s.runBegan()
}

var checkedFor = regexp.MustCompile(`^health check failed after (\S+):`)

// runBegan returns when the last run of a Kustomization began. Ready has that time while it runs, and then the time of its end.
func (s status) runBegan() time.Time {
	ended, checked := s.latest.Time("lastReconciled"), checkedFor.FindStringSubmatch(s.message)
	switch {
	case s.isRunning():
		return s.readySince
	case !ended.Before(s.readySince.Add(-secondWrite)), s.blocker() != notBlocked:
		return ended.Add(-durationOf(s.latest, "lastReconciledDuration"))
	case checked != nil:
		took, _ := time.ParseDuration(checked[1])
		return s.readySince.Add(-took)
	default:
		return s.readySince // It has failed before it could apply anything, which takes a moment.
	}
}

// isOfOldRun detects a run that began before the spec changed, and that Flux has stamped with the present generation.
func (s status) isOfOldRun() bool {
	isRun := s.kind == kustomizationKind && !s.isSuspended && s.blocker() == notBlocked && !s.readySince.IsZero()
	// The run that follows straight after another may have no time of its own.
	return isRun && s.hasNewSpec() && !s.hasStaleResult() && s.specChanged.After(s.runBegan().Add(time.Second))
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
