package check

import (
	"slices"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

const (
	reasonNodeNotReady = "NodeNotReady"
	// kubeletLag is how long a kubelet may take to report on a new Pod, or to remove one that has stopped.
	kubeletLag = 10 * time.Second
	// nodeSuspicion is how long a Pod is unready before its node is looked at, so that an ordinary rollout reads no Nodes.
	nodeSuspicion = time.Minute
)

func init() {
	register(Check{Reason: reasonNodeNotReady, Doc: "A Pod's node is down, or does not exist.", Rank: RankNode, RunOnPod: checkNode})
	register(Check{Reason: "NodePressure", Doc: "A Pod's node is short of memory, disk or process ids.", RunOnPod: checkPressure})
}

func (p *Pass) suspectsNode(pod *workload.Pod) bool {
	switch cause := p.Cause(); {
	case pod.Node == "", !pod.IsLive(), pod.IsReady, cause.IsHopeless(), cause.AwaitsRetry(), cause.Reason == reasonNodeNotReady:
		return false
	case !pod.IsAccepted():
		return !p.Before(pod.Began.Add(kubeletLag))
	case pod.ContainersAreReady && pod.ReadinessGate == "":
		return true // Only the node controller marks such a Pod as not ready.
	default:
		return !p.Before(instant.Latest(pod.Began, pod.ReadyChanged).Add(nodeSuspicion))
	}
}

func checkNode(p *Pass, pod *workload.Pod) {
	if p.suspectsNode(pod) {
		p.Report(p.nodeDown(pod))
	}
}

// checkPressure runs late, so that it can add to what else is wrong.
func checkPressure(p *Pass, pod *workload.Pod) {
	if !p.suspectsNode(pod) {
		return
	}
	node, cause := p.Named(lookup.Nodes.Kind, pod.Node), p.Cause()
	isPressed := node != nil && node.Node.Pressure != ""
	switch {
	case isPressed && cause.Found():
		p.found = []Finding{cause.And("its node " + pod.Node + " is under " + node.Node.Pressure + " pressure")}
	case isPressed:
		p.Report(p.aboutNode(pod, p.check.Reason, "is under "+node.Node.Pressure+" pressure"))
	case !pod.IsAccepted() && !cause.Found():
		p.Report(initializing("the kubelet of node " + pod.Node + " has not reported on the Pod yet"))
	}
}

// nodeDown is zero unless a Pod's node is down.
func (p *Pass) nodeDown(pod *workload.Pod) (f Finding) {
	switch nodes, state := p.Find(lookup.Nodes, lookup.ByName(pod.Node)); {
	case state == lookup.Forbidden && pod.ContainersAreReady && !pod.IsReady:
		if slices.ContainsFunc(p.WarningsAbout(pod.UID), func(e *lookup.Event) bool { return e.Reason == reasonNodeNotReady }) {
			f = p.aboutNode(pod, reasonNodeNotReady, "is not ready")
			f.Since = pod.ReadyChanged
		}
	// A Pod that has been started outlives its node only for a moment.
	case state == lookup.Done && len(nodes) == 0 && !pod.IsAccepted() && pod.Deletion == nil:
		f = p.aboutNode(pod, reasonNodeNotReady, "does not exist")
	case len(nodes) > 0 && nodes[0].Node.NotReady != "":
		f = p.aboutNode(pod, reasonNodeNotReady, "is not ready: "+nodes[0].Node.NotReady)
		f.Since = instant.Latest(pod.Began, nodes[0].Node.NotReadySince)
	}
	return f
}

func (p *Pass) aboutNode(pod *workload.Pod, reason, problem string) Finding {
	f := Finding{Reason: reason, Message: "node " + pod.Node + " " + problem}
	f.Blames, f.Location = p.key(lookup.Nodes.Kind, pod.Node), location{Kind: "node", Name: pod.Node, ClusterScoped: true}
	return f
}
