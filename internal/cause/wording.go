package cause

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// noise matches the parts of a controller's or kubelet's message that differ
// from one try to the next, or that say nothing.
var noise = regexp.MustCompile(strings.Join([]string{
	`^\(combined from similar events\): `,
	`Error creating: `,
	`(?i:create) Pod \S+ in StatefulSet \S+ failed error: `,
	`Failed to create new replica set "[^"]*": `,
	`(?i:pods?|replicasets\.apps) "[^"]*" is `,
	`error looking up service account \S+: `,
	`, used: \S+[^,\s]`,
	`\s*(no new claims to deallocate, )?preemption: .*`,
	` \(pod: "[^"]*", container: [^)]*\)`,
	`rpc error: code = \w+ desc = `,
	`^.*unable to start container process: (error during container init: )?`,
	`: unknown$`,
	`\S*containerd-mount\d+:? ?`,
	` ?"?\b[0-9a-f]{64}\b"?`,
}, "|"))

// address matches a Pod's address, which is new with each Pod.
var address = regexp.MustCompile(`\b\d+\.\d+\.\d+\.\d+\b(:\d+)?|\[[0-9a-f]*:[0-9a-f:]+\](:\d+)?`)

// tidy makes a message read as a sentence, and the same at each try.
func tidy(message string) string {
	message = noise.ReplaceAllString(text.Line(message, 4*maxMessage), "")
	// The scheduler appends this for a plugin that has nothing to say.
	if before, found := strings.CutSuffix(message, ". not found"); found {
		message = before + "."
	}
	return strings.ReplaceAll(address.ReplaceAllString(message, "…"), " : ", ": ")
}

func withoutPod(message, name string, uid types.UID) string {
	for _, random := range []string{name, string(uid)} {
		// A name this short was chosen by a person, and may be part of other words.
		if len(random) > len("a-xxxxx") {
			message = strings.ReplaceAll(message, random, "…")
		}
	}
	return message
}

// lastLink is the end of a chain of wrapped errors.
func lastLink(message string) string { return message[strings.LastIndex(": "+message, ": "):] }

// transient matches the errors that say more about the moment than about the request.
var transient = regexp.MustCompile(`(?i)timeout|timed out|deadline exceeded|connection refused|connection reset|context canceled|\bEOF\b|` +
	`too ?many ?requests|rate limit|QPS exceeded|\b5\d\d [A-Z]|unavailable|try again|is reserved|failed to sync|no space left|` +
	`failed calling webhook|Internal error|exceeded quota|status unknown for quota|being terminated`)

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
