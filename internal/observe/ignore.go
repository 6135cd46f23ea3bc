package observe

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// markIgnored applies the group's own list, which holds also for a member that is absent and so has no annotation.
func (w *walk) markIgnored() {
	listed := sets.New[string]()
	for item := range strings.FieldsFuncSeq(w.group.Annotations[v1alpha1.AnnotationIgnoreMembers], func(r rune) bool { return r == ',' || r == '\n' }) {
		listed.Insert(strings.ToLower(strings.TrimSpace(item)))
	}
	if listed.Delete(""); len(listed) == 0 {
		return
	}
	unused := listed.Clone()
	for i := range w.Members {
		spellings := w.Members[i].Spellings(w.group.Namespace)
		w.Members[i].Ignored = w.Members[i].Ignored || listed.HasAny(spellings...)
		unused.Delete(spellings...)
	}
	if len(unused) > 0 {
		w.warnOfGroup(fmt.Errorf("the annotation %s has %q, which is no member; use KIND/NAME or NAMESPACE/KIND/NAME",
			v1alpha1.AnnotationIgnoreMembers, sets.List(unused)[0]))
	}
}

// warnOfGroup keeps the first fault in the group's own annotations.
func (w *walk) warnOfGroup(err error) {
	if err != nil && v1alpha1.FindCondition(w.Notes, v1alpha1.ConditionWarning).Type == "" {
		w.Notes = append(w.Notes, rollup.Warning(v1alpha1.ReasonInvalidAnnotation, err.Error()))
	}
}

// applyInventory adds what the group's source knows of a member.
func (w *walk) applyInventory(ref v1alpha1.ObjectRef, m *member.Member) {
	inv := w.settings.Inventory
	if inv == nil {
		return
	}
	if ref == inv.Source {
		// Its own mark is for the groups that list it.
		m.State, m.IsSource = inv.State, true
		m.Ignored = false
		return
	}
	m.Ignored = (m.Ignored || m.SkippedBy&inv.Honours != 0) && !inv.Insists
	// What was seen to go is no mystery.
	if verdict, known := inv.IfAbsent[ref]; known && m.Reason == v1alpha1.ReasonNotFound && m.Removed == nil {
		m.Verdict = verdict
	}
}
