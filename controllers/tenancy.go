package controllers

import (
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
)

// tenancy says where a group may look.
type tenancy struct {
	// watched is empty when all namespaces are.
	watched []string
	// confined keeps each group to its own namespace, unless that is trusted.
	confined bool
	trusted  []string
}

// refuses returns the answer for a member that a group in the namespace home may
// not see. The answer depends on no object, so it tells a tenant nothing. A
// cluster-scoped member has the namespace "".
func (t tenancy) refuses(home, namespace string) (member.State, bool) {
	switch {
	case namespace == home:
		return member.State{}, false
	case t.confined && !slices.Contains(t.trusted, home):
		return member.Unseen(v1alpha1.Unknown, v1alpha1.ReasonCrossNamespaceRef,
			"outside the group's namespace, which --no-cross-namespace-refs does not allow"), true
	case len(t.watched) > 0 && !slices.Contains(t.watched, namespace):
		return member.Unseen(v1alpha1.Unknown, v1alpha1.ReasonNamespaceNotWatched,
			"outside the namespaces that --watch-namespaces names"), true
	default:
		return member.State{}, false
	}
}
