package health

import (
	"cmp"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
)

// nested reads the parts of a status that each have their own: one for each
// parent, listener, component or controller.
func (s subject) nested() Verdict {
	for _, f := range s.fields {
		// A cloud's own account of the object is not for us to read.
		if f.key == "conditions" || f.key == "atProvider" {
			continue
		}
		if verdict := s.judgeParts(f.key); verdict.Status != "" {
			return verdict
		}
	}
	return Verdict{}
}

// partsAt returns a list's items, or a map with the maps in it if it holds nothing else.
func partsAt(status node.Node, key string) []node.Node {
	child := status.Child(key)
	if child == nil {
		return status.List(key)
	}
	var byName []node.Node
	for _, name := range child.Keys() {
		if child.Child(name) == nil {
			return []node.Node{child}
		}
		byName = append(byName, child.Child(name))
	}
	return byName
}

func (s subject) judgeParts(key string) (lag Verdict) {
	fresh, hintsCount := false, !s.affirms() || key == "statuses"
	for _, status := range partsAt(s.status, key) {
		part := subject{generation: s.generation}.with(status)
		// A parent that the object has left keeps its entry, at an old generation.
		if behind := part.conditionBehind(); behind.Status != "" {
			lag = behind
			continue
		}
		fresh = true
		verdict := cmp.Or(part.failureCondition(), part.mainCondition())
		if verdict.Status == "" && hintsCount && !part.isReady() {
			verdict = part.hints(key == "statuses")
		}
		if verdict.Status != "" {
			return verdict
		}
	}
	if fresh {
		return Verdict{}
	}
	return lag
}

// hints reads a part more warily than a whole, unless it is all that one controller says of the whole.
func (s subject) hints(ofTheWhole bool) Verdict {
	if ofTheWhole {
		return cmp.Or(s.errorField(), s.phase())
	}
	verdict := cmp.Or(s.failedPhase(), s.errorField(), s.rollout(), s.replicas())
	if verdict.Status == "" && slices.ContainsFunc(s.phases, func(p phase) bool { return p.main && toneOf(p.value) == busy && !strings.EqualFold(p.value, "unknown") }) {
		return s.phase()
	}
	if flag := s.flag(); verdict.Status == "" && flag.Status != "" {
		return cmp.Or(s.otherConditions(), flag)
	}
	return verdict
}
