package scheduling

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// alternatives merges the node selector into each term of the required node affinity.
// A node must match one of the terms, of which there is at least one.
func (p *Pod) alternatives() []corev1.NodeSelectorTerm {
	var selector []corev1.NodeSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(p.nodeSelector)) {
		values := []string{p.nodeSelector[key]}
		selector = append(selector, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values})
	}
	var terms []corev1.NodeSelectorTerm
	if affinity := p.affinity.NodeAffinity; affinity != nil && affinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			if !isEmpty(term) {
				term.MatchExpressions = slices.Concat(selector, term.MatchExpressions)
				terms = append(terms, term)
			}
		}
	}
	if len(terms) == 0 {
		return []corev1.NodeSelectorTerm{{MatchExpressions: selector}}
	}
	return terms
}

func isEmpty(term corev1.NodeSelectorTerm) bool {
	return len(term.MatchExpressions)+len(term.MatchFields) == 0
}

// matcher returns a test for any one of some terms. It is not safe for concurrent use.
func matcher(terms ...corev1.NodeSelectorTerm) func(*Node) bool {
	if isEmpty(terms[0]) {
		return func(*Node) bool { return true }
	}
	selector := nodeaffinity.NewLazyErrorNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: terms})
	// The library wants a whole Node, so it gets a stand-in with only the labels in question.
	scratch := &corev1.Node{}
	scratch.Labels = map[string]string{}
	return func(n *Node) bool {
		clear(scratch.Labels)
		for _, term := range terms {
			for _, requirement := range term.MatchExpressions {
				if value, found := n.label(requirement.Key); found {
					scratch.Labels[requirement.Key] = value
				}
			}
		}
		scratch.Name = n.Name
		matches, _ := selector.Match(scratch) // For the scheduler too, an invalid term matches nothing.
		return matches
	}
}

func nodesMeeting(requirement corev1.NodeSelectorRequirement, nodes []*Node) []*Node {
	return where(nodes, matcher(corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{requirement}}))
}

// whyNoNodeMatches names the requirement that no node meets, or else the first that no node meets together with the earlier ones.
func (p *Pod) whyNoNodeMatches(nodes []*Node) string {
	term := p.alternatives()[0]
	for _, r := range term.MatchExpressions {
		if len(nodesMeeting(r, nodes)) == 0 {
			return fmt.Sprintf("needs a node with %s; the nodes %s", describe(r), describeNearest(r.Key, r.Values, nodes))
		}
	}
	for i, r := range term.MatchExpressions {
		left := nodesMeeting(r, nodes)
		if len(left) == 0 {
			earlier := joinEach(term.MatchExpressions[:i], describe, " and ")
			nearest := describeNearest(r.Key, r.Values, nodes)
			return fmt.Sprintf("needs a node with %s and %s; those with %s %s", earlier, describe(r), earlier, nearest)
		}
		nodes = left
	}
	return "needs a node with " + describeTerm(term) + ", and there is none"
}

// describeNearest ends a sentence about some nodes with their labels that come nearest to a key and its first wanted value.
func describeNearest(key string, wanted []string, nodes []*Node) string {
	have := func(key string) string {
		values := text.ByLikeness(first(wanted), valuesOf(key, nodes))
		return "have " + key + "=" + strings.Join(values[:min(len(values), maxNamed)], ", ")
	}
	if len(valuesOf(key, nodes)) > 0 {
		return have(key)
	}
	if near := nearKey(key, first(wanted), nodes); near != "" {
		return "lack that label, but " + have(near)
	}
	return "lack that label"
}

func first(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

// nearKey returns the label that a key may be meant for: a label with a like name under any prefix, or else a label with the value.
func nearKey(key, value string, nodes []*Node) string {
	distinct := sets.New[unique.Handle[label]]()
	for _, n := range nodes {
		distinct.Insert(n.labels...)
	}
	name := func(key string) string { return key[strings.LastIndex(key, "/")+1:] }
	isTelling := value != "" && value != "true"
	var keys, withValue []string
	for handle := range distinct {
		l := handle.Value()
		keys = append(keys, l.key)
		if isTelling && l.value == value {
			withValue = append(withValue, l.key)
		}
	}
	for _, candidate := range text.ByLikeness(key, keys) {
		if text.IsTypo(name(key), name(candidate)) {
			return candidate
		}
	}
	return first(text.ByLikeness(key, withValue))
}

// DescribeSelector puts a node selector in words.
func DescribeSelector(selector *corev1.NodeSelector) string {
	return joinEach(selector.NodeSelectorTerms, describeTerm, " or ")
}

func describeTerm(term corev1.NodeSelectorTerm) string {
	return joinEach(slices.Concat(term.MatchExpressions, term.MatchFields), describe, " and ")
}

func joinEach[T any](items []T, describe func(T) string, separator string) string {
	var parts []string
	for _, item := range items {
		parts = append(parts, describe(item))
	}
	return strings.Join(parts, separator)
}

func describe(r corev1.NodeSelectorRequirement) string {
	values := text.List(r.Values, maxNamed)
	switch r.Operator {
	case corev1.NodeSelectorOpExists:
		return "the label " + r.Key
	case corev1.NodeSelectorOpDoesNotExist:
		return "no label " + r.Key
	case corev1.NodeSelectorOpGt:
		return r.Key + ">" + values
	case corev1.NodeSelectorOpLt:
		return r.Key + "<" + values
	case corev1.NodeSelectorOpIn:
		if len(r.Values) == 1 {
			return r.Key + "=" + values
		}
	}
	return fmt.Sprintf("%s %s (%s)", r.Key, strings.ToLower(string(r.Operator)), values)
}
