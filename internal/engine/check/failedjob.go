package check

import (
	"cmp"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// eventTTL is how long most clusters keep an Event.
const eventTTL = time.Hour

// jobFailures are the reasons for which the Job controller marks a Job as failed.
var jobFailures = []string{
	batchv1.JobReasonBackoffLimitExceeded, batchv1.JobReasonDeadlineExceeded, batchv1.JobReasonPodFailurePolicy,
	batchv1.JobReasonMaxFailedIndexesExceeded, batchv1.JobReasonFailedIndexes,
}

func init() {
	register(Check{
		Reason: jobFailures[0],
		Also:   jobFailures[1:],
		Doc:    "A Job has failed, which is final. The message is about the Pod and the container that decided it.",
		Effect: finding.Explains, Rank: RankFailedRun,
		Run: onWorkload(checkFailedJob),
	})
}

func checkFailedJob(p *Pass, job workload.Workload) {
	failure := job.Progress().Failure
	if failure == nil || !job.Spec().Retries {
		return
	}
	p.elaborate()
	cause := p.Cause()
	f := Finding{Reason: failure.Reason, Message: cause.String(), Outlook: finding.Ended}
	f.Location = cmp.Or(cause.Location, locationOf(job.Identity()))
	if cause.Reason == v1alpha1.ReasonContainerFailed {
		f.Message = cause.Message
	}
	if at := slices.IndexFunc(p.Pods, func(pod *workload.Pod) bool { return pod.Name == cause.Location.Name }); at >= 0 {
		pod := p.Pods[at]
		wasStopped := pod.Deletion != nil && !cause.Since.Before(pod.Deletion.At) && cause.Reason == v1alpha1.ReasonContainerFailed
		if wasStopped && failure.Reason == batchv1.JobReasonDeadlineExceeded {
			f.Message = "container " + cause.Location.Container + " was still running"
		}
		if pod.Index != "" {
			f.Message = "index " + pod.Index + ": " + f.Message
		}
	} else if recalled := p.recallCause(job); recalled != "" {
		f.Message = recalled
	} else if !cause.Found() {
		f = f.WithMessage(failure.Message).And(p.lastWarning(job))
	}
	p.found = nil
	p.Report(f)
}

// recallCause returns what was said of a failed Job while it still had its Pods, or "".
func (p *Pass) recallCause(job workload.Workload) string {
	last, hadFailed := p.Last, p.Last.Status == v1alpha1.Failed
	switch {
	case last.Since.Before(job.Identity().Created):
		return ""
	case last.Reason == p.Member.Reason && last.Message == p.Member.Message:
		return ""
	case last.Reason == p.Member.Reason:
		return last.Message
	case hadFailed, last.Status == v1alpha1.InProgress && RankOf(last.Reason) > RankPlain:
		return text.Join(", ", last.Reason, last.Message)
	default:
		return ""
	}
}

// startFailures are the reasons of the Events that say why a Pod does not run. Others may quote a command.
var startFailures = []string{
	reasonFailedCreate, "BackOff", "FailedScheduling", "FailedAttachVolume", "FailedMount", "FailedCreatePodSandBox",
	"ErrImageNeverPull", "InspectFailed", "Failed",
}

// lastWarning returns the last Warning about the Pods of a failed Job, which its controller has removed, or "".
func (p *Pass) lastWarning(job workload.Workload) string {
	if !p.Before(job.Progress().Reported.Add(eventTTL)) {
		return ""
	}
	events := p.WarningsAbout(job.Identity().UID)
	for _, e := range p.EventsBy(lookup.JobEvents, lookup.ByOwner(job.Identity().UID)) {
		if _, pod, found := strings.Cut(e.Message, "Created pod: "); found {
			events = append(events, p.EventsBy(lookup.Warnings, lookup.AboutPod(pod))...)
		}
	}
	if reason, message := lastStartFailure(events); reason != "" {
		return "the last warning was " + reason + ": " + message
	}
	return ""
}

// lastStartFailure reads the last of some Warnings that says why a Pod does not run. The reason is "" if none does.
func lastStartFailure(events lookup.Events) (reason, message string) {
	last := events.Latest(func(e *lookup.Event) bool {
		// The kubelet follows each failed pull with Events that say nothing more.
		isEcho := isPullFailure(strings.TrimPrefix(e.Message, "Error: "))
		return slices.Contains(startFailures, e.Reason) && !isEcho
	})
	message = workload.Normalize(last.Message)
	if image, _, _ := strings.Cut(message, ": "); strings.HasPrefix(image, "Failed to pull image") {
		return "ErrImagePull", image + ": " + innermostError(message)
	}
	return last.Reason, message
}
