package helmrun

import (
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
)

// This file has every decision to change the cluster. They are pure functions.

// situation is what those decisions rest on.
type situation struct {
	standing
	// helmFailed is whether Helm has ended with an error, and has not recorded our revision as deployed.
	helmFailed bool
	// faults are the members that are not ready, without those that were broken before and that the revision has not touched.
	faults []fault
	hooks  []hook
}

type fault struct {
	ref    v1alpha1.ObjectRef
	failed bool
	// down is whether it is a workload that the revision has touched, and that has no ready Pod.
	down bool
}

// hook is one that Helm has started for our revision.
type hook struct {
	inventory.HookRun
	state hookState
	// awaited is whether Helm is waiting for it, or was when it was cancelled.
	awaited bool
}

type hookState int

const (
	// hookWorking may be in the middle of a migration.
	hookWorking hookState = iota
	// hookStuck has not ended, and cannot.
	hookStuck
	hookSucceeded
	hookFailed
	hookGone
)

// callsForCancel reports whether Helm can only fail, or its success would be undone. Without a label, the revision may be
// someone else's.
func (s situation) callsForCancel(line commandLine) bool {
	if !line.canMark() || !s.isOurs() || slices.ContainsFunc(s.hooks, func(h hook) bool { return h.state == hookWorking }) {
		return false
	}
	return slices.ContainsFunc(s.faults, func(f fault) bool { return f.failed && (line.isAtomic() || s.helmWaitsFor(f.ref, line)) })
}

func (s situation) helmWaitsFor(member v1alpha1.ObjectRef, line commandLine) bool {
	if at := slices.IndexFunc(s.hooks, func(h hook) bool { return h.Ref == member }); at >= 0 {
		return s.hooks[at].awaited && s.hooks[at].state != hookSucceeded
	}
	switch {
	case !line.isOn("wait"):
		return false
	case member.Group == "batch" && member.Kind == "Job":
		return line.isOn("wait-for-jobs")
	case apigroup.MayBeCustom(member.Group):
		return line.waitStrategy() == "watcher"
	default:
		return true
	}
}

// callsForUndo reports whether a deploy that has ended with a code is rolled back or uninstalled.
func (s situation) callsForUndo(line commandLine, code exit.Code) bool {
	switch {
	case !line.canMark() || !line.isAtomic() || !s.isOurs():
		return false
	case s.helmFailed:
		return true // So would Helm.
	case code == exit.Failed:
		return slices.ContainsFunc(s.faults, func(f fault) bool { return f.failed })
	case code == exit.TimedOut:
		return slices.ContainsFunc(s.faults, func(f fault) bool { return f.down })
	default:
		return false
	}
}

// mustEnd reports whether a hook that is working when Helm fails has to be waited for. An undo must not run beside it, and
// a delete policy can be applied only once it is known how it has ended.
func (h hook) mustEnd(undoing bool) bool {
	return h.state == hookWorking && (undoing || !h.Replaced)
}

// mustGo reports whether a hook is deleted after Helm has failed. One that is still working has outlasted Helm's timeout.
func (h hook) mustGo(undoing bool) bool {
	switch h.state {
	case hookSucceeded:
		return h.DeletedOnSuccess
	case hookFailed:
		return h.DeletedOnFailure
	case hookStuck:
		// It might start during the undo, or be in the way of the next deploy.
		return h.DeletedOnFailure || undoing || !h.Replaced
	case hookWorking:
		return h.mustEnd(undoing) && (h.DeletedOnFailure || undoing)
	default:
		return false
	}
}
