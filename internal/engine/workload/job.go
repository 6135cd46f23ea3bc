package workload

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// JobKind is the kind of a Job.
const JobKind = "Job.batch"

func init() { kinds[JobKind] = kind{lifetime: RunsOnce, read: readJob} }

type job struct {
	*base
	// These are what a failed Job says of the Pod that decided it. Each may be empty.
	failedPod, failedIndex string
}

var (
	failurePolicyMatch = regexp.MustCompile(`^(?:Container (\S+) for pod|Pod) [^/ ]+/(\S+) `)
	firstIndex         = regexp.MustCompile(`^\d+`)
)

func readJob(b *base, obj *unstructured.Unstructured) Workload {
	spec, status := fields.SpecAndStatus(obj.Object)
	failed := status.Condition("Failed")
	b.spec.Replicas, b.spec.Retries = int(spec.Count("parallelism")), true
	b.progress.IsFinished = failed.IsTrue() || status.Condition("Complete").IsTrue()
	b.progress.LacksPods = status.Count("active") == 0 && !b.progress.IsFinished
	b.progress.ReadyPods = int32(status.Count("ready"))
	if !failed.IsTrue() {
		return job{base: b}
	}
	b.progress.Failure = conditionOf(failed)
	if match := failurePolicyMatch.FindStringSubmatch(failed.Text("message")); match != nil {
		b.progress.Failure.Container = match[1]
		return job{base: b, failedPod: match[2]}
	}
	return job{base: b, failedIndex: firstIndex.FindString(status.Text("failedIndexes"))}
}

// Pods counts those that are being deleted as current. Of a failed Job, only the Pods that decided it are.
func (j job) Pods(c Cluster, of Revisions) []*Pod {
	if of == Old {
		return nil
	}
	pods := c.PodsOf(j.identity.UID)
	if of == All || j.progress.Failure == nil {
		return pods
	}
	for _, decided := range []func(*Pod) bool{
		func(p *Pod) bool { return p.Name == j.failedPod },
		func(p *Pod) bool { return j.failedIndex != "" && p.Index == j.failedIndex },
		// The controller deletes the Pods that are still running once the Job has failed.
		func(p *Pod) bool { return p.Phase == corev1.PodFailed && p.Deletion == nil },
	} {
		if slices.ContainsFunc(pods, decided) {
			return slices.DeleteFunc(pods, func(p *Pod) bool { return !decided(p) })
		}
	}
	return pods
}
