package autogroup

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// IsTakenOver reports whether someone has applied a group of their own over a generated one. Reverting its spec would fight their
// applier. An applied copy that still has the label of a generated group is no such thing, and neither is an edit or a patch.
func IsTakenOver(group *v1alpha1.ResourceGroup) bool {
	if _, isGenerated := group.Labels[v1alpha1.LabelSource]; !isGenerated {
		return false
	}
	var applied v1alpha1.ResourceGroup
	_ = json.Unmarshal([]byte(group.Annotations[corev1.LastAppliedConfigAnnotation]), &applied) // It is usually absent.
	if len(applied.Spec.Refs()) > 0 && applied.Labels[v1alpha1.LabelSource] == "" {
		return true
	}
	return slices.ContainsFunc(group.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		if entry.Operation != metav1.ManagedFieldsOperationApply || entry.FieldsV1 == nil {
			return false
		}
		has := func(field string) bool { return strings.Contains(entry.FieldsV1.String(), `"f:`+field+`"`) }
		return (has("resources") || has("subgroups")) && !has(v1alpha1.LabelSource)
	})
}

// released returns a group without the marks of a generated one. Its source then gets a group under another name.
func released(group *v1alpha1.ResourceGroup) *v1alpha1.ResourceGroup {
	plain := &v1alpha1.ResourceGroup{ObjectMeta: *group.ObjectMeta.DeepCopy(), Spec: *group.Spec.DeepCopy()}
	delete(plain.Labels, v1alpha1.LabelSource)
	delete(plain.Annotations, v1alpha1.AnnotationSourceObject)
	// An apply leaves the fields that it does not name.
	if d := plain.Spec.Descriptor; d != nil && strings.HasPrefix(d.Description, generatedFrom) {
		d.Type, d.Description = "", ""
	}
	return plain
}
