// Package scheduling explains why a Pod fits no node, by what the Pod asks for and what the nodes have.
package scheduling

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// Node is the reduced form of a Node. A heartbeat does not change it. It is read-only.
type Node struct {
	Name string
	// NotReady is why the node is not ready, or "".
	NotReady      string
	NotReadySince time.Time
	// Pressure is what the node is short of, such as "memory", or "".
	Pressure string

	// labels are sorted by key. Most are the same on many nodes, and so are stored once.
	labels []unique.Handle[label]
	// taints keep Pods away. They are sorted with the hardest to get around first.
	taints      []corev1.Taint
	allocatable corev1.ResourceList
}

type label struct{ key, value string }

const maxNodeMessage = 160

// NewNode reduces a Node.
func NewNode(obj *corev1.Node) *Node {
	n := &Node{Name: obj.Name, allocatable: corev1.ResourceList{}}
	for _, key := range slices.Sorted(maps.Keys(obj.Labels)) {
		n.labels = append(n.labels, unique.Make(label{key, obj.Labels[key]}))
	}
	for name, amount := range obj.Status.Allocatable {
		if !amount.IsZero() {
			n.allocatable[name] = amount
		}
	}
	for _, taint := range obj.Spec.Taints {
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && taint.Key != corev1.TaintNodeUnschedulable {
			n.taints = append(n.taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
		}
	}
	if obj.Spec.Unschedulable {
		// The scheduler treats a cordon as this taint.
		n.taints = append(n.taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	slices.SortStableFunc(n.taints, func(a, b corev1.Taint) int { return cmp.Compare(classOf(a), classOf(b)) })
	for _, c := range obj.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue {
			n.NotReady = text.Line(cmp.Or(c.Message, c.Reason, "it gives no reason"), maxNodeMessage)
			n.NotReadySince = c.LastTransitionTime.Time
		} else if resource := pressures[c.Type]; resource != "" && c.Status == corev1.ConditionTrue {
			n.Pressure = text.Join(" and ", n.Pressure, resource)
		}
	}
	return n
}

var pressures = map[corev1.NodeConditionType]string{
	corev1.NodeMemoryPressure: "memory", corev1.NodeDiskPressure: "disk", corev1.NodePIDPressure: "PID",
}

func (n *Node) label(key string) (value string, found bool) {
	byKey := func(l unique.Handle[label], key string) int { return cmp.Compare(l.Value().key, key) }
	at, found := slices.BinarySearchFunc(n.labels, key, byKey)
	if !found {
		return "", false
	}
	return n.labels[at].Value().value, true
}

// valuesOf returns the distinct values that a label has on some nodes, sorted.
func valuesOf(key string, nodes []*Node) (values []string) {
	for _, n := range nodes {
		if value, found := n.label(key); found {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// taintClass orders taints by how likely the Pod is meant to run on their nodes, least first.
type taintClass int

const (
	controlPlane taintClass = iota
	dedicated
	// outOfService is for the taints with which Kubernetes marks a node's state.
	outOfService
)

func classOf(taint corev1.Taint) taintClass {
	switch {
	case strings.HasPrefix(taint.Key, "node-role.kubernetes.io/") || taint.Key == "CriticalAddonsOnly":
		return controlPlane
	case nodeStates[taint.Key] != "":
		return outOfService
	default:
		return dedicated
	}
}

var nodeStates = map[string]string{
	corev1.TaintNodeUnschedulable: "cordoned", corev1.TaintNodeNotReady: "not ready", corev1.TaintNodeUnreachable: "unreachable",
	corev1.TaintNodeMemoryPressure: "under memory pressure", corev1.TaintNodeDiskPressure: "under disk pressure",
	corev1.TaintNodePIDPressure: "under PID pressure", corev1.TaintNodeNetworkUnavailable: "without a network",
	corev1.TaintNodeOutOfService: "out of service",
}
