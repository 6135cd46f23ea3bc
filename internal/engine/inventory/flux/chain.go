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
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// chain reads what lies upstream of one object, each object once.
type chain struct {
	reader inventory.Reader
	seen   map[v1alpha1.ObjectRef]*link
	// hasUnread is whether some object is still being read.
	hasUnread bool
}

// link is a copy of an object, corrected by what lies upstream of it.
type link struct {
	object
	// forOthers is the verdict that the objects downstream see. A blocked object may be Current itself, and still block them.
	forOthers health.Verdict
}

// read returns nil for an object that is absent, cannot be read, or is on a cycle.
func (c *chain) read(ref v1alpha1.ObjectRef) (*link, error) {
	if l, seen := c.seen[ref]; seen || ref.Name == "" {
		return l, nil
	}
	body, err := c.reader.FindObject(Tool{}, ref)
	c.hasUnread = c.hasUnread || errors.Is(err, inventory.ErrNotRead)
	if err != nil || body == nil {
		return nil, err
	}
	return c.follow(body.(*object)), nil
}

func (c *chain) follow(o *object) *link {
	l := &link{object: *o}
	c.seen[o.Source] = nil
	if l.State.Status != v1alpha1.Terminating && l.Unusable == nil {
		c.correct(l)
	}
	l.forOthers, c.seen[o.Source] = cmp.Or(l.forOthers, l.State.Verdict), l
	return l
}

func (c *chain) correct(l *link) {
	source, err := c.read(l.source)
	var fetched string
	if source != nil {
		fetched, l.Revisions.Next = source.Revision, source.Revisions.Tried
	}
	isSame := fetched != "" && l.hasAttempted(fetched)
	isNewer := fetched != "" && l.attempted != "" && !isSame
	hasNothingNew := isSame && l.hasSucceeded
	hasBrokenChart := source != nil && source.isBrokenChart()
	if isSame {
		l.Revisions.Tried = slices.Concat(l.Revisions.Tried, l.Revisions.Next)
	}
	switch {
	case l.isSuspended && err != nil:
		unknown := fmt.Sprintf("it is suspended, and only %s can tell whether a change is waiting: %v", nameOf(l.source), err)
		l.PendingChange = cmp.Or(l.PendingChange, unknown)
	case l.isSuspended && isNewer:
		l.PendingChange = fmt.Sprintf("it is suspended, and has not applied %s of %s; resume it", fetched, nameOf(l.source))
		l.Applying = true
	case l.isSuspended:
	case l.blocker == bySource && source != nil, hasBrokenChart:
		// The object's own message may be old.
		l.State.Verdict = health.InProgress(cmp.Or(l.State.Reason, v1alpha1.ReasonNotApplied), "it waits for "+nameOf(l.source))
		l.await(v1alpha1.ReasonSourceFailed, hasNothingNew && !hasBrokenChart, source)
	case l.blocker == byDependency:
		l.await(v1alpha1.ReasonDependencyFailed, hasNothingNew, c.dependenciesOf(l)...)
		if errors.Is(err, inventory.ErrHidden) && l.hasSucceeded && l.State.Status == v1alpha1.InProgress {
			l.assumeRoutineWait()
		}
	case isNewer && l.followsRevision():
		l.awaitRevision(fetched)
	}
	if l.State.Status == v1alpha1.Failed && !l.followsRevision() {
		// What keeps Flux from starting also fails the revision that it would start on.
		l.Revisions.Tried = slices.Concat(l.Revisions.Tried, l.Revisions.Next, []string{l.wantedVersion})
	}
	if source != nil && !l.isSuspended && l.State.Reason != v1alpha1.ReasonSourceFailed {
		l.noteSource(source)
	}
}

// hasAttempted allows for an OCI chart, of which only the digest is recorded, and for a "v" that an index has and the chart lacks.
func (l *link) hasAttempted(revision string) bool {
	return strings.TrimPrefix(revision, "v") == strings.TrimPrefix(l.attempted, "v") || strings.HasSuffix(revision, "@"+l.attempted)
}

// followsRevision reports whether a new revision would lead to a new verdict.
func (l *link) followsRevision() bool { return l.isAboutRevision && l.blocker == notBlocked }

// isBrokenChart detects a chart in Git that fails by itself, and so by a commit. Flux notices that only at the next interval.
func (l *link) isBrokenChart() bool {
	return l.Source.Kind == chartKind && l.followsRevision() && l.State.Status == v1alpha1.Failed
}

func (c *chain) dependenciesOf(l *link) (dependencies []*link) {
	for _, ref := range l.dependencies {
		if dependency, _ := c.read(ref); dependency != nil {
			dependencies = append(dependencies, dependency)
		}
	}
	return dependencies
}

// routineWait is how long Flux may wait for a dependency that is only being reconciled again. It looks every 30 s.
const routineWait = time.Minute

// assumeRoutineWait keeps an object Current for a while, if nothing shows whether its source has a new revision for it.
func (l *link) assumeRoutineWait() {
	l.forOthers = l.State.Verdict
	l.State.Status, l.State.Later, l.State.Deadline = v1alpha1.Current, v1alpha1.InProgress, l.blockedAt.Add(routineWait)
}

func (l *link) awaitRevision(fetched string) {
	before := l.State.Attempt
	l.State.Verdict = health.InProgress(v1alpha1.ReasonNotApplied, fmt.Sprintf("Flux has yet to apply %s of %s", fetched, nameOf(l.source)))
	l.Applying, l.ApplyingSince = true, time.Time{}
	if before.Running && before.Checking {
		// Flux first finishes the checks of the previous revision.
		l.State.Attempt = health.Attempt{Checking: true, Began: before.Began, AwaitedGroups: before.AwaitedGroups}
	}
}

// await fails a blocked object if an object that it waits for has failed. With nothing new to apply, that is only a warning.
func (l *link) await(reason string, hasNothingNew bool, awaited ...*link) {
	state, ownID, next := &l.State, l.State.Attempt.ID, l.Revisions.Next
	isNextUntried := len(next) > 0 && next[0] != l.attempted
	if isNextUntried || ownID == "" {
		ownID = attemptID(l.Generation, strings.Join(next, ""))
	}
	ownAttempt := health.Attempt{ID: ownID, Running: true}
	state.Attempt = ownAttempt
	for _, other := range awaited {
		verdict := other.forOthers
		id := text.Line(ownID+" after "+verdict.Attempt.ID, health.MaxMessage)
		if verdict.Status == v1alpha1.Failed {
			state.Verdict = health.New(v1alpha1.Failed, reason, other.describeFailure())
			// This object may have just changed, and the other may be about to.
			state.Since, state.Attempt.ID = instant.Latest(l.blockedAt, verdict.Since), id
			break
		}
		if verdict.Status == v1alpha1.InProgress && verdict.Attempt.Running && !verdict.Attempt.Checking {
			state.Attempt.ID = id // The other may be retrying the failure that was blamed before.
		}
	}
	if !hasNothingNew {
		return
	}
	// A dependency is not ready during each of its routine reconciliations.
	if state.Status == v1alpha1.Failed {
		l.Warn(reason, "Flux applies no change for now: "+state.Message)
	}
	l.forOthers, l.Applying = state.Verdict, false
	state.Verdict = health.Verdict{Status: v1alpha1.Current, Attempt: ownAttempt}
}

// noteSource adds what is wrong with an object's source, where that does not decide its verdict.
func (l *link) noteSource(source *link) {
	isActive := source.hasStatus && !source.isSuspended
	isBusy := source.Applying || source.PendingChange != ""
	switch state := source.State; {
	case l.State.WarningReason != "":
	case state.Status == v1alpha1.Failed:
		l.Warn(v1alpha1.ReasonSourceFailed, "Flux sees no new revision: "+source.describeFailure())
	case state.WarningReason == v1alpha1.ReasonSourceFailed:
		l.Warn(state.WarningReason, state.WarningMessage)
	case l.State.Status == v1alpha1.Current && isActive && isBusy:
		l.PendingChange, l.Applying = nameOf(l.source)+" may be about to bring a new revision", true
	}
}

// describeFailure names the object at the root of a failure, with its cause.
func (l *link) describeFailure() string {
	verdict := l.forOthers
	if verdict.Reason == v1alpha1.ReasonSourceFailed || verdict.Reason == v1alpha1.ReasonDependencyFailed {
		return verdict.Message
	}
	return nameOf(l.Source) + ": " + text.Join(", ", verdict.Reason, verdict.Message)
}

func nameOf(ref v1alpha1.ObjectRef) string { return ref.Kind + "/" + ref.Name }
