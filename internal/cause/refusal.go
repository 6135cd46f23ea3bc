package cause

import (
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// ofRefusal is why a controller may not create what it wants. A condition keeps
// the first answer that it got, so a later Event overrules it. Events from before notBefore do not count.
func (q *inquiry) ofRefusal(creator *Subject, condition *Cause, notBefore time.Time) Cause {
	refusals := func(e *event) bool {
		return (e.reason == "FailedCreate" || e.reason == v1alpha1.ReasonReplicaSetCreateError) && !e.last.Before(notBefore)
	}
	e := q.latest(creator.uid, refusals)
	found := OfRefusal(e.reason, e.message)
	switch {
	case condition != nil && (e.reason == "" || e.last.Before(condition.Since) || found.Message == condition.Message):
		return q.reconsider(*condition)
	case e.reason == "":
		return Cause{}
	}
	// Each try names another Pod, and so is an Event of its own.
	found.Since, found.Place = e.first, creator.place()
	for _, other := range q.events(creator.uid, refusals) {
		if other.first.Before(found.Since) && tidy(other.message) == found.Message {
			found.Since = other.first
		}
	}
	return q.reconsider(found)
}

// OfRefusal is the cause that a controller gives when it may not create a Pod or a ReplicaSet.
func OfRefusal(reason, message string) Cause {
	c := newCause(reported, reason, tidy(message))
	if !transient.MatchString(message) {
		c.Outlook = Hopeless
	}
	return c.blaming(message, controllerBackOff)
}
