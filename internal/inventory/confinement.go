package inventory

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
)

// Confinement keeps a forged Helm release from telling its author about other namespaces.
// An object outside the release's own counts only if it says itself that it was released from there.
type Confinement struct {
	Namespaces []string
	// Vouched has the subgroups that stand for objects which were admitted.
	Vouched sets.Set[v1alpha1.ObjectRef]
}

// Admits reports whether a member's state may be shown. namespace is "" for a
// cluster-scoped one. A nil Confinement admits all.
func (c *Confinement) Admits(ref v1alpha1.ObjectRef, namespace string, state member.State) bool {
	if c == nil || c.Vouched.Has(ref) {
		return true
	}
	return slices.ContainsFunc(c.Namespaces, func(own string) bool {
		return own == namespace || own == state.HelmNamespace || own == state.FluxNamespace
	})
}
