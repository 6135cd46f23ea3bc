package inventory

import (
	"cmp"
	"errors"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// watchSkew is how long the watches on members may trail the one on their source.
const watchSkew = 500 * time.Millisecond

// Gate follows one source through a wait. A deployment must not pass if its change was not applied, or was rolled back,
// although the application may work and its group be Ready.
type Gate struct {
	// Revision, if set, is the only one to pass or fail on.
	Revision string

	// first is the revision at the start of the wait, if hasStarted is set.
	first                   string
	hasStarted, wasApplying bool
	// settledAt is when the members will show the apply that has just ended.
	settledAt time.Time
	// hasReached is whether the source has been seen at Revision, and digest identifies that revision's manifests.
	hasReached bool
	digest     string
}

// Check returns the inventory to judge by, and when to check again even if nothing changes, or zero.
func (g *Gate) Check(inv *Inventory, now time.Time) (_ *Inventory, again time.Time) {
	if !g.hasStarted {
		g.hasStarted, g.first = true, inv.Revision
	}
	if g.wasApplying && !inv.Applying {
		g.settledAt = now.Add(watchSkew)
	}
	g.wasApplying = inv.Applying
	out := *inv
	isHealthy := inv.State.At(now).Status == v1alpha1.Current
	mayPass := isHealthy || inv.State.Attempt.KeepsCurrent
	switch {
	case g.Revision != "" && inv.State.Reason != v1alpha1.ReasonOtherCluster && !g.isAtRevision(inv):
		out.hold(g.explainOtherRevision(inv))
		out.Applying, out.ApplyingSince, out.Unusable = true, time.Time{}, nil
		if out.State.Reason == v1alpha1.ReasonSuperseded {
			out.Unusable = errors.New(out.State.Message)
		}
	case inv.Rollback && inv.Revision != g.first:
		out.hold(health.Final(v1alpha1.ReasonRolledBack, "it has been rolled back since this wait began, which was at "+g.first))
	case inv.PendingChange != "" && mayPass:
		out.hold(notApplied(inv.PendingChange))
	case now.Before(g.settledAt):
		out.Applying, again = true, g.settledAt
		if isHealthy {
			out.State.Verdict = health.InProgress(v1alpha1.ReasonSyncing, "it has just been applied")
		}
	}
	return &out, again
}

// hold replaces the source's verdict, and drops a warning that would only repeat the new verdict.
func (inv *Inventory) hold(verdict health.Verdict) {
	inv.State.Verdict = verdict
	switch inv.State.WarningReason {
	case v1alpha1.ReasonSuspended, v1alpha1.ReasonOutOfSync, v1alpha1.ReasonRolledBack:
		inv.Warn("", "")
	}
}

func notApplied(message string) health.Verdict {
	return health.InProgress(v1alpha1.ReasonNotApplied, message)
}

// isAtRevision also accepts a later revision with the same manifests, as after a commit to another part of the repository.
func (g *Gate) isAtRevision(inv *Inventory) bool {
	r := inv.Revisions
	isTried := hasRevision(r.Tried, g.Revision)
	g.hasReached = g.hasReached || isTried || hasRevision(r.Next, g.Revision)
	if isTried {
		g.digest = cmp.Or(r.Digest, g.digest)
		return true
	}
	return g.digest != "" && g.digest == r.Digest
}

func (g *Gate) explainOtherRevision(inv *Inventory) health.Verdict {
	r, at := inv.Revisions, cmp.Or(inv.Revision, "no revision")
	overtaken := g.Revision + " has been overtaken by " + at
	wasTried := hasRevision(r.Earlier, g.Revision)
	hasNothingNext := len(r.Next) == 0 || hasRevision(r.Tried, r.Next[0])
	switch {
	case hasRevision(r.Next, g.Revision):
	case g.digest != "" && r.Digest == "" && inv.State.Status != v1alpha1.Failed:
		return notApplied(overtaken + ", which may have the same manifests")
	// A version or a tag may be about to come back, as in a rollback. A commit hardly ever does.
	case g.hasReached && hasNothingNext, wasTried && isCommit(g.Revision):
		return health.New(v1alpha1.Unknown, v1alpha1.ReasonSuperseded, overtaken+", so what runs says nothing about it")
	case wasTried:
		return notApplied(overtaken + ", and has not been tried again")
	}
	why := cmp.Or(inv.PendingChange, text.Join(", ", inv.State.Reason, inv.State.Message))
	return notApplied(text.Join("; ", "it has not tried "+g.Revision+" yet, and is at "+at, why))
}
