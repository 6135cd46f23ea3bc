package gate

import (
	"fmt"
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// holdForAppliers holds back a result while another source has yet to apply what this one is made from, such as its spec.
func (l *Look) holdForAppliers(c *checked, t *track) {
	appliers := slices.Clip(c.Wanted.Appliers)
	for _, parent := range l.listedBy[c.Source] {
		appliers = append(appliers, inventory.Applier{Source: parent, Object: c.Source})
	}
	inputs, anyHasMovedOn := inputsOf(&c.Inventory), false
	for _, applier := range appliers {
		parent := l.checkApplier(applier.Source)
		if parent == nil {
			continue
		}
		hasMovedOn := parent.standing == leaving || parent.standing == overtaken
		// What a later commit changes elsewhere in a source above the target is none of this wait's business.
		isAbove := !slices.Contains(l.listedBy[c.Source], parent.Source)
		isUntouched := hasMovedOn && isAbove && inputs == t.inputs
		anyHasMovedOn = anyHasMovedOn || hasMovedOn
		switch {
		case isUntouched && (parent.standing == overtaken || l.tracks[parent.Source].digests != nil):
		case isAbove && parent.standing == overtaken:
			c.supersede(fmt.Sprintf("%s has been overtaken in %s, which has changed it since", inventory.Shorten(l.revision), nameOf(parent.Source)))
			return
		case !l.hasDelivered(parent, applier.Object, c):
			c.awaitsApplier = true
			c.hold(text.Join(": ", "it waits for "+nameOf(parent.Source)+", which applies "+nameOrIt(applier.Object, c.Source), parent.State.Message))
		}
	}
	if !anyHasMovedOn {
		t.inputs = inputs
	}
}

// checkApplier returns nil for a source that cannot be read, or that is on a cycle.
func (l *Look) checkApplier(source v1alpha1.ObjectRef) *checked {
	if c, isKnown := l.checked[source]; isKnown {
		return c
	}
	if inv, _ := l.read(source); inv != nil { // The reader's owner knows what is unread.
		return l.check(inv)
	}
	l.checked[source] = nil
	return nil
}

// hasDelivered reports whether an object is as its applier will leave it. The object is the child, or something that the child reads.
func (l *Look) hasDelivered(parent *checked, object v1alpha1.ObjectRef, child *checked) bool {
	verdict, wanted := parent.State.At(l.Now), &parent.Wanted
	isStuck := wanted.NeedsPerson || wanted.Obstacle != "" || verdict.Status == v1alpha1.Failed || verdict.Status == v1alpha1.Unknown
	switch {
	case parent.awaitsApplier || !parent.standing.isAboutOurs():
		return false
	case wanted.IsCompared && wanted.Fetching == "" && !slices.Contains(wanted.Unmet, object):
		return true
	case parent.standing == unbound && isStuck:
		return true // Nothing says that it has a change for the child, and it may stay so for days.
	default:
		return !parent.Applying || object == child.Source && parent.HasWritten(child.Wanted.SpecChanged)
	}
}

// inputsOf changes whenever a source's spec or values do.
func inputsOf(inv *inventory.Inventory) string {
	inputs := inv.Wanted.Spec
	for _, values := range inv.Wanted.Values {
		inputs += fmt.Sprint(" ", values.Changed.Unix())
	}
	return inputs
}

func nameOrIt(object, source v1alpha1.ObjectRef) string {
	if object == source {
		return "it"
	}
	return nameOf(object)
}
