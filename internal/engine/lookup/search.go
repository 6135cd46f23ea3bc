package lookup

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// State says whether the result of a lookup can be trusted.
type State uint8

const (
	// Done is the only state that comes with all the results.
	Done State = iota
	// Pending means that the objects cannot be read yet, or not at the moment.
	Pending
	// Forbidden means that some or all of the objects may not be read, so there is no point in waiting for them.
	Forbidden
)

// Finder looks up objects without blocking. The caller owns the returned slice.
type Finder interface {
	Find(feed Feed, namespace string, key Key) ([]*Object, State)
}

// NoCluster is the Finder of a caller that has only files.
type NoCluster struct{}

// Find implements Finder.
func (NoCluster) Find(Feed, string, Key) ([]*Object, State) { return nil, Forbidden }

// Search makes the lookups for one member, and sums up how they went. Each feed that it asks for costs a watch.
type Search struct {
	Finder    Finder
	Namespace string
	// State is Pending if any lookup is, and else Forbidden if the member's own Pods may not be read.
	State State
}

// FindIn looks in a namespace, or at cluster-scoped objects for "".
func (s *Search) FindIn(namespace string, feed Feed, key Key) ([]*Object, State) {
	found, state := s.Finder.Find(feed, namespace, key)
	lacksOwnPods := state == Forbidden && feed.IsEssential() && key.FollowsOwner()
	if state == Pending {
		s.State = Pending
	} else if lacksOwnPods && s.State == Done {
		s.State = Forbidden
	}
	return found, state
}

// Find looks in the search's namespace. The objects are in order of name.
func (s *Search) Find(feed Feed, key Key) ([]*Object, State) {
	found, state := s.FindIn(feed.scopeFor(s.Namespace), feed, key)
	slices.SortFunc(found, func(a, b *Object) int { return cmp.Compare(a.Name, b.Name) })
	return found, state
}

// Visible is Find, for a caller to whom an object that cannot be seen is like one that does not exist.
func (s *Search) Visible(feed Feed, key Key) []*Object {
	found, _ := s.Find(feed, key)
	return found
}

// IsEmpty reports whether a key is known to find nothing.
func (s *Search) IsEmpty(feed Feed, key Key) bool {
	found, state := s.Find(feed, key)
	return state == Done && len(found) == 0
}

// Named returns nil for an object that does not exist, or cannot be seen.
func (s *Search) Named(kind, name string) *Object {
	return append(s.Visible(Of(kind), ByName(name)), nil)[0]
}

// PodsBy returns the Pods of a key.
func (s *Search) PodsBy(key Key) (pods []*workload.Pod) {
	for _, o := range s.Visible(Pods, key) {
		pods = append(pods, o.Pod)
	}
	return pods
}

// PodsOf implements workload.Cluster.
func (s *Search) PodsOf(owner types.UID) []*workload.Pod { return s.PodsBy(ByOwner(owner)) }

// WorkloadsOf implements workload.Cluster.
func (s *Search) WorkloadsOf(kind string, owner types.UID) (owned []workload.Workload) {
	for _, o := range s.Visible(Of(kind), ByOwner(owner)) {
		owned = append(owned, o.Workload)
	}
	return owned
}

// Events are some Events, in order of name.
type Events []*Event

// EventsBy returns the Events of a key.
func (s *Search) EventsBy(feed Feed, key Key) (events Events) {
	for _, o := range s.Visible(feed, key) {
		events = append(events, o.Event)
	}
	return events
}

// WarningsAbout returns the Warning Events about an object.
func (s *Search) WarningsAbout(uid types.UID) Events { return s.EventsBy(Warnings, ByOwner(uid)) }

// Latest returns the last to occur of the Events that count, or the zero Event.
func (events Events) Latest(counts func(*Event) bool) (latest Event) {
	for _, e := range events {
		if counts(e) && !e.Last.Before(latest.Last) {
			latest = *e
		}
	}
	return latest
}
