package gate

import (
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// edge is an applier, and the source that is made from what it applies.
type edge struct {
	inventory.Applier
	child *checked
}

// holdForAppliers holds back a result while another source has yet to apply what this one is made from, such as its spec.
func (l *Look) holdForAppliers(c *checked) {
	t, inputs, anyHasMovedOn := l.tracks[c.Source], inputsOf(&c.Inventory), false
	// The nearest applier comes last, so that it is the one that is shown.
	for _, e := range slices.Backward(l.edgesAbove(c)) {
		parent := l.checked[e.Source]
		if parent.standing.isAboutOurs() {
			l.delivered[e.Applier] = l.hasDelivered(parent, e)
		}
		isDelivered := l.delivered[e.Applier] && parent.standing != before
		if parent.standing == leaving || parent.standing == overtaken {
			// What a later commit changes elsewhere in a source above the target is none of this wait's business.
			isAbove, isUntouched := !l.judged.Has(e.Source), inputs == t.inputs
			if isAbove && !isUntouched && parent.standing == overtaken {
				c.supersede(fmt.Sprintf("%s has been overtaken in %s, which has changed it since", l.asked(), inventory.NameOf(e.Source)))
				return
			}
			hasAppliedLater := parent.standing == overtaken && !parent.Attempt.WillWrite
			anyHasMovedOn, isDelivered = true, isAbove && isUntouched && (isDelivered || hasAppliedLater)
		}
		if !isDelivered {
			waits := "it waits for " + inventory.NameOf(e.Source) + ", which applies " + nameOrIt(e.Object, c.Source)
			c.hold(text.Join(": ", waits, parent.State.Message))
		}
	}
	if !anyHasMovedOn {
		t.inputs = inputs
	}
}

// edgesAbove returns the appliers of a source, then theirs, and so on. A source never waits for itself.
func (l *Look) edgesAbove(c *checked) (edges []edge) {
	seen := sets.New(c.Source)
	for queue := []*checked{c}; len(queue) > 0; queue = queue[1:] {
		child := queue[0]
		for _, applier := range slices.Concat(child.Wanted.Appliers, l.listedBy[child.Source]) {
			if applier.Source == c.Source || applier.Source == child.Source {
				continue
			}
			parent, err := l.checkApplier(applier.Source)
			if apierrors.IsForbidden(err) {
				c.note("You may not read " + inventory.NameOf(applier.Source) + ", so a change that it has yet to apply may go unnoticed.")
			}
			if parent == nil {
				continue
			}
			edges = append(edges, edge{applier, child})
			if !seen.Has(parent.Source) {
				seen.Insert(parent.Source)
				queue = append(queue, parent)
			}
		}
	}
	return edges
}

// checkApplier returns nil for a source that does not exist, or cannot be read.
func (l *Look) checkApplier(source v1alpha1.ObjectRef) (*checked, error) {
	if c := l.checked[source]; c != nil {
		return c, nil
	}
	inv, err := l.read(source)
	if inv == nil {
		return nil, err
	}
	return l.checkAlone(inv), nil
}

// hasDelivered reports whether an object is as its applier will leave it.
func (l *Look) hasDelivered(parent *checked, e edge) bool {
	status, wanted := parent.State.At(l.Now).Status, &parent.Wanted
	isStuck := wanted.NeedsPerson || wanted.Obstacle != "" || status == v1alpha1.Failed || status == v1alpha1.Unknown
	switch {
	case parent.awaitsPoll && (wanted.Poll.SetsSpecs || !e.child.Wanted.IsCompared):
		return false // A child that no longer renders may be about to be removed.
	case wanted.IsCompared && wanted.Fetching == "" && !wanted.Unmet.Has(e.Object):
		return true
	case parent.standing == unbound && isStuck:
		return true // Nothing says that it has a change for the child, and it may stay so for days.
	default:
		return !parent.Applying || e.Object == e.child.Source && parent.HasWritten(e.child.Wanted.SpecChanged)
	}
}

// inputsOf changes whenever a source's spec or values do.
func inputsOf(inv *inventory.Inventory) string {
	var changes []int64
	for _, values := range inv.Wanted.Values {
		changes = append(changes, values.Changed.Unix())
	}
	return fmt.Sprint(inv.Wanted.Spec, changes)
}

func nameOrIt(object, source v1alpha1.ObjectRef) string {
	if object == source {
		return "it"
	}
	return inventory.NameOf(object)
}
