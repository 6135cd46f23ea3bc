// Package cause finds the deepest reason why a workload is not ready, among its
// Pods, ReplicaSets and Warning Events. It is pure.
package cause

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// Rank orders causes by how much they explain, least first.
type Rank int

// The ranks. None is the rank of the zero Cause.
const (
	None Rank = iota
	probeFailing
	exited
	reported
	unschedulable
	crashing
	cannotStart
)

const maxMessage = 512

// Cause is one explanation. Its text has no Pod names and no counters, so that
// it stays the same for as long as the trouble does.
type Cause struct {
	Rank    Rank
	Reason  string
	Message string
}

func newCause(rank Rank, reason, message string) Cause {
	return Cause{Rank: rank, Reason: reason, Message: text.Line(message, maxMessage)}
}

// deeper returns the better of two causes, whichever order they come in.
func deeper(a, b Cause) Cause {
	if cmp.Or(cmp.Compare(b.Rank, a.Rank), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Message, b.Message)) <= 0 {
		return a
	}
	return b
}

// noise matches the parts of a controller's or kubelet's message that differ
// from one try to the next, or that say nothing.
var noise = regexp.MustCompile(strings.Join([]string{
	`^\(combined from similar events\): `,
	`Error creating: `,
	`create Pod \S+ in StatefulSet \S+ failed error: `,
	`(?i:pods?) "[^"]*" is `,
	`, used: \S+[^,\s]`,
	`\s*preemption: .*`,
	` ?"?\b[0-9a-f]{64}\b"?`,
	`\b\d+\.\d+\.\d+\.\d+\b`,
}, "|"))

// OfFailure is the cause that a ReplicaFailure condition or a Warning Event gives.
func OfFailure(reason, message string) Cause {
	return newCause(reported, reason, noise.ReplaceAllString(text.Line(message, 4*maxMessage), ""))
}

var digits = regexp.MustCompile(`\d+`)

// Restates reports whether a new message says no more than the stored one.
func Restates(reason, stored, message string) bool {
	switch reason {
	case v1alpha1.ReasonImagePullBackOff:
		// While it backs off, an older kubelet leaves out why the pull failed.
		return strings.HasPrefix(stored, message+": ")
	case v1alpha1.ReasonUnschedulable:
		return digits.ReplaceAllString(stored, "") == digits.ReplaceAllString(message, "")
	default:
		return false
	}
}
