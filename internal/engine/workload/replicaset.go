package workload

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// ReplicaSetKind holds the revisions of a Deployment.
const ReplicaSetKind = "ReplicaSet.apps"

func init() {
	kinds[ReplicaSetKind] = kind{lifetime: LongRunning, read: readReplicaSet}
	kinds["ReplicationController"] = kinds[ReplicaSetKind]
}

func readReplicaSet(b *base, obj *unstructured.Unstructured) Workload {
	spec, status := fields.SpecAndStatus(obj.Object)
	annotations := fields.Map(obj.Object).Child("metadata").Child("annotations")
	b.identity.Revision = int(annotations.Count("deployment.kubernetes.io/revision"))
	if failure := status.Condition("ReplicaFailure"); failure.IsTrue() {
		b.progress.Refusal = conditionOf(failure)
	}
	b.readAvailability(obj, status.Count("readyReplicas"), spec.Count("replicas"))
	return b
}
