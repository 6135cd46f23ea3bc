package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// This file says where each source stands in relation to ours.

// standing is that of one source.
type standing uint8

const (
	// unbound is for a source that follows another feed, and for any source if no revision was asked for.
	unbound standing = iota
	// before is for a source that has not tried ours, as far as it shows.
	before
	// at is for a source whose state is about ours, or about the same manifests.
	at
	// leaving is for a source that has gone on to a later revision, which has not been applied.
	leaving
	// overtaken is for a source in which a later revision has changed what runs.
	overtaken
)

func (s standing) isAboutOurs() bool { return s == unbound || s == at }

// track is what a wait remembers of one source.
type track struct {
	// first is Inventory.Revision at the start of the wait.
	first string
	// settledAt is when the members will show the apply that has just ended.
	settledAt   time.Time
	wasApplying bool

	// hasSeen is whether ours has been wanted or tried, and hasTried whether it has been tried.
	hasSeen, hasTried bool
	// earlier has the commits that were wanted before ours.
	earlier sets.Set[inventory.Name]
	// digests are those of ours, and ranFirst is what ran at the start of the wait.
	digests  []string
	ranFirst inventory.Revision
	// inputs are the source's spec and values, as they were before any applier went on to a later revision.
	inputs string

	// fetches counts how often the tool has looked at the repository since the wait began, the last time at lastRead.
	fetches  int
	lastRead time.Time
	// wasAsked is whether a refresh or a change of spec has been seen, for which the tool takes nothing from its cache.
	wasAsked bool
	// wasRefreshed is whether Poll.IsAsked has been seen.
	wasRefreshed bool
}

func (g *Gate) trackOf(inv *inventory.Inventory) *track {
	if g.tracks[inv.Source] == nil {
		g.tracks[inv.Source] = &track{
			first: inv.Revision, ranFirst: inv.Applied.Revision, lastRead: inv.Attempt.Read, inputs: inputsOf(inv),
			earlier: sets.New[inventory.Name](),
		}
	}
	return g.tracks[inv.Source]
}

// Require makes a target pass or fail only at a revision. That binds each source that follows the same feed, be it listed below
// the target or an applier above it. It must be called in each look, before Check.
func (l *Look) Require(target v1alpha1.ObjectRef, revision string) error {
	l.revision = revision
	tree := slices.Concat(l.reachable(target, tools.Listed), l.reachable(target, appliersOf))
	for _, inv := range tree {
		if slices.Contains(inv.Wanted.Branches, strings.TrimPrefix(revision, "refs/heads/")) {
			return inventory.ErrBranch
		}
		// Different charts have the same versions, so only a commit tells by itself which feed it is of.
		if inv.Source == target || inventory.IsCommit(revision) {
			l.learnFeeds(inv)
		}
	}
	if l.seenAt.IsZero() && l.feeds.Len() > 0 {
		l.seenAt = l.Now
	}
	for _, inv := range tree {
		l.observe(inv)
	}
	if !slices.ContainsFunc(tree, l.follows) {
		l.unplaced.Insert(target)
	}
	return nil
}

func (l *Look) reachable(from v1alpha1.ObjectRef, next func(*inventory.Inventory) []v1alpha1.ObjectRef) (found []*inventory.Inventory) {
	seen := sets.New(from)
	for queue := []v1alpha1.ObjectRef{from}; len(queue) > 0; queue = queue[1:] {
		inv, _ := l.read(queue[0]) // The reader's owner knows what is unread.
		if inv == nil {
			continue
		}
		found = append(found, inv)
		for _, ref := range next(inv) {
			if !seen.Has(ref) {
				seen.Insert(ref)
				queue = append(queue, ref)
			}
		}
	}
	return found
}

func appliersOf(inv *inventory.Inventory) (sources []v1alpha1.ObjectRef) {
	for _, applier := range inv.Wanted.Appliers {
		sources = append(sources, applier.Source)
	}
	return sources
}

func (g *Gate) learnFeeds(inv *inventory.Inventory) {
	for _, name := range slices.Concat(inv.Wanted.Revision.Names, inv.Attempt.Revision.Names, inv.Applied.Revision.Names) {
		if name.Is(g.revision) {
			g.feeds.Insert(name.Feed)
		}
	}
}

func (g *Gate) follows(inv *inventory.Inventory) bool {
	return g.trackOf(inv).hasSeen || g.feeds.HasAny(inv.Wanted.Feeds...)
}

// observe brings a source's track up to date. Calling it twice changes nothing more.
func (g *Gate) observe(inv *inventory.Inventory) {
	t, wanted := g.trackOf(inv), inv.Wanted.Revision
	if inv.Attempt.Read.After(t.lastRead) {
		t.fetches, t.lastRead = t.fetches+1, inv.Attempt.Read
	}
	t.wasAsked = t.wasAsked || inv.Wanted.Fetching != "" || inputsOf(inv) != t.inputs

	isTried := g.follows(inv) && inv.Attempt.Revision.Has(g.revision)
	isOnlyDue := !inv.Attempt.IsRunning && inv.Attempt.WillWrite && inv.Attempt.Result.Status == v1alpha1.InProgress
	t.hasTried = t.hasTried || isTried && !isOnlyDue
	t.hasSeen = t.hasSeen || isTried || g.follows(inv) && wanted.Has(g.revision)
	switch commits := wanted.Commits(); {
	case !t.hasSeen:
		t.earlier.Insert(commits...)
	case !wanted.Has(g.revision):
		// The watch on a repository may trail the one on the source, and so still show a commit from before.
		isUnrelated := func(commit inventory.Name) bool { return t.earlier.Has(commit) || !g.feeds.Has(commit.Feed) }
		g.later.Insert(slices.DeleteFunc(commits, isUnrelated)...)
	}
	var digests []string
	for _, revision := range []inventory.Revision{inv.Attempt.Revision, inv.Applied.Revision} {
		if t.hasTried && revision.Has(g.revision) {
			digests = append(digests, revision.Digests...)
		}
	}
	// A look may show fewer digests of the same manifests than an earlier one.
	if !sets.New(t.digests...).HasAll(digests...) {
		t.digests = digests
	}
}

func (g *Gate) isLater(revision inventory.Revision) bool {
	return g.later.HasAny(revision.Commits()...)
}

// isOurs also accepts a later revision with the same manifests, as after a commit to another part of the repository.
func (g *Gate) isOurs(revision inventory.Revision, t *track) bool {
	return revision.Has(g.revision) || revision.HasDigest(t.digests)
}

// isOvertaken reports whether a source that has moved on from ours has applied something else.
func (g *Gate) isOvertaken(c *checked, t *track) bool {
	attempted, applied := c.Attempt.Revision, c.Applied.Revision
	// Otherwise the source may only have fallen back to reporting on what ran before ours.
	isNews := t.digests != nil || !applied.HasDigest(t.ranFirst.Digests) || t.hasTried && g.isLater(attempted)
	// A run that has just begun may still show the one before.
	isCertain := !c.Attempt.IsRunning || g.isLater(attempted)
	return isNews && isCertain && attempted.HasDigest(applied.Digests)
}

// hasFailedOurs reports whether a failure that names no revision must be about ours.
func (l *Look) hasFailedOurs(c *checked, t *track) bool {
	switch c.Attempt.Scope {
	case inventory.AnyRevision:
		// Ours may be the commit with which an applier corrects the source.
		return len(c.Wanted.Appliers) == 0 || l.follows(&c.Inventory)
	case inventory.UnnamedRevision:
		// The first fetch after a push may be answered from a cache.
		return !t.hasTried && (t.fetches > 1 || t.wasAsked && c.Wanted.Fetching == "")
	default:
		return false
	}
}

// holdForRevision sets a source's standing, and its state as far as ours is concerned.
func (l *Look) holdForRevision(c *checked, t *track) {
	if l.revision == "" {
		return
	}
	l.observe(&c.Inventory)
	if !l.follows(&c.Inventory) && !l.unplaced.Has(c.Source) {
		return
	}
	attempt, applied := c.Attempt, c.Applied
	hasSkipped := !t.hasTried && l.isLater(attempt.Revision) && !l.isLater(t.ranFirst)
	switch {
	case c.Wanted.Revision.Has(l.revision):
		c.standing, c.Wanted.Fetching = at, ""
	case l.isOurs(attempt.Revision, t):
		c.standing, c.Wanted.Revision, c.Wanted.Fetching = at, attempt.Revision, ""
		c.Conclude()
	case !attempt.IsRunning && applied.Succeeded && l.isOurs(applied.Revision, t):
		// What came afterwards has changed nothing, be it a commit that does not build or a repository that is down.
		c.standing, c.Wanted.Revision, c.Wanted.Fetching = at, applied.Revision, ""
		c.Attempt = inventory.Attempt{Revision: applied.Revision, Result: health.Current()}
		c.Conclude()
	case l.hasFailedOurs(c, t):
		c.standing = at
	case !t.hasTried && !hasSkipped:
		c.standing = before
		c.hold(l.explainBefore(c))
	case l.isOvertaken(c, t):
		c.supersede(fmt.Sprintf("%s has been overtaken by %s", l.asked(), applied.Revision))
	default:
		c.standing = leaving
		c.hold(text.Join("; ", l.explainLeaving(attempt.Revision, hasSkipped), c.State.Message))
	}
}

// asked is ours, as it is shown.
func (g *Gate) asked() string { return inventory.Shorten(g.revision) }

func (l *Look) explainBefore(c *checked) string {
	at := cmp.Or(inventory.Shorten(c.Revision), "no revision")
	message := fmt.Sprintf("it has not tried %s, or no longer records that, and is at %s", l.asked(), at)
	if c.Attempt.Scope == inventory.UnnamedRevision {
		message = fmt.Sprintf("%s does not say whether its error is of %s; refresh it during the wait to find out", c.Tool, l.asked())
	}
	warning := text.Join(", ", c.State.WarningReason, c.State.WarningMessage)
	return text.Join("; ", message, cmp.Or(text.Join(", ", c.State.Reason, c.State.Message), c.Wanted.Obstacle, warning))
}

func (l *Look) explainLeaving(to inventory.Revision, hasSkipped bool) string {
	switch {
	case to.ID == "":
		return ""
	case hasSkipped:
		return fmt.Sprintf("it has skipped %s for %s, which may have taken it back; wait for that one", l.asked(), to)
	default:
		return fmt.Sprintf("it has gone on from %s to %s, which may have the same manifests", l.asked(), to)
	}
}
