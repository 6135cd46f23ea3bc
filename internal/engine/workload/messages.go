package workload

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

const maxMessage = 512

// noise matches the parts of a controller's or kubelet's message that differ from one attempt to the next, or that add nothing.
var noise = text.AnyOf(
	`^\(combined from similar events\): `,
	`Error creating: `,
	`(?i:create) Pod \S+ in StatefulSet \S+ failed error: `,
	`Failed to create new replica set "[^"]*": `,
	`(?i:pods?|replicasets\.apps) "[^"]*" is `,
	`error looking up service account \S+: `,
	`, used: \S*[^,\s]`,
	`\s*(no new claims to deallocate, )?preemption: .*`,
	` \(pod: "[^"]*", container: [^)]*\)`,
	`rpc error: code = \w+ desc = `,
	`^.*unable to start container process: (error during container init: )?`,
	`: unknown$`,
	`^Pod was rejected: `,
	` in pod \S+_\S+\(\S+\)`,
	`time="[^"]*" level=\w+ msg=`,
	`\S*containerd-mount\d+:? ?`,
	` ?"?\b[0-9a-f]{64}\b"?`,
)

// PodAddress matches a Pod's address, which is new with each Pod.
var PodAddress = regexp.MustCompile(`\b\d+\.\d+\.\d+\.\d+\b(:\d+)?|\[[0-9a-f]*:[0-9a-f:]+\](:\d+)?`)

// Normalize removes noise from a message, so that it reads as a sentence and is the same on every attempt.
func Normalize(message string) string {
	message = noise.Remove(text.Line(message, 4*maxMessage))
	// The scheduler appends this for a plugin that gives no reason.
	if before, found := strings.CutSuffix(message, ". not found"); found {
		message = before + "."
	}
	return strings.ReplaceAll(PodAddress.ReplaceAllString(message, "…"), " : ", ": ")
}

// WithoutPod takes a Pod's name and UID out of a message.
func WithoutPod(message, name string, uid types.UID) string {
	for _, random := range []string{name, string(uid)} {
		// A name this short was chosen by a person, and may be part of other words.
		if len(random) > len("a-xxxxx") {
			message = strings.ReplaceAll(message, random, "…")
		}
	}
	return message
}
