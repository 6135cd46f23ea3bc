package check

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// maxOwnerKinds bounds the watches that one custom resource can start.
const maxOwnerKinds = 16

func init() {
	register(Check{
		Doc:    "A custom resource that is not ready is explained by the Pods below it, and keeps its own status.",
		Effect: finding.Explains,
		Run:    checkOwned,
	})
}

func checkOwned(p *Pass) {
	own := p.Member.Verdict
	if p.Workload == nil || p.Workload.Spec().Lifetime != workload.Unknown || own.Status == v1alpha1.Terminating {
		return
	}
	uid := p.Workload.Identity().UID
	f := p.explainOwned(uid, p.ownerKinds(), sets.New(uid))
	if f.Elaborate != nil {
		f = f.Elaborate(f)
	}
	f.Effect, f.Elaborate = finding.Explains, nil
	if own.Status == v1alpha1.Failed && f.Found() && f.Outlook != finding.Progressing {
		// Its Pods may be a side issue, so what the controller says of the failure comes first.
		f.Reason, f.Message = own.Reason, text.Join("; ", text.Line(own.Message, health.MaxMessage/2), f.String())
		p.Report(f)
	} else if f.IsFault() {
		p.Report(f)
	}
}

// ownerKinds returns the kinds that may lie between the member and its Pods. Owner references only point upward, so it
// starts with the owners of Pods, then adds their owners, and so on.
func (p *Pass) ownerKinds() []string {
	// The last two can be failing without having any Pod.
	kinds := []string{workload.PodKind, workload.ReplicaSetKind, workload.StatefulSetKind}
	for i := 0; i < len(kinds); i++ {
		for _, stub := range p.Visible(lookup.Of(kinds[i]), lookup.OwnerKinds) {
			kind, _ := stub.Owner()
			isNew := kind != "" && kind != p.Workload.Identity().Kind && !slices.Contains(kinds, kind)
			if isNew && len(kinds) < maxOwnerKinds {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}

// explainOwned returns the deepest cause among an object's descendants, and names the workload that has it.
func (p *Pass) explainOwned(uid types.UID, kinds []string, visited sets.Set[types.UID]) (cause Finding) {
	for _, kind := range kinds {
		for _, owned := range p.Visible(lookup.Of(kind), lookup.ByOwner(uid)) {
			var f Finding
			switch {
			case visited.Has(owned.UID):
			case owned.Pod != nil && owned.Pod.Deletion == nil:
				f = p.explainPod(owned.Pod)
			case workload.RunsPods(owned.Workload) && owned.Workload.Spec().Retries:
				f = p.explainOther(owned.Workload)
			case workload.RunsPods(owned.Workload):
				f = p.explainOther(owned.Workload)
				f.Message = lookup.Of(kind).GroupKind().Kind + "/" + owned.Name + ": " + f.Message
			default:
				f = p.explainOwned(owned.UID, kinds, visited.Insert(owned.UID))
			}
			cause = finding.Root(cause, f)
		}
	}
	return cause
}
