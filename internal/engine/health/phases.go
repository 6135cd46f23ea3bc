package health

import (
	"cmp"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// phase is a status field that names the object's state.
type phase struct {
	path, value, detail string
	tone                tone
	// isMain is whether the field describes the whole object, as "phase" does and "backupState" may not.
	isMain bool
}

func (p phase) isStopped() bool { return hasWord(p.value, isStop) }

// isDecisive reports whether a phase counts even if another says that the object is healthy.
func (p phase) isDecisive() bool { return p.isMain || strings.HasSuffix(p.path, ".health") }

// isWeak reports whether a phase is about neither the whole object nor its rollout, or is busy only because it ends in -ing.
func (p phase) isWeak() bool {
	isRelevant := p.isDecisive() || wordsOf(p.path).has(isRolloutWord)
	return !isRelevant || (p.tone == busy && !wordsOf(p.value).has(isListed))
}

var isRolloutWord = anyOf("rollout upgrade update deploy deployment migration")

var isStateWord = anyOf("phase stage state status health result outcome verdict compliant")

// readPhases finds fields such as state, updateStatus and health.status, and the field that the CRD shows as the state.
func (s subject) readPhases() (found []phase) {
	add := func(path string, in fields.Map, key string, isMain bool) {
		value := in.Text(key)
		p := phase{path, value, detailOf(in), toneOf(value), isMain || path == s.traits.StateField}
		// An unhealthy-looking value that only repeats the spec is data, not a state.
		isData := value == s.spec.Text(path) && p.tone >= busy && !p.isStopped()
		if value != "" && !isData {
			found = append(found, p)
		}
	}
	kind := wordsOf(s.kind).last()
	for _, f := range s.fields {
		isState := isStateWord(f.name.last()) || f.key == "lastOperation"
		hasMainPrefix := len(f.name) == 2 && isOneOf(f.name[0], "current", "overall", "printable", "lifecycle", "health", kind)
		isOfWhole := len(f.name) == 1 || hasMainPrefix
		if isState || f.key == s.traits.StateField {
			add(f.key, s.status, f.key, isState && isOfWhole)
		}
		inner := s.status.Child(f.key)
		for _, key := range inner.Keys() {
			path, isInnerState := f.key+"."+key, isState && isStateWord(key)
			if isInnerState || key == "health" || path == s.traits.StateField {
				add(path, inner, key, isState && isOfWhole)
			}
		}
	}
	return found
}

// detailOf is the text that commonly goes with a phase.
func detailOf(n fields.Map) string {
	return cmp.Or(n.Text("message"), n.Text("errorMessage"), n.Text("error"),
		n.Text("failureMessage"), n.Text("failureReason"), n.Text("reason"), n.Text("description"))
}

// explainPhase takes the detail that a phase lacks from the object's errors or conditions.
func (s subject) explainPhase(p phase, status v1alpha1.Status) Verdict {
	if p.detail == "" && s.hasCondition(condition.isUnhealthy) {
		p.detail = s.explain(condition{}, status).Message
	}
	verdict := New(status, v1alpha1.ReasonPhase, text.Join(": ", p.path+" is "+p.value, cmp.Or(p.detail, s.firstError())))
	verdict.IsGuess = !p.isMain || !hasWord(p.value, isListed)
	return verdict
}

func (s subject) failedPhase() Verdict {
	for _, p := range s.phases {
		if p.isDecisive() && p.tone == bad {
			return s.explainPhase(p, v1alpha1.Failed)
		}
	}
	return Verdict{}
}

// phase finds a phase that is busy or bad. If a main phase is good or stopped, only the decisive phases count.
func (s subject) phase() Verdict {
	isSettled := s.hasGoodPhase() || s.hasMainPhase(phase.isStopped)
	for _, p := range s.phases {
		isOutweighed := (isSettled && !p.isDecisive()) || (p.isWeak() && s.conditionsAgree())
		if p.tone >= busy && !isOutweighed {
			return s.explainPhase(p, p.tone.status())
		}
		// If the schema's enum has a value that means healthy, an unrecognized value is not healthy.
		couldSayGood := p.path == s.traits.StateField && s.traits.HasGoodState
		if couldSayGood && p.isUnrecognized() && !s.reportsHealthy() {
			return s.explainPhase(p, v1alpha1.InProgress)
		}
	}
	return Verdict{}
}

// conditionsAgree reports whether some condition says that the object is ready or available, and none says otherwise.
func (s subject) conditionsAgree() bool {
	isUp := func(c condition) bool {
		return c.IsTrue() && c.tone == good && isOneOf(c.name.last(), "ready", "available", "healthy")
	}
	return s.hasCondition(isUp) && !s.hasCondition(condition.isUnhealthy)
}

func (p phase) isUnrecognized() bool {
	return p.tone == neutral && !p.isStopped() && !hasWord(p.value, isSteady)
}
