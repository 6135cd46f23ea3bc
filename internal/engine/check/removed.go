package check

import (
	"cmp"
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
)

// This file keeps the cause of a custom resource whose controller has removed the Pods that showed it, as an abort does.

// recallRemoved returns the member's last cause, or else the last Warning about the Pods, if its present revision has been scaled to zero.
func (p *Pass) recallRemoved(parts []*part) Finding {
	servers := slices.DeleteFunc(slices.Clone(parts), func(w *part) bool { return !w.isServer() })
	if len(servers) == 0 || p.Member.IsBehind {
		return Finding{}
	}
	newest := slices.MaxFunc(servers, func(a, b *part) int {
		return cmp.Or(cmp.Compare(a.Identity().Revision, b.Identity().Revision), a.Identity().Created.Compare(b.Identity().Created))
	})
	removed := newest.Spec().Applied
	switch last := p.Last.Cause; {
	case !newest.Spec().IsIdle || !isSince(removed, p.Member.Applied()):
	case last.Reason != "":
		return Finding{Reason: last.Reason, Message: last.Message}
	case p.Member.Status == v1alpha1.Failed && p.Before(removed.Add(eventTTL)):
		if reason, message := lastStartFailure(p.EventsBy(lookup.Warnings, lookup.AboutPodsOf(newest.Identity().Name))); reason != "" {
			return Finding{Reason: reason, Message: newest.describe(message)}
		}
	}
	return Finding{}
}
