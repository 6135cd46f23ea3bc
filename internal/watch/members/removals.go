package members

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// JobRemovals remembers how deleted Jobs ended. With a TTL of zero, a Job may complete and be deleted between two
// passes, and its groups would never know. Its zero value is ready to use.
type JobRemovals struct {
	// Clock, if set, replaces time.Now.
	Clock func() time.Time

	mu   sync.Mutex // guards jobs
	jobs map[identity.GKNN]*member.Removal
}

// Handler wraps events, to record each deletion of a Job before groups are woken.
func (r *JobRemovals) Handler(events handler.EnqueueEventToChannel) cache.ResourceEventHandler {
	if events.Kind != (schema.GroupKind{Group: "batch", Kind: "Job"}) {
		return events
	}
	return jobEvents{events, r}
}

type jobEvents struct {
	handler.EnqueueEventToChannel
	removals *JobRemovals
}

func (e jobEvents) OnDelete(obj any) {
	job := informer.DeletedObject[Record](obj)
	e.removals.note(identity.GKNN{GroupKind: e.Kind, Namespace: job.namespace, Name: job.name}, job.State())
	e.EnqueueEventToChannel.OnDelete(obj)
}

func (r *JobRemovals) note(key identity.GKNN, state member.State) {
	now := time.Now
	if r.Clock != nil {
		now = r.Clock
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.jobs == nil {
		r.jobs = map[identity.GKNN]*member.Removal{}
	}
	r.jobs[key] = member.RemovalOf(state, now())
}

// Absent is the state of a member that is not in its store. A deletion is recorded just after the store applies it. A
// pass that runs in between is followed by another, so the race heals.
func (r *JobRemovals) Absent(key identity.GKNN) member.State {
	state := member.Absent(key)
	r.mu.Lock()
	defer r.mu.Unlock()
	state.Removed = r.jobs[key]
	return state
}

func (r *JobRemovals) forgetUnlisted(members *resourcemap.Map) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.jobs, func(key identity.GKNN, _ *member.Removal) bool { return len(members.Groups(key)) == 0 })
}
