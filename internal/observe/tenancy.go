package observe

import (
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
)

// Tenancy says where a group may look.
type Tenancy struct {
	// Watched is empty when all namespaces are.
	Watched []string
	// Confined keeps each group to its own namespace, unless that is trusted.
	Confined bool
	Trusted  []string
}

// Refuses returns the answer for a member that a group in groupNamespace may
// not see. The answer depends on no object, so it tells a tenant nothing. A
// cluster-scoped member has the namespace "".
func (t Tenancy) Refuses(groupNamespace, namespace string) (member.State, bool) {
	switch {
	case namespace == groupNamespace:
		return member.State{}, false
	case t.Confined && !slices.Contains(t.Trusted, groupNamespace):
		return member.Unseen(v1alpha1.Unknown, v1alpha1.ReasonCrossNamespaceRef,
			"outside the group's namespace, which --no-cross-namespace-refs does not allow"), true
	case len(t.Watched) > 0 && !slices.Contains(t.Watched, namespace):
		return member.Unseen(v1alpha1.Unknown, v1alpha1.ReasonNamespaceNotWatched,
			"outside the namespaces that --watch-namespaces names"), true
	default:
		return member.State{}, false
	}
}
