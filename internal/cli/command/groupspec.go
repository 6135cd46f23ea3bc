package command

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/manifests"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// groupSpec holds the user's options for the group to create.
type groupSpec struct {
	namespace, name string
	// subgroups are each NAME or NAMESPACE/NAME, and labels and annotations each KEY=VALUE.
	subgroups, labels, annotations []string
	// stamps is whether the descriptor gets a digest of the manifests.
	stamps bool
}

// is reports whether an object is an earlier copy of the group.
func (s groupSpec) is(o *document.Object) bool {
	return kinds.IsGroup(o.Ref()) && o.GetName() == s.name && (o.GetNamespace() == s.namespace || o.GetNamespace() == "" || s.namespace == "")
}

// listing is what some manifests give a group.
type listing struct {
	inventory.Inventory
	// lastWave is the highest of the members' sync waves in Argo CD.
	lastWave int
	// digests has one for each manifest.
	digests []string
}

// stamp does not depend on the order of the manifests.
func (l *listing) stamp() string {
	slices.Sort(l.digests)
	sum := sha256.Sum256([]byte(strings.Join(slices.Compact(l.digests), "")))
	return fmt.Sprintf("%s%.8x", stampPrefix, sum[:])
}

const (
	syncWave    = "argocd.argoproj.io/sync-wave"
	stampPrefix = "sha256:"
)

func (s groupSpec) add(listed *listing, o *document.Object) error {
	if s.is(o) {
		return nil
	}
	if s.stamps && !o.IsLocal() && !o.IsInventory() {
		digest := sha256.New()
		if err := json.NewEncoder(digest).Encode(stamped(o)); err != nil {
			return o.Errorf("%w", err)
		}
		listed.digests = append(listed.digests, string(digest.Sum(nil)))
	}
	// Argo CD may run a hook only once the group is ready, and may delete it.
	if o.IsArgoHook() {
		return nil
	}
	before := len(listed.Members)
	err := manifests.Add(&listed.Inventory, o)
	wave, _ := strconv.Atoi(o.Annotation(syncWave)) // Argo CD takes anything else for 0 too.
	if isMember := len(listed.Members) > before; isMember && (before == 0 || wave > listed.lastWave) {
		listed.lastWave = wave
	}
	return err
}

// stamped returns what the stamp covers of an object.
func stamped(o *document.Object) map[string]any {
	if o.GetKind() == "Secret" {
		return map[string]any{"metadata": o.Object["metadata"]} // A digest would let anyone test a guess at its data.
	}
	return o.Object
}

func (s groupSpec) build(listed *listing) (*v1alpha1.ResourceGroup, error) {
	if s.name == "" {
		return nil, errors.New("the group needs a name: kubectl rg create NAME -f FILE")
	}
	if err := validGroup(s.namespace, s.name); err != nil {
		return nil, err
	}
	s.namespace = cmp.Or(s.namespace, commonNamespace(listed.Members))
	group := listed.Group(s.namespace, s.name)
	// In an earlier wave the group would wait for members that Argo CD applies only after it is ready.
	if listed.lastWave != 0 {
		metav1.SetMetaDataAnnotation(&group.ObjectMeta, syncWave, strconv.Itoa(listed.lastWave))
	}
	if s.stamps && len(listed.Members) > 0 {
		group.Spec.Descriptor = &v1alpha1.Descriptor{Revision: listed.stamp()}
	}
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
		if problems := slices.Concat(content.IsLabelKey(key), content.IsLabelValue(value)); !given || len(problems) > 0 {
			return fmt.Errorf("--label %q: %s", pair, append(problems, "use KEY=VALUE")[0])
		}
		metav1.SetMetaDataLabel(meta, key, value)
	}
	for _, pair := range s.annotations {
		key, value, given := strings.Cut(pair, "=")
		if problems := content.IsLabelKey(strings.ToLower(key)); !given || len(problems) > 0 {
			return fmt.Errorf("--annotation %q: %s", pair, append(problems, "use KEY=VALUE")[0])
		}
		if key == v1alpha1.AnnotationIgnoreMembers {
			value = text.Join(", ", meta.Annotations[key], value)
		}
		metav1.SetMetaDataAnnotation(meta, key, value)
	}
	_, err := health.DefaultTiming().WithOverrides(meta.Annotations[v1alpha1.AnnotationFailAfter], meta.Annotations[v1alpha1.AnnotationMinUptime])
	return err
}

func validGroup(namespace, name string) error {
	if len(content.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("%q cannot name a group; use lower-case letters, digits, '-' and '.'", name)
	}
	if namespace != "" && !kinds.IsNamespace(namespace) {
		return fmt.Errorf("%q cannot be a namespace; use lower-case letters, digits and '-'", namespace)
	}
	return nil
}

// commonNamespace returns the one namespace that all namespaced members name, or "". If a member names none, the group
// must not name one either, so that both go wherever they are applied.
func commonNamespace(members []v1alpha1.ObjectRef) string {
	if named := namespacesOf(members); len(named) == 1 && !slices.ContainsFunc(members, func(ref v1alpha1.ObjectRef) bool { return ref.Namespace == "" && isNamespaced(ref) }) {
		return named[0]
	}
	return ""
}

func namespacesOf(members []v1alpha1.ObjectRef) []string {
	named := sets.New[string]()
	for _, ref := range members {
		named.Insert(ref.Namespace)
	}
	return sets.List(named.Delete(""))
}

// isNamespaced knows only the built-in kinds, and assumes that any other is cluster-scoped.
func isNamespaced(ref v1alpha1.ObjectRef) bool {
	version := map[string]string{"autoscaling": "v2"}[ref.Group]
	kind := schema.GroupVersion{Group: ref.Group, Version: cmp.Or(version, "v1")}
	namespaced, _ := openapi.IsNamespaceScoped(kyaml.TypeMeta{APIVersion: kind.String(), Kind: ref.Kind})
	return namespaced
}

// crossNamespaceAdvice says what a group needs in order to see members in other namespaces, if it has any.
func crossNamespaceAdvice(group *v1alpha1.ResourceGroup) string {
	others := slices.DeleteFunc(namespacesOf(group.Spec.Refs()), func(namespace string) bool { return namespace == group.Namespace })
	if len(others) == 0 {
		return ""
	}
	advice := fmt.Sprintf("unless the operator trusts the group's namespace, it sees members in others only after `kubectl annotate namespace %s %s=%s`",
		text.Line(strings.Join(others, " "), health.MaxMessage), v1alpha1.AnnotationAllowGroupsFrom, cmp.Or(group.Namespace, "NAMESPACE"))
	if group.Namespace == "" {
		return "the manifests name no one namespace, so choose the group's with -n; " + advice
	}
	return advice
}
