package cause

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// recentEviction is how long a Pod that has ended explains a workload that has others.
const recentEviction = 10 * time.Minute

// Pods sums up the Pods of a workload's current revision.
type Pods struct {
	// Hope is whether some Pod is ready, has succeeded, or is on a node with nothing hopeless about it.
	Hope bool
	// Unready is whether some live Pod is not ready.
	Unready bool
	// Unproven is whether some container with no readiness probe has not run for MinUptime yet.
	Unproven bool
	// Progressed is when a Pod with hope was last created or started.
	Progressed time.Time
	// Restarts counts those of all containers, the last of which was at Restarted, after LastExit.
	Restarts  int
	Restarted time.Time
	LastExit  string
}

// revisions returns a workload's Pods, and the object that creates the current ones, which may be nil.
func (q *inquiry) revisions(s *Subject) (creator *Subject, current, old []*pod) {
	var clues []*Clue
	revision := s.revision
	creator = s
	switch s.kind {
	case PodKind:
		clues, _ = q.find(PodKind, Named(s.name))
	case deploymentKind:
		creator, revision = q.newReplicaSet(s), ""
		if creator != nil {
			clues = q.about(PodKind, creator.uid)
		}
	case ReplicaSetKind:
		clues, revision = q.about(PodKind, s.uid), ""
	default:
		clues = q.about(PodKind, s.uid)
	}
	for _, clue := range clues {
		switch p := clue.pod; {
		case p.deleted && !s.IsJob():
		case revision == "" || p.revision == "" || p.revision == revision:
			current = append(current, p)
		default:
			old = append(old, p)
		}
	}
	return creator, current, old
}

// newReplicaSet returns nil while a Deployment has none for its present spec.
func (q *inquiry) newReplicaSet(s *Subject) *Subject {
	number := func(s *Subject) int {
		n, _ := strconv.Atoi(s.revision)
		return n
	}
	var newest *Subject
	for _, owned := range q.about(ReplicaSetKind, s.uid) {
		if newest == nil || number(owned.subject) >= number(newest) {
			newest = owned.subject
		}
	}
	refused := s.failure != nil && s.failure.Reason == v1alpha1.ReasonReplicaSetCreateError
	// With the Recreate strategy, the old one is scaled down before the revision moves on.
	if newest == nil || newest.idle || number(newest) < number(s) || refused {
		return nil
	}
	return newest
}

func (q *inquiry) ofWorkload(s *Subject) (found Cause, pods Pods) {
	creator, current, old := q.revisions(s)
	var past Cause
	var lastCreated, lastRan time.Time
	creating := false
	for _, p := range current {
		lastCreated = instant.Latest(lastCreated, p.created)
		if p.hasRun() {
			lastRan = instant.Latest(lastRan, p.created)
		}
	}
	for _, p := range current {
		c := q.ofPod(p)
		q.count(&pods, s, p, c)
		switch {
		case p.live():
			found, creating = deeper(found, c), creating || !p.ready
		case s.IsJob() && !s.finished && c.Outlook == Hopeless && p.created.After(lastRan):
			// No try has started since, so the next will hardly either.
			found = deeper(found, c)
		case c.Found() && (s.IsJob() || s.IsPod() || q.before(p.reported.Add(recentEviction)) || !slices.ContainsFunc(current, (*pod).live)):
			c.Rank, c.Outlook = ended, MayHeal
			past = deeper(past, c)
		}
	}
	if !found.Found() && s.inOrder {
		found = q.ofOldPods(old)
	}
	// A Deployment repeats the refusals of its old ReplicaSets too, so the new one speaks for itself.
	creator = cmp.Or(creator, s)
	if !s.IsJob() && creator.failure != nil {
		found = deeper(found, q.ofRefusal(creator, creator.failure, time.Time{}))
	} else if s.short && !creating {
		// An Event outlives its cause by an hour. A later Pod shows that creating works again.
		found = deeper(found, q.ofRefusal(creator, nil, instant.Latest(lastCreated, creator.Applied)))
	}
	found = cmp.Or(found, past)
	if s.IsJob() && s.failure != nil {
		return ofFailedJob(*s.failure, found), pods
	}
	return found, pods
}

// ofFailedJob joins why a Job gave up with what its Pods failed on.
func ofFailedJob(job, pod Cause) Cause {
	if !pod.Found() {
		return job
	}
	job.Message, job.Place = pod.Message, pod.Place
	if pod.Reason != v1alpha1.ReasonContainerFailed {
		job.Message = text.Line(pod.String(), maxMessage)
	}
	return job
}

func (q *inquiry) count(pods *Pods, s *Subject, p *pod, c Cause) {
	var started time.Time
	for _, container := range p.containers {
		started = instant.Latest(started, container.started())
		if !p.live() || container.init {
			continue
		}
		pods.Unproven = pods.Unproven || q.MinUptime > 0 && container.probes[readiness] == "" && !container.started().IsZero() &&
			q.before(container.started().Add(q.MinUptime+truncation))
		pods.Restarts += int(container.status.RestartCount)
		if last := container.lastFailure(); last != nil && last.FinishedAt.After(pods.Restarted) {
			pods.Restarted, pods.LastExit = last.FinishedAt.Time, fmt.Sprintf("exit code %d in %s", last.ExitCode, container.label)
			if last.Reason == "OOMKilled" {
				pods.LastExit = container.label + " was OOMKilled"
			}
		}
	}
	pods.Unready = pods.Unready || p.live() && !p.ready
	// A Job's next try says nothing until it runs.
	hope := p.live() && p.scheduled && c.Outlook == MayHeal && (!s.IsJob() || !started.IsZero())
	if hope {
		pods.Progressed = instant.Latest(pods.Progressed, p.began, started)
	}
	pods.Hope = pods.Hope || hope || p.phase == corev1.PodSucceeded && s.IsJob()
}

// ofOldPods finds the Pod that a StatefulSet waits for, and will never replace.
func (q *inquiry) ofOldPods(old []*pod) (found Cause) {
	for _, p := range old {
		if p.live() {
			found = deeper(found, q.ofPod(p))
		}
	}
	if found.Rank <= starting || found.Healing() {
		return found
	}
	// Here the Pod's name is the fix.
	found.Reason, found.Message = v1alpha1.ReasonStuckOnOldPod, text.Line(fmt.Sprintf(
		"delete Pod %s, which is of an older revision and is not replaced while it is broken: %s", stuck(old, found), found), maxMessage)
	return found
}

// stuck names the Pod that a cause is about, which may lie with its claim.
func stuck(old []*pod, found Cause) string {
	if at := slices.IndexFunc(old, func(p *pod) bool { return !p.ready }); found.Place.Kind != "pod" && at >= 0 {
		return old[at].name
	}
	return found.Place.Name
}
