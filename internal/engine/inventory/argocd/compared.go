package argocd

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// This file judges an Application that no sync is at work on, by its last comparison.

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
		names = append(names, inventory.NameOf(ref))
	}
	return text.Line(text.Join(" in ", "what runs differs from its source", text.List(names, maxNamed)), health.MaxMessage/2)
}

func (a application) project() string {
	return text.Line(cmp.Or(a.spec.Text("project"), "default"), health.MaxReason)
}
