package scheduling

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// podTerm is a required term of a Pod's affinity or anti-affinity.
type podTerm struct {
	corev1.PodAffinityTerm
	selector labels.Selector
}

func (t podTerm) matches(podLabels map[string]string) bool {
	return t.selector.Matches(labels.Set(podLabels))
}

// describeDomain takes "a" or "no".
func (t podTerm) describeDomain(article string) string {
	return fmt.Sprintf("a %s with %s Pod that has %s", t.TopologyKey, article, t.selector)
}

func termsOf(required []corev1.PodAffinityTerm) (terms []podTerm) {
	for _, term := range required {
		if selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector); err == nil {
			terms = append(terms, podTerm{term, selector})
		}
	}
	return terms
}

func (p *Pod) antiAffinity() []podTerm {
	return termsOf(cmp.Or(p.affinity.PodAntiAffinity, &corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution)
}

func (p *Pod) podAffinity() []podTerm {
	return termsOf(cmp.Or(p.affinity.PodAffinity, &corev1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution)
}

// countDomains counts the values of a label on the suitable nodes.
func (p placement) countDomains(key string) int { return len(valuesOf(key, p.suitable)) }

// tightestTerm returns the term that keeps the workload's own Pods apart over the fewest domains. fewest is 0 if there is no such term.
func (p placement) tightestTerm() (tightest podTerm, fewest int) {
	for _, term := range where(p.antiAffinity(), func(t podTerm) bool { return t.matches(p.labels) }) {
		domains := p.countDomains(term.TopologyKey)
		isTighter := fewest == 0 || domains < fewest
		if domains > 0 && isTighter {
			tightest, fewest = term, domains
		}
	}
	return tightest, fewest
}

// outnumbersDomains reports whether the Pod's anti-affinity leaves no place for some of its replicas.
func (p placement) outnumbersDomains() bool {
	term, domains := p.tightestTerm()
	takesAnyNumber := func(n *Node) bool {
		_, labelled := n.label(term.TopologyKey)
		return !labelled
	}
	return domains > 0 && p.replicas > domains && !slices.ContainsFunc(p.suitable, takesAnyNumber)
}

func (p placement) explainAntiAffinity() Explanation {
	term, domains := p.tightestTerm()
	rule := "its anti-affinity allows one Pod for each " + term.TopologyKey
	if domains == 0 {
		term = p.antiAffinity()[0]
		rule, domains = "its anti-affinity needs "+term.describeDomain("no"), p.countDomains(term.TopologyKey)
	} else if p.replicas > domains {
		return Explanation{Message: fmt.Sprintf("%s: %d replicas need %[2]d, and the eligible nodes have %d", rule, p.replicas, domains)}
	}
	return Explanation{Avoids: term.matches, Message: fmt.Sprintf("%s: the eligible nodes have %d, and none is free", rule, domains)}
}

func (p placement) explainAffinity() Explanation {
	var needs []string
	for _, term := range p.podAffinity() {
		if p.countDomains(term.TopologyKey) == 0 {
			return p.explainMissingKey("Pod affinity", term.TopologyKey)
		}
		needs = append(needs, fmt.Sprintf("a Pod with %s in the same %s", term.selector, term.TopologyKey))
	}
	return Explanation{Message: "its affinity needs " + text.Join(" and ", needs...) + ", and no eligible node has that"}
}

func (p placement) explainMissingKey(constraint, key string) Explanation {
	nearest := describeNearest(key, nil, p.suitable)
	return Explanation{Message: fmt.Sprintf("its %s is over %s; the eligible nodes %s", constraint, key, nearest)}
}

// spreadDomains returns the domains that count for a constraint, and the closed domains, in which no node would take the Pod.
func (p placement) spreadDomains(c corev1.TopologySpreadConstraint) (all, closed []string) {
	// By default, the nodes that the Pod does not tolerate count as domains too, and the nodes that it does not select do not.
	nodes := slices.Clone(p.eligible)
	if c.NodeTaintsPolicy == nil || *c.NodeTaintsPolicy == corev1.NodeInclusionPolicyIgnore {
		for _, tainted := range p.tainted {
			nodes = append(nodes, tainted...)
		}
	}
	if c.NodeAffinityPolicy != nil && *c.NodeAffinityPolicy == corev1.NodeInclusionPolicyIgnore {
		nodes = append(nodes, p.unmatched...)
	}
	all = valuesOf(c.TopologyKey, nodes)
	return all, sets.List(sets.New(all...).Delete(valuesOf(c.TopologyKey, p.suitable)...))
}

// explainSpread blames the constraint that has the most closed domains.
func (p placement) explainSpread() Explanation {
	var blamed corev1.TopologySpreadConstraint
	var all, closed []string
	for i, c := range p.hardSpread {
		if p.countDomains(c.TopologyKey) == 0 {
			return p.explainMissingKey("spread", c.TopologyKey)
		}
		if itsAll, itsClosed := p.spreadDomains(c); i == 0 || len(itsClosed) > len(closed) {
			blamed, all, closed = c, itsAll, itsClosed
		}
	}
	problem := "the domain with the fewest has no room"
	if blamed.MinDomains != nil && int(*blamed.MinDomains) > len(all) {
		problem = fmt.Sprint("its minDomains is ", *blamed.MinDomains)
	} else if len(closed) > 0 {
		problem = "no node suits it in " + text.List(closed, maxNamed)
	}
	return Explanation{Message: fmt.Sprintf("its spread over %s allows a skew of %d, with %s in %s, and %s",
		blamed.TopologyKey, blamed.MaxSkew, text.Count(max(p.replicas, 1), "replica"), text.Count(len(all), "domain"), problem)}
}
