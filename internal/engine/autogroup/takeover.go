package autogroup

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// OwnSpec returns the spec that someone has applied over a generated group, or nil. Reverting it would fight their applier.
// An edit or a patch does not count. Nor does an applied manifest that has no members, or that has the label of a generated group.
func OwnSpec(group *v1alpha1.ResourceGroup) *v1alpha1.ResourceGroupSpec {
	if _, isGenerated := group.Labels[v1alpha1.LabelSource]; !isGenerated {
		return nil
	}
	var clientSide v1alpha1.ResourceGroup
	_ = json.Unmarshal([]byte(group.Annotations[corev1.LastAppliedConfigAnnotation]), &clientSide) // It is usually absent.
	if len(clientSide.Spec.Refs()) > 0 && clientSide.Labels[v1alpha1.LabelSource] == "" {
		return &clientSide.Spec
	}
	for _, entry := range group.ManagedFields {
		if entry.Operation != metav1.ManagedFieldsOperationApply || entry.FieldsV1 == nil {
			continue
		}
		has := func(field string) bool { return strings.Contains(entry.FieldsV1.String(), `"f:`+field+`"`) }
		if spec := only(group.Spec.DeepCopy(), has); len(spec.Refs()) > 0 && !has(v1alpha1.LabelSource) {
			return spec
		}
	}
	return nil
}

// only clears the fields that an apply has not named, and so has left as they were generated.
func only(spec *v1alpha1.ResourceGroupSpec, has func(field string) bool) *v1alpha1.ResourceGroupSpec {
	if !has("resources") {
		spec.Resources = nil
	}
	if !has("subgroups") {
		spec.Subgroups = nil
	}
	if d := spec.Descriptor; d != nil {
		for field, value := range map[string]*string{"type": &d.Type, "revision": &d.Revision, "description": &d.Description} {
			if !has(field) {
				*value = ""
			}
		}
	}
	return spec
}

// released returns a group without the marks of a generated one. Its source then gets a group under another name.
func released(group *v1alpha1.ResourceGroup, spec v1alpha1.ResourceGroupSpec) *v1alpha1.ResourceGroup {
	plain := &v1alpha1.ResourceGroup{ObjectMeta: *group.ObjectMeta.DeepCopy(), Spec: spec}
	delete(plain.Labels, v1alpha1.LabelSource)
	delete(plain.Annotations, v1alpha1.AnnotationSourceObject)
	return plain
}
