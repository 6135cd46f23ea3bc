package health

import (
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// pauseReasons has the words that say that an object waits for a person.
var pauseReasons = map[string]string{
	"paused": v1alpha1.ReasonPaused, "suspend": v1alpha1.ReasonSuspended, "suspended": v1alpha1.ReasonSuspended,
}

// withPause gives an object that is in progress the reason Paused or Suspended, if its spec or its status says so.
func (s subject) withPause(verdict Verdict) Verdict {
	reason := s.pauseReason()
	if reason == "" || verdict.Status != v1alpha1.InProgress || !verdict.Deadline.IsZero() {
		return verdict
	}
	word := strings.ToLower(reason)
	if verdict.Reason == v1alpha1.ReasonJobRunning {
		verdict.Message = "it is " + word
	} else if !strings.Contains(strings.ToLower(verdict.Message), word) {
		verdict.Message = text.Line("it is "+word+"; "+verdict.Message, MaxMessage)
	}
	verdict.Reason = reason
	return verdict
}

func (s subject) pauseReason() string {
	for _, key := range []string{"paused", "suspend", "suspended"} {
		if s.spec.Text(key) == "true" {
			return pauseReasons[key]
		}
	}
	// A phase is always up to date, and a condition may not be.
	if at := slices.IndexFunc(s.phases, func(p phase) bool { return p.isMain }); at >= 0 {
		return pauseReasons[wordsOf(s.phases[at].value).last()]
	}
	for _, c := range s.conditions {
		says := wordsOf(c.reason())
		if c.IsTrue() {
			says = c.name
		}
		isAboutPart := says.has(isSideJob) || (c.IsFalse() && pauseReasons[c.name.last()] != "")
		if reason := pauseReasons[says.last()]; reason != "" && !says.has(isNegation) && !isAboutPart {
			return reason
		}
	}
	return ""
}
