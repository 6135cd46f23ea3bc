package workload

import (
	"cmp"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

func init() { kinds["Deployment.apps"] = kind{lifetime: LongRunning, read: readDeployment} }

type deployment struct{ *base }

func readDeployment(b *base, obj *unstructured.Unstructured) Workload {
	spec, status := fields.SpecAndStatus(obj.Object)
	b.spec.RevisionKind, b.spec.Label = ReplicaSetKind, firstLabel(spec)
	b.spec.StopsFirst = spec.Child("strategy").Text("type") == string(appsv1.RecreateDeploymentStrategyType)
	if rolling := spec.Child("strategy").Child("rollingUpdate"); rolling != nil {
		written := intstr.Parse(cmp.Or(rolling.Text("maxUnavailable"), fmt.Sprint(rolling.Count("maxUnavailable"))))
		maxUnavailable, _ := intstr.GetScaledValueFromIntOrPercent(&written, b.spec.Replicas, false) // The API server has validated it.
		b.spec.StartsFirst = maxUnavailable == 0
	}
	progressing := status.Condition("Progressing")
	updated := progressing.Time("lastUpdateTime")
	if updated.IsZero() {
		b.progress.Reported = time.Time{} // No controller has rolled it out, so there are no Pods to check.
	}
	switch progressing.Text("reason") {
	case "NewReplicaSetAvailable":
		b.progress.RolledOut = updated
	case "ProgressDeadlineExceeded":
		b.progress.Failure = &Condition{Since: updated, Deadline: time.Duration(spec.Count("progressDeadlineSeconds")) * time.Second}
	}
	readReplicaSet(b, obj)
	if progressing.IsFalse() && progressing.Text("reason") == v1alpha1.ReasonReplicaSetCreateError {
		b.progress.Refusal = conditionOf(progressing)
	}
	return deployment{b}
}

// Creator returns the ReplicaSet of the current spec.
func (d deployment) Creator(c Cluster) Workload {
	newest := newestRevision(c, d)
	isRefused := d.progress.Refusal != nil && d.progress.Refusal.Reason == v1alpha1.ReasonReplicaSetCreateError
	// With the strategy Recreate, the old one is scaled down before the revision moves on.
	if newest == nil || newest.Spec().IsIdle || newest.Identity().Revision < d.identity.Revision || isRefused {
		return nil
	}
	return newest
}

func (d deployment) Pods(c Cluster, of Revisions) (pods []*Pod) {
	creator := d.Creator(c)
	for _, replicaSet := range c.WorkloadsOf(ReplicaSetKind, d.identity.UID) {
		isCurrent := creator != nil && replicaSet.Identity().UID == creator.Identity().UID
		isOld := !isCurrent && !replicaSet.Spec().IsIdle
		// Each lookup costs a watch something, so the others are left out.
		if isWanted := [...]bool{Current: isCurrent, Old: isOld, All: true}; isWanted[of] {
			pods = append(pods, selectPods(c.PodsOf(replicaSet.Identity().UID), of, func(*Pod) bool { return isCurrent })...)
		}
	}
	return pods
}
