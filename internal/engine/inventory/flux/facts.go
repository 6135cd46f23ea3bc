package flux

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
)

// This file reads the facts that an object shows by itself. A chain adds what only its repository knows.

func (s status) facts(result health.Verdict) inventory.Facts {
	f := inventory.Facts{Tool: "Flux", BehindReason: v1alpha1.ReasonNotApplied}
	f.Wanted = inventory.Wanted{Spec: fmt.Sprint(s.generation), SpecChanged: s.specChanged, NeedsPerson: s.isSuspended}
	hasSucceeded := result.Status == v1alpha1.Current || result.Later == v1alpha1.Current
	onlyChecks := result.Attempt.Checking && result.Reason != v1alpha1.ReasonGenerationNotObserved
	f.Attempt = inventory.Attempt{
		Result: result, IsRunning: s.isRunning(), WillWrite: !hasSucceeded && !onlyChecks && !s.isSuspended, Reported: s.reported,
	}
	switch s.kind {
	case helmReleaseKind:
		s.addReleaseFacts(&f)
	case kustomizationKind:
		s.addKustomizationFacts(&f)
	case chartKind:
		f.Attempt.Revision = named(s.Text("observedSourceArtifactRevision"))
	case resourceSetKind:
		f.Attempt.Revision = named(s.lastApplied)
	}
	if s.isSuspended {
		// The suspension itself accounts for one generation.
		if applied := cmp.Or(s.ready.Count("observedGeneration"), s.Count("observedGeneration")); s.generation > applied+1 {
			f.Applied.Differs = "it is suspended, and its spec has changed since it was last applied; resume it"
		}
	} else {
		f.Wanted.Rereading = s.whyRereading(f.Attempt)
	}
	return f
}

// named returns a revision whose first name is its ID. A chain gives the names their feed.
func named(names ...string) inventory.Revision {
	return inventory.Revision{ID: names[0]}.Named("", names...)
}

// whyRereading says what may be about to change the result, although the spec and the revision are the same.
func (s status) whyRereading(attempt inventory.Attempt) string {
	const asked = "Flux has yet to finish the reconciliation that was asked for"
	hasValues := len(s.valuesFrom()) > 0
	// Flux marks a request as handled only at the end of a run, so the run that is under way may be the answer.
	isUnderWay := attempt.IsRunning || s.ready.IsTrue() && releaseAction.MatchString(s.reconciling.Text("message"))
	isNewer := hasValues && s.requestedAt().After(attempt.Read.Add(preparation+time.Second))
	isPreparing := s.reconciling.Text("message") == "Fulfilling prerequisites" && s.isAboutRelease()
	isRoutine := attempt.Result.Status == v1alpha1.Current && attempt.IsRunning
	switch {
	case s.hasOpenRequest() && (!isUnderWay || isNewer || isRoutine || isPreparing):
		return asked
	case hasValues && (isPreparing || isRoutine):
		return "Flux is reconciling it, perhaps with new values"
	default:
		return ""
	}
}

func (s status) hasOpenRequest() bool {
	return s.request != "" && s.request != s.Text("lastHandledReconcileAt")
}

// requestedAt reads the two forms that a request usually has. Flux allows any text, for which the time is zero.
func (s status) requestedAt() time.Time {
	if seconds, err := strconv.ParseFloat(s.request, 64); err == nil {
		return time.Unix(int64(seconds), 0)
	}
	at, _ := time.Parse(time.RFC3339, s.request)
	return at.Truncate(time.Second)
}
