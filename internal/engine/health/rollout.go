package health

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// rollout detects a change in progress, even with Ready=True: a condition or a main phase that says so, or a current
// version that differs from the desired one.
func (s subject) rollout() Verdict {
	// Ignore scaling when Ready is True, or an object that scales all the time would never be Current.
	isRollout := func(word string) bool {
		isRoutine := strings.HasPrefix(word, "scaling") && s.isReady()
		return isChange(word) && !isRoutine
	}
	for _, c := range s.conditions {
		if c.isAtWork() && isRollout(c.name.last()) && !c.name.has(isSideJob) {
			return s.explain(c, c.reasonTone().status())
		}
	}
	for _, p := range s.phases {
		if p.isMain && p.tone == busy && hasWord(p.value, isRollout) {
			return s.explainPhase(p, v1alpha1.InProgress)
		}
	}
	verdict := cmp.Or(s.mismatch("currentVersion", "desiredVersion"), s.mismatch("currentVersion", "targetVersion"))
	if s.hasGoodPhase() {
		return verdict
	}
	return cmp.Or(verdict, s.mismatch("currentState", "desiredState"))
}

// isAtWork matches the likes of Upgrading=True.
func (c condition) isAtWork() bool {
	if !c.IsTrue() || c.tone != busy || !isWorking(c.name.last()) {
		return false
	}
	// Some controllers leave Progressing true permanently, so check its reason too.
	isLeftOver := c.name.last() == "progressing" && c.reasonTone() != busy
	return c.isUnhealthy() && !isLeftOver
}

func (s subject) mismatch(currentKey, desiredKey string) Verdict {
	have, want := s.status.Text(currentKey), s.status.Text(desiredKey)
	if have == "" || want == "" || have == want {
		return Verdict{}
	}
	return InProgress(v1alpha1.ReasonNotReady, fmt.Sprintf("%s is %s, and %s is %s", currentKey, have, desiredKey, want))
}

// isSideJob matches background work, such as a backup, that runs while the object is healthy.
func isSideJob(word string) bool { return isOneOf(word, "backup", "snapshot") || isHistory(word) }
