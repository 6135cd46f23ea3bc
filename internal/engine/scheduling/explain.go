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
	// Avoids is set if it is the Pod's anti-affinity that blocks it, and there would be room for every replica. It matches the labels of the Pods in the way.
	Avoids func(podLabels map[string]string) bool
}

// Explain takes the scheduler's message for the Pod, and how many replicas its workload wants.
func (p *Pod) Explain(nodes []*Node, schedulerMessage string, replicas int) Explanation {
	f := p.filter(nodes)
	e := Explanation{Message: p.whyNoNodeSuits(nodes, f)}
	if e.Message == "" {
		e = p.whySuitableNodesRefuse(f, schedulerMessage, replicas)
	}
	e.Message, e.RuledOut = cmp.Or(e.Message, schedulerMessage), f.ruledOut()
	if len(f.suitable) > 0 {
		e.RuledOut = append(e.RuledOut, fmt.Sprintf("%s left: %s", text.Count(len(f.suitable), "node"), namesOf(f.suitable)), "the scheduler says: "+schedulerMessage)
	}
	return e
}

// WhyNeverFits says why the nodes could not take all the replicas of the Pod even if they were empty, or returns "".
func (p *Pod) WhyNeverFits(nodes []*Node, replicas int) string {
	f := p.filter(nodes)
	if p.outnumbersDomains(f.suitable, replicas) {
		return p.explainAntiAffinity(f.suitable, replicas).Message
	}
	return p.whyNoNodeSuits(nodes, f)
}

func (p *Pod) whyNoNodeSuits(nodes []*Node, f filtered) string {
	switch {
	case len(f.suitable) > 0:
		return ""
	case len(nodes) == 0:
		return "the cluster has no nodes"
	case len(f.unmatched) == len(nodes):
		return p.whyNoNodeMatches(nodes)
	}
	taint, largeEnough := p.likeliestTaint(f)
	if len(f.eligible) == 0 {
		return p.describeTaint(taint, f.tainted[taint])
	}
	tooSmall, noneHasAny := p.whyTooSmall(f.eligible)
	switch {
	case len(largeEnough) == 0 || classOf(taint) == controlPlane:
		return tooSmall
	case noneHasAny || classOf(taint) == outOfService:
		// The Pod is evidently meant for those nodes.
		return p.describeTaint(taint, largeEnough) + "; the others have too little " + string(p.lacking(p.requested(), f.eligible[0]))
	default:
		return tooSmall + ", and larger ones have the taint " + taint.ToString()
	}
}

// need is a constraint that depends on other Pods, or on volumes, and that the scheduler says some nodes fail.
type need struct {
	// nodes is how many fail it.
	nodes    int
	what     string
	shortage *Shortage
	// alone explains it, if no suitable node meets it.
	alone func() Explanation
}

var failures = regexp.MustCompile(`(\d+) ([^,]+?)(?:,|\.? ?$|\. )`)

// unmet reads the scheduler's message, which counts each node under the first check that it fails. f is zero if the nodes may not be read.
func (p *Pod) unmet(f filtered, message string, replicas int) (needs []need) {
	_, reasons, _ := strings.Cut(message, ": ")
	for _, match := range failures.FindAllStringSubmatch(reasons, -1) {
		n := p.needBehind(match[2], f, replicas)
		count, _ := strconv.Atoi(match[1]) // Zero leaves it out.
		if n.nodes += count; n.what != "" && n.nodes > 0 {
			needs = append(needs, n)
		}
	}
	slices.SortStableFunc(needs, func(a, b need) int { return cmp.Or(cmp.Compare(len(a.what), len(b.what)), cmp.Compare(a.what, b.what)) })
	return needs
}

func (p *Pod) needBehind(reason string, f filtered, replicas int) need {
	says := func(words string) bool { return strings.Contains(reason, words) }
	just := func(format string, args ...any) func() Explanation {
		return func() Explanation { return Explanation{Message: fmt.Sprintf(format, args...)} }
	}
	switch name := corev1.ResourceName(strings.TrimPrefix(reason, "Insufficient ")); {
	case slices.Contains(p.requested(), name):
		// The nodes that are too small anyway are in the scheduler's count too.
		tooSmall := len(slices.DeleteFunc(slices.Clone(f.eligible), func(n *Node) bool { return p.lacking([]corev1.ResourceName{name}, n) == "" }))
		n := need{nodes: -tooSmall, what: p.describeRequest(name)}
		if f.suitable != nil {
			n.shortage = &Shortage{resource: name, nodes: f.suitable}
		}
		n.alone = just("needs %s, and no eligible node has that much free; the largest has %s in all", n.what, describeAmount(name, most(name, f.suitable)))
		return n
	case says("Too many pods"):
		return need{what: "room for one more Pod", alone: just("every eligible node runs as many Pods as it may, which is at most %s", describeAmount(corev1.ResourcePods, most(corev1.ResourcePods, f.suitable)))}
	case says("free ports") && len(p.hostPorts) > 0:
		return need{what: p.describePorts(), shortage: &Shortage{Ports: p.hostPorts, nodes: f.suitable}, alone: just("needs %s, and it is taken on every eligible node", p.describePorts())}
	case says("existing pods anti-affinity"):
		return need{what: "a node that other Pods' anti-affinity allows", alone: just("the anti-affinity of other Pods keeps it from every eligible node")}
	case says("pod anti-affinity") && len(p.antiAffinity()) > 0:
		term := p.antiAffinity()[0]
		return need{what: fmt.Sprintf("a %s with no Pod that has %s (anti-affinity)", term.TopologyKey, term.selector), alone: func() Explanation { return p.explainAntiAffinity(f.suitable, replicas) }}
	case says("pod affinity") && len(p.podAffinity()) > 0:
		term := p.podAffinity()[0]
		return need{what: fmt.Sprintf("a %s with a Pod that has %s", term.TopologyKey, term.selector), alone: func() Explanation { return Explanation{Message: p.describeAffinity(f.suitable)} }}
	case says("topology spread") && len(p.hardSpread()) > 0:
		spread := p.hardSpread()[0]
		return need{what: fmt.Sprintf("a skew of at most %d over %s", spread.MaxSkew, spread.TopologyKey), alone: func() Explanation { return Explanation{Message: p.explainSpread(f, replicas)} }}
	case says("volume") || says("PersistentVolume"):
		return need{what: "a node that can have its volumes", alone: func() Explanation { return Explanation{} }}
	default:
		return need{}
	}
}

func (p *Pod) whySuitableNodesRefuse(f filtered, message string, replicas int) (e Explanation) {
	needs := p.unmet(f, message, replicas)
	if at := slices.IndexFunc(needs, func(n need) bool { return len(needs) == 1 || n.nodes >= len(f.suitable) }); at >= 0 {
		e = needs[at].alone()
		e.Shortage = needs[at].shortage
		return e
	}
	if p.outnumbersDomains(f.suitable, replicas) {
		return p.explainAntiAffinity(f.suitable, replicas)
	}
	if e = together(needs); e.Message != "" {
		e.Message += ", and no one eligible node has all of that free"
	}
	return e
}

func together(needs []need) (e Explanation) {
	var all []string
	for _, n := range needs {
		all, e.Shortage = append(all, n.what), cmp.Or(e.Shortage, n.shortage)
	}
	if len(all) > 0 {
		e.Message = "needs " + strings.Join(slices.Compact(all), " and ")
	}
	return e
}

// ExplainWithoutNodes puts the Pod's side before the scheduler's message.
func (p *Pod) ExplainWithoutNodes(schedulerMessage string) Explanation {
	needs := p.unmet(filtered{}, schedulerMessage, 0)
	if term := p.alternatives()[0]; strings.Contains(schedulerMessage, "node affinity/selector") && !isEmpty(term) {
		needs = append(needs, need{what: "a node with " + describeAll(term)})
	}
	e := together(needs)
	if terms := p.antiAffinity(); len(needs) > 0 && len(terms) > 0 && strings.Contains(schedulerMessage, "pod anti-affinity") && !strings.Contains(schedulerMessage, "Insufficient") {
		e.Avoids = terms[0].matches
	}
	e.Message = text.Join("; ", e.Message, schedulerMessage)
	return e
}

func (p *Pod) describePorts() string {
	var ports []string
	for _, port := range p.hostPorts {
		ports = append(ports, port.String())
	}
	return "host port " + strings.Join(ports, " or ")
}
