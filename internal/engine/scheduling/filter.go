package scheduling

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	corev1helper "k8s.io/component-helpers/scheduling/corev1"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// placement sorts the nodes by the first of the scheduler's checks that rules them out for a Pod. It has only the checks
// that do not depend on other Pods, so a node that is ruled out is certainly of no use.
type placement struct {
	*Pod
	replicas int
	// requested names the resources that the Pod asks for, sorted.
	requested []corev1.ResourceName
	// nodes is nil if they may not be read.
	nodes, unmatched []*Node
	tainted          map[corev1.Taint][]*Node
	// An eligible node matches the Pod's selector, and has no taint that the Pod does not tolerate. A suitable node is also large enough.
	eligible, suitable []*Node
}

func (p *Pod) place(nodes []*Node, replicas int) placement {
	placed := placement{Pod: p, replicas: replicas, nodes: nodes, tainted: map[corev1.Taint][]*Node{}}
	isRequested := func(name corev1.ResourceName) bool { return !p.requests.Name(name, "").IsZero() }
	placed.requested = where(slices.Sorted(maps.Keys(p.requests)), isRequested)
	matches := matcher(p.alternatives()...)
	for _, n := range nodes {
		if !matches(n) {
			placed.unmatched = append(placed.unmatched, n)
		} else if taint, found := corev1helper.FindMatchingUntoleratedTaint(logr.Discard(), n.taints, p.tolerations, nil, true); found {
			placed.tainted[taint] = append(placed.tainted[taint], n)
		} else {
			placed.eligible = append(placed.eligible, n)
		}
	}
	placed.suitable = where(placed.eligible, placed.isLargeEnough)
	return placed
}

// where returns nil if no item is kept.
func where[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// exceeds reports whether the Pod asks for more of a resource than an empty node has.
func (p *Pod) exceeds(name corev1.ResourceName, n *Node) bool {
	asked := p.requests[name]
	return asked.Cmp(n.allocatable[name]) > 0
}

// lacking returns the first resource of which an empty node has too little, or "".
func (p placement) lacking(n *Node) corev1.ResourceName {
	for _, name := range p.requested {
		if p.exceeds(name, n) {
			return name
		}
	}
	return ""
}

func (p placement) isLargeEnough(n *Node) bool { return p.lacking(n) == "" }

// maxNamed bounds the nodes, values or Pods that one message names.
const maxNamed = 3

// ruledOut says which nodes are ruled out by what, a line for each reason, the largest number first.
func (p placement) ruledOut() (lines []string) {
	byReason := map[string][]*Node{"the selector or node affinity": p.unmatched}
	for taint, nodes := range p.tainted {
		reason := "the taint " + taint.ToString()
		if classOf(taint) == outOfService {
			reason = "being " + nodeStates[taint.Key]
		}
		byReason[reason] = append(byReason[reason], nodes...)
	}
	for _, n := range p.eligible {
		if name := p.lacking(n); name != "" {
			reason := "insufficient " + string(name)
			byReason[reason] = append(byReason[reason], n)
		}
	}
	reasons := slices.SortedFunc(maps.Keys(byReason), func(a, b string) int {
		return cmp.Or(len(byReason[b])-len(byReason[a]), cmp.Compare(a, b))
	})
	for _, reason := range reasons {
		if nodes := byReason[reason]; len(nodes) > 0 {
			lines = append(lines, fmt.Sprintf("%s ruled out by %s: %s", text.Count(len(nodes), "node"), reason, namesOf(nodes)))
		}
	}
	return lines
}

func namesOf(nodes []*Node) string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.Name
	}
	slices.Sort(names)
	return text.List(names, maxNamed)
}
