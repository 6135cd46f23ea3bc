package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// lifecycle says whether the objects of a kind run to completion, and how certain that is.
type lifecycle int

const (
	longRunning lifecycle = iota
	// mayRunToCompletion is for kind names that templates also use. Such an object is a run only if its status shows a start.
	mayRunToCompletion
	runsToCompletion
)

var (
	isRecurring = anyOf("cron scheduled schedule recurring periodic scaled session streaming continuous")
	isRun       = anyOf("job run backup restore")
	mayBeRun    = anyOf("workflow build migration rebalance import export upload download scan analysis experiment promotion operation ops")
	isEndTime   = anyOf("completionTime completionTimestamp completedAt completeTime finishedAt finishTime endTime")
)

// IsRun reports whether a kind's name says that its objects run to completion, or may.
func IsRun(kind string) bool { return subject{kind: kind}.lifecycle() != longRunning }

func (s subject) lifecycle() lifecycle {
	name := wordsOf(strings.TrimSuffix(s.kind, "Session"))
	neverReports := s.traits.Statusless && len(s.status) == 0
	switch {
	case name.has(isRecurring) || s.spec["schedule"] != nil || neverReports:
		return longRunning
	case isRun(name.last()) || strings.HasSuffix(s.kind, "JobSet"):
		return runsToCompletion
	case mayBeRun(name.last()) || strings.HasSuffix(s.kind, "OpsRequest") || s.traits.HasCompletionTime:
		return mayRunToCompletion
	default:
		return longRunning
	}
}

// run judges objects that run to completion, which are not Current while they run.
func (s subject) run() Verdict {
	cycle := s.lifecycle()
	if cycle == longRunning {
		if len(s.conditions) == 1 && s.isAnyTrue("succeeded") {
			return Current()
		}
		return Verdict{}
	}
	for _, p := range s.phases {
		switch name := wordsOf(p.value); {
		case !p.isMain:
		case hasWord(p.value, isCancelled):
			return s.explainPhase(p, v1alpha1.Failed)
		case p.tone == good && name.has(isDone):
			return s.outcome()
		case !isAtRest(name.sole(), cycle) && !s.hasEnded():
			return s.explainPhase(p, v1alpha1.InProgress)
		}
	}
	started := s.status["startTime"] != nil || s.status.Count("active") > 0 || s.isAnyTrue("running", "progressing")
	switch {
	case s.hasEnded():
		return s.outcome()
	case s.reportsHealthy() && !started,
		slices.ContainsFunc(s.phases, func(p phase) bool { return p.isMain }):
		return Verdict{}
	case s.hasCondition(condition.isUnhealthy):
		return cmp.Or(s.otherConditions(), s.explain(condition{}, v1alpha1.InProgress))
	case started || cycle == runsToCompletion:
		return cmp.Or(s.errorField(), InProgress(v1alpha1.ReasonJobRunning, "it has not completed"))
	default:
		return Verdict{}
	}
}

// isAtRest reports whether a phase is healthy for an object that has not ended. "Active" is not, if it runs to completion.
func isAtRest(phase string, cycle lifecycle) bool {
	if phase == "active" {
		return cycle != runsToCompletion
	}
	return isSteady(phase) || isOneOf(phase, "ready", "available", "healthy", "deployed")
}

func (s subject) hasEnded() bool {
	marksEnd := func(f field) bool {
		if isEndTime(f.key) {
			return s.status.Text(f.key) != ""
		}
		return isDone(f.name.sole()) && s.status.Text(f.key) == "true"
	}
	return slices.ContainsFunc(s.fields, marksEnd) || s.hasCondition(condition.marksEnd)
}

func (c condition) marksEnd() bool { return c.IsTrue() && isDone(c.name.sole()) }

// outcome judges a run that has ended. Problems along the way no longer count.
func (s subject) outcome() Verdict {
	for _, f := range s.fields {
		isResult := f.key == "pass" || isDone(f.key)
		if isResult && s.status.Text(f.key) == "false" {
			return reportedError(s.describeFlag(f, "false"))
		}
	}
	// A run that has ended has not necessarily succeeded.
	for _, c := range s.conditions {
		endedBadly := isDone(c.name.last()) && c.reasonTone() == bad
		wasCancelled := isCancelled(c.name.last()) && c.IsTrue()
		if endedBadly || wasCancelled {
			return ofCondition(c.Map, v1alpha1.Failed)
		}
	}
	for _, p := range s.phases {
		if p.tone == bad && !s.hasGoodPhase() {
			return s.explainPhase(p, v1alpha1.Failed)
		}
	}
	if s.reportsHealthy() {
		return Current()
	}
	if failure := cmp.Or(s.errorField(), s.flag()); failure.Status == v1alpha1.Failed {
		return failure
	}
	if failed := s.status.Count("failed"); failed > 0 && s.status.Count("succeeded") == 0 {
		return reportedError(fmt.Sprintf("%d failed, and none succeeded", failed))
	}
	return Current()
}
