package check

import (
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// mountBackOff is the longest that the kubelet waits before it tries a volume again.
const mountBackOff = 2*time.Minute + 2*time.Second

func init() {
	register(Check{
		Reason: "FailedMount",
		Also:   []string{"FailedAttachVolume", "FailedCreatePodSandBox"},
		Doc:    "A Pod's volumes or network cannot be set up. It needs a change if a Secret, a ConfigMap or a key is missing.",
		Rank:   RankCannotStart, IsShared: true,
		RunOnPod: checkSetUp,
	})
}

func checkSetUp(p *Pass, pod *workload.Pod) {
	isBeingSetUp := pod.IsLive() && pod.Phase == corev1.PodPending && pod.IsScheduled && !pod.IsSetUp
	if !isBeingSetUp || p.Cause().Found() {
		return
	}
	for _, e := range p.WarningsAbout(pod.UID) {
		if e.Container != "" || e.Reason == "FailedScheduling" {
			continue
		}
		f := p.withBlamed(Finding{Reason: e.Reason, Message: workload.Normalize(e.Message), Since: e.First}, e.Message, mountBackOff)
		if strings.Contains(e.Message, "references non-existent") {
			f = p.withKeyOfVolume(f, pod, e)
		}
		if f.Reason == "FailedMount" && f.MayNeedSibling {
			f.Outlook = finding.NeedsChange
		}
		if strings.Contains(f.Message, "Multi-Attach") && len(p.blockingOldPods()) > 0 {
			f = f.And(waitsForOldPods)
		}
		p.Report(f)
	}
}

var volumeName = regexp.MustCompile(`for volume "([^"]+)"`)

// withKeyOfVolume blames the ConfigMap or Secret that lacks a key. Of several, it takes the last to change, which may have the fix.
func (p *Pass) withKeyOfVolume(f Finding, pod *workload.Pod, e *lookup.Event) Finding {
	volume := volumeName.FindStringSubmatch(e.Message)
	sources := slices.DeleteFunc(slices.Clone(pod.Needs), func(n wiring.Need) bool { return volume == nil || n.Volume != volume[1] })
	if len(sources) == 0 {
		return f
	}
	blamed := slices.MaxFunc(sources, func(a, b wiring.Need) int { return p.lastChange(a).At.Compare(p.lastChange(b).At) })
	if len(sources) == 1 {
		f.Message += " in " + blamed.String()
	}
	f.MayNeedSibling = true
	f = p.withConfig(f, blamed, mountBackOff)
	if !f.AwaitsRetry() && e.Last.Before(f.Since) {
		return Finding{} // The Event has not recurred since the change.
	}
	return f
}
