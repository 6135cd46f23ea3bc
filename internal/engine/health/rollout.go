package health

import (
	"fmt"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// rollout detects a change in progress, even with Ready=True: a condition or a main phase that says so, or a current
// version that differs from the desired one.
func (s subject) rollout() Verdict {
	// Ignore scaling when Ready is True, or an object that scales all the time would never be Current.
	isChange := func(word string) bool { return isChange(word) && (!strings.HasPrefix(word, "scaling") || !s.isReady()) }
	for _, c := range s.conditions {
		// Some controllers leave Progressing true permanently, so check its reason too.
		if c.IsTrue() && c.tone == busy && c.unhealthy() && isChange(last(c.name)) && !isWaiting(last(c.name)) && !isSideJob(c.name) &&
			(last(c.name) != "progressing" || toneOf(c.reason()) == busy) {
			return s.explain(c, statusFor(c.reason()))
		}
	}
	for _, p := range s.phases {
		if p.main && toneOf(p.value) == busy && hasWord(p.value, isChange) {
			return s.explainPhase(p, v1alpha1.InProgress)
		}
	}
	for _, pair := range [][2]string{{"currentVersion", "desiredVersion"}, {"currentVersion", "targetVersion"}, {"currentState", "desiredState"}} {
		if have, want := s.status.Text(pair[0]), s.status.Text(pair[1]); have != "" && want != "" && have != want && (pair[0] != "currentState" || !s.hasGoodPhase()) {
			return InProgress(v1alpha1.ReasonNotReady, fmt.Sprintf("%s is %s, and %s is %s", pair[0], have, pair[1], want))
		}
	}
	return Verdict{}
}

// isSideJob matches background work, such as a backup, that runs while the object is healthy.
func isSideJob(name []string) bool {
	return slices.ContainsFunc(name, func(word string) bool { return word == "backup" || word == "snapshot" || isHistory(word) })
}
