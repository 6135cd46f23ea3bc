package statusreader

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/object"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// forgetAfter is how long an object that is no longer polled still counts as a part of the application.
const forgetAfter = time.Minute

// polled has what a wait would know from its last look: each object's last verdict. Its zero value is ready to use.
type polled struct {
	mu   sync.Mutex // guards the fields below
	last map[object.ObjMetadata]poll
	// swept is when those that are no longer polled were last removed.
	swept time.Time
}

type poll struct {
	member member.Member
	status v1alpha1.ResourceGroupStatus
	at     time.Time
}

func (p poll) isRecent(now time.Time) bool { return now.Sub(p.at) < forgetAfter }

func (p *polled) remember(id object.ObjMetadata, last poll) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.last == nil {
		p.last = map[object.ObjMetadata]poll{}
	}
	p.last[id] = last
	if last.at.Sub(p.swept) > forgetAfter {
		p.swept = last.at
		maps.DeleteFunc(p.last, func(_ object.ObjMetadata, other poll) bool { return !other.isRecent(last.at) })
	}
}

func (p *polled) forget(id object.ObjMetadata) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.last, id)
}

// statusOf is empty for an object that is polled for the first time.
func (p *polled) statusOf(id object.ObjMetadata) *v1alpha1.ResourceGroupStatus {
	p.mu.Lock()
	defer p.mu.Unlock()
	return new(p.last[id].status)
}

// besides returns the other objects. In its first round the poller has yet to ask about some, so those are still Syncing.
func (p *polled) besides(id object.ObjMetadata, now time.Time) (others []member.Member) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, isKnown := p.last[id]; !isKnown {
		return []member.Member{{Key: identity.GKNN{GroupKind: id.GroupKind}, State: member.Syncing(schema.GroupResource{})}}
	}
	for other, last := range p.last {
		if other != id && last.isRecent(now) {
			others = append(others, last.member)
		}
	}
	return others
}
