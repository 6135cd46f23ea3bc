package check

import (
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

const reasonImagePull = "ImagePullBackOff"

func init() {
	register(Check{
		Reason: reasonImagePull,
		Also:   []string{"InvalidImageName", "ErrImageNeverPull"},
		Doc: "An image cannot be pulled. It needs a change if the image does not exist, is for another platform or in an obsolete " +
			"format, or has an invalid name, or if the pull is denied or fails on the registry's certificate or protocol. Any other " +
			"error may heal. Only the runtime's words decide, and never the image's name.",
		Rank: RankCannotStart, IsShared: true,
		// While it backs off, an older kubelet leaves out why the pull failed.
		Restates:       func(stored, message string) bool { return strings.HasPrefix(stored, message+": ") },
		RunOnContainer: checkImage,
	})
}

// isPullFailure reports whether a container waits because of a failed pull. A kubelet goes back and forth between these reasons.
func isPullFailure(reason string) bool {
	return slices.Contains([]string{
		"ErrImagePull", reasonImagePull, "RegistryUnavailable", "SignatureValidationFailed", "ImageInspectError",
	}, reason)
}

func checkImage(p *Pass, pod *workload.Pod, c *workload.Container) {
	waiting := c.Waiting()
	f, isDenied := Finding{Reason: waiting.Reason, Outlook: finding.NeedsChange, Since: c.WaitingSince(pod)}, false
	switch {
	case waiting.Reason == "InvalidImageName":
		f.Message = "invalid reference format"
	case waiting.Reason == "ErrImageNeverPull":
		f.Message = "not on the node, and its pull policy is Never"
	case isPullFailure(waiting.Reason), c.BacksOffFromNewImage() && p.pullEvent(pod, c) != "":
		answer := p.pullError(pod, c)
		f.Reason, f.Message = reasonImagePull, innermostError(workload.Normalize(answer))
		isDenied = outlookOf(answer, pullDenied) == finding.NeedsChange
		if !isDenied {
			f.Outlook = outlookOf(answer, pullImpossible)
		}
	default:
		return
	}
	f.Message = text.Join(": ", failedImage(pod, c), f.Message)
	if f.Outlook == finding.NeedsChange {
		f.Since = p.firstFailure(pod, c, f.Since)
	}
	if isDenied {
		f = p.withPullSecrets(f, pod)
	}
	p.Report(f)
}

func (p *Pass) pullError(pod *workload.Pod, c *workload.Container) string {
	message := c.Waiting().Message
	// Before Kubernetes 1.32, only the Event has the reason for a back-off.
	isTerse := strings.HasPrefix(message, "Back-off pulling image") && !strings.Contains(message, ": ")
	if isTerse || c.BacksOffFromNewImage() {
		message = p.pullEvent(pod, c)
	}
	message, _, _ = strings.Cut(message, artifactError)
	return message
}

// pullEvent is what the kubelet has last said of a failed pull for a container's present image, or "".
func (p *Pass) pullEvent(pod *workload.Pod, c *workload.Container) string {
	return p.WarningsAbout(pod.UID).Latest(func(e *lookup.Event) bool {
		return e.Container == c.Name && strings.HasPrefix(e.Message, "Failed to pull") && !e.Last.Before(c.ImageChanged)
	}).Message
}

// failedImage names the image that a message is about. The kubelet reports a volume's image on each container that mounts it.
func failedImage(pod *workload.Pod, c *workload.Container) string {
	message := c.Waiting().Message
	for _, volume := range c.Mounts {
		image := pod.VolumeImages[volume]
		isOwnImage := strings.Contains(message, c.Image) && len(c.Image) >= len(image)
		if image != "" && strings.Contains(message, image) && !isOwnImage {
			return image + " for volume " + volume
		}
	}
	return c.Image + " for " + c.String()
}

func (p *Pass) withPullSecrets(f Finding, pod *workload.Pod) Finding {
	for _, need := range pod.Needs {
		switch {
		case !need.IsPullSecret() || f.AwaitsRetry():
		case p.IsEmpty(lookup.Of(need.Kind), lookup.ByName(need.Name)):
			f = f.And("its pull secret " + need.Name + " does not exist")
			f.MayNeedSibling = true
		default:
			f = p.withConfig(f, need, workload.MaxBackOff)
		}
	}
	return f
}

// innermostError is the end of a chain of wrapped errors.
func innermostError(message string) string { return message[strings.LastIndex(": "+message, ": "):] }
