package observe

import (
	"slices"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

func withSource(members ...string) (*v1alpha1.ResourceGroup, *inventory.Inventory) {
	group := groupOf(members...)
	inv := &inventory.Inventory{Source: inventory.HelmRef("ns", "shop"), State: member.Unseen(v1alpha1.Current, "", "")}
	group.Spec.Resources = append(group.Spec.Resources, inv.Source)
	return group, inv
}

func TestForgedReleaseCannotTellWhatExistsElsewhere(t *testing.T) {
	c := newCluster()
	healthy := member.State{Verdict: health.Verdict{Status: v1alpha1.Current}, Exists: true}
	c.members["Secret/own"], c.members["Secret/theirs"], c.members["StorageClass/fast"] = healthy, healthy, healthy
	healthy.HelmNamespace = "ns"
	c.members["Secret/released"] = healthy
	c.links = map[string][]string{"back": {"app"}}
	group, inv := withSource("Secret/absent@other", "Secret/theirs@other", "StorageClass/fast", "ResourceGroup/back@other", "Secret/own", "Secret/released@other")
	inv.Confinement = &inventory.Confinement{Namespaces: []string{"ns"}}
	seen := Group(group, c, Settings{Inventory: inv}, noon)
	if diff := gocmp.Diff([]string{"NotFound", "NotFound", "NotFound", "NotFound", "Current", "Current", "Current"}, reasons(seen)); diff != "" {
		t.Error(diff)
	}
	for _, m := range seen.Members[1:4] {
		if m.State != seen.Members[0].State {
			t.Errorf("%s differs from what is absent: %+v", m.Key, m.State)
		}
	}
}

func TestNothingIsJudgedWhileTheSourceIsUnread(t *testing.T) {
	c := newCluster()
	group, inv := withSource("Job/removed")
	group.Annotations = map[string]string{v1alpha1.AnnotationIgnoreMembers: "Release/shop, Job/removed"}
	seen := Group(group, c, Settings{Inventory: inventory.Unread(inv.Source, v1alpha1.ReasonSyncing, "")}, noon)
	if got := reasons(seen); !slices.Equal(got, []string{"Syncing", "Syncing"}) || !seen.Syncing || len(c.asked) > 0 || seen.Members[1].Ignored {
		t.Errorf("got %v, and asked for %v", got, c.asked)
	}
	if Group(group, c, Settings{Inventory: inv}, noon).Members[1].Ignored {
		t.Error("the source can be ignored")
	}
}

func TestStoredVerdictStandsWhileTheSourceLooksAgain(t *testing.T) {
	for why, c := range map[string]struct {
		stored, want v1alpha1.Status
		standing     inventory.Standing
		newSpec      bool
	}{
		"a retry is no recovery":          {v1alpha1.Failed, v1alpha1.Failed, inventory.Standing{Failed: true}, false},
		"nor is it one after a long wait": {v1alpha1.Failed, v1alpha1.Failed, inventory.Standing{Failed: true, Until: noon}, false},
		"something new is applied":        {v1alpha1.Current, v1alpha1.InProgress, inventory.Standing{Failed: true}, false},
		"the status is of an old one":     {v1alpha1.Failed, v1alpha1.InProgress, inventory.Standing{Failed: true}, true},
		"a dependency is busy":            {v1alpha1.Current, v1alpha1.Current, inventory.Standing{Current: true, Until: noon.Add(time.Second)}, false},
		"it has been for too long":        {v1alpha1.Current, v1alpha1.InProgress, inventory.Standing{Current: true, Until: noon}, false},
	} {
		group, inv := withSource()
		inv.State.Status, inv.Standing = v1alpha1.InProgress, c.standing
		group.Status.ResourceStatuses = []v1alpha1.ResourceStatus{{ObjectRef: inv.Source, Status: c.stored}}
		if c.newSpec {
			group.Generation++
		}
		seen := Group(group, newCluster(), Settings{Inventory: inv}, noon)
		if got := seen.Members[0].Status; got != c.want || c.standing.Until.After(noon) != !seen.Deadline.IsZero() {
			t.Errorf("%s: %s until %s", why, got, seen.Deadline)
		}
	}
}

func TestRemovedJobKeepsItsFailureThoughTheReleaseIsDeployed(t *testing.T) {
	group, inv := withSource("Job/migrate")
	inv.WhenAbsent(group.Spec.Resources[0], v1alpha1.Current, "", "")
	c := newCluster()
	c.members["Job/migrate"] = member.State{Exists: true, Verdict: health.Verdict{Status: v1alpha1.Failed, Reason: "BackoffLimitExceeded", Expires: noon}}
	for range 2 {
		group.Status = rollup.Compute(group, Group(group, c, Settings{Inventory: inv}, noon).Members, noon).Status
		if !rollup.Stalled(&group.Status).IsTrue() {
			t.Fatalf("got %+v", group.Status)
		}
		clear(c.members)
	}
}

func TestPlainFluxMemberGoesByItsOwnAccount(t *testing.T) {
	group, inv := withSource("Widget/far")
	c := newCluster()
	c.members["Widget/far"] = member.State{Exists: true, Verdict: health.New(v1alpha1.InProgress, "Progressing", "")}
	inv.Nested = map[v1alpha1.ObjectRef]inventory.Account{group.Spec.Resources[0]: {Verdict: health.New(v1alpha1.Current, "", ""), Standing: inventory.Standing{Failed: true}}}
	for _, stored := range []v1alpha1.Status{v1alpha1.Current, v1alpha1.InProgress, v1alpha1.Failed} {
		group.Status.ResourceStatuses = []v1alpha1.ResourceStatus{{ObjectRef: group.Spec.Resources[0], Status: stored}}
		if got := Group(group, c, Settings{Inventory: inv}, noon).Members[0].Status; got != stored {
			t.Errorf("a routine reconciliation has turned %s into %s", stored, got)
		}
	}
}
