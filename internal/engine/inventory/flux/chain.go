package flux

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
)

// chain reads what lies upstream of one object, each object once.
type chain struct {
	reader inventory.Reader
	seen   map[v1alpha1.ObjectRef]*link
	// hasUnread is whether some object is still being read.
	hasUnread bool
}

// link is a copy of an object, completed by what lies upstream of it.
type link struct {
	object
	// forOthers is the verdict that the objects downstream see. A blocked object may be Current itself, and still block them.
	forOthers health.Verdict
	// upstreamStored is when its source stored the wanted revision.
	upstreamStored time.Time
}

func (c *chain) find(ref v1alpha1.ObjectRef) (inventory.Body, error) {
	body, err := c.reader.FindObject(Tool{}, ref)
	c.hasUnread = c.hasUnread || errors.Is(err, inventory.ErrNotRead)
	return body, err
}

// read returns nil for an object that is absent, cannot be read, or is on a cycle.
func (c *chain) read(ref v1alpha1.ObjectRef) (*link, error) {
	if l, seen := c.seen[ref]; seen || ref.Name == "" {
		return l, nil
	}
	body, err := c.find(ref)
	if err != nil || body == nil {
		return nil, err
	}
	return c.follow(body.(*object)), nil
}

func (c *chain) follow(o *object) *link {
	l := &link{object: *o}
	c.seen[o.Source] = nil
	if l.isSuspended {
		l.Wanted.Obstacle = inventory.NameOf(l.Source) + " is suspended; resume it"
	}
	if l.State.Status != v1alpha1.Terminating && l.Unusable == nil {
		c.complete(l)
	}
	l.Conclude()
	l.forOthers, c.seen[o.Source] = cmp.Or(l.forOthers, l.State.Verdict), l
	return l
}

func (c *chain) complete(l *link) {
	source, err := c.read(l.source)
	isSame := l.want(source)
	hasNothingNew := isSame && l.hasSucceeded
	switch {
	case l.isSuspended && err != nil:
		unknown := fmt.Sprintf("it is suspended, and only %s can tell whether a change is waiting: %v", inventory.NameOf(l.source), err)
		l.Applied.Differs = cmp.Or(l.Applied.Differs, unknown)
	case l.isSuspended:
	case source != nil && (l.blocker == bySource || source.blocksChange()):
		// The object's own message may be old. And Flux notices that a chart is broken only at its next interval.
		l.Attempt.Result = health.InProgress(cmp.Or(l.State.Reason, v1alpha1.ReasonNotApplied), "it waits for "+inventory.NameOf(l.source))
		l.await(v1alpha1.ReasonSourceFailed, hasNothingNew && !source.blocksChange(), source)
		l.nameFailure(source)
	case l.blocker == byDependency:
		l.await(v1alpha1.ReasonDependencyFailed, hasNothingNew, c.dependenciesOf(l)...)
		if errors.Is(err, inventory.ErrHidden) && l.hasSucceeded && l.Attempt.Result.Status == v1alpha1.InProgress {
			l.assumeRoutineWait()
		}
	case !l.isAboutRevision:
		l.retarget() // What keeps Flux from starting also fails the revision that it would start on.
	}
	if source != nil && !l.isSuspended {
		l.noteSource(source)
	}
}

// want takes the wanted revision from an object's source, which may be nil, and reports whether that is the attempted one.
func (l *link) want(source *link) (isSame bool) {
	feed := feedOfObject(cmp.Or(l.source, l.Source))
	if source != nil {
		l.Wanted.Revision, feed = source.offer()
		l.upstreamStored = source.artifact.stored
		l.Wanted.Branches = append(slices.Clip(source.Wanted.Branches), source.artifact.branch)
		l.Wanted.Appliers = slices.Concat(l.Wanted.Appliers, source.Wanted.Appliers)
	}
	l.Wanted.Feeds = []inventory.Feed{feed}
	attempt, applied := &l.Attempt.Revision, &l.Applied.Revision
	// Of an OCI chart only the digest is recorded, and an index may have a "v" that the chart lacks.
	fetched := strings.TrimPrefix(l.Wanted.Revision.ID, "v")
	isSame = fetched != "" && slices.ContainsFunc(attempt.Names, func(name inventory.Name) bool {
		return fetched == strings.TrimPrefix(name.Text, "v") || strings.HasSuffix(fetched, "@"+name.Text)
	})
	if isSame {
		same := l.Wanted.Revision.And(*attempt)
		if applied.ID == attempt.ID {
			*applied = same.And(*applied)
		}
		*attempt = same
	}
	*attempt, *applied = attempt.In(feed), applied.In(feed)
	return isSame
}

// noteSource adds what an object's source is about to bring, or why it brings nothing.
func (l *link) noteSource(source *link) {
	state := source.State
	switch {
	case l.State.WarningReason != "" || l.Attempt.Result.Reason == v1alpha1.ReasonSourceFailed:
	case state.Status == v1alpha1.Failed:
		l.Warn(v1alpha1.ReasonSourceFailed, "Flux sees no new revision: "+source.describeFailure())
	case source.isSuspended:
		l.Warn(v1alpha1.ReasonSuspended, "Flux sees no new revision while "+inventory.NameOf(source.Source)+" is suspended")
	default:
		l.Warn(state.WarningReason, state.WarningMessage)
	}
	if source.isSuspended || !source.artifact.isReported {
		return
	}
	isBusy, coming := state.Status == v1alpha1.InProgress, inventory.NameOf(l.source)+" may be about to bring a new revision"
	switch {
	case l.Attempt.Result.Status == v1alpha1.InProgress && l.blocker == bySource:
	case isBusy && source.artifact.isOfOldSpec:
		l.Wanted.Rereading = cmp.Or(l.Wanted.Rereading, coming)
	case isBusy || source.Wanted.Rereading != "" || source.Wanted.Fetching != "":
		l.Wanted.Fetching = coming
	}
	if l.Source.Kind == chartKind {
		l.awaitIndex(source)
	}
	if source.isStaleChart() {
		l.Caveats = append(l.Caveats, fmt.Sprintf("Flux builds the chart of %s again only when its version changes, "+
			"so a commit that changes only its templates is not what runs.", inventory.NameOf(l.Source)))
	}
}
