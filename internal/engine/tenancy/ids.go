package tenancy

import (
	"crypto/sha1"
	"encoding/hex"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// An inventory id, and the name of an Application in Argo CD's own namespace, name no namespace, and anyone can copy them.
// This file decides which holder of such an id a member belongs to.

// claim is an id that the group holds, and the feed that has all its holders.
type claim struct {
	feed lookup.Feed
	id   string
}

type holders struct {
	all   []lookup.Holder
	state lookup.State
}

// owns reports whether a member in a namespace has an id that is rightly the group's.
func (g *Gate) owns(namespace string, consent member.Consent) (bool, lookup.State) {
	own, id := lookup.Holder{Namespace: g.group.Namespace, Name: g.group.Name}, g.group.Labels[v1alpha1.LabelInventoryID]
	switch {
	case isApplication(g.source) && consent.Application == g.source.Name:
		own.Name = g.source.Name
		return g.isRightful(own, claim{lookup.ApplicationHolders, own.Name}, namespace, consent.Created)
	case id == "" || consent.Inventory != id:
		return false, lookup.Done
	case isMadeFor(id, own):
		return true, lookup.Done
	}
	// An id of Config Sync's can be guessed, also once its group has gone.
	if home, _, hasHome := strings.Cut(id, "_"); hasHome && g.policy.hasRights(home, namespace) {
		return false, lookup.Done
	}
	return g.isRightful(own, claim{lookup.InventoryHolders, id}, namespace, consent.Created)
}

// isMadeFor reports whether an inventory id is derived from a group's namespace and name, as Config Sync and kpt do by default.
func isMadeFor(id string, group lookup.Holder) bool {
	sum := sha1.Sum([]byte(group.Namespace + ":" + group.Name))
	return id == group.Namespace+"_"+group.Name || strings.HasPrefix(id, hex.EncodeToString(sum[:])+"-")
}

// isRightful reports whether no holder in another namespace can have applied a member.
// namespace and created are the member's.
func (g *Gate) isRightful(own lookup.Holder, held claim, namespace string, created int64) (bool, lookup.State) {
	found := g.holdersOf(held)
	at := slices.IndexFunc(found.all, func(h lookup.Holder) bool { return h.Namespace == own.Namespace && h.Name == own.Name })
	switch {
	case found.state != lookup.Done:
		return false, found.state
	case at < 0:
		return false, lookup.Pending // The watch on holders is behind the one on groups.
	}
	// Age alone is no proof, since an old group can be given any label.
	decidedBy := max(found.all[at].Created, created)
	return !slices.ContainsFunc(found.all, func(rival lookup.Holder) bool {
		if rival.Namespace == own.Namespace {
			return false
		}
		return g.policy.hasRights(rival.Namespace, namespace) || isMadeFor(held.id, rival) || rival.Created <= decidedBy
	}), lookup.Done
}

func (g *Gate) holdersOf(held claim) holders {
	found, known := g.holders[held]
	if known {
		return found
	}
	scopes := g.policy.Watched
	if len(scopes) == 0 {
		scopes = []string{metav1.NamespaceAll}
	}
	for _, scope := range scopes {
		objects, state := g.reader.Find(held.feed, scope, lookup.ByID(held.id))
		for _, related := range objects {
			found.all = append(found.all, *related.Holder)
		}
		found.state = max(found.state, state)
	}
	g.holders[held] = found
	return found
}
