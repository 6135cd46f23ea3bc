package inventory

import (
	"maps"
	"slices"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// Hook is a member that a tool runs before or after it applies the others, and may delete afterwards.
type Hook struct {
	// Running and Failed are what the tool last recorded. Helm records a success only when the whole release ends.
	Running, Failed bool
	Started         time.Time
	// MayRunAgain is whether the tool has a retry left, should the hook fail.
	MayRunAgain bool
	// Optional hooks are shown, but do not count.
	Optional bool
}

// HookRun is a hook that has been started, with its delete policy.
type HookRun struct {
	Ref     v1alpha1.ObjectRef
	Started time.Time
	// DeletedOnSuccess and DeletedOnFailure are the policies hook-succeeded and hook-failed.
	DeletedOnSuccess, DeletedOnFailure bool
	// Replaced is the policy before-hook-creation. Without it, a hook that is left behind fails the next deploy.
	Replaced bool
}

// AddHook adds a hook as a member.
func (inv *Inventory) AddHook(ref v1alpha1.ObjectRef, hook Hook) {
	inv.Hooks = with(inv.Hooks, ref, hook)
	if !hook.Optional || hook.Failed {
		inv.Members = append(inv.Members, ref)
	}
}

// HookRefs returns the hooks in a fixed order.
func (inv *Inventory) HookRefs() []v1alpha1.ObjectRef {
	return sortedUnique(slices.Collect(maps.Keys(inv.Hooks)))
}
