// Package check finds what is wrong with a member. Each check is one file, in which it registers itself.
package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// Check is one thing that may be wrong, with its row of the manual.
type Check struct {
	// Reason is that of its findings. Also has the others that they may have, besides any that Kubernetes gives.
	Reason string
	Also   []string
	// Doc says what is wrong, and Except what the check leaves out.
	Doc, Except string
	// Effect is that of each finding that does not have its own.
	Effect finding.Effect
	Rank   Rank
	// Needs is what a caller must have to run it.
	Needs Access
	// Next has the arguments of the kubectl command that shows most, if that is not `describe`.
	Next []string
	// IsShared is whether members with the same message are held up by the same thing.
	IsShared bool
	// Restates, if set, reports whether a new message says no more than the stored one, and so is not worth a write.
	Restates func(stored, message string) bool

	// A check has one or more of these. Of a container's checks, only the first that reports anything counts.
	Run            func(*Pass)
	RunOnPod       func(*Pass, *workload.Pod)
	RunOnContainer func(*Pass, *workload.Pod, *workload.Container)
}

// Rank is how likely a finding is to be a cause, and not a symptom. It orders the findings of one member, and the members of a group.
// Checks run in this order too, highest first, and can see what has been found before them.
type Rank int

const (
	// RankSymptom is for what only waits for something else.
	RankSymptom Rank = iota - 1
	// RankPlain is the default, also for a reason that we do not know.
	RankPlain
	// RankUnready is for what runs, and does not serve.
	RankUnready
	// RankCrash is for a container that exits, which it may do for lack of something else.
	RankCrash
	// RankFailedRun is for a Job that has given up.
	RankFailedRun
	// RankCannotStart is for what no other member's fault can cause.
	RankCannotStart
	// RankNode is above all, since what a Pod says of itself is out of date while its node is down.
	RankNode
)

// Access is a set of the things that a caller can read.
type Access uint8

const (
	// Running is for objects that have been applied, and so have a status and Pods.
	Running Access = 1 << iota
	// Wiring is what the members refer to. Every warning needs it.
	Wiring
	// RestingPods are the Pods of a workload that has long been ready.
	RestingPods
	// Listings are all the Services and policies of a namespace, even if no member names them.
	Listings
	// SecretData is that of TLS Secrets.
	SecretData
	// Logs are those of containers. The caller reads them, and a finding has what may explain them.
	Logs

	// AtRest is what can be read with no watch on Pods in a healthy cluster.
	AtRest = Running | Wiring
	// Everything is for a caller that looks for a short while, with a user's permissions.
	Everything = AtRest | RestingPods | Listings | SecretData | Logs
)

// Has reports whether it includes another set.
func (a Access) Has(needed Access) bool { return a&needed == needed }

// These are filled when the program starts. The lists are in the order in which the checks run.
var (
	causes, warnings []*Check
	byReason         = map[string]*Check{}
)

func register(c Check) {
	list := &causes
	if c.Effect == finding.Warns {
		list, c.Needs = &warnings, c.Needs|Wiring
	}
	*list = append(*list, &c)
	slices.SortFunc(*list, func(a, b *Check) int { return cmp.Or(cmp.Compare(b.Rank, a.Rank), cmp.Compare(a.Reason, b.Reason)) })
	for _, reason := range c.Reasons() {
		byReason[reason] = &c
	}
}

// Reasons returns Reason and Also.
func (c *Check) Reasons() []string { return strings.Fields(c.Reason + " " + strings.Join(c.Also, " ")) }

// All returns the checks for causes, and those for warnings.
func All() (_, _ []*Check) { return slices.Clone(causes), slices.Clone(warnings) }

var unknown Check

// Of returns the check that has a reason, or an empty one.
func Of(reason string) *Check { return cmp.Or(byReason[reason], &unknown) }

// RankOf returns that of an entry's reason. Since a reason is stored, its rank survives a restart.
func RankOf(reason string) Rank {
	switch c := Of(reason); {
	case reason == v1alpha1.ReasonNoAddress || reason == v1alpha1.ReasonNotApplied:
		return RankSymptom
	case c.Effect == finding.Warns:
		return RankPlain // Some controller has used the same word.
	default:
		return c.Rank
	}
}

// IsFault reports whether an entry's reason is a problem, and not only work that takes time.
func IsFault(reason string) bool {
	return RankOf(reason) > RankPlain || slices.Contains([]string{
		v1alpha1.ReasonNotFound, v1alpha1.ReasonKindNotFound, v1alpha1.ReasonInvalidReference, v1alpha1.ReasonActuationFailed,
	}, reason)
}
