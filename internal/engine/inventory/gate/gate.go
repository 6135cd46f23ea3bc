// Package gate holds back, during a wait, each verdict that is not about the change which was asked for. A deployment must not
// pass if its change was not applied, although the application works. Nor may it fail by the fault that it is about to fix.
package gate

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
)

// Gate is what one wait remembers of its sources. Its zero value is ready for use.
type Gate struct {
	// revision, if set, is the only one to pass or fail on. The comments of this package call it ours.
	revision string
	// feeds are those in which ours has been seen, and later has the commits that are known to have come after it.
	feeds sets.Set[inventory.Feed]
	later sets.Set[inventory.Name]
	// seenAt is when ours was first seen in a feed.
	seenAt time.Time
	tracks map[v1alpha1.ObjectRef]*track
	// delivered says whether an applier had applied an object, when its state was last about ours.
	delivered map[inventory.Applier]bool
}

// Look is the gate at one time. Its Next is when to look again even if nothing changes.
type Look struct {
	*Gate
	instant.Clock
	read func(v1alpha1.ObjectRef) (*inventory.Inventory, error)
	// checked has each source as it would be if it had no appliers.
	checked map[v1alpha1.ObjectRef]*checked
	// judged has the sources that have been passed to Check, and listedBy those of them that list a source.
	judged   sets.Set[v1alpha1.ObjectRef]
	listedBy map[v1alpha1.ObjectRef][]inventory.Applier
	// unplaced has the targets in whose trees no source has seen ours yet.
	unplaced sets.Set[v1alpha1.ObjectRef]
}

// checked is a copy of an inventory, as the gate lets it through.
type checked struct {
	inventory.Inventory
	standing standing
	// awaitsPoll is whether it may not have read ours yet.
	awaitsPoll bool
}

// Look begins a look. read returns nil for a source that does not exist, or cannot be read.
func (g *Gate) Look(read func(v1alpha1.ObjectRef) (*inventory.Inventory, error), now time.Time) *Look {
	if g.tracks == nil {
		g.tracks, g.feeds, g.later = map[v1alpha1.ObjectRef]*track{}, sets.New[inventory.Feed](), sets.New[inventory.Name]()
		g.delivered = map[inventory.Applier]bool{}
	}
	return &Look{
		Gate: g, Clock: instant.Clock{Now: now}, read: read,
		judged: sets.New[v1alpha1.ObjectRef](), unplaced: sets.New[v1alpha1.ObjectRef](),
		checked: map[v1alpha1.ObjectRef]*checked{}, listedBy: map[v1alpha1.ObjectRef][]inventory.Applier{},
	}
}

// Check returns the inventory to judge a source by. A source must be checked before those that it lists.
func (l *Look) Check(inv *inventory.Inventory) *inventory.Inventory {
	l.judged.Insert(inv.Source)
	for _, child := range tools.Listed(inv) {
		l.listedBy[child] = append(l.listedBy[child], inventory.Applier{Source: inv.Source, Object: child})
	}
	c := new(*l.checkAlone(inv))
	if c.mayBeHeld() {
		l.holdForAppliers(c)
	}
	return &c.Inventory
}

// checkAlone checks a source without regard to its appliers. The last hold is the one that is shown.
func (l *Look) checkAlone(inv *inventory.Inventory) *checked {
	c, t := &checked{Inventory: *inv}, l.trackOf(inv)
	if c.mayBeHeld() {
		l.holdForRevision(c, t)
	}
	l.settle(c, t)
	if c.mayBeHeld() {
		l.holdForWanted(c)
		l.holdForValues(c)
		l.holdForPoll(c, t)
	}
	if inv.Rollback && inv.Revision != t.first {
		c.State.Verdict = health.Final(v1alpha1.ReasonRolledBack, "it has been rolled back since this wait began, which was at "+t.first)
		c.Warn("", "")
	}
	l.checked[inv.Source] = c
	return c
}

// mayBeHeld is false for a source that is not at ours, and for one whose members can never be read.
func (c *checked) mayBeHeld() bool {
	return c.standing.isAboutOurs() && c.State.Reason != v1alpha1.ReasonOtherCluster
}

// hold replaces the source's verdict, and keeps its members from failing the wait.
func (c *checked) hold(message string) {
	c.State.Verdict = health.InProgress(v1alpha1.ReasonNotApplied, message)
	c.State.IsHeldBack, c.Applying, c.ApplyingSince, c.Unusable = true, true, time.Time{}, nil
	// These would only repeat the verdict.
	if slices.Contains([]string{v1alpha1.ReasonSuspended, v1alpha1.ReasonOutOfSync}, c.State.WarningReason) {
		c.Warn("", "")
	}
}

// holdBriefly is hold for something that may change nothing. A failure of the attempt then keeps its date.
func (c *checked) holdBriefly(message string) {
	attempt := health.Attempt{ID: c.State.Attempt.ID, Running: true}
	c.hold(message)
	c.State.Attempt = attempt
}

// holdPass is hold, except that a broken member still fails the wait.
func (c *checked) holdPass(message string) {
	wasApplying := c.Applying
	c.hold(message)
	c.State.IsHeldBack, c.Applying = false, wasApplying
}

func (c *checked) note(caveat string) { c.Caveats = append(slices.Clip(c.Caveats), caveat) }

// supersede ends the wait without a verdict.
func (c *checked) supersede(message string) {
	c.hold(message)
	c.State.Verdict = health.New(v1alpha1.Unknown, v1alpha1.ReasonSuperseded, message+", so what runs says nothing about it")
	c.standing, c.Unusable = overtaken, errors.New(c.State.Message)
}

// watchSkew is how long the watches on members may trail the one on their source.
const watchSkew = 500 * time.Millisecond

// settle waits until the members show an apply that has just ended.
func (l *Look) settle(c *checked, t *track) {
	verdict := c.State.At(l.Now)
	// Some verdicts turn Current by time alone.
	isApplying := c.Applying && (c.State.Deadline.IsZero() || verdict.Status != v1alpha1.Current)
	if t.wasApplying && !isApplying {
		t.settledAt = l.Now.Add(watchSkew)
	}
	t.wasApplying, c.Applying = isApplying, isApplying
	// The fix may be queued behind the failure, and only the tool's second write tells a new attempt from a retry.
	if !isApplying && verdict.Status == v1alpha1.Failed && l.Before(c.Attempt.Reported.Add(rerunLag)) {
		c.Applying = true
	}
	if !isApplying && l.Before(t.settledAt) {
		c.Applying = true
		if verdict.Status == v1alpha1.Current {
			c.State.Verdict = health.InProgress(v1alpha1.ReasonSyncing, "it has just been applied")
			c.State.Attempt = verdict.Attempt // It may be the retry of a failure, which keeps its date.
		}
	}
}

// holdForWanted holds back a result while something else is wanted, or may be.
func (l *Look) holdForWanted(c *checked) {
	verdict, wanted := c.State.At(l.Now), &c.Wanted
	mayPass := verdict.Status == v1alpha1.Current || verdict.Attempt.KeepsCurrent
	switch {
	case verdict.Reason == v1alpha1.ReasonGenerationNotObserved:
		c.State.IsHeldBack = true
	case c.IsBehind() && wanted.NeedsPerson:
		c.hold(c.WhyBehind())
	case c.IsBehind():
		c.State.IsHeldBack = true
	case wanted.Rereading != "":
		c.holdBriefly(wanted.Rereading)
	case wanted.Fetching != "":
		c.holdBriefly(wanted.Fetching)
	case c.Applied.Differs != "" && mayPass:
		c.holdPass(c.Applied.Differs) // Nothing is on its way.
	}
}

const (
	// promptness is how much later than Attempt.Read a change may be dated that has prompted the attempt. Times are cut to seconds.
	promptness = 3 * time.Second
	// rerunLag is how soon after an attempt the tool begins the next, if one is queued.
	rerunLag = 3 * time.Second
)

// holdForValues holds back the result of an attempt that may have read a ConfigMap or a Secret before it changed.
func (l *Look) holdForValues(c *checked) {
	read := c.Attempt.Read
	for _, values := range c.Wanted.Values {
		switch name := inventory.NameOf(values.Ref); {
		case values.Changed.IsZero():
			c.note("You may not read " + name + ", so a change to its values may go unnoticed.")
		case read.IsZero() || c.IsBehind() || !values.Changed.Add(time.Second).After(read):
		case !values.PromptsRun:
			const advice = "and reads it again only at its interval; ask for a reconciliation"
			c.hold(fmt.Sprintf("%s may have read %s before it changed, %s", c.Tool, name, advice))
		case values.Changed.After(read.Add(promptness)):
			c.hold(c.Tool + " has yet to read the change to " + name)
		case !c.Attempt.IsRunning && l.Before(c.Attempt.Reported.Add(rerunLag)):
			c.holdBriefly(c.Tool + " may be about to read " + name + " again")
		}
	}
}

// generation is how long an ApplicationSet gets to act on what it has read.
const generation = 5 * time.Second

// holdForPoll holds back a source that does not record what it has read, until it must have read ours. It shares the tool's cache
// of the repository with the source that has seen ours, and it reads that again at its interval, at a refresh and with a new spec.
func (l *Look) holdForPoll(c *checked, t *track) {
	poll := c.Wanted.Poll
	if poll == nil {
		return
	}
	t.wasRefreshed = t.wasRefreshed || poll.IsAsked
	hasRead := t.wasRefreshed && !poll.IsAsked || !c.Wanted.SpecChanged.Before(l.seenAt.Truncate(time.Second))
	if c.awaitsPoll = l.feeds.HasAny(poll.Feeds...) && !hasRead && l.Before(l.seenAt.Add(poll.Interval+generation)); c.awaitsPoll {
		c.holdPass(fmt.Sprintf("it reads Git every %s, and does not say whether it has read %s", poll.Interval, l.asked()))
	}
}
