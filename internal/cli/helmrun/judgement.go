package helmrun

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/await"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// baseline is how the members were before our revision.
type baseline struct {
	// version is the resource version of the revision that was the newest.
	version         string
	existed, broken sets.Set[v1alpha1.ObjectRef]
}

// baselineOf finds nothing broken in a release that has never succeeded, since all of it is still to be deployed.
func baselineOf(group *live.Group, version string, hasSucceeded bool) baseline {
	b := baseline{version: version, existed: sets.New[v1alpha1.ObjectRef](), broken: sets.New[v1alpha1.ObjectRef]()}
	for i, ref := range group.Spec.Refs() {
		m := &group.Members[i]
		if _, isHook := group.Inventory.Hooks[ref]; isHook || m.IsSource || !m.Exists {
			continue
		}
		b.existed.Insert(ref)
		if hasSucceeded && isBroken(m) {
			b.broken.Insert(ref)
		}
	}
	return b
}

// isBroken is false for a member that differs from its manifest, which the deploy will put right.
func isBroken(m *member.Member) bool {
	return m.Status == v1alpha1.Failed || m.Status == v1alpha1.InProgress && m.Reason != v1alpha1.ReasonNotApplied
}

// judgement is the verdict on our revision at one time.
type judgement struct {
	group *live.Group
	// report is about the whole release. state has the members that decide whether the deploy passes.
	report report.Report
	state  await.State
	faults []fault
}

// judge tells what our revision has broken from what was broken before.
func judge(group *live.Group, whole report.Report, before baseline, changes *inventory.Changes) *judgement {
	j := &judgement{group: group, report: whole, state: await.State{Restarts: group.Restarts()}}
	// A revision that touches nothing is a second try, and must not pass just because the first has done the damage.
	excusesOlder := changes != nil && len(changes.Rewritten) > 0
	older := sets.New[v1alpha1.ObjectRef]()
	for i, ref := range group.Spec.Refs() {
		m := &group.Members[i]
		touched := changes.Touch(ref, m.Wiring())
		switch {
		case m.Ignored || m.IsSource:
		case !touched && before.broken.Has(ref):
			older.Insert(ref)
			if excusesOlder && m.Finding != nil {
				j.state.Restarts -= m.Finding.Pods.Restarts
			}
		case m.Status != v1alpha1.Current:
			isDown := m.Subject() != nil && m.Subject().Down
			j.faults = append(j.faults, fault{ref: ref, failed: m.Status == v1alpha1.Failed, down: touched && isDown})
		}
	}
	for i := range whole.Members {
		m := &whole.Members[i]
		m.Predates = !m.Done && older.Has(m.ObjectRef)
		if excused := m.Predates && excusesOlder; !excused && !m.Ignored {
			j.state.Reports = append(j.state.Reports, *m)
		}
	}
	j.state.Unreadable, j.state.Undecidable = group.HasUnreadableMember(), group.HasUnreadableMember()
	// Only the operator could vouch for what may not be read, and nothing here shows that it is running.
	isVouchedFor := slices.ContainsFunc(slices.Collect(group.All()), func(g *live.Group) bool { return len(g.FromOperator) > 0 })
	j.state.Unusable = isVouchedFor && j.state.Done()
	return j
}

// ending puts the whole release into the ending of a wait for the members that count.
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

// hooksOf returns the hooks that Helm has started for a revision.
func hooksOf(group *live.Group, revision *inventory.Record) (hooks []hook) {
	members := map[v1alpha1.ObjectRef]*member.Member{}
	for i, ref := range group.Spec.Refs() {
		members[ref] = &group.Members[i]
	}
	for _, run := range group.Inventory.HookRuns {
		recorded, m := group.Inventory.Hooks[run.Ref], members[run.Ref]
		h := hook{HookRun: run, state: hookSucceeded, awaited: recorded.Running}
		if m != nil && (recorded.Running || recorded.Failed) {
			h.state = stateOfHook(m)
		}
		// Helm has failed because an earlier deploy's hook was in the way.
		isLeftover := recorded.Failed && m != nil && m.Subject() != nil && m.Subject().Created().Before(revision.Created)
		if !isLeftover {
			hooks = append(hooks, h)
		}
	}
	return hooks
}

// stateOfHook reads the object of a hook whose success Helm has not recorded.
func stateOfHook(m *member.Member) hookState {
	cannotStart := rollup.Weight(m.Reason) > rollup.Weight(v1alpha1.ReasonCrashLoopBackOff)
	isIdle := m.Finding != nil && m.Finding.Pods.Running.Name == ""
	isFinished := m.Subject() == nil || m.Subject().Finished()
	switch {
	case m.Status == v1alpha1.Unknown:
		return hookWorking
	case !m.Exists || m.Status == v1alpha1.Terminating:
		return hookGone
	case m.Key.Kind != "Job" && m.Key.Kind != "Pod":
		return hookSucceeded // Helm waits for no other kind.
	case isFinished && m.Status == v1alpha1.Current:
		return hookSucceeded
	case isFinished, m.Status == v1alpha1.Failed && m.Cause().Outlook != cause.Hopeless:
		return hookFailed
	case m.Status == v1alpha1.Failed, cannotStart && isIdle:
		return hookStuck
	default:
		return hookWorking
	}
}
