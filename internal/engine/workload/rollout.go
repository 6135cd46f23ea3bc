package workload

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// ControllerRevisionKind holds the revisions of a StatefulSet or a DaemonSet.
const ControllerRevisionKind = "ControllerRevision.apps"

// newestRevision returns the ReplicaSet or the ControllerRevision with the highest number, or nil.
func newestRevision(c Cluster, w Workload) (newest Workload) {
	for _, revision := range c.WorkloadsOf(w.Spec().RevisionKind, w.Identity().UID) {
		if newest == nil || revision.Identity().Revision >= newest.Identity().Revision {
			newest = revision
		}
	}
	return newest
}

// MayHaveGoneBack is false if a workload's present revision is the last that was created. An undo takes up an older one again.
func MayHaveGoneBack(c Cluster, w Workload) bool {
	newest := newestRevision(c, w)
	if newest == nil {
		return false
	}
	present := newest.Identity()
	watchIsBehind := present.Revision < w.Identity().Revision
	return watchIsBehind || slices.ContainsFunc(c.WorkloadsOf(w.Spec().RevisionKind, w.Identity().UID), func(other Workload) bool {
		return other.Identity().UID != present.UID && !other.Identity().Created.Before(present.Created)
	})
}

// Rollout describes what a workload's new revision changes, and how many old Pods are still ready.
type Rollout struct {
	// From and To are the images that differ, or else the ReplicaSets or Pod templates. A number would be taken for Helm's revision.
	From string `json:"from"`
	To   string `json:"to"`
	// OldReady counts the Pods of older revisions that are ready.
	OldReady int `json:"oldReady"`
	// Serving is the hash of a ControllerRevision that has such a Pod.
	Serving string `json:"-"`
}

// RolloutOf returns nil unless a workload has Pods of an older revision.
func RolloutOf(c Cluster, w Workload) *Rollout {
	current, old := w.Pods(c, Current), w.Pods(c, Old)
	if len(old) == 0 {
		return nil
	}
	rollout := &Rollout{}
	for _, p := range old {
		if p.IsReady {
			rollout.OldReady, rollout.Serving = rollout.OldReady+1, p.revision
		}
	}
	before, after := imagesOf(old), imagesOf(current)
	from, to := strings.Join(sets.List(before.Difference(after)), " "), strings.Join(sets.List(after.Difference(before)), " ")
	if from == "" || to == "" {
		from, to = revisionNames(c, w, old[len(old)-1], current)
	}
	if to == "" || to == from {
		to = "a new one"
	}
	rollout.From, rollout.To = text.Line(from, maxMessage), text.Line(to, maxMessage)
	return rollout
}

func revisionNames(c Cluster, w Workload, old *Pod, current []*Pod) (from, to string) {
	if w.Spec().RevisionKind == ReplicaSetKind {
		if creator := w.Creator(c); creator != nil {
			to = "ReplicaSet " + creator.Identity().Name
		}
		return "ReplicaSet " + old.owner, to
	}
	if len(current) > 0 && current[0].revision != "" {
		to = "template " + current[0].revision
	}
	return "template " + old.revision, to
}

func imagesOf(pods []*Pod) sets.Set[string] {
	images := sets.New[string]()
	for _, p := range pods {
		for _, c := range p.Containers {
			images.Insert(c.Image)
		}
	}
	return images
}
