// Package inventory reads what other tools record of what they have applied:
// manifests, Helm releases, Flux's objects and Argo CD's Applications. It is pure.
package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// Inventory is what a source has applied, and how that went.
type Inventory struct {
	// Source stands for the source itself among the members, where its state is State.
	// It is zero for plain manifests.
	Source v1alpha1.ObjectRef
	State  member.State
	// Revision is the chart and its version, or the commit.
	Revision string

	Members []v1alpha1.ObjectRef
	// Ignored has the members whose manifests ask for it.
	Ignored []v1alpha1.ObjectRef
	// Insists makes a member count whatever its annotations say.
	Insists bool
	// Honours is the tool whose own annotation, on a live object, makes it ignored too.
	Honours member.Tool
	// IfAbsent has the members whose absence means something else than NotFound.
	IfAbsent map[v1alpha1.ObjectRef]health.Verdict
	// Kept has those that outlast the source on purpose.
	Kept []v1alpha1.ObjectRef

	// Release, if it has a name, is the Helm release that has the members.
	Release types.NamespacedName
	// Unusable is why there is no telling what was applied. An empty group would be Ready.
	Unusable error
}

func (inv *Inventory) ifAbsent(ref v1alpha1.ObjectRef, status v1alpha1.Status, reason, message string) {
	if inv.IfAbsent == nil {
		inv.IfAbsent = map[v1alpha1.ObjectRef]health.Verdict{}
	}
	inv.IfAbsent[ref] = health.New(status, reason, message)
}

// Refuse marks an inventory as unusable. A source that knows of trouble itself keeps its own word.
func (inv *Inventory) Refuse(reason string, err error) {
	if inv.Members = nil; inv.State.Status == v1alpha1.Current || inv.State.Reason == v1alpha1.ReasonUnreadableStatus || reason == v1alpha1.ReasonOtherCluster {
		inv.Unusable, inv.State.Verdict = err, health.New(v1alpha1.Unknown, reason, err.Error())
	}
}

func (inv *Inventory) refuseIfEmpty() {
	if len(inv.Members) == 0 {
		inv.Refuse(v1alpha1.ReasonEmptyInventory, errors.New("it lists no objects"))
	}
}

var errOtherCluster = errors.New("it deploys to another cluster")

// Add adds the object of a manifest, unless it is no member.
func (inv *Inventory) Add(o *document.Object) error {
	// kpt's inventory will list a group of the package, so listing it in turn would make a cycle.
	if o.IsLocal() || o.IsHelmHook() || o.IsInventory() {
		return nil
	}
	if err := o.Validate(); err != nil {
		return err
	}
	ref := o.Ref()
	ref.Group, ref.Kind, ref.Namespace = unique.Make(ref.Group).Value(), unique.Make(ref.Kind).Value(), unique.Make(ref.Namespace).Value()
	inv.Members = append(inv.Members, ref)
	if o.Annotation(v1alpha1.AnnotationIgnore) == "true" {
		inv.Ignored = append(inv.Ignored, ref)
	}
	if ttl, limited := o.TTL(); limited {
		inv.ifAbsent(ref, v1alpha1.NotFound, v1alpha1.ReasonNotFound,
			fmt.Sprintf("does not exist; its TTL of %s may have removed it already, and then there is no telling how it ended", ttl))
	}
	return nil
}

// AddApplied is Add for manifests that kubectl has applied, to which a Helm hook is an object like any other.
func (inv *Inventory) AddApplied(o *document.Object) error {
	if !o.IsHelmHook() || strings.Contains(o.Annotation("helm.sh/hook"), "test") || o.Validate() != nil {
		return inv.Add(o)
	}
	// Helm itself may have deployed them, and removed the hook.
	inv.Members = append(inv.Members, o.Ref())
	inv.ifAbsent(o.Ref(), v1alpha1.Current, "", "")
	return nil
}

// Through takes the members of a HelmRelease from the Helm release that it names.
func (inv *Inventory) Through(release *Inventory) {
	inv.Members, inv.Ignored, inv.IfAbsent, inv.Kept = release.Members, release.Ignored, release.IfAbsent, release.Kept
	if inv.State.Status == v1alpha1.Current {
		// Someone may have run Helm behind Flux's back.
		inv.State.Verdict, inv.Unusable = release.State.Verdict, release.Unusable
	}
}

// Group returns a group that lists the inventory, sorted and without duplicates, after its source.
func (inv *Inventory) Group(namespace, name string) *v1alpha1.ResourceGroup {
	group := &v1alpha1.ResourceGroup{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
	}
	// A source that lists itself is no cycle.
	members := slices.DeleteFunc(sorted(inv.Members), func(ref v1alpha1.ObjectRef) bool { return ref == inv.Source })
	if group.Spec.Resources = members; inv.Source.Kind != "" {
		group.Spec.Resources = slices.Insert(members, 0, inv.Source)
	}
	if len(inv.Ignored) > 0 {
		group.Annotations = map[string]string{v1alpha1.AnnotationIgnoreMembers: member.SpellList(sorted(inv.Ignored))}
	}
	return group
}

func sorted(refs []v1alpha1.ObjectRef) []v1alpha1.ObjectRef {
	refs = slices.Clone(refs)
	slices.SortFunc(refs, func(a, b v1alpha1.ObjectRef) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(refs)
}

// IsSource reports whether the objects of a kind have an inventory that Of can read.
func IsSource(kind schema.GroupKind) bool { return slices.Contains(SourceKinds(), kind) }

// SourceKinds are Flux's and Argo CD's.
func SourceKinds() []schema.GroupKind {
	return []schema.GroupKind{
		{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}, {Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"},
		{Group: "fluxcd.controlplane.io", Kind: "ResourceSet"}, {Group: "argoproj.io", Kind: "Application"},
	}
}

// Of reads an object of one of the SourceKinds.
func Of(obj *unstructured.Unstructured) *Inventory {
	inv := &Inventory{Source: v1alpha1.ObjectRef{Group: obj.GroupVersionKind().Group, Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}}
	inv.State = member.Seen(obj, health.Verdict{})
	if fields := node.Node(obj.Object); obj.GetKind() == "Application" {
		inv.readApplication(fields)
	} else {
		inv.readFlux(fields, obj.GetGeneration())
	}
	if obj.GetDeletionTimestamp() != nil {
		inv.State.Verdict = health.OfMetadata(obj)
	}
	inv.Revision = text.Line(inv.Revision, health.MaxMessage)
	return inv
}
