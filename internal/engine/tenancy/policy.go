// Package tenancy decides what a group may learn of other namespaces. docs/operating.md has the rules.
package tenancy

import (
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/argocd"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// Policy limits the namespaces that a group may read. Its zero value has no limit.
type Policy struct {
	// Watched is empty when all namespaces are watched.
	Watched []string
	// SameNamespaceOnly keeps each group to its own namespace, unless that is trusted.
	SameNamespaceOnly bool
	// RequireConsent hides objects in other namespaces unless they opt in, or the group's namespace is trusted.
	RequireConsent bool
	// Trusted may hold "*".
	Trusted []string
}

func (p Policy) trusts(namespace string) bool {
	return slices.Contains(p.Trusted, namespace) || slices.Contains(p.Trusted, "*")
}

// hasRights reports whether the groups of the namespace own are exempt from the limits on the namespace other.
func (p Policy) hasRights(own, other string) bool { return own == other || p.trusts(own) }

// NeedsConsent reports whether the groups of the namespace own see the namespace other only by consent.
func (p Policy) NeedsConsent(own, other string) bool {
	return p.RequireConsent && !p.hasRights(own, other)
}

// ReadsNamespaces reports whether a Namespace can give consent. With --watch-namespaces, the operator may not watch them.
func (p Policy) ReadsNamespaces() bool { return len(p.Watched) == 0 }

// Denies returns the state of a member that a group in groupNamespace may not see, whatever the member says. The state
// does not depend on the object, so it reveals nothing to a tenant. A cluster-scoped member has the namespace "".
func (p Policy) Denies(groupNamespace, namespace string) (member.State, bool) {
	switch {
	case namespace == groupNamespace:
		return member.State{}, false
	case p.SameNamespaceOnly && !p.trusts(groupNamespace):
		return member.Placeholder(v1alpha1.Unknown, v1alpha1.ReasonCrossNamespaceRef,
			"outside the group's namespace, which --no-cross-namespace-refs does not allow"), true
	case len(p.Watched) > 0 && !slices.Contains(p.Watched, namespace):
		return member.Placeholder(v1alpha1.Unknown, v1alpha1.ReasonNamespaceNotWatched,
			"outside the namespaces that --watch-namespaces names"), true
	default:
		return member.State{}, false
	}
}

// IsConsentFor reports whether an object's consent names a group's namespace, or the group's source along with its namespace.
// A group that is not generated passes a source that has only the namespace set.
func IsConsentFor(consent member.Consent, source v1alpha1.ObjectRef) bool {
	namesApplication := isApplication(source) && consent.Application == source.Namespace+"_"+source.Name
	return consent.Allows(source.Namespace) || consent.IsDeployedFrom(source.Namespace) || namesApplication
}

func isApplication(source v1alpha1.ObjectRef) bool {
	return identity.Of(source).GroupKind == argocd.ApplicationKind()
}
