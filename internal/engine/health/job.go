package health

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

func correctJob(obj *unstructured.Unstructured, plain Verdict) Verdict {
	spec, status := fields.SpecAndStatus(obj.Object)
	switch {
	case plain.Status == v1alpha1.Unknown:
		return plain
	case status.Condition("Complete").IsTrue():
		return Verdict{Status: v1alpha1.Current, Expires: jobExpiry(obj)}
	case status.Condition("Failed").IsTrue():
		failed := ofCondition(status.Condition("Failed"), v1alpha1.Failed)
		failed.IsFinal, failed.Expires = true, jobExpiry(obj)
		return failed
	case spec.Text("suspend") == "true":
		return InProgress(v1alpha1.ReasonSuspended, "the Job is suspended")
	case plain.Status == v1alpha1.Current:
		return InProgress(v1alpha1.ReasonJobRunning, "the Job has not completed")
	default:
		return plain
	}
}

// jobExpiry is when a finished Job's TTL removes it, or zero.
func jobExpiry(job *unstructured.Unstructured) time.Time {
	spec, status := fields.SpecAndStatus(job.Object)
	ttl, limited := spec.Number("ttlSecondsAfterFinished")
	end := status.Condition("Complete")
	if !end.IsTrue() {
		end = status.Condition("Failed")
	}
	if !limited || !end.IsTrue() {
		return time.Time{}
	}
	return cmp.Or(end.Time("lastTransitionTime"), status.Time("completionTime"), job.GetCreationTimestamp().Time).Add(time.Duration(ttl) * time.Second).UTC()
}

// removedByTTL detects a Job that the TTL controller has deleted, and that a finalizer still holds for a moment.
func removedByTTL(obj *unstructured.Unstructured) bool {
	deleted := obj.GetDeletionTimestamp()
	return obj.GetAPIVersion() == "batch/v1" && obj.GetKind() == "Job" && deleted != nil && Expired(jobExpiry(obj), deleted.Time)
}

// Expired reports whether an object that is gone at the given time was removed by its TTL. It allows for clock skew.
func Expired(expires, at time.Time) bool {
	const skew = 10 * time.Second
	return !expires.IsZero() && at.Add(skew).After(expires)
}
