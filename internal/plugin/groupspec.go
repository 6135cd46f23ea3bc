package plugin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// groupSpec is what the user says of the group to make.
type groupSpec struct {
	namespace, name string
	// subgroups are each NAME or NAMESPACE/NAME, and labels and annotations each KEY=VALUE.
	subgroups, labels, annotations []string
}

// is reports whether an object is an earlier copy of the group.
func (s groupSpec) is(o *document.Object) bool {
	return kinds.IsGroup(o.Ref()) && o.GetName() == s.name && (o.GetNamespace() == s.namespace || o.GetNamespace() == "" || s.namespace == "")
}

func (s groupSpec) add(inv *inventory.Inventory, o *document.Object) error {
	if s.is(o) {
		return nil
	}
	return inv.Add(o)
}

func (s groupSpec) build(inv *inventory.Inventory) (*v1alpha1.ResourceGroup, error) {
	if s.name == "" {
		return nil, errors.New("the group needs a name: kubectl rg create NAME -f FILE")
	}
	if err := validGroup(s.namespace, s.name); err != nil {
		return nil, err
	}
	group := inv.Group(s.namespace, s.name)
	for _, subgroup := range sets.List(sets.New(s.subgroups...)) {
		namespace, name, qualified := strings.Cut(subgroup, "/")
		if !qualified {
			namespace, name = "", subgroup
		}
		if err := validGroup(namespace, name); err != nil {
			return nil, err
		}
		if name == s.name && (namespace == "" || namespace == s.namespace) {
			return nil, fmt.Errorf("%s cannot be its own subgroup", name)
		}
		group.Spec.Subgroups = append(group.Spec.Subgroups, v1alpha1.GroupRef{Namespace: namespace, Name: name})
	}
	return group, s.addMetadata(&group.ObjectMeta)
}

func (s groupSpec) addMetadata(meta *metav1.ObjectMeta) error {
	for _, pair := range s.labels {
		key, value, given := strings.Cut(pair, "=")
		if faults := slices.Concat(content.IsLabelKey(key), content.IsLabelValue(value)); !given || len(faults) > 0 {
			return fmt.Errorf("--label %q: %s", pair, append(faults, "use KEY=VALUE")[0])
		}
		metav1.SetMetaDataLabel(meta, key, value)
	}
	for _, pair := range s.annotations {
		key, value, given := strings.Cut(pair, "=")
		if faults := content.IsLabelKey(strings.ToLower(key)); !given || len(faults) > 0 {
			return fmt.Errorf("--annotation %q: %s", pair, append(faults, "use KEY=VALUE")[0])
		}
		if key == v1alpha1.AnnotationIgnoreMembers {
			value = text.Join(", ", meta.Annotations[key], value)
		}
		metav1.SetMetaDataAnnotation(meta, key, value)
	}
	_, err := health.DefaultTiming().Amended(meta.Annotations[v1alpha1.AnnotationFailAfter], meta.Annotations[v1alpha1.AnnotationMinUptime])
	return err
}

func validGroup(namespace, name string) error {
	if len(content.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("%q cannot name a group; use lower-case letters, digits, '-' and '.'", name)
	}
	if namespace != "" && len(content.IsDNS1123Label(namespace)) > 0 {
		return fmt.Errorf("%q cannot be a namespace; use lower-case letters, digits and '-'", namespace)
	}
	return nil
}
