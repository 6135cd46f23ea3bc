package observe

import (
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/tenancy"
)

func withSource(members ...string) (*v1alpha1.ResourceGroup, *inventory.Inventory) {
	group := groupOf(members...)
	inv := &inventory.Inventory{Source: helm.Ref("ns", "shop"), State: member.Placeholder(v1alpha1.Current, "", "")}
	group.Spec.Resources = append(group.Spec.Resources, inv.Source)
	return group, inv
}

func TestForgedReleaseCannotTellWhatExistsElsewhere(t *testing.T) {
	c := newCluster()
	healthy := member.State{Verdict: health.Verdict{Status: v1alpha1.Current}, Exists: true}
	c.members["Secret/own"], c.members["Secret/theirs"], c.members["StorageClass/fast"] = healthy, healthy, healthy
	healthy.DeployedFrom = "ns"
	c.members["Secret/released"] = healthy
	c.links = map[string][]string{"back": {"app"}}
	group, inv := withSource("Secret/absent@other", "Secret/theirs@other", "StorageClass/fast", "ResourceGroup/back@other", "Secret/own", "Secret/released@other")
	seen := Group(group, c, Settings{Inventory: inv, Tenancy: tenancy.Policy{RequireConsent: true}}, noon)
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

func TestRemovedJobKeepsItsFailureThoughTheReleaseIsDeployed(t *testing.T) {
	group, inv := withSource("Job/migrate")
	inv.WhenAbsent(group.Spec.Resources[0], v1alpha1.Current, "", "")
	c := newCluster()
	c.members["Job/migrate"] = member.State{Exists: true, Verdict: health.Verdict{Status: v1alpha1.Failed, IsFinal: true, Reason: "BackoffLimitExceeded", Expires: noon}}
	for range 2 {
		group.Status = rollup.Compute(group, Group(group, c, Settings{Inventory: inv}, noon).Members, noon).Status
		if !rollup.Stalled(&group.Status).IsTrue() {
			t.Fatalf("got %+v", group.Status)
		}
		clear(c.members)
	}
}

func TestRemovedJobIsRememberedWhileItCannotBeSeen(t *testing.T) {
	for _, outcome := range []health.Verdict{health.Current(), health.Final("BackoffLimitExceeded", "")} {
		group, c, ended := groupOf("Job/migrate"), newCluster(), member.State{Verdict: outcome, Exists: true}
		ended.Expires = noon
		unseen, gone := member.Syncing(schema.GroupResource{}), member.Absent(identity.GKNN{})
		for i, state := range []member.State{ended, unseen, gone, unseen, unseen, gone} {
			c.members["Job/migrate"] = state
			group.Status = rollup.Compute(group, Group(group, c, defaults(), noon).Members, noon).Status
			entry, want := group.Status.ResourceStatuses[0], ended
			if state == unseen {
				want = unseen
			}
			if entry.Status != want.Status || rollup.Explanation(entry).Reason != want.Reason {
				t.Fatalf("%s, step %d: %+v", outcome.Status, i, entry)
			}
		}
	}
}

func TestRetryOfAPlainMemberIsNoRecovery(t *testing.T) {
	group, c := groupOf("Widget/far"), newCluster()
	for i, step := range []struct {
		live health.Verdict
		want v1alpha1.Status
	}{
		{health.Verdict{Status: v1alpha1.Failed, IsFinal: true, Attempt: health.Attempt{ID: "a;"}}, v1alpha1.Failed},
		{health.Verdict{Status: v1alpha1.Current, Attempt: health.Attempt{ID: "a;", Running: true}}, v1alpha1.Failed},
		{health.Verdict{Status: v1alpha1.InProgress, Attempt: health.Attempt{ID: "b;", Running: true}}, v1alpha1.InProgress},
	} {
		c.members["Widget/far"] = member.State{Exists: true, Verdict: step.live}
		group.Status = rollup.Compute(group, Group(group, c, defaults(), noon).Members, noon).Status
		if got := group.Status.ResourceStatuses[0].Status; got != step.want {
			t.Errorf("step %d: %s", i, got)
		}
	}
}

func TestHiddenHookSaysHowToSeeItsFailure(t *testing.T) {
	group, inv := withSource("Job/migrate@other")
	inv.AddHook(group.Spec.Resources[0], inventory.Hook{Failed: true})
	m := Group(group, newCluster(), Settings{Inventory: inv, Tenancy: tenancy.Policy{RequireConsent: true}}, noon).Members[0]
	if m.Status != v1alpha1.NotFound || !strings.Contains(m.Message, "the hook has failed; to see how it ended, annotate the namespace other") {
		t.Errorf("got %+v", m.Verdict)
	}
}
