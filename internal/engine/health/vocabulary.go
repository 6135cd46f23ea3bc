package health

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// anyOf returns a test for the words of a list.
func anyOf(list string) func(word string) bool { return sets.New(strings.Fields(list)...).Has }

func isOneOf(word string, list ...string) bool { return slices.Contains(list, word) }

// The words that controllers use, by their tone.
var (
	isBad = anyOf(`failed failure failures failing fail error errors errored err invalid degraded unhealthy rejected denied refused
		forbidden unauthorized aborted broken crash crashed stalled exceeded timeout timedout unreachable misconfigured faulted fatal
		critical red terminal unrecoverable exception corrupted lost dead stuck expired revoked evicted conflicted incompatible
		unsupported unsuccessful noncompliant`)

	isGood = anyOf(`ready available healthy synced synchronized insync reconciled applied deployed successfully configured installed
		provisioned established accepted admitted programmed valid validated verified bound compliant running serving operational
		online green ok uptodate initialized created resolved registered connected attached adopted granted reachable discoverable
		propagated`)

	isBusy = anyOf(`scheduled submitted requested new unknown unavailable unready notready partial partially offline down disconnected
		warn yellow outofsync outofdate outdated stale drifted blocked backoff unschedulable unbound unsynced incomplete insufficient
		orphaned unable cannot deleted destroyed decommissioned applying bootstrapping
		cloning draining expanding migrating promoting rebalancing recovering reloading restoring stopping switching`)

	// onlySoundsBusy matches the words in -ing that describe a healthy steady state, or are nouns.
	onlySoundsBusy = anyOf(`working listening watching monitoring streaming replicating existing passing leading following binding
		mapping setting routing networking logging tracing matching autoscaling nothing
		enforcing auditing protecting observing accepting receiving forwarding proxying collecting scraping consuming tracking`)
)

// isListed matches the words whose meaning does not have to be guessed from their ending.
func isListed(word string) bool {
	return isBad(word) || isGood(word) || isDone(word) || isBusy(word) || isChange(word) || isCancelled(word) || isNegation(word)
}

func toneOfWord(word string) tone {
	endsInIng := len(word) > len("ring") && strings.HasSuffix(word, "ing")
	switch {
	case isBad(word):
		return bad
	case isGood(word) || isDone(word):
		return good
	case isBusy(word) || isChange(word):
		return busy
	case endsInIng && !onlySoundsBusy(word):
		return busy
	default:
		return neutral
	}
}

// The words that controllers use, by what they mean.
var (
	isWorking = anyOf(`progress inprogress progressing creating provisioning initializing init starting installing deploying updating
		upgrading rollingout rollingupdate rollingback scaling scalingup scalingdown resizing restarting reconfiguring modifying
		reconciling deleting terminating`)
	isWaiting   = anyOf("pending waiting awaiting queued")
	isDone      = anyOf("complete completed succeeded success successful finished done passed")
	isCancelled = anyOf("cancelled canceled terminated killed")
	isNegation  = anyOf("no not non without never")

	// isStop matches a stopped state, which is healthy only if the spec asks for it.
	isStop = anyOf(`stopped stop halted paused pause suspended suspend hibernated hibernate hibernating hibernation shutdown off
		poweredoff offline disabled scaleddown scaledtozero`)

	// isSteady matches a state that is neither good nor bad, and may last.
	isSteady = anyOf("active enabled idle standby stable normal skipped")

	// isHistory matches words about the past or about the desired state, as opposed to the current state.
	isHistory = anyOf(`last previous prev old past recent history deprecated retries attempts events transitions revisions runs
		executions backups snapshots desired target expected`)

	isPhrase = anyOf(`uptodate insync outofsync outofdate backoff timedout rollingout rollingupdate rollingback scalingup scalingdown
		scaleddown scaledtozero shutdown poweredoff noncompliant`)
)

// isChange matches the words that clearly mean that a change is still in progress.
func isChange(word string) bool { return isWorking(word) || isWaiting(word) }

// isCompoundNoun matches the likes of "FailureDomain" and "ErrorBudget".
func isCompoundNoun(word, next string) bool {
	return isOneOf(word, "failure", "error") && isOneOf(next, "domain", "domains", "budget", "policy", "threshold", "page")
}

// isOptional matches the reason of a condition that is false because it does not apply.
func isOptional(reason words) bool {
	isNeed := isOneOf(reason.last(), "required", "needed", "applicable", "enabled", "requested", "used")
	isNotNeeded := isNeed && reason.has(isNegation)
	return isNotNeeded || isOneOf(reason.last(), "disabled", "skipped", "expected")
}
