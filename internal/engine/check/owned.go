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
	p.Namespace, p.State = p.Ownership.Namespace, p.Ownership.State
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
		if w.hasSucceeded() || p.Member.Status == v1alpha1.Current {
			return
		}
		as.Verdict = health.Verdict{}
	case !w.isServer(), w.isDeleted(), w.verdict.Status == v1alpha1.Current && p.IsResting(as.Changed):
		return
	case w.verdict.Status != v1alpha1.Current && !MayExplain(as):
		return
	}
	other := p.explainAs(as)
	w.findings = other.found
	if w.isServer() {
		p.Pods = append(p.Pods, other.Pods...)
	}
}

// sumUp does for the parts what a walk does for a member's siblings.
func (p *Pass) sumUp(parts []*part) (owned member.Owned) {
	owned.Namespace = p.Namespace
	applied := p.Member.Applied()
	for _, w := range parts {
		hasComeUp := w.isServer() && w.verdict.Status == v1alpha1.Current
		if hasComeUp || w.hasSucceeded() {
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
	onlyRepeatsPod := own.Reason == cause.Reason || own.Reason == "ErrImagePull"
	if own.Status != v1alpha1.Failed || onlyRepeatsPod {
		return
	}
	for i := range p.found {
		p.found[i].Reason = ""
	}
	cause.Reason, cause.Message = own.Reason, text.Join("; ", text.Line(own.Message, health.MaxMessage/2), cause.String())
	cause.Effect = finding.Explains
	p.add(cause)
}
