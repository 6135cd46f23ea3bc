package lookup

import (
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// maxOwnerKinds bounds the watches that the custom resources of one namespace can start.
const maxOwnerKinds = 16

// Ownership says which kinds of custom resources own which kinds of objects in one namespace. It costs the same however many
// members there are, so that one whose kind owns nothing needs no lookup of its own.
type Ownership struct {
	Namespace string
	// State is Forbidden only if no kind of workload may be read.
	State State
	// HasPods is whether it covers what owns Pods, which costs a watch on them.
	HasPods bool
	// feeds has, by the kind of an owner, the feeds in which it owns something.
	feeds map[string][]Feed
}

var ownedWorkloads = sync.OnceValue(func() (feeds []Feed) {
	for _, kind := range workload.Kinds() {
		if kind != workload.PodKind {
			feeds = append(feeds, Owned(kind))
		}
	}
	return feeds
})

// OwnershipIn works upward, as owner references do: from the workloads to their owners, and on to the owners of those.
// feedOf returns the feed of a custom kind, if owners of that kind are to be followed.
func OwnershipIn(finder Finder, namespace string, withPods bool, feedOf func(schema.GroupKind) (Feed, bool)) *Ownership {
	o := &Ownership{Namespace: namespace, State: Forbidden, HasPods: withPods, feeds: map[string][]Feed{}}
	feeds := slices.Clone(ownedWorkloads())
	if withPods {
		feeds = append(feeds, Pods)
	}
	isPending, maxFeeds := false, len(feeds)+maxOwnerKinds
	for i := 0; i < len(feeds); i++ {
		stubs, state := finder.Find(feeds[i], feeds[i].scopeFor(namespace), OwnerKinds)
		o.State, isPending = min(o.State, state), isPending || state == Pending
		for _, stub := range stubs {
			owner := stub.owners[0].kind
			name := owner.String()
			isCustom := apigroup.MayBeCustom(owner.Group)
			if isCustom && o.feeds[name] == nil && len(feeds) < maxFeeds {
				if feed, isFollowed := feedOf(owner); isFollowed {
					feeds = append(feeds, feed)
				}
			}
			if isCustom || name == workload.PodKind {
				o.feeds[name] = append(o.feeds[name], feeds[i])
			}
		}
	}
	if isPending {
		o.State = Pending
	}
	return o
}

// Feeds returns those in which some object of a kind owns something.
func (o *Ownership) Feeds(ownerKind string) []Feed { return o.feeds[ownerKind] }

// IsOwned reports whether a feed of Owned has an object.
func IsOwned(obj metav1.Object) bool {
	return slices.ContainsFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return ref.Kind == workload.PodKind || apigroup.MayBeCustom(identity.KindOf(ref.APIVersion, ref.Kind).Group)
	})
}
