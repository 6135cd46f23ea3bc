package helmrun

import (
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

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
		isLeftover := recorded.Failed && m != nil && m.Inquiry != nil && m.Workload() != nil && m.Workload().Identity().Created.Before(revision.Created)
		if !isLeftover {
			hooks = append(hooks, h)
		}
	}
	return hooks
}

// stateOfHook reads the object of a hook whose success Helm has not recorded.
func stateOfHook(m *member.Member) hookState {
	cannotStart := check.RankOf(m.Reason) >= check.RankCannotStart
	_, running := m.Running()
	isFinished := m.Workload() == nil || m.Workload().Progress().IsFinished
	switch {
	case m.Status == v1alpha1.Unknown:
		return hookWorking
	case !m.Exists || m.Status == v1alpha1.Terminating:
		return hookGone
	case m.Key.Kind != "Job" && m.Key.Kind != "Pod":
		return hookSucceeded // Helm waits for no other kind.
	case isFinished && m.Status == v1alpha1.Current:
		return hookSucceeded
	case isFinished, m.Status == v1alpha1.Failed && !m.Cause().IsHopeless():
		return hookFailed
	case m.Status == v1alpha1.Failed, cannotStart && running == nil:
		return hookStuck
	default:
		return hookWorking
	}
}
