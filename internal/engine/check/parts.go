package check

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// This file finds the workloads that a custom resource owns, and says which of them count.

// part is one of those workloads.
type part struct {
	workload.Workload
	// verdict is what it says of itself.
	verdict health.Verdict
	// owner is the object just above it.
	owner types.UID
	// isStep is whether some object above it is a run, as a Workflow is. It is for that run to say whether a failed step matters.
	isStep bool
	// findings are set once it has been examined.
	findings []Finding
}

func (w *part) isRun() bool { return w.Spec().Lifetime == workload.RunsOnce }

func (w *part) isServer() bool { return w.Spec().Lifetime == workload.LongRunning }

func (w *part) hasSucceeded() bool {
	return w.isRun() && w.Progress().IsFinished && w.Progress().Failure == nil
}

func (w *part) isDeleted() bool { return w.verdict.Status == v1alpha1.Terminating }

// isRevision reports whether it is one of the numbered ReplicaSets of a custom resource.
func (w *part) isRevision() bool {
	return w.Identity().Kind == workload.ReplicaSetKind && w.Identity().Revision > 0
}

// describe says which part a message is about. A Pod's name changes with each attempt, and is left to the finding's location.
func (w *part) describe(message string) string {
	if w.Identity().Kind == workload.PodKind {
		return message
	}
	kind, _, _ := strings.Cut(w.Identity().Kind, ".")
	return kind + "/" + w.Identity().Name + ": " + message
}

// owner is an object that may own others.
type owner struct {
	kind   string
	uid    types.UID
	isStep bool
}

// parts follows the owner references down from the member.
func (p *Pass) parts() (parts []*part) {
	top := owner{p.Member.Key.GroupKind.String(), p.Member.Custom.UID(), health.IsRun(p.Member.Key.Kind)}
	seen := sets.New(top.uid)
	for queue := []owner{top}; len(queue) > 0; queue = queue[1:] {
		above := queue[0]
		var pods []*workload.Pod
		for _, feed := range p.Ownership.Feeds(above.kind) {
			for _, o := range p.Visible(feed, lookup.ByOwner(above.uid)) {
				switch {
				case seen.Has(o.UID):
				case o.Pod != nil:
					pods = append(pods, o.Pod)
				case o.Verdict != nil:
					parts = append(parts, &part{Workload: o.Workload, verdict: *o.Verdict, owner: above.uid, isStep: above.isStep})
					queue = append(queue, p.podsAsOwners(o.Workload, above.isStep)...)
				default:
					queue = append(queue, owner{feed.Kind, o.UID, above.isStep || health.IsRun(feed.GroupKind().Kind)})
				}
				seen.Insert(o.UID)
			}
		}
		for _, w := range workload.OfPods(pods, p.Member.Applied()) {
			parts = append(parts, &part{Workload: w, verdict: verdictOfPods(w), owner: above.uid, isStep: above.isStep})
		}
	}
	return parts
}

// podsAsOwners returns a workload's Pods if Pods own workloads here, as a LeaderWorkerSet's leaders own their workers.
func (p *Pass) podsAsOwners(w workload.Workload, isStep bool) (owners []owner) {
	if len(p.Ownership.Feeds(workload.PodKind)) == 0 || !p.Ownership.HasPods {
		return nil
	}
	for _, pod := range w.Pods(p, workload.Current) {
		owners = append(owners, owner{workload.PodKind, pod.UID, isStep})
	}
	return owners
}

func verdictOfPods(w workload.Workload) health.Verdict {
	if w.Progress().LacksPods {
		return health.InProgress(ReasonPodTerminating, "a Pod is stopping, and has not been replaced yet")
	}
	if ready, all := int64(w.Progress().ReadyPods), int64(w.Spec().Replicas); ready < all {
		return health.TooFew("Ready", ready, all)
	}
	return health.Current()
}

// current leaves out the parts that are scaled to zero or suspended, and those that a later one replaces. applied is the member's.
func current(parts []*part, applied time.Time) []*part {
	type likeness struct{ kind, containers string }
	likenessOf := func(w *part) likeness { return likeness{w.Identity().Kind, w.Spec().Containers} }
	revision, newest := map[types.UID]int{}, map[likeness]*part{}
	for _, w := range parts {
		switch other := newest[likenessOf(w)]; {
		case w.isDeleted():
		case w.isRevision() && !w.Spec().IsIdle:
			revision[w.owner] = max(revision[w.owner], w.Identity().Revision)
		case other == nil || w.Identity().Created.After(other.Identity().Created):
			newest[likenessOf(w)] = w
		}
	}
	return slices.DeleteFunc(slices.Clone(parts), func(w *part) bool {
		switch like := newest[likenessOf(w)]; {
		case w.Spec().IsIdle:
			return true
		case w.isRevision():
			return w.Identity().Revision < revision[w.owner]
		case w.isDeleted():
			return like != nil || !w.isServer()
		default:
			return w.isReplacedBy(like, applied)
		}
	})
}

// isReplacedBy reports whether a later part with the same containers is a new revision. A StatefulSet like another is a shard, though.
func (w *part) isReplacedBy(like *part, applied time.Time) bool {
	if w.Spec().RevisionKind == workload.ControllerRevisionKind || isSince(w.Spec().Applied, applied) {
		return false
	}
	// An owner in between, such as a Knative Revision, shows a revision after the change that made it too.
	isUnderLaterOwner := like.owner != w.owner && !isSince(w.Identity().Created, like.Identity().Created)
	return isSince(like.Identity().Created, applied) || isUnderLaterOwner
}

// isSince reports whether a time is not before a change to a custom resource. Its controller may write to the spec a moment after it acts.
func isSince(at, change time.Time) bool { return !at.Before(change.Add(-sameApply)) }
