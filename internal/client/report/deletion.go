package report

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// BuildDeletion reports on the members of a group that should be gone, and are not.
func (b *Builder) BuildDeletion(group *live.Group, ref v1alpha1.ObjectRef, title string) Report {
	out := Report{ObjectRef: printable(ref), Target: title, Status: v1alpha1.NotFound, Done: true}
	for i, entry := range group.Status.Entries() {
		if m := group.Members[i]; m.Status != v1alpha1.NotFound {
			left := b.ofEntry(group, entry)
			left.Done, left.Ignored, left.Warning, left.Since = false, false, nil, metav1.NewTime(m.Since)
			if m.Exists && m.Status != v1alpha1.Terminating {
				left.Reason, left.Message, left.Next, left.Since = "", "still exists, and is not being deleted", "", (metav1.Time{})
			}
			out.Status, out.Done, out.Members = v1alpha1.Terminating, false, append(out.Members, left)
		}
	}
	// What is being deleted and has not gone is the likelier cause.
	slices.SortStableFunc(out.Members, func(a, b Report) int { return cmp.Compare(b.Reason, a.Reason) })
	out.Message = fmt.Sprintf("%d/%d gone", len(group.Members)-len(out.Members), len(group.Members))
	if !out.Done {
		out.Message += "; " + Name(out.Members[0].ObjectRef, ref.Namespace) + " is left"
		if first := out.Members[0]; first.Status == v1alpha1.Terminating {
			out.Message = line(out.Message + ": " + first.Message)
		}
	}
	return out
}

// AddFailedHooks fails a deletion that a pre-delete hook has stopped. group is the source that is being deleted.
func (b *Builder) AddFailedHooks(deletion *Report, group *live.Group) {
	if group.Inventory == nil || group.Inventory.State.Status != v1alpha1.Terminating {
		return
	}
	for _, m := range b.Build(group, "").Members {
		if hook, isHook := group.Inventory.Hooks[m.ObjectRef]; isHook && !hook.Optional && m.Status == v1alpha1.Failed {
			deletion.Status, deletion.Done, deletion.Members = v1alpha1.Failed, false, slices.Insert(deletion.Members, 0, m)
		}
	}
}
