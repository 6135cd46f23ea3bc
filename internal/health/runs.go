package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// sortOfKind is how sure it is that the objects of a kind run to an end.
type sortOfKind int

const (
	lasts sortOfKind = iota
	// mayEnd is for a name that is also given to templates, so that only a status that has begun tells.
	mayEnd
	ends
)

func (s subject) sortOfKind() sortOfKind {
	name := words(strings.TrimSuffix(s.kind, "Session"))
	recurs := slices.ContainsFunc(name, func(word string) bool {
		return slices.Contains([]string{"cron", "scheduled", "schedule", "recurring", "periodic", "scaled", "session", "streaming", "continuous"}, word)
	})
	switch end := last(name); {
	case recurs || s.spec["schedule"] != nil || s.traits.Statusless && len(s.status) == 0:
		return lasts
	case slices.Contains([]string{"job", "run", "backup", "restore"}, end) || strings.HasSuffix(s.kind, "JobSet"):
		return ends
	case s.traits.Ends || strings.HasSuffix(s.kind, "OpsRequest") ||
		slices.Contains([]string{"workflow", "build", "migration", "rebalance", "import", "export", "upload", "download", "scan", "analysis", "experiment", "promotion", "operation", "ops"}, end):
		return mayEnd
	default:
		return lasts
	}
}

// run judges what runs to an end, and so is not done while it runs.
func (s subject) run() Verdict {
	sort := s.sortOfKind()
	if sort == lasts {
		if s.condition("succeeded").IsTrue() && !s.isReady() && len(s.conditions) == 1 {
			return New(v1alpha1.Current, "", "")
		}
		return Verdict{}
	}
	for _, p := range s.phases {
		switch name := words(p.value); {
		case !p.main:
		case says(p.value, isCutShort):
			return s.explainPhase(p, v1alpha1.Failed)
		case toneOf(p.value) == good && slices.ContainsFunc(name, isDone):
			return s.outcome()
		case !isAtRest(name, sort) && !s.hasEnded():
			return s.explainPhase(p, v1alpha1.InProgress)
		}
	}
	switch started := s.status["startTime"] != nil || s.status.Count("active") > 0 || s.condition("running").IsTrue() || s.condition("progressing").IsTrue(); {
	case s.hasEnded():
		return s.outcome()
	case s.affirms() && !started || slices.ContainsFunc(s.phases, func(p phase) bool { return p.main }):
		return Verdict{}
	case slices.ContainsFunc(s.conditions, condition.troubled):
		return cmp.Or(s.otherConditions(), s.explain(condition{}, v1alpha1.InProgress))
	case started || sort == ends:
		return cmp.Or(s.errorField(), New(v1alpha1.InProgress, v1alpha1.ReasonJobRunning, "it has not completed"))
	default:
		return Verdict{}
	}
}

// isAtRest tells a phase in which something that has not ended is as it should be. An active run is not.
func isAtRest(phase []string, sort sortOfKind) bool {
	if len(phase) != 1 || phase[0] == "active" && sort == ends {
		return false
	}
	return isSteady(phase[0]) || slices.Contains([]string{"ready", "available", "healthy", "deployed"}, phase[0])
}

func isEndTime(key string) bool {
	return slices.Contains([]string{"completionTime", "completionTimestamp", "completedAt", "completeTime", "finishedAt", "finishTime", "endTime"}, key)
}

func (s subject) hasEnded() bool {
	return slices.ContainsFunc(s.conditions, func(c condition) bool { return c.IsTrue() && len(c.name) == 1 && isDone(c.name[0]) }) ||
		slices.ContainsFunc(s.fields, func(f field) bool {
			return isEndTime(f.key) && s.status.Text(f.key) != "" || len(f.name) == 1 && isDone(f.name[0]) && s.status.Text(f.key) == "true"
		})
}

// outcome judges a run that has ended. What it went through on the way is history.
func (s subject) outcome() Verdict {
	for _, f := range s.fields {
		if len(f.name) == 1 && (f.key == "pass" || isDone(f.key)) && s.status.Text(f.key) == "false" {
			return New(v1alpha1.Failed, v1alpha1.ReasonErrorReported, text.Join(": ", f.key+" is false", detailOf(s.status)))
		}
	}
	// To have ended is not to have succeeded.
	for _, c := range s.conditions {
		if isDone(last(c.name)) && toneOf(c.reason()) == bad || c.IsTrue() && isCutShort(last(c.name)) {
			return ofCondition(c.Node, v1alpha1.Failed)
		}
	}
	for _, p := range s.phases {
		if toneOf(p.value) == bad && !s.reassures() {
			return s.explainPhase(p, v1alpha1.Failed)
		}
	}
	if failure := cmp.Or(s.errorField(), s.flag()); failure.Status == v1alpha1.Failed && !s.affirms() {
		return failure
	}
	if failed := s.status.Count("failed"); failed > 0 && s.status.Count("succeeded") == 0 && !s.affirms() {
		return New(v1alpha1.Failed, v1alpha1.ReasonErrorReported, fmt.Sprintf("%d failed, and none succeeded", failed))
	}
	return New(v1alpha1.Current, "", "")
}
