package helmrun

import (
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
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
	// working is whether it is a Job that the revision has brought, and that has a running container.
	working bool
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

func (h hook) isWorking() bool { return h.state == hookWorking }

// callsForCancel reports whether Helm can only fail, or its success would be undone. Without a label, the revision may be
// someone else's.
func (s situation) callsForCancel(line commandLine) bool {
	if _, isBusy := s.workUnderWay(line); isBusy || !line.canMark() || !s.isOurs() {
		return false
	}
	return slices.ContainsFunc(s.faults, func(f fault) bool { return f.failed && (line.isAtomic() || s.helmWaitsFor(f.ref, line)) })
}

// workUnderWay returns a hook or a Job that an early end would cut short, and to which Helm would give its whole timeout.
func (s situation) workUnderWay(line commandLine) (_ v1alpha1.ObjectRef, found bool) {
	if at := slices.IndexFunc(s.hooks, hook.isWorking); at >= 0 {
		return s.hooks[at].Ref, true
	}
	deletesNewObjects := line.isAtomic() || line.isOn("cleanup-on-fail")
	if at := slices.IndexFunc(s.faults, func(f fault) bool { return f.working }); at >= 0 && deletesNewObjects {
		return s.faults[at].ref, true
	}
	return v1alpha1.ObjectRef{}, false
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
	return h.isWorking() && (undoing || !h.Replaced)
}

// hooksToDelete spares the hooks that have succeeded while another is left working, since that may need their ServiceAccount or Secret.
func (s situation) hooksToDelete(undoing bool) (refs []v1alpha1.ObjectRef) {
	isOneLeftWorking := slices.ContainsFunc(s.hooks, func(h hook) bool { return h.isWorking() && !h.mustGo(undoing) })
	for _, h := range s.hooks {
		if h.mustGo(undoing) && !isOneLeftWorking {
			refs = append(refs, h.Ref)
		}
	}
	return refs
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
