package check

import (
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// minExtension is the least time that a Deployment gets when it makes progress again after its deadline.
const minExtension = time.Minute

func init() {
	register(Check{
		Reason: "ProgressDeadlineExceeded",
		Doc:    "A Deployment has passed its progress deadline, which is final.",
		Except: "A rollout that has moved again since, or whose cause has been mended.",
		Effect: finding.Reprieves,
		Run:    onWorkload(checkDeadline),
	})
}

func checkDeadline(p *Pass, w workload.Workload) {
	exceeded := w.Progress().Failure
	if exceeded == nil || exceeded.Since.IsZero() || w.Spec().Retries {
		return
	}
	moved := w.Spec().Applied
	for _, pod := range p.viable {
		moved = instant.Latest(moved, pod.Began)
		for _, c := range pod.Containers {
			moved = instant.Latest(moved, c.Started())
		}
	}
	isExtended := moved.After(exceeded.Since) && p.Before(moved.Add(max(exceeded.Deadline, minExtension)))
	if isExtended || p.Cause().AwaitsRetry() {
		p.Report(initializing("the rollout has moved again since its deadline passed"))
	}
}
