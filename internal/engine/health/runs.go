package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// lifecycle says whether the objects of a kind run to completion, and how certain that is.
type lifecycle int

const (
	longRunning lifecycle = iota
	// mayRunToCompletion is for kind names that templates also use. Such an object is a run only if its status shows a start.
	mayRunToCompletion
	runsToCompletion
)

func (s subject) lifecycle() lifecycle {
	name := words(strings.TrimSuffix(s.kind, "Session"))
	recurs := slices.ContainsFunc(name, func(word string) bool {
		return slices.Contains([]string{"cron", "scheduled", "schedule", "recurring", "periodic", "scaled", "session", "streaming", "continuous"}, word)
	})
	switch end := last(name); {
	case recurs || s.spec["schedule"] != nil || s.traits.Statusless && len(s.status) == 0:
		return longRunning
	case slices.Contains([]string{"job", "run", "backup", "restore"}, end) || strings.HasSuffix(s.kind, "JobSet"):
		return runsToCompletion
	case s.traits.HasCompletionTime || strings.HasSuffix(s.kind, "OpsRequest") ||
		slices.Contains([]string{"workflow", "build", "migration", "rebalance", "import", "export", "upload", "download", "scan", "analysis", "experiment", "promotion", "operation", "ops"}, end):
		return mayRunToCompletion
	default:
		return longRunning
	}
}

// run judges objects that run to completion, which are not Current while they run.
func (s subject) run() Verdict {
	cycle := s.lifecycle()
	if cycle == longRunning {
		if s.condition("succeeded").IsTrue() && !s.isReady() && len(s.conditions) == 1 {
			return Current()
		}
		return Verdict{}
	}
	for _, p := range s.phases {
		switch name := words(p.value); {
		case !p.main:
		case hasWord(p.value, isCancelled):
			return s.explainPhase(p, v1alpha1.Failed)
		case toneOf(p.value) == good && slices.ContainsFunc(name, isDone):
			return s.outcome()
		case !isAtRest(name, cycle) && !s.hasEnded():
			return s.explainPhase(p, v1alpha1.InProgress)
		}
	}
	switch started := s.status["startTime"] != nil || s.status.Count("active") > 0 || s.condition("running").IsTrue() || s.condition("progressing").IsTrue(); {
	case s.hasEnded():
		return s.outcome()
	case s.reportsHealthy() && !started || slices.ContainsFunc(s.phases, func(p phase) bool { return p.main }):
		return Verdict{}
	case slices.ContainsFunc(s.conditions, condition.unhealthy):
		return cmp.Or(s.otherConditions(), s.explain(condition{}, v1alpha1.InProgress))
	case started || cycle == runsToCompletion:
		return cmp.Or(s.errorField(), InProgress(v1alpha1.ReasonJobRunning, "it has not completed"))
	default:
		return Verdict{}
	}
}

// isAtRest reports whether a phase is healthy for an object that has not ended. "Active" is not, if it runs to completion.
func isAtRest(phase []string, cycle lifecycle) bool {
	if len(phase) != 1 || phase[0] == "active" && cycle == runsToCompletion {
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

// outcome judges a run that has ended. Problems along the way no longer count.
func (s subject) outcome() Verdict {
	for _, f := range s.fields {
		if len(f.name) == 1 && (f.key == "pass" || isDone(f.key)) && s.status.Text(f.key) == "false" {
			return New(v1alpha1.Failed, v1alpha1.ReasonErrorReported, text.Join(": ", f.key+" is false", detailOf(s.status)))
		}
	}
	// A run that has ended has not necessarily succeeded.
	for _, c := range s.conditions {
		if isDone(last(c.name)) && toneOf(c.reason()) == bad || c.IsTrue() && isCancelled(last(c.name)) {
			return ofCondition(c.Map, v1alpha1.Failed)
		}
	}
	for _, p := range s.phases {
		if toneOf(p.value) == bad && !s.hasGoodPhase() {
			return s.explainPhase(p, v1alpha1.Failed)
		}
	}
	if failure := cmp.Or(s.errorField(), s.flag()); failure.Status == v1alpha1.Failed && !s.reportsHealthy() {
		return failure
	}
	if failed := s.status.Count("failed"); failed > 0 && s.status.Count("succeeded") == 0 && !s.reportsHealthy() {
		return New(v1alpha1.Failed, v1alpha1.ReasonErrorReported, fmt.Sprintf("%d failed, and none succeeded", failed))
	}
	return Current()
}
