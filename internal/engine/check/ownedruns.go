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
	isToBlame := p.Member.Status == v1alpha1.Failed || isSince(failure.Since, p.Member.Since)
	if isToBlame && !w.isStep && !isFollowed {
		// It gets the grace period, in which its controller may start another.
		f.Outlook, f.Since = finding.NeedsChange, failure.Since
	}
	return []Finding{f}
}
