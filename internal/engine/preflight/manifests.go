// Package preflight finds what would block or break manifests that have not been applied. It lays them over what the
// cluster has, and runs the checks of package check on that.
package preflight

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// maxObjects is about what one group can hold.
const maxObjects = 5000

// Manifests are the objects of some files. Its zero value is ready to use.
type Manifests struct {
	Objects []*Object
	// Release is set if Helm deploys them. It must be set before any is added.
	Release *Release
	// Namespaces has what the cluster says of each namespace that the objects are in, once that has been read.
	Namespaces map[string]*Namespace

	// home is the namespace of the objects that name none.
	home string
	// defined has the kinds of the CRDs among them.
	defined     map[schema.GroupKind]definition
	byKey       map[identity.GKNN]*Object
	countByName map[string]int
	// policies has the ResourceQuotas and the LimitRanges, by kind and namespace.
	policies map[identity.GKNN][]*Object
	// creators is for all the objects, and earlyCreators for the hooks that run before the others are applied.
	creators, earlyCreators *creators
}

type definition struct {
	namespaced bool
	versions   []string
	// isTemplate is whether Helm applies it only with the other objects.
	isTemplate bool
}

// Object is one manifest.
type Object struct {
	member.Member
	// Resource is zero unless the cluster serves its kind.
	Resource schema.GroupVersionResource
	// Replaced is whether the tool deletes the object before applying it, as Helm does with a hook.
	Replaced bool
	// Previous is its manifest in the release's present revision, as JSON, or nil.
	Previous []byte
	// DryRun is the API server's answer, or nil.
	DryRun *DryRun

	position document.Position
	// step says when Helm applies it.
	step step
	// isRepeated is whether a later manifest is for the same object.
	isRepeated bool
	version    string
	// encoded takes a tenth of the memory of the decoded object.
	encoded []byte
}

// Add adds an object, unless it is local config or a hook that will not run, such as one of Helm's tests.
func (m *Manifests) Add(o *document.Object) error {
	step, isApplied := m.Release.stepOf(o)
	if o.IsLocal() || !isApplied {
		return nil
	}
	generated := o.GetName() == "" && o.GetGenerateName() != ""
	if generated {
		o.SetName(o.GetGenerateName() + "xxxxx")
	}
	if err := o.Validate(); err != nil {
		return err
	}
	if len(m.Objects) >= maxObjects {
		return o.Errorf("the input is over the limit of %d objects", maxObjects)
	}
	if err := workload.CheckLimits(&o.Unstructured); err != nil {
		return o.Errorf("%w", err)
	}
	encoded, err := o.MarshalJSON()
	if err != nil {
		return o.Errorf("%w", err)
	}
	added := &Object{position: o.Position, step: step, version: o.GroupVersionKind().Version, encoded: encoded}
	added.Replaced = generated || (isReplaced(o) && !step.staysInTheWay)
	added.Key, added.Exists, added.IgnoreWarnings = identity.Of(o.Ref()), true, o.Annotation(v1alpha1.AnnotationIgnoreWarnings)
	m.Objects = append(m.Objects, added)
	if o.GetKind() == "CustomResourceDefinition" {
		kind, defined := definitionOf(o)
		defined.isTemplate = m.Release != nil && step.phase != beforeApply
		m.define(kind, defined)
	}
	return nil
}

func isReplaced(o *document.Object) bool {
	isHook := o.IsHelmHook() || o.Annotation("argocd.argoproj.io/hook") != ""
	return isHook || o.Annotation("kustomize.toolkit.fluxcd.io/force") != "" ||
		strings.Contains(o.Annotation("argocd.argoproj.io/sync-options"), "Force=true")
}

func definitionOf(crd *document.Object) (schema.GroupKind, definition) {
	spec := fields.Map(crd.Object).Child("spec")
	defined := definition{namespaced: spec.Text("scope") != "Cluster"}
	for _, version := range spec.List("versions") {
		defined.versions = append(defined.versions, version.Text("name"))
	}
	return schema.GroupKind{Group: spec.Text("group"), Kind: spec.Child("names").Text("kind")}, defined
}

func (m *Manifests) define(kind schema.GroupKind, defined definition) {
	if m.defined == nil {
		m.defined = map[schema.GroupKind]definition{}
	}
	m.defined[kind] = defined
}

// clusterScoped has the kinds whose scope matters without a cluster, because other objects refer to them.
var clusterScoped = []string{
	"Namespace", "ClusterRole", "ClusterRoleBinding", "IngressClass", "StorageClass", "PersistentVolume", "PriorityClass", "RuntimeClass",
}

// Resolve gives each object its namespace and its resource. catalog is nil without a cluster.
func (m *Manifests) Resolve(catalog *kinds.Catalog, namespace string) {
	catalog = cmp.Or(catalog, &kinds.Catalog{})
	m.home, m.byKey, m.countByName = namespace, map[identity.GKNN]*Object{}, map[string]int{}
	m.creators, m.earlyCreators, m.policies = newCreators(), newCreators(), map[identity.GKNN][]*Object{}
	m.defineChartKinds(catalog)
	for _, o := range m.Objects {
		o.Key = m.place(catalog, o.Key)
		if kind, served := catalog.Kind(o.Key.GroupKind); served && !catalog.LacksVersion(o.kind()) {
			o.Resource = kind.Resource.GroupResource().WithVersion(o.version)
		}
		obj := o.Decode()
		o.Facts = &member.Facts{Wiring: wiring.Of(obj)}
		if workload.HasTemplate(obj) {
			o.Facts.Workload = workload.Of(obj)
		}
		if o.step.phase == beforeApply {
			m.earlyCreators.add(o, obj.DeepCopy())
		}
		m.creators.add(o, obj)
		if earlier := m.byKey[o.Key]; earlier != nil && earlier.IsHook() == o.IsHook() {
			earlier.isRepeated = true
		}
		m.byKey[o.Key] = o
		m.countByName[o.Key.Name]++
		if kind := o.Key.GroupKind.String(); kind == quotaKind || kind == limitRangeKind {
			scope := coreKey(kind, o.Key.Namespace, "")
			m.policies[scope] = append(m.policies[scope], o)
		}
	}
	m.resolvePrevious(catalog)
}

// place gives a key the namespace that its object will be in.
func (m *Manifests) place(catalog *kinds.Catalog, key identity.GKNN) identity.GKNN {
	namespaced := !slices.Contains(clusterScoped, key.Kind)
	if kind, served := catalog.Kind(key.GroupKind); served {
		namespaced = kind.Namespaced
	} else if defined, isDefined := m.defined[key.GroupKind]; isDefined {
		namespaced = defined.namespaced
	}
	key.Namespace = cmp.Or(key.Namespace, m.home)
	if !namespaced {
		key.Namespace = ""
	}
	return key
}

// Has reports whether an object is among the manifests.
func (m *Manifests) Has(key identity.GKNN) bool { return m.byKey[key] != nil }

func coreKey(kind, namespace, name string) identity.GKNN {
	return identity.GKNN{GroupKind: schema.GroupKind{Kind: kind}, Namespace: namespace, Name: name}
}

// createsNamespace is false for a release's own namespace in its chart, since Helm first stores the release there.
func (m *Manifests) createsNamespace(name string) bool {
	if m.Release != nil && name == m.home {
		return m.Release.CreatesNamespace
	}
	return m.Has(coreKey(wiring.NamespaceKind, "", name))
}

func (o *Object) kind() schema.GroupVersionKind { return o.Key.WithVersion(o.version) }

func (o *Object) spec() fields.Map { return fields.Map(o.Decode().Object).Child("spec") }

// Decode returns the object as it would be applied.
func (o *Object) Decode() *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	_ = obj.UnmarshalJSON(o.encoded) // Add has just encoded it.
	obj.SetNamespace(o.Key.Namespace)
	// The manifest may have been exported from a cluster.
	for _, field := range []string{"resourceVersion", "uid", "generation", "managedFields"} {
		unstructured.RemoveNestedField(obj.Object, "metadata", field)
	}
	if !apigroup.MayBeCustom(o.Key.Group) {
		delete(obj.Object, "status")
	}
	return obj
}
