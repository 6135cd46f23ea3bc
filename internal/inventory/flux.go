package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// dependencyPatience is how long a dependency's own routine reconciliation may hold up another's.
const dependencyPatience = 2 * time.Minute

func (inv *Inventory) readFlux(fields node.Node) {
	spec, status := fields.Child("spec"), fields.Child("status")
	applied := status.Text("lastAppliedRevision")
	inv.HonoursMarksOf, inv.Revision = member.Flux, cmp.Or(status.Text("lastAttemptedRevision"), applied)
	progress := fluxProgress{nothingNew: applied != "" && applied == inv.Revision, suspended: spec.Text("suspend") == "true"}
	if inv.Source.Kind == helmReleaseKind {
		inv.Revision, progress.nothingNew = chartOf(status)
	}
	inv.State.Verdict, inv.Standing = progress.verdict(status, inv.Generation)
	if inv.Source.Kind == helmReleaseKind {
		inv.State.Message = redact(inv.State.Message, publicNames(inv, fields), leaves(spec["values"]))
	}
	inv.Own = Account{inv.State.Verdict, inv.Standing}
	if progress.suspended {
		inv.State.WarningReason, inv.State.WarningMessage = v1alpha1.ReasonSuspended, "Flux applies no change until it is resumed"
	}
	if spec["kubeConfig"] != nil {
		inv.Refuse(v1alpha1.ReasonOtherCluster, errOtherCluster)
		return
	}
	if inv.Source.Kind == helmReleaseKind {
		inv.readHelmRelease(fields)
	} else {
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

// fluxProgress is what a Flux object's conditions leave out.
type fluxProgress struct {
	// nothingNew is whether the last attempt was of what has been applied.
	nothingNew, suspended bool
}

// verdict goes by the conditions' own generation, since Flux leaves the status's behind while it fails.
func (p fluxProgress) verdict(status node.Node, generation int64) (health.Verdict, Standing) {
	ready, stalled := status.Condition("Ready"), status.Condition("Stalled")
	// Suspending is itself a new generation, on which Flux never reports.
	current := func(c node.Node) bool {
		return c != nil && (p.suspended || cmp.Or(c.Count("observedGeneration"), status.Count("observedGeneration")) >= generation)
	}
	because := func(verdict v1alpha1.Status, c node.Node) health.Verdict {
		return health.New(verdict, c.Text("reason"), c.Text("message"))
	}
	switch {
	case current(stalled) && stalled.IsTrue():
		return because(v1alpha1.Failed, stalled), Standing{}
	case ready == nil && p.suspended:
		return health.New(v1alpha1.InProgress, v1alpha1.ReasonSuspended, "it is suspended, and has never been applied"), Standing{}
	case !current(ready):
		return health.New(v1alpha1.InProgress, v1alpha1.ReasonGenerationNotObserved, "Flux has not reported on its present spec"), Standing{}
	case ready.IsTrue():
		return health.New(v1alpha1.Current, "", ""), Standing{}
	case ready.IsFalse() && ready.Text("reason") == "DependencyNotReady":
		return because(v1alpha1.InProgress, ready), Standing{Current: p.nothingNew, Failed: true, Until: ready.Time("lastTransitionTime").Add(dependencyPatience)}
	case ready.IsFalse() && onlyWaits(ready):
		return because(v1alpha1.InProgress, ready), Standing{Failed: true}
	case ready.IsFalse():
		return because(v1alpha1.Failed, ready), Standing{}
	// Ready is Unknown during each routine reconciliation, and during each retry of a failure.
	case p.nothingNew && status.Count("observedGeneration") == generation:
		return health.New(v1alpha1.Current, "", ""), Standing{Failed: true}
	default:
		return because(v1alpha1.InProgress, ready), Standing{Current: p.nothingNew, Failed: true}
	}
}

// onlyWaits tells a false Ready that another object will mend. A source that has
// not been fetched yet has the same reason as an artifact that is corrupt.
func onlyWaits(ready node.Node) bool {
	reason, message := ready.Text("reason"), ready.Text("message")
	return slices.Contains([]string{"Progressing", "SourceNotReady", "HealthCheckCanceled"}, reason) ||
		reason == "ArtifactFailed" && (strings.Contains(message, "not found") || strings.Contains(message, "not ready"))
}
