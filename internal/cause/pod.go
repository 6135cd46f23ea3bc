package cause

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// OfPod returns what is wrong with a Pod, or the zero Cause.
func OfPod(pod *corev1.Pod) Cause {
	var found Cause
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable {
			found = OfFailure(v1alpha1.ReasonUnschedulable, c.Message)
			found.Rank = unschedulable
		}
	}
	for _, container := range pod.Status.InitContainerStatuses {
		found = deeper(found, ofContainer(pod, container, "init container "+container.Name))
	}
	for _, container := range pod.Status.ContainerStatuses {
		var where string
		if len(pod.Status.ContainerStatuses) > 1 {
			where = "container " + container.Name
		}
		found = deeper(found, ofContainer(pod, container, where))
	}
	if pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "" {
		// The Pod was evicted or timed out, and exit codes only follow from that.
		return newCause(exited, pod.Status.Reason, pod.Status.Message)
	}
	return found
}

func ofContainer(pod *corev1.Pod, c corev1.ContainerStatus, where string) Cause {
	var waiting corev1.ContainerStateWaiting
	if c.State.Waiting != nil {
		waiting = *c.State.Waiting
	}
	in := func(message string) string { return text.Join(" in ", message, where) }
	exit := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
	failed := exit != nil && exit.ExitCode != 0

	switch {
	case c.Ready:
		return Cause{}
	case waiting.Reason == "ErrImagePull" || waiting.Reason == v1alpha1.ReasonImagePullBackOff:
		// A kubelet goes back and forth between the two.
		return newCause(cannotStart, v1alpha1.ReasonImagePullBackOff, text.Join(": ", in(imageOf(pod, c)), whyPullFailed(waiting.Message)))
	case waiting.Reason == v1alpha1.ReasonCrashLoopBackOff, failed && c.RestartCount > 1:
		// Between back-offs the container runs for a moment, and is in the same loop.
		return newCause(crashing, v1alpha1.ReasonCrashLoopBackOff, in(describeExit(exit)))
	case waiting.Reason != "" && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing":
		return newCause(cannotStart, waiting.Reason, in(withoutPod(waiting.Message, pod.Name, pod.UID)))
	case failed && c.State.Terminated != nil:
		return newCause(exited, v1alpha1.ReasonContainerFailed, in(describeExit(exit)))
	default:
		return Cause{}
	}
}

// imageOf prefers the image as the user wrote it.
func imageOf(pod *corev1.Pod, status corev1.ContainerStatus) string {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if container.Name == status.Name {
			return container.Image
		}
	}
	return status.Image
}

// whyPullFailed is the last link of the runtime's chain of errors.
func whyPullFailed(message string) string {
	links := strings.Split(message, ": ")
	if why := links[len(links)-1]; !strings.HasPrefix(why, "Back-off pulling image") {
		return why
	}
	return ""
}

func describeExit(exit *corev1.ContainerStateTerminated) string {
	switch {
	case exit == nil:
		return "keeps exiting"
	case exit.Reason == "OOMKilled":
		return fmt.Sprintf("OOMKilled, exit code %d", exit.ExitCode)
	default:
		return fmt.Sprintf("exit code %d", exit.ExitCode)
	}
}

func withoutPod(message, name string, uid types.UID) string {
	for _, random := range []string{name, string(uid)} {
		// A name this short was chosen by a person, and may be part of other words.
		if len(random) > len("a-xxxxx") {
			message = strings.ReplaceAll(message, random, "…")
		}
	}
	return message
}
