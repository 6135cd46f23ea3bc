package helmrun

import (
	"context"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/await"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// judgement is the verdict on our revision at one time.
type judgement struct {
	group *live.Group
	// report is about the whole release. state has the members that decide whether the deploy passes.
	report report.Report
	state  await.State
	faults []fault
}

// judge tells what our revision has broken from what was broken before.
func (w *watch) judge(s *live.Snapshot, group *live.Group) *judgement {
	j := &judgement{group: group, report: w.builder(s.Now).Build(group, report.ReleaseTitle(w.release)), state: await.State{Restarts: group.Restarts()}}
	// A second try must not pass just because the first has done the damage.
	excusesOlder := w.changes != nil && !w.changes.IsSecondTry
	older := sets.New[v1alpha1.ObjectRef]()
	for i, ref := range group.Spec.Refs() {
		m := &group.Members[i]
		touched := w.changes.Affects(ref, m.Template())
		startingUntil, wasUnready := w.baseline.unready[ref]
		isInherited := wasUnready && !touched
		switch {
		case m.Ignored || m.IsSource:
		case m.Status == v1alpha1.Current:
			delete(w.baseline.unready, ref) // Whatever goes wrong with it from now on is new.
		case isInherited && s.Now.Before(startingUntil) && !showsFault(m):
			s.RecheckAt(startingUntil)
		case isInherited:
			older.Insert(ref)
			if excusesOlder {
				j.state.Restarts -= m.Pods().Restarts()
			}
		default:
			j.faults = append(j.faults, faultOf(ref, m, touched))
		}
	}
	for i := range j.report.Members {
		m := &j.report.Members[i]
		m.Predates = !m.Done && older.Has(m.ObjectRef)
		if excused := m.Predates && excusesOlder; !excused && !m.Ignored {
			j.state.Reports = append(j.state.Reports, *m)
		}
	}
	j.state.Unreadable = group.HasUnreadableMember()
	j.state.Undecidable = j.state.Unreadable
	// Only the operator could vouch for what may not be read, and nothing here shows that it is running.
	j.state.Unusable = group.ReliesOnOperator() && j.state.Done()
	return j
}

func faultOf(ref v1alpha1.ObjectRef, m *member.Member, touched bool) fault {
	f := fault{ref: ref, failed: m.Status == v1alpha1.Failed}
	if w := m.Workload(); touched && m.Inquiry != nil && w != nil {
		_, running := m.Running()
		f.down, f.working = w.Progress().IsDown, w.Spec().Retries && !f.failed && running != nil
	}
	return f
}

// ending completes the ending of a wait, which has seen only the members that count. It shows the whole release, and applies --rg-strict.
func (j *judgement) ending(ctx context.Context, end await.Ending, strict bool) await.Ending {
	end.Reports = []report.Report{j.report}
	_, interrupted := exit.Interrupted(ctx)
	switch {
	case end.Code != exit.Passed && interrupted:
		end.Heading = "Interrupted:"
	case end.Code != exit.Passed:
	case !j.report.Done:
		end.Heading = "What this revision changed is ready, but the release has older faults:"
	case j.report.Warning != nil && strict:
		end.Heading = "Ready, but with warnings:"
	}
	if end.Code == exit.Passed && strict && j.report.NeedsAttention() {
		end.Code = exit.Failed
	}
	return end
}

// blocker returns the member that the deploy is waiting for. That Helm itself is still at work goes without saying.
func (j *judgement) blocker() (_ report.Report, found bool) {
	for _, m := range j.state.Reports {
		if !m.Done && m.ObjectRef != j.report.ObjectRef {
			return m, true
		}
	}
	return report.Report{}, false
}

// keepCauses keeps what was wrong with the members that Helm has deleted since an earlier judgement, as --cleanup-on-fail does.
func (j *judgement) keepCauses(earlier *judgement) {
	if earlier == nil || j.group.Inventory.State.Reason != v1alpha1.ReasonReleaseFailed {
		return
	}
	known := map[v1alpha1.ObjectRef]report.Report{}
	for _, m := range earlier.report.Members {
		known[m.ObjectRef] = m
	}
	for i, m := range j.report.Members {
		isGone := m.Status == v1alpha1.NotFound || m.Status == v1alpha1.Terminating
		if was, isKnown := known[m.ObjectRef]; isGone && isKnown && !was.Done && was.Reason != v1alpha1.ReasonJobRunning {
			j.report.Members[i] = was
		}
	}
}
