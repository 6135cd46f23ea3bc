package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// watchSkew is how long the watches on members may trail the one on their source.
const watchSkew = 500 * time.Millisecond

// Gate follows one source through a wait. A deployment must not pass if its change was not applied, or was rolled back,
// although the application may work and its group be Ready.
type Gate struct {
	// Revision, if set, is the only one to pass or fail on.
	Revision string

	// first is the revision at the start of the wait, if started is set.
	first             string
	started, applying bool
	// settledAt is when the members will show the apply that has just ended.
	settledAt time.Time
	// reached is whether the source has been seen at Revision, and digest identifies that revision's manifests.
	reached bool
	digest  string
}

// Check returns the inventory to judge by, and when to check again even if nothing changes, or zero.
func (g *Gate) Check(inv *Inventory, now time.Time) (_ *Inventory, again time.Time) {
	if !g.started {
		g.started, g.first = true, inv.Revision
	}
	if g.applying && !inv.Applying {
		g.settledAt = now.Add(watchSkew)
	}
	g.applying = inv.Applying
	out := *inv
	hold := func(status v1alpha1.Status, reason, message string) {
		out.State.Verdict = member.Placeholder(status, reason, message).Verdict
		if slices.Contains([]string{v1alpha1.ReasonSuspended, v1alpha1.ReasonOutOfSync, v1alpha1.ReasonRolledBack}, out.State.WarningReason) {
			out.State.WarningReason, out.State.WarningMessage = "", "" // The verdict says it now.
		}
	}
	switch healthy := inv.State.At(now).Status == v1alpha1.Current; {
	case g.Revision != "" && inv.State.Reason != v1alpha1.ReasonOtherCluster && !g.isAtRevision(inv):
		hold(g.elsewhere(inv))
		out.Applying, out.ApplyingSince, out.Unusable = true, time.Time{}, nil
		if out.State.Reason == v1alpha1.ReasonSuperseded {
			out.Unusable = errors.New(out.State.Message)
		}
	case inv.Rollback && inv.Revision != g.first:
		hold(v1alpha1.Failed, v1alpha1.ReasonRolledBack, "it has been rolled back since this wait began, which was at "+g.first)
	case inv.Unapplied != "" && (healthy || inv.State.Attempt.KeepsCurrent):
		hold(v1alpha1.InProgress, v1alpha1.ReasonNotApplied, inv.Unapplied)
	case now.Before(g.settledAt):
		out.Applying, again = true, g.settledAt
		if healthy {
			out.State.Verdict = health.InProgress(v1alpha1.ReasonSyncing, "it has just been applied")
		}
	}
	return &out, again
}

// isAtRevision also accepts a later revision with the same manifests, as after a commit to another part of the repository.
func (g *Gate) isAtRevision(inv *Inventory) bool {
	r := inv.Revisions
	g.reached = g.reached || names(r.Tried, g.Revision) || names(r.Next, g.Revision)
	if names(r.Tried, g.Revision) {
		g.digest = cmp.Or(r.Digest, g.digest)
		return true
	}
	return g.digest != "" && g.digest == r.Digest
}

// elsewhere explains a source that is at another revision.
func (g *Gate) elsewhere(inv *Inventory) (status v1alpha1.Status, reason, message string) {
	r, at := inv.Revisions, cmp.Or(inv.Revision, "no revision")
	overtaken := fmt.Sprintf("%s has been overtaken by %s", g.Revision, at)
	// A version or a tag may be about to come back, as in a rollback. A commit hardly ever does.
	switch earlier := names(r.Earlier, g.Revision); {
	case names(r.Next, g.Revision):
	case g.digest != "" && r.Digest == "" && inv.State.Status != v1alpha1.Failed:
		return v1alpha1.InProgress, v1alpha1.ReasonNotApplied, overtaken + ", which may have the same manifests"
	case g.reached && (len(r.Next) == 0 || names(r.Tried, r.Next[0])) || earlier && isCommit(g.Revision):
		return v1alpha1.Unknown, v1alpha1.ReasonSuperseded, overtaken + ", so what runs says nothing about it"
	case earlier:
		return v1alpha1.InProgress, v1alpha1.ReasonNotApplied, overtaken + ", and has not been tried again"
	}
	message = fmt.Sprintf("it has not tried %s yet, and is at %s", g.Revision, at)
	return v1alpha1.InProgress, v1alpha1.ReasonNotApplied, text.Join("; ", message, cmp.Or(inv.Unapplied, text.Join(", ", inv.State.Reason, inv.State.Message)))
}
