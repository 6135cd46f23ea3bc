package check

import (
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

const reasonInitializing = "Initializing"

func init() {
	register(Check{
		Reason: reasonInitializing,
		Doc:    "An init container is running, a probe has not passed yet, or a container has yet to be restarted with a new image.",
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

func initializing(message string) Finding {
	return Finding{Reason: reasonInitializing, Message: message, Outlook: finding.Progressing}
}

func (p *Pass) awaitsNewImage(pod *workload.Pod, c *workload.Container) bool {
	isOnOldImage := !c.ImageChanged.IsZero() && !c.Started().After(c.ImageChanged)
	return c.BacksOffFromNewImage() || (isOnOldImage && p.Before(c.ImageChanged.Add(pod.TerminationGrace+retrySlack)))
}
