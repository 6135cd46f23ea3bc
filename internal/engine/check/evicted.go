package check

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

func init() {
	register(Check{
		Reason: "Evicted",
		Doc: "A kubelet has evicted or rejected a Pod, and gives the reason. " +
			"It needs a change if each Pod is rejected for something in the template, such as a sysctl.",
		RunOnPod: checkEviction,
		Run:      onWorkload(recallRejection),
	})
}

func checkEviction(p *Pass, pod *workload.Pod) {
	if pod.Eviction == nil {
		return
	}
	f := Finding{Reason: pod.Eviction.Reason, Message: pod.Eviction.Message, Outlook: finding.Ended, Since: pod.Created}
	if rest, isAboutNode := strings.CutPrefix(f.Message, "The node "); isAboutNode && pod.Node != "" {
		f.Message, f.Blames = "node "+pod.Node+" "+rest, p.key(lookup.Nodes.Kind, pod.Node)
	}
	if isRejectedForGood(pod) {
		// Only a ReplicaSet keeps the Pods that were rejected.
		f.Outlook, f.Recurs = finding.NeedsChange, true
	}
	p.Report(f)
}

// recallRejection keeps a rejection while that Pod has been deleted, and the next has not been rejected yet.
func recallRejection(p *Pass, w workload.Workload) {
	wasRejecting := !p.Last.Failing.Since.IsZero() && RankOf(p.Last.Reason) == RankPlain && p.Last.Reason != v1alpha1.ReasonNotFound
	hasChanged := w.Spec().Applied.After(p.Last.Failing.Since)
	if wasRejecting && !hasChanged && !p.Cause().IsHopeless() && !slices.ContainsFunc(p.Pods, (*workload.Pod).IsAccepted) {
		p.Report(Finding{Reason: p.Last.Reason, Message: p.Last.Message, Outlook: finding.NeedsChange, Recurs: true})
	}
}

// templateRejections are the reasons for which a kubelet rejects a Pod whatever else runs on its node.
var templateRejections = []string{
	"SysctlForbidden", "AppArmor", "PodOSNotSupported", "PodOSSelectorNodeLabelDoesNotMatch", "SupplementalGroupsPolicyNotSupported",
	"PodFeatureUnsupported", "PodLevelResourcesNotSupported", "InitContainerRestartPolicyForbidden",
	"NodeAffinity", "NodeName", "TaintToleration",
}

var outOfResource = regexp.MustCompile(`requested: (\d+), capacity: (\d+)`)

// isRejectedForGood reports whether a kubelet has rejected a Pod for something that the next Pod will have too.
func isRejectedForGood(pod *workload.Pod) bool {
	if pod.Eviction == nil {
		return false
	}
	if match := outOfResource.FindStringSubmatch(pod.Eviction.Message); match != nil {
		requested, _ := strconv.ParseInt(match[1], 10, 64)
		capacity, _ := strconv.ParseInt(match[2], 10, 64)
		// A device's capacity is zero until its plugin has started.
		return requested > capacity && capacity > 0
	}
	return slices.Contains(templateRejections, pod.Eviction.Reason) || strings.Contains(pod.Eviction.Message, "not multiple cpus per core")
}
