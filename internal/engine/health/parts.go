package health

import (
	"cmp"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// nested reads the parts of a status that have their own status: one per parent, listener, component or controller.
func (s subject) nested() Verdict {
	for _, f := range s.fields {
		// atProvider is the cloud provider's own status, which these conventions do not fit.
		if f.key == "conditions" || f.key == "atProvider" {
			continue
		}
		if verdict := s.judgeParts(f.key); verdict.Status != "" {
			return verdict
		}
	}
	return Verdict{}
}

// partsAt returns the items of a list, the values of a map that holds only maps, or else the map itself.
func partsAt(status fields.Map, key string) []fields.Map {
	child := status.Child(key)
	if child == nil {
		return status.List(key)
	}
	var byName []fields.Map
	for _, name := range child.Keys() {
		if child.Child(name) == nil {
			return []fields.Map{child}
		}
		byName = append(byName, child.Child(name))
	}
	return byName
}

func (s subject) judgeParts(key string) (lag Verdict) {
	// Each entry of statuses is one controller's status of the whole object.
	isOfWhole := key == "statuses"
	hasFreshPart, weakSignalsCount := false, isOfWhole || !s.reportsHealthy()
	for _, status := range partsAt(s.status, key) {
		part := subject{generation: s.generation}.with(status)
		// The entry for a former parent stays in the status, at an old generation.
		if behind := part.staleCondition(); behind.Status != "" {
			lag = behind
			continue
		}
		hasFreshPart = true
		verdict := cmp.Or(part.failureCondition(), part.mainCondition())
		if verdict.Status == "" && weakSignalsCount && !part.isReady() {
			verdict = part.weakSignals(isOfWhole)
		}
		if verdict.Status != "" {
			return verdict
		}
	}
	if hasFreshPart {
		return Verdict{}
	}
	return lag
}

// weakSignals uses fewer conventions for a part than for an object.
func (s subject) weakSignals(isOfWhole bool) Verdict {
	if isOfWhole {
		return cmp.Or(s.errorField(), s.phase())
	}
	if verdict := cmp.Or(s.failedPhase(), s.errorField(), s.rollout(), s.replicas()); verdict.Status != "" {
		return verdict
	}
	if s.hasMainPhase(func(p phase) bool { return p.tone == busy && !strings.EqualFold(p.value, "unknown") }) {
		return s.phase()
	}
	if flag := s.flag(); flag.Status != "" {
		return cmp.Or(s.otherConditions(), flag)
	}
	return Verdict{}
}
