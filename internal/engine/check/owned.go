package check

import (
	"cmp"
	"slices"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

func init() {
	register(Check{
		Doc: "A custom resource is judged by the workloads and Pods that it owns, too. " +
			"It gets the reason of the one that is not ready, and fails as that one would.",
		Except: "Revisions that have been replaced. The steps of a run, such as a Workflow, that have ended.",
		Run:    checkOwned,
	})
}

func checkOwned(p *Pass) {
	if p.Member.Custom == nil || p.Ownership == nil {
		return
	}
	p.State = p.Ownership.State
	all := p.parts()
	parts := current(all, p.Member.Applied())
	for _, w := range parts {
		p.examinePart(w)
	}
	p.owned = p.sumUp(parts)
	if p.awaitsTemplate() {
		return
	}
	isAnswered := isSince(p.Member.Changed, p.Member.Applied()) || slices.ContainsFunc(all, p.isTouched)
	var lastRun time.Time
	for _, w := range parts {
		if w.isRun() {
			lastRun = instant.Latest(lastRun, w.Identity().Created)
		}
	}
	for _, w := range parts {
		if w.isRun() {
			p.adopt(w, p.findingsOfRun(w, lastRun), isAnswered)
		} else if w.isServer() {
			p.adopt(w, p.findingsOfServer(w), isAnswered)
		}
	}
	switch cause := p.Cause(); {
	case cause.Found():
		p.conclude(cause)
	case p.Member.Status == v1alpha1.Current:
		p.awaitRollout(all)
		p.awaitSuccessors()
	default:
		p.conclude(p.recallRemoved(all))
	}
}

// examinePart runs the checks on a part as if it were a member, unless it is at rest or is a run that does not matter yet.
func (p *Pass) examinePart(w *part) {
	as := &member.Member{State: member.State{Verdict: w.verdict}}
	as.Facts, as.Changed = &member.Facts{Workload: w.Workload}, w.Progress().Reported
	switch {
	case w.isRun():
		hasSucceeded := w.Progress().IsFinished && w.Progress().Failure == nil
		if hasSucceeded || p.Member.Status == v1alpha1.Current {
			return
		}
		as.Verdict = health.Verdict{}
	case !w.isServer(), w.isDeleted(), w.verdict.Status == v1alpha1.Current && p.IsResting(as.Changed):
		return
	case w.verdict.Status != v1alpha1.Current && !MayExplain(as):
		return
	}
	other := p.explainAs(as)
	w.findings, w.pods = other.found, other.Pods
	if w.isServer() {
		p.Pods = append(p.Pods, w.pods...)
	}
}

// sumUp does for the parts what a walk does for a member's siblings.
func (p *Pass) sumUp(parts []*part) (owned member.Owned) {
	applied := p.Member.Applied()
	for _, w := range parts {
		hasComeUp := w.isServer() && w.verdict.Status == v1alpha1.Current
		if hasComeUp || (w.isRun() && w.Progress().IsFinished && w.Progress().Failure == nil) {
			owned.Coming.Changed = instant.Latest(owned.Coming.Changed, cmp.Or(w.Progress().UpSince, w.Progress().Reported))
		}
		isOver := w.isRun() && w.Progress().IsFinished && (w.isStep || !isSince(w.Identity().Created, applied))
		if w.isServer() {
			owned.HasServers = true
			if w.Identity().Kind != workload.PodKind {
				owned.OutdatedPods += int(w.Progress().OutdatedPods)
			}
		} else if !isOver {
			owned.Runs = append(owned.Runs, w.Workload)
		}
	}
	owned.Coming.IsOnItsWay = slices.ContainsFunc(parts, func(w *part) bool {
		// Some operators run their servers as Pods that are not restarted.
		isServing := w.Identity().Kind == workload.PodKind && w.verdict.Status == v1alpha1.Current
		isRunning := w.isRun() && !w.Progress().IsFinished && !isServing
		isStarting := w.isServer() && w.verdict.Status == v1alpha1.InProgress && w.Progress().UpSince.IsZero()
		hasMoved := p.isTouched(w) || isSince(w.Progress().Reported, applied)
		mayComeUp := (isRunning || isStarting) && !finding.Root(w.findings...).WithSiblings(owned.Coming).IsHopeless()
		return mayComeUp && (hasMoved || p.Before(applied.Add(slowController)))
	})
	return owned
}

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
	switch {
	case p.Member.Status == v1alpha1.Failed:
		return f.Outlook != finding.Progressing
	case p.Member.Status == v1alpha1.Current:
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

// conclude notes the cause, and puts before it what the controller says of a failure, since the cause may be a side issue.
func (p *Pass) conclude(cause Finding) {
	own := p.Member.Verdict
	if !cause.Found() {
		return
	}
	p.owned.Subject = cmp.Or(cause.Workload, p.owned.Subject)
	if cause.Outlook != finding.Progressing {
		p.owned.Cause = finding.Cause{Reason: cause.Reason, Message: cause.Message}
	}
	if own.Status != v1alpha1.Failed {
		return
	}
	for i := range p.found {
		p.found[i].Reason = ""
	}
	cause.Reason, cause.Message = own.Reason, text.Join("; ", text.Line(own.Message, health.MaxMessage/2), cause.String())
	cause.Effect = finding.Explains
	p.add(cause)
}
