package flux

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// This file judges an object that Flux does not start on, because it waits for its source or a dependency.

// blocker is what keeps Flux from starting on an object.
type blocker int

const (
	notBlocked blocker = iota
	bySource
	byDependency
)

var (
	// aboutSource matches an ArtifactFailed message about the source object, as opposed to the download or its contents.
	aboutSource = regexp.MustCompile(`["'] not found|artifact not found|not ready|get [Ss]ource`)
	// sourceFault matches a message that names a fault of the source, unless it also matches sourceOnItsWay.
	sourceFault    = regexp.MustCompile(`["'] not found|is not ready: |get [Ss]ource`)
	sourceOnItsWay = regexp.MustCompile(`has not been reconciled|does not have an artifact|no artifact available`)
)

func (s status) blocker() blocker {
	switch {
	case !s.current("Ready").IsFalse() || s.isRunning():
		return notBlocked
	case s.reason == "DependencyNotReady":
		return byDependency
	case slices.Contains([]string{"SourceNotReady", "NoSourceArtifact", "SourceUnavailable"}, s.reason),
		s.reason == "ArtifactFailed" && aboutSource.MatchString(s.message):
		return bySource
	default:
		return notBlocked
	}
}

// isOnlyWaiting reports whether Ready is false although nothing has gone wrong with the object or its source.
func (s status) isOnlyWaiting() bool {
	if s.blocker() == bySource {
		return !sourceFault.MatchString(s.message) || sourceOnItsWay.MatchString(s.message)
	}
	return slices.Contains([]string{reasonProgressing, reasonCanceled, "DependencyNotReady"}, s.reason)
}

// retarget makes the attempt one for the wanted revision, which Flux has yet to begin.
func (l *link) retarget() {
	if l.IsBehind() || l.Attempt.Revision.ID == "" {
		l.Attempt.Revision, l.Attempt.WritingSince = l.Wanted.Revision, time.Time{}
	}
	if l.Attempt.Result.Status == v1alpha1.Failed {
		l.Attempt.Revision = l.Attempt.Revision.Named(l.Wanted.Feeds[0], l.askedVersion)
	}
}

// nameFailure says which revisions a source's failure to fetch is about.
func (l *link) nameFailure(source *link) {
	if l.Attempt.Result.Status != v1alpha1.Failed {
		return
	}
	l.askedVersion = cmp.Or(l.askedVersion, source.askedVersion)
	l.Attempt.Revision = l.Attempt.Revision.Named(l.Wanted.Feeds[0], l.askedVersion)
	if source.artifact.revision.ID == "" && l.askedVersion == "" {
		l.Attempt.Scope = inventory.AnyRevision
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
	result := &l.Attempt.Result
	l.forOthers = *result
	result.Status, result.Later, result.Deadline = v1alpha1.Current, v1alpha1.InProgress, l.blockedAt.Add(routineWait)
}

// await fails a blocked object if an object that it waits for has failed. With nothing new to apply, that is only a warning.
func (l *link) await(reason string, hasNothingNew bool, awaited ...*link) {
	result := &l.Attempt.Result
	own := health.Attempt{ID: result.Attempt.ID, Running: true, AwaitedGroups: l.State.Attempt.AwaitedGroups}
	if l.IsBehind() || own.ID == "" {
		own.ID = attemptID(l.Generation, l.Wanted.Revision.ID)
	}
	result.Attempt, l.Attempt.WillWrite = own, true
	for _, other := range awaited {
		verdict := other.forOthers
		id := text.Line(own.ID+" after "+verdict.Attempt.ID, health.MaxMessage)
		if isInTheWay := verdict.Status != v1alpha1.Current || other.IsBehind(); isInTheWay {
			l.Wanted.Obstacle = cmp.Or(l.Wanted.Obstacle, other.Wanted.Obstacle)
		}
		if verdict.Status == v1alpha1.Failed {
			*result = health.New(v1alpha1.Failed, reason, other.describeFailure())
			// This object may have just changed, and the other may be about to.
			result.Since, result.Attempt = instant.Latest(l.blockedAt, verdict.Since), own
			result.Attempt.ID, result.Attempt.Running = id, verdict.Attempt.Running
			result.Attempt.HasRetryLeft, result.Attempt.Patience = verdict.Attempt.HasRetryLeft, verdict.Attempt.Patience
			break
		}
		if verdict.Status == v1alpha1.InProgress && verdict.Attempt.Running && !verdict.Attempt.Checking {
			result.Attempt.ID = id // The other may be retrying the failure that was blamed before.
		}
	}
	if result.Status == v1alpha1.InProgress {
		result.Message = text.Line(text.Join("; ", result.Message, l.Wanted.Obstacle), health.MaxMessage)
	}
	l.retarget()
	if !hasNothingNew {
		return
	}
	// A dependency is not ready during each of its routine reconciliations.
	if result.Status == v1alpha1.Failed {
		l.Warn(reason, "Flux applies no change for now: "+result.Message)
	}
	l.forOthers, l.Attempt.WillWrite = *result, false
	*result = health.Verdict{Status: v1alpha1.Current, Attempt: own}
}

// describeFailure names the object at the root of a failure, with its cause.
func (l *link) describeFailure() string {
	verdict := l.forOthers
	if verdict.Reason == v1alpha1.ReasonSourceFailed || verdict.Reason == v1alpha1.ReasonDependencyFailed {
		return verdict.Message
	}
	return inventory.NameOf(l.Source) + ": " + text.Join(", ", verdict.Reason, verdict.Message)
}
