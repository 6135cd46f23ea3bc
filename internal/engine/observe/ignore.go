package observe

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
)

// markIgnored applies the group's ignore-members annotation, which also works for members that do not exist.
func (w *walk) markIgnored() {
	written := map[string]string{}
	for item := range strings.SplitSeq(strings.ReplaceAll(w.group.Annotations[v1alpha1.AnnotationIgnoreMembers], "\n", ","), ",") {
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
			continue // Otherwise a group that could not read its source would be Ready.
		}
		keys := w.Members[i].IgnoreKeys(w.group.Namespace)
		w.Members[i].Ignored = w.Members[i].Ignored || listed.HasAny(keys...)
		unused.Delete(keys...)
	}
	if len(unused) > 0 {
		w.warnOfGroup(fmt.Errorf("the annotation %s has %q, which is not a member; use KIND/NAME or NAMESPACE/KIND/NAME",
			v1alpha1.AnnotationIgnoreMembers, written[sets.List(unused)[0]]))
	}
}

// warnOfGroup keeps the first error in the group's own annotations.
func (w *walk) warnOfGroup(err error) {
	if err != nil && v1alpha1.FindCondition(w.GroupConditions, v1alpha1.ConditionWarning).Type == "" {
		w.GroupConditions = append(w.GroupConditions, rollup.Warning(v1alpha1.ReasonInvalidAnnotation, err.Error()))
	}
}
