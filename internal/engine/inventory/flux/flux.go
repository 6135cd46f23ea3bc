// Package flux reads the Kustomizations, HelmReleases and ResourceSets of Flux, and judges its other objects.
package flux

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

const (
	kustomizeGroup = "kustomize.toolkit.fluxcd.io"
	helmGroup      = "helm.toolkit.fluxcd.io"
	sourceGroup    = "source.toolkit.fluxcd.io"

	kustomizationKind  = "Kustomization"
	helmReleaseKind    = "HelmRelease"
	chartKind          = "HelmChart"
	resourceSetKind    = "ResourceSet"
	helmRepositoryKind = "HelmRepository"

	reasonProgressing = "Progressing"
	reasonCanceled    = "HealthCheckCanceled"
	// argoNamespace is where to look for an Application of Argo CD that has applied a Flux object.
	argoNamespace = "argocd"
)

// Tool implements inventory.Tool and health.Reporter.
type Tool struct{}

// Name implements inventory.Tool.
func (Tool) Name() string { return "flux" }

// Storage implements inventory.Tool. Its order decides which of two sources with one name gets the shorter group name.
func (t Tool) Storage() []inventory.Storage {
	helmReleases := inventory.ObjectStorage(t, schema.GroupKind{Group: helmGroup, Kind: helmReleaseKind})
	helmReleases.Manages = helm.Kind()
	return []inventory.Storage{
		inventory.ObjectStorage(t, schema.GroupKind{Group: kustomizeGroup, Kind: kustomizationKind}),
		helmReleases,
		inventory.ObjectStorage(t, schema.GroupKind{Group: "fluxcd.controlplane.io", Kind: resourceSetKind}),
	}
}

// object is the body of a Flux object.
type object struct {
	inventory.Inventory
	upstream
	// release is set for a HelmRelease that deploys to this cluster.
	release *helmRelease
	// artifact is set for a repository or a chart.
	artifact *artifact
}

// Decode implements inventory.Tool.
func (t Tool) Decode(meta metav1.Object) *inventory.Record {
	obj, isFull := meta.(*unstructured.Unstructured)
	if !isFull {
		return decodeValues(meta)
	}
	s := statusOf(obj)
	verdict, _ := health.Judge{Reporter: t}.Verdict(obj)
	o := &object{Inventory: inventory.OfObject(obj, verdict, s.revision())}
	o.Generation, o.SkipAnnotationsOf, o.Facts, o.upstream = s.generation, member.Flux, s.facts(verdict), upstreamOf(o.Source, s)
	o.Wanted.Appliers = inventory.AppliersOf(obj, o.Source, argoNamespace)
	if s.isSuspended {
		o.Warn(v1alpha1.ReasonSuspended, "Flux applies no change until it is resumed")
	}
	record := inventory.NewRecord(o.Source, obj, o)
	switch {
	case o.Source.Group == sourceGroup:
		o.artifact = s.artifact()
	case s.spec["kubeConfig"] != nil:
		o.MarkRemote()
	case s.kind == helmReleaseKind:
		o.readHelmRelease(s)
		record.Manages = slices.Compact([]v1alpha1.ObjectRef{o.release.wanted, cmp.Or(o.release.installed, o.release.wanted)})
	default:
		o.readApplied(s)
	}
	return record
}

func (o *object) readHelmRelease(s status) {
	o.release = helmReleaseOf(o.Source, s)
	o.KeepsAll, o.KeepAnnotationsOf = s.isSuspended, member.Helm
	if o.release.hasInventory || s.latest == nil {
		o.readEntries(s)
	}
	if s.spec.Child("driftDetection").Text("mode") != "enabled" || s.isSuspended {
		o.UnattendedSince = s.appliedAt()
	}
	if s.skipsCRDs() {
		o.MaySkip = inventory.MaySkip{Kind: "CustomResourceDefinition", AppliedAt: s.appliedAt()}
	}
}

// readApplied reads the members of a Kustomization or a ResourceSet.
func (o *object) readApplied(s status) {
	o.readEntries(s)
	policy := cmp.Or(s.spec.Text("deletionPolicy"), "MirrorPrune")
	o.KeepsAll = s.isSuspended || policy == "Orphan" || policy == "MirrorPrune" && s.spec.Text("prune") == "false"
	o.KeepAnnotationsOf = member.Flux
	// Only Git has the annotation that tells Flux to leave an object out, or a Job's TTL.
	o.MaySkip = inventory.MaySkip{Kind: inventory.AnyKind, AppliedAt: s.appliedAt()}
	if s.isSuspended {
		o.UnattendedSince = s.appliedAt()
	}
	for _, ref := range o.Members {
		if ref.Group == "batch" && ref.Kind == "Job" {
			o.MayExpire(ref)
		}
	}
}

// appliedAt is when Flux last succeeded, or zero while it is not ready.
func (s status) appliedAt() time.Time {
	if !s.ready.IsTrue() {
		return time.Time{}
	}
	return s.readySince
}

// Resolve implements inventory.Body.
func (o *object) Resolve(_ inventory.History, reader inventory.Reader) (*inventory.Inventory, error) {
	chain := &chain{reader: reader, seen: map[v1alpha1.ObjectRef]*link{}}
	l := chain.follow(o)
	if reader.ForWait {
		chain.readValues(l)
	}
	inv := l.Inventory
	if chain.hasUnread {
		return nil, inventory.ErrNotRead
	}
	if o.release != nil {
		if err := o.release.complete(&inv, reader); err != nil {
			return nil, err
		}
	}
	return &inv, nil
}

func (o *object) readEntries(s status) {
	for _, entry := range s.Child("inventory").List("entries") {
		ref, ok := parseID(entry.Text("id"))
		if !ok {
			err := fmt.Errorf("its inventory has the entry %q, which names no object", text.Line(entry.Text("id"), 100))
			o.MarkUnusable(v1alpha1.ReasonUnreadableInventory, err)
			return
		}
		o.Members = append(o.Members, ref)
	}
	o.RequireMembers()
}

// parseID reads "namespace_name_group_kind". Only the name can hold the separator.
func parseID(id string) (v1alpha1.ObjectRef, bool) {
	parts := strings.Split(id, "_")
	n := len(parts)
	if n < 4 {
		return v1alpha1.ObjectRef{}, false
	}
	ref := v1alpha1.ObjectRef{Namespace: parts[0], Name: strings.Join(parts[1:n-2], "_"), Group: parts[n-2], Kind: parts[n-1]}
	if ref.Group == rbacv1.GroupName {
		ref.Name = strings.ReplaceAll(ref.Name, "__", ":")
	}
	return ref, ref.Name != "" && ref.Kind != ""
}

// LeftoverQueries implements inventory.Tool.
func (Tool) LeftoverQueries(source v1alpha1.ObjectRef) []inventory.LeftoverQuery {
	if source.Group != kustomizeGroup && source.Group != helmGroup {
		return nil
	}
	return []inventory.LeftoverQuery{{
		Selector: labels.Set{source.Group + "/name": source.Name, source.Group + "/namespace": source.Namespace},
		Matches:  func(obj metav1.Object) bool { return member.KeptBy(obj)&(member.Flux|member.Helm) == 0 },
	}}
}
