package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

const (
	// mountBackOff is the longest that the kubelet waits before it tries a volume again.
	mountBackOff = 2*time.Minute + 2*time.Second
	// routineSetUp is how long a Pod may be set up before its volumes are looked at, so that an ordinary rollout reads none.
	routineSetUp = 5 * time.Second
)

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
	if !pod.IsBeingSetUp() || p.Cause().Found() {
		return
	}
	events := p.WarningsAbout(pod.UID)
	if len(pod.AwaitedConfig) > 0 && (len(events) > 0 || !p.Before(pod.Began.Add(routineSetUp))) {
		for _, need := range pod.AwaitedConfig {
			p.Report(p.lackOfConfig(pod, need))
		}
	}
	if p.Cause().Found() {
		return
	}
	// Only the Events tell of other volumes, of the network, and of objects that may not be read.
	for _, e := range events {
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

// lackOfConfig is zero unless the ConfigMap or Secret of a volume, or its key, is missing or has only just come.
func (p *Pass) lackOfConfig(pod *workload.Pod, need wiring.Need) Finding {
	found, state := p.Find(lookup.Of(need.Kind), lookup.ByName(need.Name))
	if state != lookup.Done {
		return Finding{}
	}
	f := Finding{Outlook: finding.NeedsChange, Since: pod.Began, MayNeedSibling: true}
	f.Blames = p.key(need.Kind, need.Name)
	if len(found) == 0 {
		return f.WithMessage(fmt.Sprintf("volume %s needs %s, which does not exist", need.Volume, need))
	}
	if keys, isKnown := found[0].Wiring.(wiring.Keys); isKnown && need.Key != "" && !slices.Contains(keys.All(), need.Key) {
		has := text.List(keys.All(), 3)
		return f.WithMessage(fmt.Sprintf("volume %s needs the key %s of %s, which has %s", need.Volume, need.Key, need, has))
	}
	changed := found[0].LastChange(need.Key).At
	if need.Key == "" {
		changed = found[0].Created
	}
	if changed.After(pod.Began.Add(routineSetUp)) && p.Before(nextTry(f, changed, mountBackOff)) {
		return awaitingRetry(f, changed, need.String()+" is in place now")
	}
	return Finding{}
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
