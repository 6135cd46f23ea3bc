package cause

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// eventTTL is how long most clusters keep an Event.
const eventTTL = time.Hour

// jobFailure is what a failed Job says of the Pod that decided it. Each part may be empty.
type jobFailure struct{ index, pod, container string }

var (
	failurePolicyMatch = regexp.MustCompile(`^(?:Container (\S+) for pod|Pod) [^/ ]+/(\S+) `)
	firstIndex         = regexp.MustCompile(`^\d+`)
)

func isJob(owner metav1.OwnerReference) bool {
	return owner.APIVersion == batchv1.SchemeGroupVersion.String() && owner.Kind == "Job"
}

func (s *Subject) readJob(status fields.Map) {
	failed := status.Condition("Failed")
	s.finished = failed.IsTrue() || status.Condition("Complete").IsTrue()
	s.missingPods, s.working = status.Count("active") == 0 && !s.finished, status.Count("ready") > 0
	if !failed.IsTrue() {
		return
	}
	failure := newCause(ended, cmp.Or(failed.Text("reason"), "Failed"), failed.Text("message"))
	failure.Location = s.location()
	s.failure, s.decidedBy = &failure, &jobFailure{index: firstIndex.FindString(status.Text("failedIndexes"))}
	if match := failurePolicyMatch.FindStringSubmatch(failed.Text("message")); match != nil {
		s.decidedBy = &jobFailure{container: match[1], pod: match[2]}
	}
}

// decidingPods returns those of a Job's Pods whose failure decided it.
func (f *jobFailure) decidingPods(pods []*pod) []*pod {
	for _, decided := range []func(*pod) bool{
		func(p *pod) bool { return p.name == f.pod },
		func(p *pod) bool { return f.index != "" && p.index == f.index },
		// The controller deletes the Pods that are still running once the Job has failed.
		func(p *pod) bool { return p.phase == corev1.PodFailed && !p.deleted },
	} {
		if some := slices.DeleteFunc(slices.Clone(pods), func(p *pod) bool { return !decided(p) }); len(some) > 0 {
			return some
		}
	}
	return pods
}

// ofFailedJob combines the Job's failure reason with the cause from its Pods.
func (q *search) ofFailedJob(s *Subject, pods []*pod, found Cause) Cause {
	job := *s.failure
	if !found.Found() {
		return job.and(q.lastWarning(s))
	}
	job.Message, job.Location = found.Message, found.Location
	at := slices.IndexFunc(pods, func(p *pod) bool { return p.name == found.Location.Name })
	switch {
	case found.Reason != v1alpha1.ReasonContainerFailed:
		job = job.saying(found.String())
	case at >= 0 && pods[at].deleted && job.Reason == batchv1.JobReasonDeadlineExceeded && !found.Since.Before(pods[at].deletedAt()):
		job = job.saying("container " + found.Location.Container + " was still running")
	}
	if at >= 0 && pods[at].index != "" {
		job = job.saying("index " + pods[at].index + ": " + job.Message)
	}
	return job
}

// startFailures are the reasons of the Events that say why a Pod does not run. Others may quote a command.
var startFailures = []string{"BackOff", "FailedScheduling", "FailedAttachVolume", "FailedMount", "FailedCreatePodSandBox", "ErrImageNeverPull", "InspectFailed", "Failed"}

// lastWarning returns the last Warning about the Pods of a failed Job, which its controller has removed, or "".
func (q *search) lastWarning(s *Subject) string {
	if !q.before(s.StatusChanged.Add(eventTTL)) {
		return ""
	}
	last := q.latest(s.uid, func(e *event) bool { return e.reason == "FailedCreate" })
	for _, created := range q.ownedBy(JobEventKind, s.uid) {
		_, name, found := strings.Cut(created.event.message, "Created pod: ")
		if !found {
			continue
		}
		for _, related := range q.sorted(WarningEventKind, byInvolved(PodKind, name)) {
			// The kubelet follows each failed pull with Events that say nothing more.
			e := related.event
			if slices.Contains(startFailures, e.reason) && !isPullFailure(strings.TrimPrefix(e.message, "Error: ")) && !e.last.Before(last.last) {
				last = *e
			}
		}
	}
	switch message := normalize(last.message); {
	case last.reason == "":
		return ""
	case strings.HasPrefix(message, "Failed to pull image"):
		image, _, _ := strings.Cut(message, ": ")
		return "the last warning was: " + image + ": " + innermostError(message)
	default:
		return "the last warning was " + last.reason + ": " + message
	}
}

// ofLingering explains a Pod that should run to completion, in which one container has finished and another runs on.
func ofLingering(p *pod) Cause {
	done := slices.IndexFunc(p.containers, func(c container) bool {
		ended := c.status.State.Terminated
		return !c.init && c.restartPolicy != corev1.RestartPolicyAlways && ended != nil && ended.ExitCode == 0
	})
	running := slices.IndexFunc(p.containers, func(c container) bool { return !c.sidecar && !c.started().IsZero() })
	if done < 0 || running < 0 {
		return Cause{}
	}
	found := newCause(starting, v1alpha1.ReasonJobRunning, p.containers[done].label+" has finished, and "+p.containers[running].label+
		" keeps the Pod running; if that is a sidecar, make it an init container with restartPolicy: Always")
	found.Since = p.containers[done].status.State.Terminated.FinishedAt.Time
	return found
}
