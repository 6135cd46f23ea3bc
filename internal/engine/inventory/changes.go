package inventory

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// Revisioned is a Body that can be compared with the earlier records of its source.
type Revisioned interface {
	Changes(History, Reader) (*Changes, error)
}

// Changes has the objects in which a source differs from an earlier revision.
type Changes struct {
	Since   int                  `json:"sinceRevision"`
	Changed []v1alpha1.ObjectRef `json:"changed,omitempty"`
	Added   []v1alpha1.ObjectRef `json:"added,omitempty"`
	Removed []v1alpha1.ObjectRef `json:"removed,omitempty"`

	// Began is when the present revision was created.
	Began time.Time `json:"-"`
	// Rewritten has the three lists, and the objects that the present revision takes back from a failed revision in between.
	Rewritten sets.Set[v1alpha1.ObjectRef] `json:"-"`
	// IsSecondTry is whether it changes nothing, or has the chart and the values of the revision just before it. A chart may render
	// something new each time, such as a password.
	IsSecondTry bool `json:"-"`
}

// Affects reports whether the manifest of a member has changed, or of an object that its Pods use, such as a ConfigMap.
// Nil Changes touch every member, since there is nothing to compare with.
func (c *Changes) Affects(member v1alpha1.ObjectRef, template *wiring.Template) bool {
	if c == nil || c.Rewritten.Has(member) {
		return true
	}
	return template != nil && slices.ContainsFunc(template.Needs, func(need wiring.Need) bool {
		return c.Rewritten.Has(v1alpha1.ObjectRef{Kind: need.Kind, Namespace: member.Namespace, Name: need.Name})
	})
}
