// Package preflight finds what would block or break manifests that have not been applied. It lays them over what the
// cluster has, and runs the checks of package check on that.
package preflight

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// maxObjects is about what one group can hold.
const maxObjects = 5000

// Manifests are the objects of some files. Its zero value is ready to use.
type Manifests struct {
	Objects []*Object
	// defined has the kinds of the CRDs among them.
	defined     map[schema.GroupKind]definition
	keys        sets.Set[identity.GKNN]
	countByName map[string]int
	// withLimitRange has the namespaces that get a LimitRange.
	withLimitRange sets.Set[string]
	// quotas has, by namespace, the lowest limit that a ResourceQuota sets for each resource.
	quotas   map[string]map[corev1.ResourceName]quota
	creators creators
}

type definition struct {
	namespaced bool
	versions   []string
}

// Object is one manifest.
type Object struct {
	member.Member
	// Resource is zero unless the cluster serves its kind.
	Resource schema.GroupVersionResource
	// Replaced is whether the tool deletes the object before applying it, as Helm does with a hook.
	Replaced bool
	// DryRun is the API server's answer, or nil.
	DryRun *DryRun

	position document.Position
	version  string
	// encoded takes a tenth of the memory of the decoded object.
	encoded []byte
}

// Add adds an object, unless it is local config or one of Helm's tests.
func (m *Manifests) Add(o *document.Object) error {
	if o.IsLocal() || strings.Contains(o.Annotation("helm.sh/hook"), "test") {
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
	added := &Object{position: o.Position, version: o.GroupVersionKind().Version, encoded: encoded, Replaced: generated || isReplaced(o)}
	added.Key, added.Exists, added.IgnoreWarnings = identity.Of(o.Ref()), true, o.Annotation(v1alpha1.AnnotationIgnoreWarnings)
	m.Objects = append(m.Objects, added)
	if o.GetKind() == "CustomResourceDefinition" {
		m.define(fields.Map(o.Object).Child("spec"))
	}
	return nil
}

func isReplaced(o *document.Object) bool {
	isHook := o.IsHelmHook() || o.Annotation("argocd.argoproj.io/hook") != ""
	return isHook || o.Annotation("kustomize.toolkit.fluxcd.io/force") != "" ||
		strings.Contains(o.Annotation("argocd.argoproj.io/sync-options"), "Force=true")
}

func (m *Manifests) define(crd fields.Map) {
	defined := definition{namespaced: crd.Text("scope") != "Cluster"}
	for _, version := range crd.List("versions") {
		defined.versions = append(defined.versions, version.Text("name"))
	}
	if m.defined == nil {
		m.defined = map[schema.GroupKind]definition{}
	}
	m.defined[schema.GroupKind{Group: crd.Text("group"), Kind: crd.Child("names").Text("kind")}] = defined
}

// clusterScoped has the kinds whose scope matters without a cluster, because other objects refer to them.
var clusterScoped = []string{
	"Namespace", "ClusterRole", "ClusterRoleBinding", "IngressClass", "StorageClass", "PersistentVolume", "PriorityClass", "RuntimeClass",
}

// Resolve gives each object its namespace and its resource. catalog is nil without a cluster.
func (m *Manifests) Resolve(catalog *kinds.Catalog, namespace string) {
	m.keys, m.countByName, m.withLimitRange = sets.New[identity.GKNN](), map[string]int{}, sets.New[string]()
	m.quotas, m.creators = map[string]map[corev1.ResourceName]quota{}, newCreators()
	for _, o := range m.Objects {
		namespaced := !slices.Contains(clusterScoped, o.Key.Kind)
		if kind, served := cmp.Or(catalog, &kinds.Catalog{}).Kind(o.Key.GroupKind); served {
			namespaced, o.Resource = kind.Namespaced, kind.Resource.GroupResource().WithVersion(o.version)
		} else if defined, isDefined := m.defined[o.Key.GroupKind]; isDefined {
			namespaced = defined.namespaced
		}
		o.Key.Namespace = cmp.Or(o.Key.Namespace, namespace)
		if !namespaced {
			o.Key.Namespace = ""
		}
		obj := o.Decode()
		o.Facts = &member.Facts{Wiring: wiring.Of(obj)}
		if workload.HasTemplate(obj) {
			o.Facts.Workload = workload.Of(obj)
		}
		m.creators.add(obj)
		m.keys.Insert(o.Key)
		m.countByName[o.Key.Name]++
		switch o.Key.GroupKind.String() {
		case quotaKind:
			m.addQuota(o)
		case lookup.LimitRanges.Kind:
			m.withLimitRange.Insert(o.Key.Namespace)
		}
	}
}

// Has reports whether an object is among the manifests.
func (m *Manifests) Has(key identity.GKNN) bool { return m.keys.Has(key) }

func (m *Manifests) hasCoreObject(kind, namespace, name string) bool {
	return m.Has(identity.GKNN{GroupKind: schema.GroupKind{Kind: kind}, Namespace: namespace, Name: name})
}

func (m *Manifests) hasNamespaceOf(o *Object) bool {
	return m.hasCoreObject(wiring.NamespaceKind, "", o.Key.Namespace)
}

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
