package scheduling

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// Shortage is a resource, or some host ports, that other Pods have taken on every node that suits a Pod.
type Shortage struct {
	Ports    []HostPort
	resource corev1.ResourceName
	// nodes is nil if they may not be read.
	nodes []*Node
}

// Concerns reports whether a node would suit the Pod, as far as that is known.
func (s *Shortage) Concerns(node string) bool {
	maySuit := s.nodes == nil || slices.ContainsFunc(s.nodes, func(n *Node) bool { return n.Name == node })
	return node != "" && maySuit
}

// Usage sums up what the Pods of a cluster have taken. Its zero value is ready to use.
type Usage struct {
	requested map[string]corev1.ResourceList
	holders   map[HostPort][]holder
}

type holder struct{ node, namespace, pod string }

// Add counts a Pod, unless it has ended or has no node.
func (u *Usage) Add(pod *corev1.Pod) {
	node := pod.Spec.NodeName
	if node == "" || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return
	}
	if u.requested == nil {
		u.requested, u.holders = map[string]corev1.ResourceList{}, map[HostPort][]holder{}
	}
	if u.requested[node] == nil {
		u.requested[node] = corev1.ResourceList{}
	}
	for name, amount := range Requests(pod) {
		sum := u.requested[node][name]
		sum.Add(amount)
		u.requested[node][name] = sum
	}
	for _, port := range HostPortsOf(&pod.Spec) {
		u.holders[port] = append(u.holders[port], holder{node, pod.Namespace, pod.Name})
	}
}

// Describe says how much is free, or which Pods hold the ports.
func (s *Shortage) Describe(u *Usage) (lines []string) {
	for _, port := range s.Ports {
		var pods []string
		for _, h := range u.holders[port] {
			if len(pods) < maxNamed && s.Concerns(h.node) {
				pods = append(pods, fmt.Sprintf("Pod %s/%s on node %s", h.namespace, h.pod, h.node))
			}
		}
		if len(pods) > 0 {
			lines = append(lines, fmt.Sprintf("host port %s is held by %s", port, text.Join(", ", pods...)))
		}
	}
	if s.resource == "" {
		return lines
	}
	var roomiest string
	var most resource.Quantity
	for _, n := range s.nodes {
		free := n.allocatable[s.resource].DeepCopy()
		free.Sub(u.requested[n.Name][s.resource])
		if roomiest == "" || cmp.Or(free.Cmp(most), cmp.Compare(roomiest, n.Name)) > 0 {
			roomiest, most = n.Name, free
		}
	}
	amount := describeAmount(s.resource, most)
	return []string{fmt.Sprintf("the most %s that is free on an eligible node is %s, on %s", s.resource, amount, roomiest)}
}
