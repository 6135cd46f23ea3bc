package cause

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/instant"
)

// Question is what an inquiry goes by.
type Question struct {
	Clues     Finder
	Namespace string
	Now       time.Time
	// MinUptime is how long a container must run before it is believed.
	MinUptime time.Duration
}

// Finding is what the clues say of an object.
type Finding struct {
	// Cause is the deepest one, or zero.
	Cause Cause
	// Sight is the worst of all lookups. With Pending, the rest may be wrong.
	Sight Sight
	// Recheck is when the clock alone changes the finding, or zero.
	Recheck time.Time
	// Pods is set for a workload.
	Pods Pods
	// Unused is whether a claim waits for its first Pod, as it is meant to.
	Unused bool
}

// inquiry is one search. It looks up no more than it must, since each kind that it asks for costs a watch.
type inquiry struct {
	Question
	pending, hidden bool
	recheck         time.Time
}

func (q *inquiry) conclude(f Finding) Finding {
	f.Recheck = q.recheck
	if q.pending {
		f.Sight = Pending
	} else if q.hidden {
		f.Sight = Hidden
	}
	return f
}

// Investigate looks for the deepest cause of an object's trouble.
func (s *Subject) Investigate(question Question) Finding {
	q := &inquiry{Question: question}
	var f Finding
	switch {
	case s.IsWorkload():
		f.Cause, f.Pods = q.ofWorkload(s)
	case s.IsClaim():
		f.Unused = q.waitsForConsumer(s)
		if !f.Unused {
			f.Cause = q.ofClaim(s)
		}
	case s.kind == cronJobKind:
		f.Cause = q.ofLastRun(s)
	default:
		f.Cause = q.ofOwned(s.uid, q.ownerKinds(s), sets.New(s.uid))
	}
	return q.conclude(f)
}

// before reports whether a time is still to come, and if so has the inquiry repeated then.
func (q *inquiry) before(at time.Time) bool {
	if !q.Now.Before(at) {
		return false
	}
	q.recheck = instant.Earliest(q.recheck, at)
	return true
}

func (q *inquiry) find(kind string, key Key) ([]*Clue, Sight) {
	groupKind, namespace := schema.ParseGroupKind(kind), q.Namespace
	if strings.HasSuffix(groupKind.Kind, "Class") && strings.HasSuffix(kind, ".k8s.io") {
		namespace = ""
	}
	found, sight := q.Clues.Find(groupKind, namespace, key)
	q.pending = q.pending || sight == Pending
	// Other clues only add detail.
	q.hidden = q.hidden || sight == Hidden && (kind == PodKind || kind == ReplicaSetKind)
	return found, sight
}

// about returns an object's clues of a kind, by name.
func (q *inquiry) about(kind string, uid types.UID) []*Clue {
	found, _ := q.find(kind, About(uid))
	slices.SortFunc(found, func(a, b *Clue) int { return cmp.Compare(a.name, b.name) })
	return found
}

// named returns nil for an object that does not exist, or cannot be seen.
func (q *inquiry) named(ref reference) *Clue {
	if found, _ := q.find(ref.kind, Named(ref.name)); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (q *inquiry) events(uid types.UID, counts func(*event) bool) (events []*event) {
	for _, clue := range q.about(WarningKind, uid) {
		if counts(clue.event) {
			events = append(events, clue.event)
		}
	}
	return events
}

// latest returns the zero event if none counts.
func (q *inquiry) latest(uid types.UID, counts func(*event) bool) (latest event) {
	for _, e := range q.events(uid, counts) {
		if !e.last.Before(latest.last) {
			latest = *e
		}
	}
	return latest
}
