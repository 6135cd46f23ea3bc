// Package instant compares times, and treats the zero time as unset.
package instant

import "time"

// Earliest returns the first of some times, or zero if there is none.
func Earliest(times ...time.Time) (earliest time.Time) {
	for _, at := range times {
		if !at.IsZero() && (earliest.IsZero() || at.Before(earliest)) {
			earliest = at
		}
	}
	return earliest
}

// Latest returns the last of some times, or zero if there is none.
func Latest(times ...time.Time) (latest time.Time) {
	for _, at := range times {
		if at.After(latest) {
			latest = at
		}
	}
	return latest
}

// Clock has the time of one evaluation, and notes when its result will next change.
type Clock struct{ Now, Next time.Time }

// Before reports whether a time is still to come, and if so notes it as one at which to evaluate again.
func (c *Clock) Before(at time.Time) bool {
	if !c.Now.Before(at) {
		return false
	}
	c.Next = Earliest(c.Next, at)
	return true
}
