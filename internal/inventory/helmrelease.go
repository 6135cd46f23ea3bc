package inventory

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

const (
	helmReleaseKind = "HelmRelease"
	// maxReleaseName is Helm's limit. Flux cuts a longer name, and ends it with a hash.
	maxReleaseName, releaseHashLength = 53, 12
)

// HelmReleaseKind is that of the objects with which Flux runs Helm.
func HelmReleaseKind() schema.GroupKind {
	return schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: helmReleaseKind}
}

func latestSnapshot(status node.Node) node.Node {
	if history := status.List("history"); len(history) > 0 {
		return history[0]
	}
	return nil
}

// chartOf returns the chart of a HelmRelease's last attempt, and whether that is deployed with the same values.
func chartOf(status node.Node) (chart string, deployed bool) {
	latest := latestSnapshot(status)
	version := cmp.Or(status.Text("lastAttemptedRevision"), latest.Text("chartVersion"))
	sameValues := cmp.Or(status.Text("lastAttemptedConfigDigest"), latest.Text("configDigest")) == latest.Text("configDigest")
	return text.Join("-", latest.Text("chartName"), version),
		latest != nil && cmp.Or(latest.Text("status"), "deployed") == "deployed" && version == latest.Text("chartVersion") && sameValues
}

func (inv *Inventory) readHelmRelease(fields node.Node) {
	status := fields.Child("status")
	latest, listed := latestSnapshot(status), status["inventory"] != nil
	if listed || latest == nil {
		inv.readEntries(status.Child("inventory").List("entries"))
	}
	// Before Flux 2.8 only Helm knows the members, and only Helm ever knows that a Job has a TTL.
	if latest != nil && (!listed || slices.ContainsFunc(inv.Members, func(ref v1alpha1.ObjectRef) bool { return ref.Kind == "Job" })) {
		inv.Release = types.NamespacedName{Namespace: cmp.Or(status.Text("storageNamespace"), inv.Source.Namespace), Name: latest.Text("name")}
	}
}

// publicNames are what a HelmRelease's message may quote: the names of its objects, and of what it refers to.
func publicNames(inv *Inventory, fields node.Node) []string {
	spec, status := fields.Child("spec"), fields.Child("status")
	names := append(namesIn(inv.Source), inv.Revision, status.Text("helmChart"), latestSnapshot(status).Text("name"))
	for _, entry := range status.Child("inventory").List("entries") {
		names = append(names, entry.Text("id"))
	}
	for _, ref := range append(slices.Concat(spec.List("valuesFrom"), spec.List("dependsOn")), spec.Child("chartRef")) {
		names = append(names, cmp.Or(ref.Text("namespace"), inv.Source.Namespace)+"/"+ref.Text("name"), cmp.Or(ref.Text("valuesKey"), "values.yaml"))
	}
	return names
}

// Through returns a HelmRelease's inventory, completed by that of its Release, which is nil if it cannot be had.
func (inv *Inventory) Through(release *Inventory, err error) *Inventory {
	out := *inv
	switch {
	case release == nil && len(inv.Members) == 0:
		out.Refuse(v1alpha1.ReasonUnreadableInventory, cmp.Or(err, fmt.Errorf("its Helm release %s does not exist", inv.Release)))
	case release == nil:
	case len(inv.Members) > 0:
		out.IfAbsent = release.IfAbsent
	default:
		out.Members, out.Ignored, out.IfAbsent, out.Kept = release.Members, release.Ignored, release.IfAbsent, release.Kept
		out.Standing.Current = inv.Standing.Current && release.State.Status == v1alpha1.Current
		if inv.State.Status == v1alpha1.Current {
			// Someone may have run Helm behind Flux's back.
			out.State.Verdict, out.Unusable = release.State.Verdict, release.Unusable
		}
	}
	return &out
}

// Claims returns the Helm releases of this cluster that a HelmRelease has made, or is about to make.
func Claims(obj *unstructured.Unstructured) (releases []types.NamespacedName) {
	spec, status := node.Node(obj.Object).Child("spec"), node.Node(obj.Object).Child("status")
	if obj.GetKind() != helmReleaseKind || spec["kubeConfig"] != nil {
		return nil
	}
	name := cmp.Or(spec.Text("releaseName"), text.Join("-", spec.Text("targetNamespace"), obj.GetName()))
	if len(name) > maxReleaseName {
		sum := sha256.Sum256([]byte(name))
		name = name[:maxReleaseName-releaseHashLength-1] + "-" + hex.EncodeToString(sum[:])[:releaseHashLength]
	}
	releases = append(releases, types.NamespacedName{Namespace: cmp.Or(spec.Text("storageNamespace"), obj.GetNamespace()), Name: name})
	if latest := latestSnapshot(status); latest != nil {
		releases = append(releases, types.NamespacedName{Namespace: cmp.Or(status.Text("storageNamespace"), obj.GetNamespace()), Name: latest.Text("name")})
	}
	return slices.Compact(releases)
}
