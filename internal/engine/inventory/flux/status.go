package flux

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// dependencyGrace is how long a dependency may be missing. In a new cluster it is often applied by another object, minutes later.
const dependencyGrace = 5 * time.Minute

// status is a Flux object, as its controller has reported on it.
//
// Flux writes a status in two requests: first the conditions, and then the other fields. So a success counts only when
// both parts are about the same generation and revision.
type status struct {
	fields.Map
	spec               fields.Map
	kind               string
	generation         int64
	isSuspended        bool
	ready, reconciling fields.Map
	// reason, message and readySince come from the Ready condition, whatever its status.
	reason, message string
	readySince      time.Time
	// lastApplied and lastAttempted are revisions.
	lastApplied, lastAttempted string
	// request is the last request for a reconciliation.
	request string
	// specChanged and reported are when the spec and the status were last written.
	specChanged, reported time.Time
	// history is newest first, and latest is its first entry or nil.
	history []fields.Map
	latest  fields.Map
}

func statusOf(obj *unstructured.Unstructured) status {
	spec, reported := fields.SpecAndStatus(obj.Object)
	s := status{Map: reported, spec: spec, kind: obj.GetKind(), generation: obj.GetGeneration()}
	s.isSuspended = spec.Text("suspend") == "true"
	s.ready, s.reconciling = s.Condition("Ready"), s.Condition("Reconciling")
	s.reason, s.message, s.readySince = s.ready.Text("reason"), s.ready.Text("message"), transitionOf(s.ready)
	s.lastApplied, s.lastAttempted = s.Text("lastAppliedRevision"), s.Text("lastAttemptedRevision")
	s.request = obj.GetAnnotations()["reconcile.fluxcd.io/requestedAt"]
	s.specChanged, s.reported = health.SpecChanged(obj), instant.Latest(wiring.LastWrite(obj, "status"), s.readySince)
	s.history = s.List("history")
	if len(s.history) > 0 {
		s.latest = s.history[0]
	}
	return s
}

// isRunning reports whether Flux is at work on an object.
func (s status) isRunning() bool {
	isUnknown := s.ready != nil && !s.ready.IsTrue() && !s.ready.IsFalse()
	return isUnknown || s.hasStaleResult()
}

// hasStaleResult detects a run that has begun straight after another. Flux may then leave the result of the other in Ready.
func (s status) hasStaleResult() bool {
	if s.reconciling.Text("reason") != reasonProgressing || s.ready == nil {
		return false
	}
	began, message := transitionOf(s.reconciling), s.reconciling.Text("message")
	return progress.MatchString(message) && !began.Before(s.readySince) || releaseAction.MatchString(message) && began.After(s.readySince)
}

// stalled returns the condition by which Flux has given up, or nil. Flux may leave that condition beside a later result.
func (s status) stalled() fields.Map {
	isOutdated := s.ready.IsTrue() || s.isRunning() || s.reason == reasonCanceled
	if c := s.current("Stalled"); c.IsTrue() && (!isOutdated || s.readySince.Before(transitionOf(c))) {
		return c
	}
	return nil
}

func transitionOf(condition fields.Map) time.Time { return condition.Time("lastTransitionTime") }

// Handles implements health.Reporter.
func (Tool) Handles(kind schema.GroupKind) bool {
	return slices.Contains([]string{kustomizeGroup, helmGroup, sourceGroup, "image.toolkit.fluxcd.io"}, kind.Group) ||
		kind.String() == "ResourceSet.fluxcd.controlplane.io"
}

// Verdict implements health.Reporter.
func (Tool) Verdict(obj *unstructured.Unstructured) health.Verdict {
	s := statusOf(obj)
	verdict := s.verdict()
	if verdict != health.Current() {
		verdict.Attempt.ID, verdict.Attempt.AwaitedGroups = attemptID(s.generation, s.attempted()), s.awaitedGroups()
	}
	return verdict
}

func attemptID(generation int64, revision string) string {
	return text.Line(text.Join(" of ", fmt.Sprint("generation ", generation), revision), health.MaxMessage/4) + ";"
}

func (s status) verdict() health.Verdict {
	switch {
	case s.kind == helmRepositoryKind && s.spec.Text("type") == "oci":
		return health.Current() // It is only data, and never gets a status.
	case s.isOfOldRelease(), s.isOfOldRun():
		return s.awaitingSpec()
	case s.stalled() != nil:
		return s.failure(s.stalled())
	case s.ready == nil && s.isSuspended:
		return health.InProgress(v1alpha1.ReasonSuspended, "it is suspended, and has never been applied")
	case s.current("Ready") == nil:
		return s.awaitingSpec()
	case s.isRunning():
		return s.inFlight()
	case s.ready.IsTrue():
		return s.success()
	case s.isOnlyWaiting():
		verdict := s.markRunning(ofCondition(v1alpha1.InProgress, s.ready))
		if s.blocker() == byDependency && strings.Contains(verdict.Message, "not found") && !s.readySince.IsZero() {
			verdict.Since, verdict.Deadline, verdict.Later = s.readySince, s.readySince.Add(dependencyGrace), v1alpha1.Failed
		}
		return verdict
	default:
		return s.failure(s.ready)
	}
}

// awaitingSpec is the verdict while the last attempt is for an earlier spec.
func (s status) awaitingSpec() health.Verdict {
	message := "Flux has not reported on its present spec"
	if s.isRunning() {
		message += "; its attempt at an older one is in the way: " + s.reconciling.Text("message")
	}
	verdict := health.InProgress(v1alpha1.ReasonGenerationNotObserved, message)
	verdict.Attempt.Checking, verdict.Attempt.Began = s.runsChecks(), transitionOf(s.reconciling)
	return verdict
}

// current returns a condition only if it is about the present spec. The status's own observedGeneration lags while Flux is failing.
func (s status) current(conditionType string) fields.Map {
	c := s.Condition(conditionType)
	// Suspending is itself a new generation, on which Flux never reports.
	if s.isSuspended || cmp.Or(c.Count("observedGeneration"), s.Count("observedGeneration"), s.generation) >= s.generation {
		return c
	}
	return nil
}

// hasFinishedSpec reports whether Flux has finished with the present spec before.
func (s status) hasFinishedSpec() bool { return s.Count("observedGeneration") == s.generation }

func ofCondition(verdict v1alpha1.Status, c fields.Map) health.Verdict {
	return health.New(verdict, c.Text("reason"), steady(c.Text("message")))
}

// markRunning says that a verdict is about an attempt that has no result yet.
func (s status) markRunning(verdict health.Verdict) health.Verdict {
	verdict.Attempt.Running = true
	if verdict.Status != v1alpha1.Current {
		verdict.Attempt.Began = instant.Latest(s.readySince, transitionOf(s.reconciling))
	}
	return verdict
}

// secondWrite bounds how long after its conditions the rest of a status arrives. A condition's time is truncated to seconds.
const secondWrite = 2 * time.Second

func (s status) success() health.Verdict {
	observed, hasObserved := s.Number("observedGeneration")
	partial := s.markRunning(health.InProgress(reasonProgressing, "Flux is recording its result"))
	partial.Attempt.OnlyReason = reasonProgressing // No earlier failure stands.
	switch {
	case hasObserved && observed < s.ready.Count("observedGeneration"),
		s.kind == helmReleaseKind && s.historyLags(),
		s.kind == kustomizationKind && s.attempted() != s.lastApplied && strings.HasPrefix(s.message, appliedPrefix),
		s.kind == resourceSetKind && s.lastApplied == "" && s.Map["inventory"] == nil:
		return partial
	case s.kind == resourceSetKind && !hasObserved:
		// Nothing in a ResourceSet ties the two parts together.
		partial.Attempt.KeepsCurrent = true
		partial.Deadline, partial.Later = s.readySince.Add(secondWrite), v1alpha1.Current
		return partial
	default:
		return health.Current()
	}
}

// inFlight judges an object that Flux is at work on, be that new work, a routine reconciliation, or a retry.
func (s status) inFlight() health.Verdict {
	verdict := ofCondition(v1alpha1.InProgress, s.ready)
	if s.hasStaleResult() {
		verdict = ofCondition(v1alpha1.InProgress, s.reconciling)
	}
	switch s.kind {
	case helmReleaseKind:
		return s.releaseInFlight(verdict)
	case kustomizationKind:
		return s.kustomizationInFlight(verdict)
	case resourceSetKind:
		verdict.Attempt.KeepsCurrent = s.lastApplied != ""
	default:
		for _, failure := range []string{"FetchFailed", "BuildFailed", "StorageOperationFailed"} {
			if c := s.current(failure); c.IsTrue() {
				return s.failure(c)
			}
		}
		// A chart is Unknown only while it is built.
		if s.kind != chartKind && s.hasFinishedSpec() && s.attempted() != "" {
			verdict = health.Current()
		}
	}
	return s.markRunning(verdict)
}

// revision is the attempted revision, as it is shown.
func (s status) revision() string {
	if s.kind == helmReleaseKind {
		return text.Join("-", s.latest.Text("chartName"), s.chartVersion())
	}
	return s.attempted()
}

// attempted is the revision that Flux is working on, or worked on last. For a repository or a chart, it is the fetched revision.
func (s status) attempted() string {
	switch s.kind {
	case helmReleaseKind:
		return text.Join(" ", s.chartVersion(), s.Text("lastAttemptedRevisionDigest"), s.Text("lastAttemptedConfigDigest"))
	case kustomizationKind:
		return s.kustomizationRevision()
	default:
		return cmp.Or(s.lastApplied, s.Child("artifact").Text("revision"))
	}
}

// failure is the verdict for a condition that reports a failure.
func (s status) failure(c fields.Map) health.Verdict {
	var verdict health.Verdict
	switch s.kind {
	case helmReleaseKind:
		verdict = s.withReleaseRetries(s.releaseFailure(c))
	case kustomizationKind:
		verdict = s.kustomizationFailure(c)
	default:
		return failedAt(c) // Even a stalled chart is tried again when its repository changes.
	}
	verdict.IsFinal = verdict.IsFinal || c.Text("type") == "Stalled"
	return verdict
}

func failedAt(c fields.Map) health.Verdict {
	verdict := ofCondition(v1alpha1.Failed, c)
	verdict.Since = transitionOf(c)
	return verdict
}
