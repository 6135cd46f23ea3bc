package watches

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// Removals remembers how Jobs went. With a TTL of zero one may complete and go
// between two passes, and its groups would never know. Its zero value is ready.
type Removals struct {
	// Clock, if set, stands in for the machine's own.
	Clock func() time.Time

	mu   sync.Mutex // guards jobs
	jobs map[resourcemap.GKNN]*member.Removal
}

// Handler notes each deletion of a Job before events announces it.
func (r *Removals) Handler(events handler.EnqueueEventToChannel) cache.ResourceEventHandler {
	if events.Kind != (schema.GroupKind{Group: "batch", Kind: "Job"}) {
		return events
	}
	return jobEvents{events, r}
}

type jobEvents struct {
	handler.EnqueueEventToChannel
	removals *Removals
}

func (e jobEvents) OnDelete(obj any) {
	job := informer.Last[Record](obj)
	e.removals.note(resourcemap.GKNN{GroupKind: e.Kind, Namespace: job.namespace, Name: job.name}, job.State().Verdict)
	e.EnqueueEventToChannel.OnDelete(obj)
}

func (r *Removals) note(key resourcemap.GKNN, last health.Verdict) {
	now := time.Now
	if r.Clock != nil {
		now = r.Clock
	}
	if !health.Expired(last.Expires, now()) {
		last = health.Verdict{}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.jobs == nil {
		r.jobs = map[resourcemap.GKNN]*member.Removal{}
	}
	r.jobs[key] = &member.Removal{Last: last}
}

// Absent is the state of a member that is not in its store. A deletion is noted
// just after the store has it, and a pass between the two is followed by another.
func (r *Removals) Absent(key resourcemap.GKNN) member.State {
	state := member.Absent(key)
	r.mu.Lock()
	defer r.mu.Unlock()
	state.Removed = r.jobs[key]
	return state
}

func (r *Removals) forgetUnlisted(members *resourcemap.Map) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.jobs, func(key resourcemap.GKNN, _ *member.Removal) bool { return len(members.Groups(key)) == 0 })
}
