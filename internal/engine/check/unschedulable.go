package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/scheduling"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

const waitsForOldPods = "the rolling update waits for its own old Pods, so raise maxUnavailable or use Recreate"

// nodeCounts matches the numbers of nodes in the scheduler's message.
var nodeCounts = regexp.MustCompile(`\d+/\d+ nodes|\d+ (node\(s\)|Insufficient|Too many|domains)|have \d+, and none is free`)

func init() {
	register(Check{
		Reason: v1alpha1.ReasonUnschedulable,
		Doc: "The scheduler has said that a Pod fits no node. The message says what it asks for, and what there is on the nodes that " +
			"it is most likely meant for. A node is eligible if it matches the Pod's selector and has no taint that the Pod does " +
			"not tolerate. The message also says if the Cluster Autoscaler or Karpenter is adding a node or cannot, and if a " +
			"rolling update waits for its own old Pods. It may heal.",
		Rank: RankCannotStart, IsShared: true,
		Restates: func(stored, message string) bool {
			return nodeCounts.ReplaceAllString(stored, "$1") == nodeCounts.ReplaceAllString(message, "$1")
		},
		RunOnPod: checkScheduling,
	})
}

func checkScheduling(p *Pass, pod *workload.Pod) {
	if pod.Unschedulable == nil {
		return
	}
	f := p.withBlamed(Finding{Reason: p.check.Reason, Message: pod.Unschedulable.Message, Since: pod.Created}, pod.Unschedulable.Message, 0)
	if f.Blames.Name == "" {
		f.Elaborate = func(f Finding) Finding {
			if claim := p.heldByClaims(f, pod); claim.Found() {
				return p.withAutoscaler(claim, pod)
			}
			return p.withAutoscaler(p.withNodes(f, pod), pod)
		}
	}
	p.Report(f)
}

// blockingOldPods returns the old Pods of a workload that stops none of them until a new one is ready.
func (p *Pass) blockingOldPods() []*workload.Pod {
	if p.Workload == nil || !p.Workload.Spec().StartsFirst {
		return nil
	}
	return p.Workload.Pods(p, workload.Old)
}

// Nodes returns those among some objects.
func Nodes(found []*lookup.Object) []*scheduling.Node {
	nodes := make([]*scheduling.Node, len(found))
	for i, o := range found {
		nodes[i] = o.Node
	}
	return nodes
}

func (p *Pass) withNodes(f Finding, pod *workload.Pod) Finding {
	asks := pod.Unschedulable
	var explained scheduling.Explanation
	if nodes, _ := p.FindIn("", lookup.Nodes, lookup.All); len(nodes) > 0 {
		explained = asks.Explain(Nodes(nodes), asks.Message, max(p.Workload.Spec().Replicas, 1))
	} else {
		explained = asks.ExplainWithoutNodes(asks.Message)
	}
	f.Message, f.Details, f.Shortage = explained.Message, explained.RuledOut, explained.Shortage
	holders := p.portHolders(explained.Shortage)
	if len(holders) == 0 && explained.Avoids == nil {
		return f
	}
	for _, old := range p.blockingOldPods() {
		isAvoided := explained.Avoids != nil && old.Node != "" && explained.Avoids(wiring.LabelSet(old.Exposure.Labels))
		if isAvoided || slices.Contains(holders, old) {
			return f.And(waitsForOldPods)
		}
	}
	return f.And(describePods(holders, "holds it", "hold it"))
}

// portHolders looks only in the Pod's own namespace, since the Pods of others are not for its owner to know.
func (p *Pass) portHolders(shortage *scheduling.Shortage) (holders []*workload.Pod) {
	for _, port := range cmp.Or(shortage, &scheduling.Shortage{}).Ports {
		for _, pod := range p.PodsBy(lookup.ByHostPort(port)) {
			if shortage.Concerns(pod.Node) && !slices.Contains(holders, pod) {
				holders = append(holders, pod)
			}
		}
	}
	return holders
}

// heldByClaims is zero unless the scheduler cannot place a Pod because of a claim.
func (p *Pass) heldByClaims(unscheduled Finding, pod *workload.Pod) (cause Finding) {
	answer := strings.ToLower(pod.Unschedulable.Message)
	if !strings.Contains(answer, "volume") {
		return Finding{}
	}
	for _, name := range pod.Claims() {
		if claim, exists := p.wiringOf(wiring.ClaimKind, name).(*wiring.Claim); exists {
			f := p.heldByClaim(unscheduled, pod, claim)
			cause = finding.Root(cause, f.WithMessage("claim "+name+": "+f.Message))
		}
	}
	return cause
}

func (p *Pass) wiringOf(kind, name string) wiring.Wiring {
	return cmp.Or(p.Named(kind, name), &lookup.Object{}).Wiring
}

func (p *Pass) heldByClaim(f Finding, pod *workload.Pod, claim *wiring.Claim) Finding {
	answer := pod.Unschedulable.Message
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(answer), phrase) })
	}
	users := p.PodsBy(lookup.ByClaim(claim.Name))
	isInUse := says("readwriteoncepod") && slices.Contains(claim.AccessModes, corev1.ReadWriteOncePod) && len(users) > 0
	// If the nodes that the volume is on lack something else, that is what can be mended.
	isElsewhere := says("volume node affinity", "volume's node affinity") && !says("insufficient", "too many pods")
	switch {
	case claim.Finalizers != nil:
		return f.WithMessage("being deleted, and held by " + strings.Join(claim.Finalizers, ", ")).And(describeUsers(users))
	case !claim.IsBound && says("persistent volumes to bind"), !claim.IsBound && says("unbound") && !p.waitsForConsumer(claim):
		return p.unbound(claim)
	case isInUse && slices.Contains(p.blockingOldPods(), users[0]):
		return f.WithMessage("it is ReadWriteOncePod; " + waitsForOldPods)
	case isInUse:
		return f.WithMessage("it is ReadWriteOncePod, and " + describeUsers(users))
	case isElsewhere && claim.IsBound:
		if volume, exists := p.wiringOf(wiring.VolumeKind, claim.Volume).(*wiring.Volume); exists && volume.Nodes != "" {
			return f.WithMessage("its volume is only for nodes with " + volume.Nodes + "; " + answer)
		}
	}
	return Finding{}
}

// maxProvisioning is how long the Cluster Autoscaler waits for a new node by default.
const maxProvisioning = 15 * time.Minute

var leadingCount = regexp.MustCompile(`^\d+ `)

// withAutoscaler adds the latest word of the Cluster Autoscaler or of Karpenter about a Pod.
func (p *Pass) withAutoscaler(f Finding, pod *workload.Pod) Finding {
	events := slices.Concat(p.EventsBy(lookup.AutoscalerEvents, lookup.ByOwner(pod.UID)), p.WarningsAbout(pod.UID))
	last := events.Latest(func(e *lookup.Event) bool { return addsNode(e) || cannotAddNode(e) })
	switch {
	case addsNode(&last) && p.Before(last.Last.Add(maxProvisioning)):
		f.Message = "an autoscaler is adding a node; " + f.Message
	case last.Reason == "NotTriggerScaleUp":
		// The reasons come in random order, each with its number of node groups.
		_, all, _ := strings.Cut(last.Message, ": ")
		reasons := strings.Split(all, ", ")
		for i := range reasons {
			reasons[i] = leadingCount.ReplaceAllString(reasons[i], "")
		}
		slices.Sort(reasons)
		f = f.And(text.Join(": ", "the autoscaler cannot add a node", text.Join(", ", reasons...)))
	case cannotAddNode(&last):
		f = f.And("the autoscaler cannot add a node")
	default:
		return f
	}
	f.Details = append(f.Details, "the autoscaler says: "+last.Message)
	return f
}

func addsNode(e *lookup.Event) bool {
	isKarpenter := e.Reason == "Nominated" && strings.Contains(e.Message, "nodeclaim/")
	return isKarpenter || e.Reason == "TriggeredScaleUp"
}

func cannotAddNode(e *lookup.Event) bool {
	isKarpenter := e.Reason == "FailedScheduling" && strings.HasPrefix(e.Message, "Failed to schedule pod")
	return isKarpenter || e.Reason == "NotTriggerScaleUp" || e.Reason == "FailedScaleUp"
}
