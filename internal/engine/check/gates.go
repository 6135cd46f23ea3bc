package check

import "github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"

func init() {
	register(Check{
		Reason: "ReadinessGate",
		Also:   []string{"SchedulingGated"},
		Doc:    "A readiness gate or a scheduling gate holds a Pod back.",
		Rank:   RankUnready,
		RunOnPod: func(p *Pass, pod *workload.Pod) {
			if gate := pod.SchedulingGate; gate != "" {
				f := Finding{Reason: "SchedulingGated", Message: "the scheduling gate " + gate + " has not been removed"}
				f.Location.Field = "{.spec.schedulingGates}"
				p.Report(f)
			} else if pod.ReadinessGate != "" && pod.IsLive() && !pod.IsReady {
				p.Report(Finding{Message: "the readiness gate " + pod.ReadinessGate + " has not been opened"})
			}
		},
	})
}
