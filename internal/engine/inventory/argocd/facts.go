package argocd

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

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
	r.Wanted = inventory.Wanted{Feeds: a.feeds(), Spec: a.specID, SpecChanged: a.specChanged}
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
		return inventory.Applied{Revision: a.revisionOf(s.commits(), s.sources()), Succeeded: s.hasSucceeded() && a.hasSourcesOf(s.sources())}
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
	switch invalid := r.status.Condition("InvalidSpecError"); {
	case invalid != nil:
		r.Wanted.Revision = inventory.Revision{}
		return inventory.Attempt{Scope: inventory.AnyRevision, Result: r.failedBy(invalid)}
	case !r.hasComparedSpec() && !(s.isReal() && s.isActive() && r.hasSourcesOf(s.sources())):
		const message = "Argo CD has not compared it with its present source yet"
		return inventory.Attempt{Result: health.InProgress(v1alpha1.ReasonGenerationNotObserved, message)}
	case s.isReal() && s.isActive():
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
		verdict = health.Final(v1alpha1.ReasonSyncFailed,
			fmt.Sprintf("the sync of %s has failed, and its manifests still run: %s", inventory.Shorten(labelOf(a.sync.commits())), verdict.Message))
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

// secondWrite is how long after the end of a sync the next comparison is written.
const secondWrite = 3 * time.Second

// syncedResult judges an Application that is in sync, and whose last sync does not say that it has failed.
func (r *reading) syncedResult() health.Verdict {
	s := r.sync
	finished, isOtherRevision := s.state.Time("finishedAt"), s.isReal() && !s.isAutomated() && !r.syncIsCurrent()
	if isOtherRevision && !finished.IsZero() && r.comparedAt.Equal(finished) {
		// The times are cut to seconds, so this comparison may be from before the sync.
		verdict := health.InProgress(v1alpha1.ReasonNoStatus, "Argo CD has not compared it with its source since the last sync")
		verdict.Deadline, verdict.Later = finished.Add(secondWrite), v1alpha1.Current
		return verdict
	}
	if !r.hasLostResult() {
		return health.Current()
	}
	live, missing := r.postSyncHooks()
	if r.lastSuccess() == nil && len(live) > 0 {
		verdict := health.Final(v1alpha1.ReasonSyncFailed, "its hooks have run, and no sync has ever succeeded")
		verdict.Attempt.ID = r.unsuccessfulID()
		return verdict
	}
	if len(missing) > 0 || s.isActive() {
		r.Applied.Differs = "a dry run has replaced the result of the last sync, so nothing shows that its hooks have passed; sync it"
	}
	return health.Verdict{Status: v1alpha1.Current, Attempt: health.Attempt{ID: r.unsuccessfulID(), Running: true}}
}

// hasLostResult reports whether a dry run or a partial sync has replaced the result of a sync that may have failed.
func (a application) hasLostResult() bool {
	isReplaced := a.sync.isDryRun() || a.sync.isPartial() && !a.sync.isAutomated()
	return isReplaced && a.isSynced && labelOf(a.lastSuccess()) != labelOf(a.comparison)
}

// postSyncHooks returns those that a dry run has gone through, by whether they exist from an earlier sync.
func (a application) postSyncHooks() (live, missing []v1alpha1.ObjectRef) {
	existing := sets.New[v1alpha1.ObjectRef]()
	for _, entry := range a.status.List("resources") {
		existing.Insert(refOf(entry))
	}
	for _, task := range a.sync.result.List("resources") {
		switch ref := refOf(task); {
		case task.Text("hookType") != "PostSync":
		case existing.Has(ref):
			live = append(live, ref)
		default:
			missing = append(missing, ref)
		}
	}
	return live, missing
}

// outOfSync judges an Application that is out of sync, and that no sync is at work on.
func (r *reading) outOfSync() inventory.Attempt {
	unmet, extra := r.differences()
	onlyExpired := !slices.ContainsFunc(unmet, func(ref v1alpha1.ObjectRef) bool { return !r.hasRunJob(ref) })
	willPrune := r.isAutomated() && r.automated.Text("prune") == "true" && !r.syncIsCurrent()
	current := inventory.Attempt{Revision: r.asApplied(), Result: health.Current()}
	switch {
	case onlyExpired && len(unmet)+len(extra) > 0 && !willPrune:
		return current
	case r.syncIsCurrent():
		r.Applied.Differs = r.describeDifference() + "; sync it"
		return current
	case r.isAutomated():
		r.Wanted.Obstacle = "it starts no sync, as when a sync window of AppProject/" + r.project() + " is closed"
	default:
		r.Wanted.Obstacle, r.Wanted.NeedsPerson = r.describeDifference()+"; sync it", true
	}
	last := inventory.Attempt{Revision: r.Applied.Revision, Result: health.Current()}
	if r.sync.isReal() && isFailure(r.sync.phase) {
		last = r.syncAttempt(r.failedSync())
	}
	if last.Revision.ID == "" || last.Revision.ID == r.Wanted.Revision.ID {
		last.Revision = inventory.Revision{ID: "nothing"}
	}
	return last
}

// maxNamed bounds the objects that a message names.
const maxNamed = 3

func (a application) describeDifference() string {
	var names []string
	for _, ref := range slices.Concat(a.differences()) {
		names = append(names, ref.Kind+"/"+ref.Name)
	}
	return text.Line(text.Join(" in ", "what runs differs from its source", text.List(names, maxNamed)), health.MaxMessage/2)
}

func (a application) project() string {
	return text.Line(cmp.Or(a.spec.Text("project"), "default"), health.MaxReason)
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
