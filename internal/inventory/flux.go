package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

func (inv *Inventory) readFlux(fields node.Node, generation int64) {
	spec, status := fields.Child("spec"), fields.Child("status")
	inv.Honours, inv.State.Verdict, inv.Revision = member.Flux, ofFlux(status, generation), status.Text("lastAppliedRevision")
	var latest node.Node
	if history := status.List("history"); len(history) > 0 && inv.Source.Kind == "HelmRelease" {
		latest = history[0]
		inv.Revision = text.Join("-", latest.Text("chartName"), latest.Text("chartVersion"))
	}
	switch {
	case spec["kubeConfig"] != nil:
		inv.Refuse(v1alpha1.ReasonOtherCluster, errOtherCluster)
	case status["inventory"] == nil && latest != nil:
		// Before Flux 2.8 only Helm knows.
		inv.Release = types.NamespacedName{Namespace: cmp.Or(status.Text("storageNamespace"), inv.Source.Namespace), Name: latest.Text("name")}
	default:
		inv.readEntries(status.Child("inventory").List("entries"))
	}
}

func (inv *Inventory) readEntries(entries []node.Node) {
	for _, entry := range entries {
		ref, ok := parseID(entry.Text("id"))
		if !ok {
			inv.Refuse(v1alpha1.ReasonUnreadableInventory, fmt.Errorf("its inventory has the entry %q, which names no object", text.Line(entry.Text("id"), 100)))
			return
		}
		inv.Members = append(inv.Members, ref)
	}
	inv.refuseIfEmpty()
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

// ofFlux goes by the conditions' own generation, since Flux leaves the status's behind while it fails.
func ofFlux(status node.Node, generation int64) health.Verdict {
	ready, stalled := status.Condition("Ready"), status.Condition("Stalled")
	current := func(c node.Node) bool {
		return c != nil && cmp.Or(c.Count("observedGeneration"), status.Count("observedGeneration")) >= generation
	}
	because := func(verdict v1alpha1.Status, c node.Node) health.Verdict {
		return health.New(verdict, c.Text("reason"), c.Text("message"))
	}
	applied := status.Text("lastAppliedRevision")
	switch {
	case current(stalled) && stalled.IsTrue():
		return because(v1alpha1.Failed, stalled)
	case !current(ready):
		return health.New(v1alpha1.InProgress, v1alpha1.ReasonGenerationNotObserved, "Flux has not reported on its present spec")
	case ready.IsTrue():
		return health.New(v1alpha1.Current, "", "")
	case ready.IsFalse() && !onlyWaits(ready):
		return because(v1alpha1.Failed, ready)
	case !ready.IsFalse() && status.Count("observedGeneration") == generation && applied != "" && applied == cmp.Or(status.Text("lastAttemptedRevision"), applied):
		// Ready is Unknown during each routine reconciliation of what has been applied already.
		return health.New(v1alpha1.Current, "", "")
	default:
		return because(v1alpha1.InProgress, ready)
	}
}

// onlyWaits tells a false Ready that another object will mend. A source that has
// not been fetched yet has the same reason as an artifact that is corrupt.
func onlyWaits(ready node.Node) bool {
	reason, message := ready.Text("reason"), ready.Text("message")
	return slices.Contains([]string{"Progressing", "DependencyNotReady", "SourceNotReady"}, reason) ||
		reason == "ArtifactFailed" && (strings.Contains(message, "not found") || strings.Contains(message, "not ready"))
}
