package check

import (
	"cmp"
	"slices"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// This file turns what is found of a part into findings about the custom resource that owns it.

// slowController is how long a controller that is still waiting for its broken Pods may take to turn to a new spec.
const slowController = 10 * time.Minute

// isTouched reports whether a part's spec has changed since the member's did.
func (p *Pass) isTouched(w *part) bool { return isSince(w.Spec().Applied, p.Member.Applied()) }

// isOutdated reports whether a part's Pods are still those of the spec before, so that the present one may mend them.
// isAnswered is whether the member's controller has written anything since that changed.
func (p *Pass) isOutdated(w *part, isAnswered bool) bool {
	if p.Member.IsBehind && !p.isTouched(w) {
		return true
	}
	hasOnlyOldPods := int(w.Progress().OutdatedPods) >= max(w.Spec().Replicas, 1)
	return (!isAnswered || hasOnlyOldPods) && p.Before(p.Member.Applied().Add(slowController))
}

// adopt makes a part's findings the member's.
func (p *Pass) adopt(w *part, found []Finding, isAnswered bool) {
	isOutdated := len(found) > 0 && p.isOutdated(w, isAnswered)
	subject := p.subjectFor(w)
	if p.owned.Subject == nil && (len(found) > 0 || w.isRevision()) {
		p.owned.Subject = subject
	}
	for _, f := range found {
		f.Message, f.Attempt, f.Workload = w.describe(f.Message), "of a workload that it owns", subject
		f.Location = cmp.Or(f.Location, locationOf(w.Identity()))
		if !f.Since.IsZero() && w.Identity().Kind != workload.PodKind {
			f.Since = instant.Latest(f.Since, w.Spec().Applied)
		}
		if isOutdated && f.Outlook == finding.NeedsChange {
			f.Outlook, f.Recurs = finding.MayHeal, false
		}
		if !p.isWorthSaying(f) {
			f.Reason = ""
		}
		p.add(f)
	}
}

// isWorthSaying reports whether a finding says more than the member does of itself.
func (p *Pass) isWorthSaying(f Finding) bool {
	switch p.Member.Status {
	case v1alpha1.Failed:
		return f.Outlook != finding.Progressing
	case v1alpha1.Current:
		return true
	default:
		return f.IsFault()
	}
}

// findingsOfServer returns findings that block Ready, if the workload would not be Current as a member.
func (p *Pass) findingsOfServer(w *part) (found []Finding) {
	isBlocked := slices.ContainsFunc(w.findings, func(f Finding) bool { return f.Effect == finding.BlocksReady })
	if w.isDeleted() {
		return []Finding{waitFor(ReasonPodTerminating, "it is being deleted, and has not been replaced yet")}
	}
	if w.verdict.Status == v1alpha1.Current && !isBlocked {
		return p.awaitNextPod(w)
	}
	hasFailed := w.verdict.Status == v1alpha1.Failed
	for _, f := range w.findings {
		hasFailed = hasFailed && f.Effect != finding.Reprieves
		if f.Effect != finding.MayFail && f.Effect != finding.BlocksReady {
			f.Outlook, f.Recurs = min(f.Outlook, finding.Ended), false
		}
		f.Effect = finding.BlocksReady
		found = append(found, f)
	}
	if w.verdict.Status == v1alpha1.Current {
		return found
	}
	own := waitFor(w.verdict.Reason, w.verdict.Message)
	if failure := w.Progress().Failure; hasFailed && failure != nil {
		own.Outlook, own.Since = finding.NeedsChange, failure.Since
	}
	if finding.Root(found...).Found() {
		own.Reason = ""
	}
	return append(found, own)
}

// subjectFor returns the workload whose revisions show what has changed for a part.
func (p *Pass) subjectFor(w *part) workload.Workload {
	switch {
	case w.isRevision():
		return workload.OfRevisions(w.owner, instant.Latest(p.Member.Applied(), w.Identity().Created))
	case w.Spec().RevisionKind != "":
		return w.Workload
	default:
		return nil
	}
}
