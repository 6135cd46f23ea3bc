package tenancy

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// Reader is a view of the cluster. No method blocks: what is not known yet is returned as pending, and the Reader's
// owner walks the group again once it is known.
type Reader interface {
	lookup.Finder
	Catalog() *kinds.Catalog
	// Member returns the state of an object that is not a group.
	Member(kinds.Kind, identity.GKNN) member.State
	// Subgroup returns the state of a group as a member. Unless the Policy requires consent, it is never called for a group
	// that leads back to the one being walked, so it may safely walk the subgroup.
	Subgroup(types.NamespacedName) member.State
	// SubgroupsOf returns the groups that a group lists.
	SubgroupsOf(types.NamespacedName) []types.NamespacedName
}

// Gate is a Reader that shows one group only what it may see. Whatever is hidden reads the same whether or not it exists.
// A walk has no other way to the cluster. It reads the members first, since they open what they own.
type Gate struct {
	policy Policy
	reader Reader
	group  *v1alpha1.ResourceGroup
	// source is what the group was generated for. If the group is not generated, only the namespace is set.
	source            v1alpha1.ObjectRef
	consentedBySource sets.Set[v1alpha1.ObjectRef]
	// opened has what the members have opened, by their namespace.
	opened map[string]*opening
	// holders has the holders of each id that has been looked up.
	holders map[claim]holders
}

// GateFor returns the gate of one walk. inv is nil unless the group was built from an inventory.
func (p Policy) GateFor(group *v1alpha1.ResourceGroup, inv *inventory.Inventory, reader Reader) *Gate {
	g := &Gate{policy: p, reader: reader, group: group, source: v1alpha1.ObjectRef{Namespace: group.Namespace}}
	g.opened, g.holders = map[string]*opening{}, map[claim]holders{}
	if inv != nil {
		g.source, g.consentedBySource = inv.Source, inv.ConsentedBySource
	}
	return g
}

func (g *Gate) isGenerated() bool { return g.source.Kind != "" }

// Catalog implements Reader.
func (g *Gate) Catalog() *kinds.Catalog { return g.reader.Catalog() }

// Resolve says which object a reference means. If that may not or cannot be looked up, the member has its status set.
func (g *Gate) Resolve(ref v1alpha1.ObjectRef) member.Member {
	m := g.Catalog().Resolve(ref, g.group.Namespace)
	// A reference that does not resolve has no known scope, but it may name a namespace.
	if m.Status == "" || m.Key.Namespace != "" {
		if placeholder, denied := g.policy.Denies(g.group.Namespace, m.Key.Namespace); denied {
			m.State = placeholder
		}
	}
	return m
}

// Member implements Reader, for a key from Resolve.
func (g *Gate) Member(kind kinds.Kind, key identity.GKNN) member.State {
	state, _ := g.filter(key, g.reader.Member(kind, key))
	return state
}

// Subgroup implements Reader, for a key from Resolve.
func (g *Gate) Subgroup(name types.NamespacedName) member.State {
	state, _ := g.filter(kinds.GroupKey(name), g.reader.Subgroup(name))
	return state
}

// SubgroupsOf implements Reader. It leaves out the subgroups that are hidden from the group that lists them.
func (g *Gate) SubgroupsOf(parent types.NamespacedName) []types.NamespacedName {
	lister, listed := g, []types.NamespacedName(nil)
	if parent == (types.NamespacedName{Namespace: g.group.Namespace, Name: g.group.Name}) {
		listed = kinds.Subgroups(g.group)
	} else {
		listed = slices.Clone(g.reader.SubgroupsOf(parent))
		lister = g.policy.GateFor(&v1alpha1.ResourceGroup{ObjectMeta: metav1.ObjectMeta{Namespace: parent.Namespace}}, nil, g.reader)
	}
	return slices.DeleteFunc(listed, func(child types.NamespacedName) bool {
		if _, denied := g.policy.Denies(g.group.Namespace, child.Namespace); denied {
			return true
		}
		if !g.policy.NeedsConsent(parent.Namespace, child.Namespace) {
			return false
		}
		_, shown := lister.filter(kinds.GroupKey(child), g.reader.Subgroup(child))
		return !shown
	})
}

// filter returns a member's state if the group may see it, and otherwise a state that does not depend on the member.
func (g *Gate) filter(key identity.GKNN, state member.State) (_ member.State, shown bool) {
	saysNothing := state.KindUnreadable() && state.Reason != v1alpha1.ReasonTooSlow
	if !g.needsConsent(key) || saysNothing {
		return state, true
	}
	consent := state.Consent
	if state.Removed != nil {
		consent = state.Removed.Consent
	}
	isOwned, ownership := g.owns(key.Namespace, consent)
	if isOwned || IsConsentFor(consent, g.source) || g.consentedBySource.Has(key.Ref()) {
		g.open(key, state)
		return state, true
	}
	switch namespace := g.namespace(key.Namespace); {
	case namespace.Allows(g.group.Namespace):
		return state, true
	case ownership == lookup.Pending:
		return member.Placeholder(v1alpha1.Unknown, v1alpha1.ReasonSyncing, "it is not known yet whether the group may see it"), false
	case isUnread(namespace):
		return namespace, false
	default:
		return g.hidden(), false
	}
}

func (g *Gate) needsConsent(key identity.GKNN) bool {
	switch {
	case !g.policy.NeedsConsent(g.group.Namespace, key.Namespace):
		return false
	case key.Namespace != "":
		// No object can exist in an invalid namespace, and the member's state says so.
		return kinds.IsNamespace(key.Namespace)
	case !g.isGenerated():
		return false
	default:
		// More users can forge a source than may write a group. Discovery shows CRDs to all, and the tools do not mark them.
		isOwnNamespace := key == namespaceKey(g.group.Namespace)
		return !isOwnNamespace && key.GroupKind.String() != "CustomResourceDefinition.apiextensions.k8s.io"
	}
}

func namespaceKey(name string) identity.GKNN {
	return identity.GKNN{GroupKind: schema.GroupKind{Kind: wiring.NamespaceKind}, Name: name}
}

// namespace returns the state of a Namespace, or the zero State if it cannot give consent.
func (g *Gate) namespace(name string) member.State {
	key := namespaceKey(name)
	kind, served := g.Catalog().Kind(key.GroupKind)
	if !served || !g.policy.ReadsNamespaces() || !kinds.IsNamespace(name) {
		return member.State{}
	}
	return g.reader.Member(kind, key)
}

// isUnread reports whether a Namespace may turn out to have given consent.
func isUnread(namespace member.State) bool {
	return namespace.KindUnreadable() && namespace.Reason != v1alpha1.ReasonForbidden
}

func (g *Gate) hidden() member.State {
	reason, message := g.whyHidden()
	state := member.Placeholder(v1alpha1.NotFound, reason, message)
	state.Hidden = true
	return state
}

func (g *Gate) whyHidden() (reason, message string) {
	if g.isGenerated() {
		source := g.source.Kind
		if source == helm.Kind().Kind {
			source = "release"
		}
		// This is the reason of any other absence, since a source may know why a member is absent.
		return v1alpha1.ReasonNotFound, "does not exist, or does not belong to the " + source
	}
	subject := "that object"
	if g.policy.ReadsNamespaces() {
		subject = "it or its namespace"
	}
	return v1alpha1.ReasonCrossNamespaceRef, fmt.Sprintf(
		"does not exist, or is hidden from groups of other namespaces; to show it, annotate %s with %s=%s",
		subject, v1alpha1.AnnotationAllowGroupsFrom, g.group.Namespace)
}
