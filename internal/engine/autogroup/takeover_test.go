package autogroup

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

func TestOnlyAnAppliedGroupOfOnesOwnTakesTheName(t *testing.T) {
	const members, labelled = `"f:spec":{"f:subgroups":{}}`, `"f:metadata":{"f:labels":{"f:rgstatus.dev/source":{}}},`
	for name, c := range map[string]struct {
		operation           metav1.ManagedFieldsOperationType
		fields, lastApplied string
		isOwn               bool
	}{
		"applied server-side": {operation: metav1.ManagedFieldsOperationApply, fields: members, isOwn: true},
		"edited":              {operation: metav1.ManagedFieldsOperationUpdate, fields: members},
		"restored":            {operation: metav1.ManagedFieldsOperationApply, fields: labelled + members},
		"applied client-side": {lastApplied: `{"spec":{"subgroups":[{"name":"db"}]}}`, isOwn: true},
		"a copy":              {lastApplied: `{"metadata":{"labels":{"rgstatus.dev/source":"helm"}},"spec":{"subgroups":[{"name":"db"}]}}`},
	} {
		group := &v1alpha1.ResourceGroup{Spec: v1alpha1.ResourceGroupSpec{
			Resources: []v1alpha1.ObjectRef{ref("Release/shop")}, Subgroups: []v1alpha1.GroupRef{{Name: "db"}},
			Descriptor: &v1alpha1.Descriptor{Revision: "generated"},
		}}
		group.Labels = map[string]string{v1alpha1.LabelSource: "helm"}
		group.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: c.lastApplied}
		group.ManagedFields = []metav1.ManagedFieldsEntry{{Operation: c.operation, FieldsV1: metav1.NewFieldsV1("{" + c.fields + "}")}}
		switch spec := OwnSpec(group); {
		case (spec != nil) != c.isOwn:
			t.Errorf("%s: got %+v", name, spec)
		case spec != nil && (len(spec.Subgroups) != 1 || spec.Resources != nil || spec.Revision() != ""):
			t.Errorf("%s: %+v is not what was applied", name, spec)
		}
	}
}
