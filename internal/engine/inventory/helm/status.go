package helm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
)

// defaultTimeout is how long Helm waits for each step, unless it is told otherwise.
const defaultTimeout = 5 * time.Minute

var rollback = regexp.MustCompile(`^Rollback to (\d{1,9})`)

func (r *revision) isPending() bool { return strings.HasPrefix(r.status, "pending-") }

func (r *revision) verdict(history []*inventory.Record) health.Verdict {
	switch {
	case r.status == "deployed":
		return health.Current()
	case r.status == "failed":
		return health.Final(v1alpha1.ReasonReleaseFailed, r.failure)
	case r.isPending():
		return r.pendingVerdict(history)
	case r.status == "uninstalling":
		return health.New(v1alpha1.Terminating, v1alpha1.ReasonTerminating, "it is being uninstalled")
	case r.status == "uninstalled":
		return health.New(v1alpha1.NotFound, v1alpha1.ReasonNotFound, "it has been uninstalled")
	default:
		return health.New(v1alpha1.Unknown, v1alpha1.ReasonUnreadableStatus, "Helm says "+cmp.Or(r.status, "nothing of it"))
	}
}

// pendingVerdict never fails, because a Helm that was killed looks the same as one with a long timeout.
func (r *revision) pendingVerdict(history []*inventory.Record) health.Verdict {
	verdict := health.InProgress(v1alpha1.ReasonReleasePending, "Helm says "+r.status)
	if r.lastActive.IsZero() {
		return verdict
	}
	verdict.Since, verdict.Deadline, verdict.Later = r.started, r.lastActive.Add(defaultTimeout+15*time.Second), v1alpha1.InProgress
	verdict.LaterMessage = fmt.Sprintf("%s for over 5 minutes; if Helm is no longer running, free it with: helm -n %s %s",
		r.status, r.release.Namespace, strings.Join(FreeingCommand(history), " "))
	return verdict
}

// FreeingCommand returns the arguments of Helm that free a release which is stuck in a pending status. history is newest first.
func FreeingCommand(history []*inventory.Record) []string {
	name := history[0].Source.Name
	for _, phase := range []string{"deployed", "superseded"} {
		if at := indexOfPhase(history, phase); at >= 0 {
			return []string{"rollback", name, strconv.Itoa(history[at].Sequence)}
		}
	}
	return []string{"uninstall", name}
}

func indexOfPhase(history []*inventory.Record, phase string) int {
	return slices.IndexFunc(history, func(record *inventory.Record) bool { return record.Phase == phase })
}

// warning is about a release that is deployed, but is not what its last upgrade asked for, or fails its tests.
func (r *revision) warning(history []*inventory.Record) (reason, message string) {
	if r.status != "deployed" {
		return "", ""
	}
	if r.rollbackTo != "" {
		target, _ := strconv.Atoi(r.rollbackTo)
		message = "what runs is a rollback to " + r.rollbackTo
		hasTargetFailed := slices.ContainsFunc(history, func(record *inventory.Record) bool {
			return record.Sequence == target && record.Phase == "failed"
		})
		if hasTargetFailed {
			message += ", which had itself failed"
		}
		if len(history) > 1 && history[1].Phase == "failed" && history[1].Sequence != target {
			return v1alpha1.ReasonRolledBack, fmt.Sprintf("revision %d failed, and %s", history[1].Sequence, message)
		}
		if hasTargetFailed {
			return v1alpha1.ReasonRolledBack, message
		}
	}
	for _, ref := range r.hooks.Members {
		if r.hooks.Hooks[ref].Failed {
			return v1alpha1.ReasonTestFailed, fmt.Sprintf("its test %s/%s has failed", ref.Kind, ref.Name)
		}
	}
	return "", ""
}
