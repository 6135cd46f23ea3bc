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
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// chain reads what lies upstream of one object, each object once.
type chain struct {
	reader inventory.Reader
	seen   map[v1alpha1.ObjectRef]*link
	// unread is whether something is still being read.
	unread bool
}

// link is an object whose inventory has been corrected by what lies upstream of it.
type link struct {
	inventory.Inventory
	upstream
	// forOthers is its verdict for those that wait for it. One that is blocked may be Current itself, and still block them.
	forOthers health.Verdict
}

// read returns nil for an object that is absent, cannot be read, or is on a cycle.
func (c *chain) read(ref v1alpha1.ObjectRef) (*link, error) {
	if l, seen := c.seen[ref]; seen || ref.Name == "" {
		return l, nil
	}
	history, err := c.reader.Find([]inventory.Storage{inventory.ObjectStorage(Tool{}, identity.Of(ref).GroupKind)}, ref)
	c.unread = c.unread || errors.Is(err, inventory.ErrNotRead)
	if err != nil || !history.Exists() {
		return nil, err
	}
	return c.follow(history.Records[0].Body.(*object)), nil
}

func (c *chain) follow(o *object) *link {
	l := &link{Inventory: o.Inventory, upstream: o.upstream}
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
	// Of an OCI chart, only the digest is recorded. An index may write a version with a "v" that the chart lacks.
	same := fetched != "" && (strings.TrimPrefix(fetched, "v") == strings.TrimPrefix(l.attempted, "v") || strings.HasSuffix(fetched, "@"+l.attempted))
	newer := fetched != "" && l.attempted != "" && !same
	// A chart in Git that fails by itself has been broken by a commit. Flux notices that only at the next interval.
	brokenChart := source != nil && source.Source.Kind == chartKind && source.outdatable && source.blocker == notBlocked && source.State.Status == v1alpha1.Failed
	if same {
		l.Revisions.Tried = slices.Concat(l.Revisions.Tried, l.Revisions.Next)
	}
	switch {
	case l.suspended && err != nil:
		l.Unapplied = cmp.Or(l.Unapplied, fmt.Sprintf("it is suspended, and only %s can tell whether a change is waiting: %v", name(l.source), err))
	case l.suspended && newer:
		l.Unapplied, l.Applying = fmt.Sprintf("it is suspended, and has not applied %s of %s; resume it", fetched, name(l.source)), true
	case l.suspended:
	case l.blocker == bySource && source != nil || brokenChart:
		// The object's own message may be old.
		l.State.Verdict = health.InProgress(cmp.Or(l.State.Reason, v1alpha1.ReasonNotApplied), "it waits for "+name(l.source))
		l.await(v1alpha1.ReasonSourceFailed, same && l.succeeded && !brokenChart, source)
	case l.blocker == byDependency:
		l.await(v1alpha1.ReasonDependencyFailed, same && l.succeeded, c.dependenciesOf(l)...)
		if errors.Is(err, inventory.ErrHidden) && l.succeeded && l.State.Status == v1alpha1.InProgress {
			l.assumeRoutineWait()
		}
	case newer && l.outdatable && l.blocker == notBlocked:
		l.awaitRevision(fetched)
	}
	if l.State.Status == v1alpha1.Failed && (l.blocker != notBlocked || !l.outdatable) {
		// What keeps Flux from starting also fails the revision that it would start on.
		l.Revisions.Tried = slices.Concat(l.Revisions.Tried, l.Revisions.Next, []string{l.wanted})
	}
	if source != nil && !l.suspended && l.State.Reason != v1alpha1.ReasonSourceFailed {
		l.noteSource(source)
	}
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
	l.State.Verdict = health.InProgress(v1alpha1.ReasonNotApplied, fmt.Sprintf("Flux has yet to apply %s of %s", fetched, name(l.source)))
	l.Applying, l.ApplyingSince = true, time.Time{}
	if before.Running && before.Checking {
		// Flux first finishes the checks of the previous revision.
		l.State.Attempt = health.Attempt{Checking: true, Began: before.Began, AwaitedGroups: before.AwaitedGroups}
	}
}

// await fails a blocked object if one that it waits for has failed. With nothing new to apply, that is only a warning.
func (l *link) await(reason string, nothingNew bool, awaited ...*link) {
	state, own := &l.State, l.State.Attempt.ID
	if next := l.Revisions.Next; len(next) > 0 && next[0] != l.attempted || own == "" {
		own = attemptID(l.Generation, strings.Join(next, ""))
	}
	state.Attempt = health.Attempt{ID: own, Running: true}
	for _, other := range awaited {
		id := text.Line(own+" after "+other.forOthers.Attempt.ID, health.MaxMessage)
		if verdict := other.forOthers; verdict.Status == v1alpha1.Failed {
			state.Verdict = health.New(v1alpha1.Failed, reason, describe(other))
			// The object may have just changed, and the other one may be about to.
			state.Since, state.Attempt.ID = instant.Latest(l.blockedAt, verdict.Since), id
			break
		} else if verdict.Status == v1alpha1.InProgress && verdict.Attempt.Running && !verdict.Attempt.Checking {
			state.Attempt.ID = id // It may be a retry of the failure that was blamed before.
		}
	}
	if !nothingNew {
		return
	}
	// A dependency is not ready during each of its routine reconciliations.
	if state.Status == v1alpha1.Failed {
		state.WarningReason, state.WarningMessage = reason, "Flux applies no change for now: "+state.Message
	}
	l.forOthers, l.Applying = state.Verdict, false
	state.Verdict = health.Verdict{Status: v1alpha1.Current, Attempt: health.Attempt{ID: own, Running: true}}
}

// noteSource adds what is wrong with an object's source, where that does not decide its verdict.
func (l *link) noteSource(source *link) {
	switch state := source.State; {
	case l.State.WarningReason != "":
	case state.Status == v1alpha1.Failed:
		l.State.WarningReason, l.State.WarningMessage = v1alpha1.ReasonSourceFailed, "Flux sees no new revision: "+describe(source)
	case state.WarningReason == v1alpha1.ReasonSourceFailed:
		l.State.WarningReason, l.State.WarningMessage = state.WarningReason, state.WarningMessage
	case l.State.Status == v1alpha1.Current && source.reported && !source.suspended && (source.Applying || source.Unapplied != ""):
		l.Unapplied, l.Applying = name(l.source)+" may be about to bring a new revision", true
	}
}

// describe names the object at the root of a failure, with its cause.
func describe(failed *link) string {
	verdict := failed.forOthers
	if verdict.Reason == v1alpha1.ReasonSourceFailed || verdict.Reason == v1alpha1.ReasonDependencyFailed {
		return verdict.Message
	}
	return name(failed.Source) + ": " + text.Join(", ", verdict.Reason, verdict.Message)
}

func name(ref v1alpha1.ObjectRef) string { return ref.Kind + "/" + ref.Name }
