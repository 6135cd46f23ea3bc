package tenancy

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// opening is the part of a namespace that a group sees through members that have consented: the members, and what they own.
type opening struct {
	queries sets.Set[query]
	// used has the queries for what their Pods name, such as a Secret.
	used      sets.Set[query]
	workloads []workload.Workload
	// pods has the UIDs of the workloads' Pods, once they have all been read.
	pods sets.Set[types.UID]
}

type query struct {
	feed lookup.Feed
	key  lookup.Key
}

func (o *opening) allows(q query) bool { return q.key.FollowsOwner() || o.queries.Has(q) }

func (o *opening) use(needs []wiring.Need) {
	for _, need := range needs {
		o.used.Insert(query{lookup.Of(need.Kind), lookup.ByName(need.Name)})
	}
}

// open records a member that has consented.
func (g *Gate) open(key identity.GKNN, state member.State) {
	namespace, kind := key.Namespace, key.GroupKind.String()
	if key == namespaceKey(key.Name) {
		namespace = key.Name
	}
	if g.opened[namespace] == nil {
		g.opened[namespace] = &opening{queries: sets.New[query](), used: sets.New[query]()}
	}
	opened := g.opened[namespace]
	opened.queries.Insert(query{lookup.Of(kind), lookup.ByName(key.Name)})
	if kind == workload.JobKind {
		opened.queries.Insert(query{lookup.JobEvents, lookup.AboutJob(key.Name)})
	}
	if workload.RunsPods(state.Workload()) {
		opened.workloads = append(opened.workloads, state.Workload())
	}
	if template := state.Template(); template != nil {
		opened.use(template.Needs)
	}
}

// ForCauses also finds what the Pods of a consenting member name. A cause only asks whether that has been created or changed,
// or why a claim is not bound. Without it, a Pod whose Secret has just been mended would be Failed.
func (g *Gate) ForCauses() lookup.Finder { return causeFinder{g} }

type causeFinder struct{ gate *Gate }

func (f causeFinder) Find(feed lookup.Feed, namespace string, key lookup.Key) ([]*lookup.Object, lookup.State) {
	opened := f.gate.opened[namespace]
	if opened != nil && opened.used.Has(query{feed, key}) {
		return f.gate.reader.Find(feed, namespace, key)
	}
	found, state := f.gate.Find(feed, namespace, key)
	for _, o := range found {
		if opened != nil && o.Pod != nil {
			opened.use(o.Pod.Needs)
		}
	}
	return found, state
}

// Find implements Reader. Causes, warnings and "did you mean" all read through it.
func (g *Gate) Find(feed lookup.Feed, namespace string, key lookup.Key) ([]*lookup.Object, lookup.State) {
	if _, denied := g.policy.Denies(g.group.Namespace, namespace); denied {
		return nil, lookup.Forbidden
	}
	about := namespace
	if feed.Kind == wiring.NamespaceKind {
		about = key.Name() // Its labels say what it enforces.
	}
	if about == "" || !g.policy.NeedsConsent(g.group.Namespace, about) {
		return g.reader.Find(feed, namespace, key)
	}
	opened := g.opened[about]
	if opened != nil && opened.allows(query{feed, key}) {
		return g.reader.Find(feed, namespace, key)
	}
	switch state := g.namespace(about); {
	case state.Allows(g.group.Namespace):
		return g.reader.Find(feed, namespace, key)
	case state.Syncing():
		return nil, lookup.Pending
	case opened != nil && len(opened.workloads) > 0 && feed == lookup.Pods:
		return g.findOwnPods(opened, namespace, key)
	default:
		return nil, lookup.Forbidden
	}
}

// findOwnPods returns only the Pods of members. The lookup counts as forbidden, since others may match too.
func (g *Gate) findOwnPods(opened *opening, namespace string, key lookup.Key) ([]*lookup.Object, lookup.State) {
	if opened.pods == nil {
		own, search := sets.New[types.UID](), &lookup.Search{Finder: g.reader, Namespace: namespace}
		for _, w := range opened.workloads {
			for _, pod := range w.Pods(search, workload.All) {
				own.Insert(pod.UID)
			}
		}
		if search.State == lookup.Pending {
			return nil, lookup.Pending
		}
		opened.pods = own
	}
	pods, state := g.reader.Find(lookup.Pods, namespace, key)
	if state != lookup.Done {
		return nil, state
	}
	return slices.DeleteFunc(pods, func(pod *lookup.Object) bool { return !opened.pods.Has(pod.UID) }), lookup.Forbidden
}
