package health

import (
	"cmp"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

func correctJob(o object, plain Verdict) Verdict {
	switch {
	case plain.Status == v1alpha1.Unknown:
		return plain
	case o.status.Condition("Complete").IsTrue():
		return Verdict{Status: v1alpha1.Current, Expires: jobExpiry(o)}
	case o.status.Condition("Failed").IsTrue():
		failed := ofCondition(o.status.Condition("Failed"), v1alpha1.Failed)
		failed.IsFinal, failed.Expires = true, jobExpiry(o)
		return failed
	case o.spec.Text("suspend") == "true":
		return InProgress(v1alpha1.ReasonSuspended, "the Job is suspended")
	case plain.Status == v1alpha1.Current:
		return InProgress(v1alpha1.ReasonJobRunning, "the Job has not completed")
	default:
		return plain
	}
}

// jobExpiry is when a finished Job's TTL removes it, or zero.
func jobExpiry(job object) time.Time {
	ttl, limited := job.spec.Number("ttlSecondsAfterFinished")
	end := job.status.Condition("Complete")
	if !end.IsTrue() {
		end = job.status.Condition("Failed")
	}
	if !limited || !end.IsTrue() {
		return time.Time{}
	}
	ended := cmp.Or(transitionTime(end), job.status.Time("completionTime"), job.created())
	return ended.Add(time.Duration(ttl) * time.Second).UTC()
}

// isRemovedByTTL detects a Job that the TTL controller has deleted, and that a finalizer still holds for a moment.
func (o object) isRemovedByTTL() bool {
	isJob := o.GetAPIVersion() == "batch/v1" && o.GetKind() == "Job"
	deleted := o.GetDeletionTimestamp()
	return isJob && deleted != nil && Expired(jobExpiry(o), deleted.Time)
}

// Expired reports whether an object that is gone at the given time was removed by its TTL. It allows for clock skew.
func Expired(expires, at time.Time) bool {
	const skew = 10 * time.Second
	return !expires.IsZero() && at.Add(skew).After(expires)
}
