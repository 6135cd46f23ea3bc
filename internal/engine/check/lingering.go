package check

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

func init() {
	register(Check{
		Reason:   v1alpha1.ReasonJobRunning,
		Doc:      "A Job, or another run, has not completed. The message says if one container has finished while another runs on.",
		RunOnPod: checkLingering,
	})
}

func checkLingering(p *Pass, pod *workload.Pod) {
	running := pod.StillRunning()
	if running == nil || !pod.IsLive() || pod.IsReady || p.Cause().Found() {
		return
	}
	for _, c := range pod.Containers {
		ended := c.State.Terminated
		if !c.IsInit && c.RestartPolicy != corev1.RestartPolicyAlways && ended != nil && ended.ExitCode == 0 {
			f := Finding{Message: fmt.Sprintf("%s has finished, and %s keeps the Pod running", &c, running)}
			f.Outlook, f.Since = finding.Progressing, ended.FinishedAt.Time
			p.Report(f.And("if that is a sidecar, make it an init container with restartPolicy: Always"))
			return
		}
	}
}
