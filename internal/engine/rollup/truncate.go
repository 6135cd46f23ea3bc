package rollup

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// MaxSize is the size that a whole group is kept under, in bytes. etcd refuses
// objects over 1.5 MiB, and the rest is room for an applier to add members.
const MaxSize = 1280 << 10

const shortMessage = 80

// Size is the size of a group or its status as stored, in bytes.
func Size[T v1alpha1.ResourceGroup | v1alpha1.ResourceGroupStatus](value T) int {
	var size byteCounter
	// Neither the types nor the writer can fail.
	_ = json.NewEncoder(&size).Encode(value)
	return int(size)
}

type byteCounter int

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

// trim is one way to make a status smaller.
type trim struct {
	maxMessage  int
	dropCurrent bool
	// keep is how many entries stay explained, failures first. Any other entry stays only if it holds applier fields.
	keep int
}

// Truncate returns status, cut to budget bytes if needed, and its size. The group's
// conditions and the applier's fields are never cut, so it may still be over.
func Truncate(status, stored v1alpha1.ResourceGroupStatus, budget int, now time.Time) (v1alpha1.ResourceGroupStatus, int) {
	size := Size(status)
	if size <= budget {
		return status, size
	}
	all := len(status.ResourceStatuses) + len(status.SubgroupStatuses)
	trims := []trim{{shortMessage, false, all}, {health.MaxMessage, true, all}, {shortMessage, true, all}, {0, true, all}}
	for keep := all / 2; keep > 0; keep /= 2 {
		trims = append(trims, trim{shortMessage, true, keep})
	}
	var trimmed v1alpha1.ResourceGroupStatus
	for _, t := range append(trims, trim{0, true, 0}) {
		trimmed = t.apply(status)
		notice := keepTimes([]v1alpha1.Condition{t.notice(all, trimmed)}, stored.Conditions, metav1.NewTime(now.Truncate(time.Second)))
		trimmed.Conditions = slices.Concat(status.Conditions[:3], notice, status.Conditions[3:])
		size = Size(trimmed)
		if size <= budget {
			break
		}
	}
	return trimmed, size
}

func (t trim) apply(status v1alpha1.ResourceGroupStatus) v1alpha1.ResourceGroupStatus {
	entries := status.Entries()
	failures := 0
	for _, entry := range entries {
		if entry.Status == v1alpha1.Failed {
			failures++
		}
	}
	roomForFailures, roomForOthers := t.keep, t.keep-failures

	trimmed := v1alpha1.ResourceGroupStatus{ObservedGeneration: status.ObservedGeneration}
	for i, entry := range entries {
		var isKept bool
		switch {
		case t.keep > 0 && isOnlyRecord(entry):
			isKept = true
		case entry.Status == v1alpha1.Current:
			isKept = !t.dropCurrent
		case entry.Status == v1alpha1.Failed:
			isKept = roomForFailures > 0
			roomForFailures--
		default:
			isKept = roomForOthers > 0
			roomForOthers--
		}
		switch {
		case isKept:
			entry.Conditions = t.shorten(entry.Conditions)
		case entry.Strategy != "" || entry.Actuation != "" || entry.Reconcile != "":
			entry.Conditions = nil
		default:
			continue
		}
		appendEntry(&trimmed, entry, i >= len(status.ResourceStatuses))
	}
	return trimmed
}

// isOnlyRecord reports whether an entry may be the only record that a Job has ended, or that a member is ignored or skipped.
func isOnlyRecord(entry v1alpha1.ResourceStatus) bool {
	isSkipped := v1alpha1.FindCondition(entry.Conditions, v1alpha1.ConditionSkipped).IsTrue()
	return !storedOutcome(&entry).Expires.IsZero() || IsIgnored(entry) || isSkipped
}

func (t trim) shorten(conditions []v1alpha1.Condition) []v1alpha1.Condition {
	conditions = slices.Clone(conditions)
	for i := range conditions {
		// These messages are read back.
		if conditions[i].Reason != v1alpha1.ReasonTTLAfterFinished && conditions[i].Type != v1alpha1.ConditionFailing {
			conditions[i].Message = text.Line(conditions[i].Message, t.maxMessage)
		}
	}
	return conditions
}

func (t trim) notice(all int, trimmed v1alpha1.ResourceGroupStatus) v1alpha1.Condition {
	var shortened, omitted string
	if t.maxMessage < health.MaxMessage {
		shortened = "messages are shortened"
	}
	if missing := all - len(trimmed.ResourceStatuses) - len(trimmed.SubgroupStatuses); missing > 0 {
		omitted = fmt.Sprintf("%d of %d entries are left out, Current ones first", missing, all)
	}
	message := text.Join("; ", "the status is too large to store whole", shortened, omitted, "Ready covers every member")
	return holds(v1alpha1.ConditionTruncated, v1alpha1.ReasonSizeLimit, message)
}
