package workload

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// ReplicaSetKind holds the revisions of a Deployment.
const ReplicaSetKind = "ReplicaSet.apps"

func init() {
	kinds[ReplicaSetKind] = kind{lifetime: LongRunning, read: readReplicaSet}
	kinds["ReplicationController"] = kinds[ReplicaSetKind]
}

// RevisionOf is the number that a Deployment, or a custom resource like it, has given to a ReplicaSet, or zero.
func RevisionOf(obj *unstructured.Unstructured) int {
	annotations := fields.Map(obj.Object).Child("metadata").Child("annotations")
	revision := annotations.Count("deployment.kubernetes.io/revision")
	for key := range annotations {
		if strings.HasSuffix(key, "/revision") && annotations["deployment.kubernetes.io/revision"] == nil {
			revision = max(revision, annotations.Count(key))
		}
	}
	return int(revision)
}

func readReplicaSet(b *base, obj *unstructured.Unstructured) Workload {
	spec, status := fields.SpecAndStatus(obj.Object)
	b.identity.Revision = RevisionOf(obj)
	if failure := status.Condition("ReplicaFailure"); failure.IsTrue() {
		b.progress.Refusal = conditionOf(failure)
	}
	b.readAvailability(obj, status.Count("readyReplicas"), spec.Count("replicas"))
	return b
}
