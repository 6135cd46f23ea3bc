package argocd

import (
	"regexp"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
)

// sync is the last operation, which stays in the status until the next. It is zero if there has been none.
type sync struct {
	// request is what was asked for, state how that stands, and result what has been done.
	request, state, result fields.Map
	phase                  string
	// isPending is whether it has been asked for, and has not begun.
	isPending bool
}

func syncOf(application fields.Map) sync {
	state, requested := application.Child("status").Child("operationState"), application.Child("operation")
	s := sync{request: state.Child("operation"), state: state, result: state.Child("syncResult"), phase: state.Text("phase")}
	if requested != nil && !s.isActive() {
		return sync{request: requested, isPending: true}
	}
	if s.hasOldResult() {
		return sync{request: s.request, isPending: true}
	}
	return s
}

// hasOldResult detects the first write of a sync whose requester has not cleared the last one, and which is merged into that.
func (s sync) hasOldResult() bool {
	asked, synced := labelOf(s.request.Child("sync")), labelOf(s.result)
	isOther := inventory.IsCommit(asked) && synced != "" && !strings.HasPrefix(synced, asked)
	return s.phase == "Running" && !s.isPaused() && (isOther || strings.HasPrefix(s.state.Text("message"), "successfully synced"))
}

func (s sync) isDryRun() bool { return s.request.Child("sync").Text("dryRun") == "true" }

func (s sync) isReal() bool { return (s.state != nil || s.isPending) && !s.isDryRun() }

// isPartial reports whether it is of some objects only, as when Argo CD heals a drift. It then runs no hooks.
func (s sync) isPartial() bool { return s.request.Child("sync")["resources"] != nil }

func (s sync) isAutomated() bool { return s.request.Child("initiatedBy").Text("automated") == "true" }

// isActive includes the pauses between retries.
func (s sync) isActive() bool { return s.isPending || s.phase == "Running" || s.phase == "Terminating" }

func (s sync) hasSucceeded() bool { return s.phase == "Succeeded" }

func isFailure(phase string) bool { return phase == "Failed" || phase == "Error" }

// commits and sources return the parts that say what is synced. The result has resolved a branch to its commit.
func (s sync) commits() fields.Map {
	if labelOf(s.result) != "" {
		return s.result
	}
	return s.request.Child("sync")
}

func (s sync) sources() fields.Map {
	if s.result != nil {
		return s.result
	}
	return s.request.Child("sync")
}

// varying matches what differs between two tries.
var varying = regexp.MustCompile(` ?"/dev/shm/\d+"|\.? Retrying attempt #\d+ at \S+`)

func steadyMessage(report fields.Map) string {
	return varying.ReplaceAllString(report.Text("message"), "")
}

func (s sync) anyTask(matches func(fields.Map) bool) bool {
	return slices.ContainsFunc(s.result.List("resources"), matches)
}

func isHook(task fields.Map) bool { return task.Text("hookType") != "" }

func wasRefused(task fields.Map) bool { return task.Text("status") == "SyncFailed" }

// hasWritten reports whether it has applied any of the application's own objects.
func (s sync) hasWritten() bool {
	return s.isReal() && (s.hasSucceeded() || s.anyTask(func(task fields.Map) bool { return !isHook(task) && !wasRefused(task) }))
}

// madeWhatRuns reports whether an Application that is in sync owes that to this sync. Otherwise a later commit has taken back what
// the sync could not apply.
func (s sync) madeWhatRuns() bool {
	// Each retry finds unchanged what the first try has applied.
	isFirstTry := s.state.Count("retryCount") == 0
	return !s.anyTask(func(task fields.Map) bool { return !isHook(task) && wasRefused(task) }) && s.anyTask(func(task fields.Map) bool {
		isUnchanged := isFirstTry && strings.HasSuffix(task.Text("message"), "unchanged")
		return !isHook(task) && !isUnchanged || task.Text("hookType") == "PostSync"
	})
}

// refusal returns the task of a manifest that the server has called invalid, or nil.
func (s sync) refusal() fields.Map {
	for _, task := range s.result.List("resources") {
		if wasRefused(task) && inventory.IsInvalid(task.Text("message")) {
			return task
		}
	}
	return nil
}

// isPaused reports whether a try has failed, and the next has yet to begin. Only then does the sync's message have the error.
func (s sync) isPaused() bool { return s.isActive() && s.state["finishedAt"] != nil }

// repeated is the count of retries at which a hook has failed at least twice. Argo CD counts one more after it has deleted the hook.
const repeated = 3

// mayRetry reports whether a hook that fails in this sync may yet succeed.
func (s sync) mayRetry() bool {
	limit := s.request.Child("retry").Count("limit")
	return s.isActive() && (limit > 0 || limit < 0 && s.state.Count("retryCount") < repeated)
}
