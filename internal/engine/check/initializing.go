package check

import (
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

const reasonInitializing = "Initializing"

func init() {
	register(Check{
		Reason: reasonInitializing,
		Doc: "An init container or a postStart hook is running, a probe has not passed yet, a kubelet is slow to report, " +
			"or a container has yet to be restarted with a new image.",
		RunOnPod: checkHooks,
		RunOnContainer: func(p *Pass, pod *workload.Pod, c *workload.Container) {
			var f Finding
			if p.awaitsNewImage(pod, c) {
				f = initializing(c.String() + " has yet to be restarted with the image " + c.Image)
				f.Since, f.Effect = c.ImageChanged, finding.BlocksReady
			} else if c.IsInit && c.IsRunning() {
				f = initializing(c.String() + " is still running")
				f.Since, f.Location.Container = c.Started(), c.Name
			}
			p.Report(f)
		},
	})
}

// checkHooks names a postStart hook that may hang. The kubelet reports nothing of a container until its hook has returned.
func checkHooks(p *Pass, pod *workload.Pod) {
	at := slices.IndexFunc(pod.Containers, func(c workload.Container) bool {
		return c.HasHook && c.State.Waiting != nil && slices.Contains(routineWaits, c.Waiting().Reason)
	})
	if at < 0 || !pod.IsLive() || p.Cause().Found() {
		return
	}
	if c := &pod.Containers[at]; !p.Before(c.WaitingSince(pod).Add(kubeletLag)) {
		p.Report(initializing(c.String() + " has not started yet: its postStart hook has not returned, or its image is still being pulled"))
	}
}

func initializing(message string) Finding {
	return Finding{Reason: reasonInitializing, Message: message, Outlook: finding.Progressing}
}

func (p *Pass) awaitsNewImage(pod *workload.Pod, c *workload.Container) bool {
	isOnOldImage := !c.ImageChanged.IsZero() && !c.Started().After(c.ImageChanged)
	return c.BacksOffFromNewImage() || (isOnOldImage && p.Before(c.ImageChanged.Add(pod.TerminationGrace+retrySlack)))
}
