package helmrun

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// maxStartUp is how long a member that shows no fault may be taken to be still starting from an earlier deploy.
const maxStartUp = time.Minute

// baseline is how the members were before our revision.
type baseline struct {
	// version is the resource version of the revision that was the newest.
	version string
	existed sets.Set[v1alpha1.ObjectRef]
	// unready has the members that were not ready, each with the time until which it may be only starting.
	unready map[v1alpha1.ObjectRef]time.Time
}

// baselineOf finds no member unready in a release that has never succeeded, since all of it is still to be deployed.
func baselineOf(group *live.Group, records history, timeout time.Duration) baseline {
	b := baseline{version: records.newest().Version, existed: sets.New[v1alpha1.ObjectRef](), unready: map[v1alpha1.ObjectRef]time.Time{}}
	hasSucceeded := slices.ContainsFunc(records, helm.HasSucceeded)
	for i, ref := range group.Spec.Refs() {
		m := &group.Members[i]
		if _, isHook := group.Inventory.Hooks[ref]; isHook || m.IsSource || !m.Exists {
			continue
		}
		b.existed.Insert(ref)
		// One that differs from its manifest is for this deploy to put right.
		isUnready := m.Status == v1alpha1.Failed || m.Status == v1alpha1.InProgress && m.Reason != v1alpha1.ReasonNotApplied
		switch {
		case !hasSucceeded || !isUnready:
		case showsFault(m):
			b.unready[ref] = time.Time{}
		default:
			b.unready[ref] = m.Changed.Add(min(maxStartUp, timeout))
		}
	}
	return b
}

// showsFault is false for a member that is only not ready yet.
func showsFault(m *member.Member) bool {
	return m.Status == v1alpha1.Failed || check.RankOf(m.Reason) >= check.RankUnready
}
