package scheduling

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// Explanation says why a Pod fits no node.
type Explanation struct {
	// Message names the constraint that the user can most likely mend. It has no figure that moves as Pods come and go.
	Message string
	// RuledOut says which nodes are ruled out by what.
	RuledOut []string
	// Shortage is set if other Pods have taken what the Pod needs.
	Shortage *Shortage
	// Avoids matches the labels of the Pods in the way. It is set if the Pod's anti-affinity blocks the Pod,
	// and there would be room for every replica.
	Avoids func(podLabels map[string]string) bool
}

// also joins the sentences about several things that a Pod lacks.
const also = "; also, "

// Explain takes the scheduler's message for the Pod, and how many replicas its workload wants.
func (p *Pod) Explain(nodes []*Node, schedulerMessage string, replicas int) Explanation {
	placed := p.place(nodes, replicas)
	e := Explanation{Message: placed.whyNoNodeSuits()}
	if e.Message == "" {
		e = placed.whySuitableNodesRefuse(schedulerMessage)
	}
	e.Message, e.RuledOut = cmp.Or(e.Message, schedulerMessage), placed.ruledOut()
	if left := placed.suitable; len(left) > 0 {
		e.RuledOut = append(e.RuledOut, text.Count(len(left), "node")+" left: "+namesOf(left), "the scheduler says: "+schedulerMessage)
	}
	return e
}

// WhyNeverFits says why the nodes could not take all the replicas of the Pod even if they were empty, or returns "".
func (p *Pod) WhyNeverFits(nodes []*Node, replicas int) string {
	placed := p.place(nodes, replicas)
	if placed.outnumbersDomains() {
		return placed.explainAntiAffinity().Message
	}
	return placed.whyNoNodeSuits()
}

// ExplainWithoutNodes puts the Pod's side before the scheduler's message.
func (p *Pod) ExplainWithoutNodes(schedulerMessage string) Explanation {
	says := func(words string) bool { return strings.Contains(schedulerMessage, words) }
	needs := p.place(nil, 0).unmetNeeds(schedulerMessage)
	if term := p.alternatives()[0]; says("node affinity/selector") && !isEmpty(term) {
		needs = append(needs, need{what: "a node with " + describeTerm(term)})
	}
	e := listNeeds(needs)
	blamesAntiAffinity := says("pod anti-affinity") && !says("Insufficient")
	if terms := p.antiAffinity(); blamesAntiAffinity && len(needs) > 0 && len(terms) > 0 {
		e.Avoids = terms[0].matches
	}
	e.Message = text.Join("; ", e.Message, schedulerMessage)
	return e
}

func (p placement) whyNoNodeSuits() string {
	switch {
	case len(p.suitable) > 0:
		return ""
	case len(p.nodes) == 0:
		return "the cluster has no nodes"
	case len(p.unmatched) == len(p.nodes):
		return p.whyNoNodeMatches(p.nodes)
	}
	taint, largeEnough := p.likeliestTaint()
	if len(p.eligible) == 0 {
		return p.describeTaint(taint, p.tainted[taint])
	}
	tooSmall, noneHasAny := p.whyTooSmall()
	switch {
	case len(largeEnough) == 0 || classOf(taint) == controlPlane:
		return tooSmall
	case noneHasAny || classOf(taint) == outOfService:
		// The Pod is evidently meant for the tainted nodes.
		return p.describeTaint(taint, largeEnough) + "; the others have too little " + string(p.lacking(p.eligible[0]))
	default:
		return tooSmall + ", and larger ones have the taint " + taint.ToString()
	}
}

func (p placement) whySuitableNodesRefuse(message string) Explanation {
	needs := p.unmetNeeds(message)
	if unmet := where(needs, func(n need) bool { return len(needs) == 1 || n.nodes >= len(p.suitable) }); len(unmet) > 0 {
		e := unmet[0].explain()
		e.Shortage = unmet[0].shortage
		for _, n := range unmet[1:] {
			e.Message = text.Join(also, e.Message, n.explain().Message)
		}
		return e
	}
	if p.outnumbersDomains() {
		return p.explainAntiAffinity()
	}
	e := listNeeds(needs)
	if e.Message != "" {
		e.Message += ", and no one eligible node has all of that free"
	}
	return e
}

// need is a constraint that depends on other Pods, or on volumes, and that the scheduler says some nodes fail.
type need struct {
	// nodes is how many fail the constraint.
	nodes    int
	what     string
	shortage *Shortage
	// explain is for a constraint that no suitable node meets.
	explain func() Explanation
}

var failures = regexp.MustCompile(`(\d+) ([^,]+?)(?:,|\.? ?$|\. )`)

// unmetNeeds reads the scheduler's message, which counts each node under the first check that the node fails.
func (p placement) unmetNeeds(message string) (needs []need) {
	_, reasons, _ := strings.Cut(message, ": ")
	for _, match := range failures.FindAllStringSubmatch(reasons, -1) {
		n := p.needBehind(match[2])
		count, _ := strconv.Atoi(match[1]) // Zero leaves the need out.
		n.nodes += count
		if n.what != "" && n.nodes > 0 {
			needs = append(needs, n)
		}
	}
	slices.SortStableFunc(needs, func(a, b need) int { return cmp.Or(len(a.what)-len(b.what), cmp.Compare(a.what, b.what)) })
	return needs
}

func (p placement) needBehind(reason string) (n need) {
	says := func(words string) bool { return strings.Contains(reason, words) }
	fixed := func(message string) func() Explanation {
		return func() Explanation { return Explanation{Message: message} }
	}
	largest := func(name corev1.ResourceName) string { return describeAmount(name, largestAmount(name, p.suitable)) }
	switch name := corev1.ResourceName(strings.TrimPrefix(reason, "Insufficient ")); {
	case slices.Contains(p.requested, name):
		// The nodes that are too small anyway are in the scheduler's count too.
		n.nodes = -len(where(p.eligible, func(node *Node) bool { return p.exceeds(name, node) }))
		if p.suitable != nil {
			n.shortage = &Shortage{resource: name, nodes: p.suitable}
		}
		n.what = p.describeRequest(name)
		n.explain = fixed("needs " + n.what + ", and no eligible node has that much free; the largest has " + largest(name) + " in all")
	case says("Too many pods"):
		n.what = "room for one more Pod"
		n.explain = fixed("every eligible node runs as many Pods as it may, which is at most " + largest(corev1.ResourcePods))
	case says("free ports") && len(p.hostPorts) > 0:
		n.shortage = &Shortage{Ports: p.hostPorts, nodes: p.suitable}
		n.what = "host port " + joinEach(p.hostPorts, HostPort.String, " or ")
		n.explain = fixed("needs " + n.what + ", and it is taken on every eligible node")
	case says("existing pods anti-affinity"):
		n.what = "a node that other Pods' anti-affinity allows"
		n.explain = fixed("the anti-affinity of other Pods keeps it from every eligible node")
	case says("pod anti-affinity") && len(p.antiAffinity()) > 0:
		n.what, n.explain = p.antiAffinity()[0].describeDomain("no")+" (anti-affinity)", p.explainAntiAffinity
	case says("pod affinity") && len(p.podAffinity()) > 0:
		n.what, n.explain = p.podAffinity()[0].describeDomain("a"), p.explainAffinity
	case says("topology spread") && len(p.hardSpread) > 0:
		spread := p.hardSpread[0]
		n.what, n.explain = fmt.Sprintf("a skew of at most %d over %s", spread.MaxSkew, spread.TopologyKey), p.explainSpread
	case says("volume") || says("PersistentVolume"):
		n.what, n.explain = "a node that can have its volumes", fixed("")
	}
	return n
}

func listNeeds(needs []need) (e Explanation) {
	var all []string
	for _, n := range needs {
		all, e.Shortage = append(all, n.what), cmp.Or(e.Shortage, n.shortage)
	}
	if len(all) > 0 {
		e.Message = "needs " + strings.Join(slices.Compact(all), " and ")
	}
	return e
}
