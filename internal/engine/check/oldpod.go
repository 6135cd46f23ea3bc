package check

import (
	"fmt"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

func init() {
	register(Check{
		Reason: "StuckOnOldPod",
		Doc:    "A StatefulSet waits for a broken Pod of an older revision, which someone must delete.",
		Rank:   RankCannotStart,
		Run:    onWorkload(checkOldPods),
	})
}

func checkOldPods(p *Pass, w workload.Workload) {
	if !w.Spec().WaitsForBrokenPods || w.Spec().KeepsOldPods || p.Cause().IsLive() {
		return
	}
	var f Finding
	for _, pod := range w.Pods(p, workload.Old) {
		f = finding.Root(f, p.explainPod(pod))
	}
	if f.IsFault() && f.Reason != reasonNodeNotReady && !f.AwaitsRetry() {
		stuck := f.Location.Name
		if f.Elaborate != nil {
			f = f.Elaborate(f)
		}
		// This message does name the Pod, because the fix is to delete it.
		f.Message = fmt.Sprintf("delete Pod %s, which is of an older revision and is not replaced while it is broken: %s", stuck, f)
		f.Reason, f.Elaborate = p.check.Reason, nil
	}
	if f.Effect == finding.BlocksReady {
		f.Effect = finding.MayFail
	}
	p.Report(p.withPatience(f))
}
