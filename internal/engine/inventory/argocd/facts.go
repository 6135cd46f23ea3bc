package argocd

import (
	"cmp"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// reading is the facts of an Application, while they are being worked out.
type reading struct {
	application
	inventory.Facts
}

// facts reads what an Application comes down to. Its messages are not redacted.
func (a application) facts() inventory.Facts {
	r := reading{a, inventory.Facts{Tool: "Argo CD", BehindReason: v1alpha1.ReasonOutOfSync, Applied: a.applied()}}
	r.Wanted = inventory.Wanted{Feeds: a.feeds(), Branches: a.branches(), Spec: a.specID, SpecChanged: a.specChanged}
	if a.isRefreshing {
		r.Wanted.Fetching = "Argo CD has yet to finish the refresh that was asked for"
	}
	if a.hasComparison() {
		unmet, _ := a.differences()
		r.Wanted.Revision, r.Wanted.IsCompared, r.Wanted.Unmet = a.revisionOf(a.comparison, a.compared), true, sets.New(unmet...)
	}
	r.Attempt = r.readAttempt()
	r.Attempt.Read, r.Attempt.WillWrite = a.comparedAt, r.Attempt.Result.Status != v1alpha1.Current
	return r.Facts
}

// hasComparison reports whether the last comparison says what is wanted. It does not if a sync has come after it.
func (a application) hasComparison() bool {
	s := a.sync
	switch {
	case !a.isSynced && !a.isOutOfSync, !a.hasComparedSpec():
		return false
	case !s.isReal():
		return true
	case s.isActive():
		// Whoever syncs by hand may want another revision than the newest.
		isNewer := s.isAutomated() && !s.isPending && a.comparedAt.After(s.state.Time("startedAt"))
		return a.syncIsCurrent() || isNewer
	default:
		return a.comparedAt.IsZero() || !a.comparedAt.Before(s.state.Time("finishedAt"))
	}
}

func (a application) applied() inventory.Applied {
	last, s := a.lastSuccess(), a.sync
	if s.hasWritten() && !s.isPartial() {
		hasSucceeded := s.hasSucceeded() && a.hasSourcesOf(s.sources())
		return inventory.Applied{Revision: a.revisionOf(s.commits(), s.sources()), Succeeded: hasSucceeded}
	}
	return inventory.Applied{Revision: a.revisionOf(last, last), Succeeded: last != nil && a.hasSourcesOf(last) && !s.isDryRun()}
}

var (
	// doesNotRender matches the comparison errors that come from the source's contents, unless they also match fetches.
	doesNotRender = regexp.MustCompile(`app path does not exist|Manifest generation error|failed exit status|Failed to unmarshal|` +
		`(?i:unable to resolve) '[^']*' to a commit`)
	fetches = regexp.MustCompile(`git fetch|helm (pull|repo|dependency)`)
	// rendering matches a command line, whose parameters may have any words.
	rendering = regexp.MustCompile("`helm template [^`]*`")
)

// readAttempt returns the last thing that Argo CD has done for an Application, and completes the other facts by that.
func (r *reading) readAttempt() inventory.Attempt {
	s, comparisonError := r.sync, r.status.Condition("ComparisonError")
	isSyncing := s.isReal() && s.isActive()
	switch invalid := r.status.Condition("InvalidSpecError"); {
	case invalid != nil:
		r.Wanted.Revision = inventory.Revision{}
		return inventory.Attempt{Scope: inventory.AnyRevision, Result: r.failedBy(invalid)}
	case !r.hasComparedSpec() && (!isSyncing || !r.hasSourcesOf(s.sources())):
		const message = "Argo CD has not compared it with its present source yet"
		return inventory.Attempt{Result: health.InProgress(v1alpha1.ReasonGenerationNotObserved, message)}
	case isSyncing:
		return r.syncAttempt(r.activeResult())
	case comparisonError != nil:
		r.Wanted.Revision = inventory.Revision{}
		return r.failedComparison(comparisonError)
	case s.isReal() && isFailure(s.phase) && (r.syncIsCurrent() || r.isSynced && s.madeWhatRuns() || !r.Wanted.IsCompared):
		return r.syncAttempt(r.failedSync())
	case !r.Wanted.IsCompared:
		attempt := r.syncAttempt(health.InProgress(v1alpha1.ReasonNoStatus, "Argo CD has not compared it with its source yet"))
		attempt.IsRunning = s.isReal()
		return attempt
	case r.isSynced:
		return inventory.Attempt{Revision: r.asApplied(), Result: r.syncedResult()}
	case r.syncError() != nil:
		return inventory.Attempt{Revision: r.Wanted.Revision, Result: r.failedBy(r.syncError())}
	default:
		return r.outOfSync()
	}
}

// asApplied is the compared revision, if that has the manifests which were applied last.
func (r *reading) asApplied() inventory.Revision {
	compared := r.Wanted.Revision
	compared.Digests = nil
	return compared.And(r.Applied.Revision)
}

// syncAttempt is the last sync. It is also an attempt at a later commit that has the same manifests.
func (r *reading) syncAttempt(result health.Verdict) inventory.Attempt {
	s := r.sync
	attempt := inventory.Attempt{Revision: r.revisionOf(s.commits(), s.sources()), Result: result, IsRunning: s.isActive()}
	if s.isPartial() {
		attempt.Revision.Digests = r.Applied.Revision.Digests
	}
	if isSame := r.syncIsCurrent() || r.isSynced && s.madeWhatRuns(); isSame && r.Wanted.IsCompared {
		attempt.Revision = inventory.Revision{ID: r.Wanted.Revision.ID, Names: r.Wanted.Revision.Names}.And(attempt.Revision)
	}
	if s.isActive() {
		attempt.WritingSince = s.state.Time("startedAt")
	}
	return attempt
}

func (a application) activeResult() health.Verdict {
	s := a.sync
	verdict := health.InProgress(v1alpha1.ReasonSyncRunning, cmp.Or(steadyMessage(s.state), "a sync is running"))
	switch {
	case s.isPending:
		verdict.Message = "a sync is about to start"
	case s.refusal() != nil:
		verdict = health.New(v1alpha1.Failed, v1alpha1.ReasonSyncFailed, steadyMessage(s.refusal()))
	case s.isPaused() && (!s.mayRetry() || inventory.IsInvalid(s.state.Text("message"))):
		verdict = health.New(v1alpha1.Failed, v1alpha1.ReasonSyncFailed, steadyMessage(s.state))
	}
	verdict.Since = s.state.Time("startedAt")
	verdict.Attempt.ID = fmt.Sprintf("the sync that began at %d;", verdict.Since.Unix())
	verdict.Attempt.Running = verdict.Status != v1alpha1.Failed
	if s.isPartial() && a.isSynced {
		verdict.Attempt.ID = a.unsuccessfulID()
	}
	return verdict
}

func (a application) failedSync() health.Verdict {
	verdict := health.Final(v1alpha1.ReasonSyncFailed, steadyMessage(a.sync.state))
	if !a.syncIsCurrent() {
		commit := inventory.Shorten(labelOf(a.sync.commits()))
		verdict = health.Final(verdict.Reason, "the sync of "+commit+" has failed, and its manifests still run: "+verdict.Message)
	}
	if a.sync.madeWhatRuns() {
		verdict.Attempt.ID = a.unsuccessfulID()
	}
	return verdict
}

// unsuccessfulID stands for the time until the next whole sync succeeds.
func (a application) unsuccessfulID() string {
	return fmt.Sprintf("after the sync that ended at %d;", a.lastSuccess().Time("deployedAt").Unix())
}

func (a application) failedComparison(c fields.Map) inventory.Attempt {
	attempt := inventory.Attempt{Revision: a.revisionOf(a.comparison, a.compared), Result: a.failedBy(c)}
	// In place of a commit that it could not render, Argo CD writes the branch.
	if attempt.Revision.Digests = nil; len(attempt.Revision.Commits()) == 0 {
		attempt.Scope = inventory.UnnamedRevision
	}
	message := rendering.ReplaceAllString(c.Text("message"), "")
	isOfTheFiles := doesNotRender.MatchString(message) && !fetches.MatchString(message) && !inventory.IsTransient(message)
	if !isOfTheFiles && !inventory.IsInvalid(message) {
		// This is as likely to be a slow repository as a broken commit.
		attempt.Result = health.New(v1alpha1.Unknown, c.Text("type"), c.Text("message"))
	}
	return attempt
}

// failedBy gives a condition the grace period. That starts again with each change to the spec, which Argo CD may not have seen yet.
func (a application) failedBy(c fields.Map) health.Verdict {
	verdict := health.New(v1alpha1.Failed, c.Text("type"), steadyMessage(c))
	verdict.Since = instant.Latest(c.Time("lastTransitionTime"), a.specChanged)
	verdict.Attempt.ID = text.Line(fmt.Sprintf("%s at %d", labelOf(a.comparison), a.specChanged.Unix()), health.MaxMessage) + ";"
	return verdict
}
