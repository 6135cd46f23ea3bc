package observe

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// markIgnored applies the group's own list, which holds also for a member that is absent and so has no annotation.
func (w *walk) markIgnored() {
	written := map[string]string{}
	for item := range strings.FieldsFuncSeq(w.group.Annotations[v1alpha1.AnnotationIgnoreMembers], func(r rune) bool { return r == ',' || r == '\n' }) {
		item = strings.TrimSpace(item)
		written[strings.ToLower(item)] = item
	}
	delete(written, "")
	if len(written) == 0 {
		return
	}
	listed, unused := sets.KeySet(written), sets.KeySet(written)
	for i := range w.Members {
		if w.Members[i].IsSource {
			continue // A group that could not read its source would be Ready.
		}
		spellings := w.Members[i].Spellings(w.group.Namespace)
		w.Members[i].Ignored = w.Members[i].Ignored || listed.HasAny(spellings...)
		unused.Delete(spellings...)
	}
	if len(unused) > 0 {
		w.warnOfGroup(fmt.Errorf("the annotation %s has %q, which is no member; use KIND/NAME or NAMESPACE/KIND/NAME",
			v1alpha1.AnnotationIgnoreMembers, written[sets.List(unused)[0]]))
	}
}

// warnOfGroup keeps the first fault in the group's own annotations.
func (w *walk) warnOfGroup(err error) {
	if err != nil && v1alpha1.FindCondition(w.Notes, v1alpha1.ConditionWarning).Type == "" {
		w.Notes = append(w.Notes, rollup.Warning(v1alpha1.ReasonInvalidAnnotation, err.Error()))
	}
}
