package check

import (
	"slices"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
)

// findingsOfRun lets a run fail a custom resource that is not ready. One that is ready only warns of its runs.
// lastRun is when the newest of its runs was created.
func (p *Pass) findingsOfRun(w *part, lastRun time.Time) []Finding {
	f, failure, created := finding.Root(w.findings...), w.Progress().Failure, w.Identity().Created
	if !f.Found() || (failure != nil && !isSince(created, p.Member.Applied())) {
		return nil
	}
	f.Effect, f.Inputs = finding.MayFail, append(slices.Clip(f.Inputs), p.owned.Coming)
	if failure == nil {
		f.Since = instant.Latest(f.Since, p.Member.Since)
		return []Finding{f}
	}
	isFollowed := lastRun.After(created) && !lastRun.Before(failure.Since)
	// A run that failed while the resource was still ready is not why it no longer is.
	isToBlame := p.Member.Status == v1alpha1.Failed || isSince(failure.Since, p.unreadySince())
	if isToBlame && !w.isStep && !isFollowed {
		// It gets the grace period, in which its controller may start another.
		f.Outlook, f.Since = finding.NeedsChange, failure.Since
	}
	return []Finding{f}
}

// unreadySince is zero for a member that has failed, so that a run which was to blame stays so.
func (p *Pass) unreadySince() time.Time {
	switch {
	case !p.Member.Since.IsZero(), p.Last.Status == v1alpha1.Failed:
		return p.Member.Since
	case p.Last.Status == v1alpha1.InProgress:
		return instant.Earliest(p.Last.Since, p.Member.Changed)
	default:
		return p.Member.Changed
	}
}
