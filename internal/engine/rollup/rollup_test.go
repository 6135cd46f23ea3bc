package rollup

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func is(status v1alpha1.Status) member.State {
	return member.State{Verdict: health.New(status, "Why", "detail"), Exists: status != v1alpha1.NotFound && status != v1alpha1.Unknown}
}

// fixture is a group of Pods named m0, m1… in the given states.
func fixture(states ...member.State) (*v1alpha1.ResourceGroup, []member.Member) {
	group := &v1alpha1.ResourceGroup{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Generation: 3}}
	var members []member.Member
	for i, state := range states {
		name := fmt.Sprint("m", i)
		group.Spec.Resources = append(group.Spec.Resources, v1alpha1.ObjectRef{Kind: "Pod", Name: name})
		members = append(members, member.Member{Key: identity.GKNN{GroupKind: schema.GroupKind{Kind: "Pod"}, Namespace: "ns", Name: name}, State: state})
	}
	return group, members
}

func applied(group *v1alpha1.ResourceGroup, strategy v1alpha1.Strategy, actuation v1alpha1.Actuation) {
	for _, ref := range group.Spec.Resources {
		group.Status.ResourceStatuses = append(group.Status.ResourceStatuses, v1alpha1.ResourceStatus{
			ObjectRef: ref, Status: v1alpha1.Unknown, Strategy: strategy, Actuation: actuation, Reconcile: v1alpha1.ReconcileTimeout,
		})
	}
}

func TestApplierFields(t *testing.T) {
	// strategy, actuation, live status → shown status, reconcile, the group's reason
	for _, row := range []string{
		"Apply Pending Current Unknown Pending ApplyUnfinished",
		"Apply Pending Failed Unknown Pending ApplyUnfinished",
		"Apply Pending NotFound NotFound Pending ApplyUnfinished",
		"Delete Pending Terminating Terminating Pending ApplyUnfinished",
		"Apply Skipped Current Unknown Skipped ComponentNotApplied",
		"Apply Failed InProgress Unknown Skipped ComponentNotApplied",
		"Delete Skipped NotFound NotFound Skipped ComponentNotApplied",
		"Apply Succeeded Current Current Succeeded AllCurrent",
		"Apply Succeeded InProgress InProgress Pending ComponentInProgress",
		"Apply Succeeded Unknown Unknown Timeout ComponentUnknown",
		"Apply Succeeded Failed Failed Failed ComponentFailed",
		"Apply Succeeded NotFound NotFound Failed ComponentNotFound",
		"Apply Succeeded Terminating Terminating Failed ComponentTerminating",
		"Delete Succeeded NotFound NotFound Succeeded AllCurrent",
		"Delete Succeeded Terminating Terminating Pending ComponentTerminating",
		"Delete Succeeded Unknown Unknown Timeout ComponentUnknown",
		"Delete Succeeded InProgress InProgress Failed ComponentInProgress",
		"Apply Skipped Current Current Succeeded AllCurrent mutation-ignored",
		"Apply Skipped InProgress InProgress Pending ComponentInProgress mutation-ignored",
		"Apply Failed Current Current Skipped AllCurrent mutation-ignored",
	} {
		f := strings.Fields(row)
		live := is(v1alpha1.Status(f[2]))
		live.MutationIgnored = len(f) == 7
		group, members := fixture(live)
		applied(group, v1alpha1.Strategy(f[0]), v1alpha1.Actuation(f[1]))
		status := Compute(group, members, noon).Status
		e := status.ResourceStatuses[0]
		if got, want := fmt.Sprintf("%s %s %s %s %s %s", e.Strategy, e.Actuation, live.Status, e.Status, e.Reconcile, status.Conditions[2].Reason), strings.Join(f[:6], " "); got != want {
			t.Errorf("got %s, want %s", got, row)
		}
		if live.Status != v1alpha1.Current && Cause(Explanation(e)) != "Why, detail" {
			t.Errorf("%s: the live cause is lost: %+v", row, e.Conditions)
		}
	}
}

func TestConditions(t *testing.T) {
	ignored := is(v1alpha1.Failed)
	ignored.Ignored = true
	for want, states := range map[string][]member.State{
		"False False True Current 0/0 ready":                                    nil,
		"False False True Current 1/1 ready":                                    {is(v1alpha1.Current), ignored},
		"False True False Failed 0/3 ready; Pod/m1: Why, detail (+2 more)":      {is(v1alpha1.NotFound), is(v1alpha1.Failed), is(v1alpha1.Failed)},
		"True False False InProgress 0/2 ready; Pod/m1: Why, detail (+1 more)":  {is(v1alpha1.Unknown), is(v1alpha1.InProgress)},
		"True False Unknown InProgress 1/2 ready; Pod/m1: Why, detail":          {is(v1alpha1.Current), is(v1alpha1.Unknown)},
		"False True False Failed 0/2 ready; Pod/m1: SubgroupCycle, its subgrou": {is(v1alpha1.Failed), Cycle()},
	} {
		group, members := fixture(states...)
		group.Status = Compute(group, members, noon).Status
		object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(group)
		if err != nil {
			t.Fatal(err)
		}
		c := group.Status.Conditions
		if order := c[0].Type + c[1].Type + c[2].Type; order != "ReconcilingStalledReady" {
			t.Errorf("order: %s", order)
		}
		read := health.Kstatus(&unstructured.Unstructured{Object: object}).Status
		if got := fmt.Sprint(c[0].Status, " ", c[1].Status, " ", c[2].Status, " ", read, " ", c[2].Message); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOwnershipIsShownAndDoesNotAffectReady(t *testing.T) {
	owned := func(inventory string) member.State {
		return member.Existing(&metav1.ObjectMeta{Annotations: map[string]string{v1alpha1.AnnotationOwningInventory: inventory}}, is(v1alpha1.Current).Verdict)
	}
	group, members := fixture(owned("ours"), owned("theirs"), owned(""))
	for label, want := range map[string]string{"": "  ", "ours": " True/Overlap Unknown/Unknown"} {
		group.Labels = map[string]string{v1alpha1.LabelInventoryID: label}
		status := Compute(group, members, noon).Status
		var got []string
		for _, entry := range status.ResourceStatuses {
			c := v1alpha1.FindCondition(entry.Conditions, v1alpha1.ConditionOwnershipOverlap)
			got = append(got, text.Join("/", string(c.Status), c.Reason))
		}
		if strings.Join(got, " ") != want || !status.Conditions[2].IsTrue() {
			t.Errorf("inventory %q: %q, %+v", label, got, status.Conditions[2])
		}
	}
}

func TestTimesMoveOnlyOnATransition(t *testing.T) {
	group, members := fixture(is(v1alpha1.InProgress))
	group.Status = Compute(group, members, noon).Status
	if again := Compute(group, members, noon.Add(time.Hour)).Status; Diff(&group.Status, &again) != Unchanged {
		t.Errorf("time alone changed the status: %+v", again)
	}
	members[0].Message = "other"
	if reworded := Compute(group, members, noon.Add(time.Hour)).Status; Diff(&group.Status, &reworded) != MessagesChanged {
		t.Errorf("a message changed more than messages: %+v", reworded)
	}
	members[0].State = is(v1alpha1.Failed)
	c := Compute(group, members, noon.Add(time.Hour)).Status.Conditions
	if !c[1].LastTransitionTime.Time.Equal(noon.Add(time.Hour)) || !c[2].LastTransitionTime.Time.Equal(noon) {
		t.Errorf("Stalled has changed and Ready has not: %+v", c)
	}
}

func TestReadyMessageIsOneShortLine(t *testing.T) {
	group, members := fixture(member.Placeholder(v1alpha1.Failed, "Why", strings.Repeat("é\n", 999)), is(v1alpha1.Failed))
	members[0].Key.Name = strings.Repeat("n\x1b", 200)
	message := Compute(group, members, noon).Status.Conditions[2].Message
	if len(message) > 256 || strings.ContainsAny(message, "\n\x1b") || !strings.Contains(message, "Why, é") || !strings.HasSuffix(message, "… (+1 more)") {
		t.Errorf("%d bytes: %q", len(message), message)
	}
}

func TestUnfinishedApplyIsNamed(t *testing.T) {
	group, members := fixture(is(v1alpha1.Current))
	applied(group, v1alpha1.StrategyApply, v1alpha1.ActuationPending)
	if ready := Compute(group, members, noon).Status.Conditions[2]; ready.Status != metav1.ConditionFalse || !strings.Contains(ready.Message, "the last apply did not finish") {
		t.Errorf("%+v", ready)
	}
}

func TestSubgroupCountsOnlyByAStatusThatIsUpToDate(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*v1alpha1.ResourceGroup)
		want   v1alpha1.Status
	}{
		"ready":    {func(*v1alpha1.ResourceGroup) {}, v1alpha1.Current},
		"new spec": {func(g *v1alpha1.ResourceGroup) { g.Generation++ }, v1alpha1.InProgress},
		"deleted":  {func(g *v1alpha1.ResourceGroup) { g.DeletionTimestamp = &metav1.Time{Time: noon} }, v1alpha1.Terminating},
		"disabled": {func(g *v1alpha1.ResourceGroup) {
			g.Annotations = map[string]string{v1alpha1.AnnotationStatus: v1alpha1.StatusDisabled}
		}, v1alpha1.Unknown},
		"being applied": {func(g *v1alpha1.ResourceGroup) {
			g.Status.ResourceStatuses = nil
			applied(g, v1alpha1.StrategyApply, v1alpha1.ActuationPending)
		}, v1alpha1.InProgress},
		"just applied": {func(g *v1alpha1.ResourceGroup) {
			g.Status.ResourceStatuses = nil
			applied(g, v1alpha1.StrategyApply, v1alpha1.ActuationSucceeded)
		}, v1alpha1.InProgress},
		"Config Sync's, healthy": {func(g *v1alpha1.ResourceGroup) { g.Status.Conditions = g.Status.Conditions[:2] }, v1alpha1.Current},
		"Config Sync's, missing a member": {func(g *v1alpha1.ResourceGroup) {
			g.Status.Conditions, g.Status.ResourceStatuses[0].Status = g.Status.Conditions[:2], v1alpha1.NotFound
		}, v1alpha1.InProgress},
	} {
		group, members := fixture(is(v1alpha1.Current))
		group.Status = Compute(group, members, noon).Status
		c.change(group)
		if got := VerdictOfGroup(group); got.Status != c.want {
			t.Errorf("%s: %+v, want %s", name, got, c.want)
		}
	}
}

func TestTruncationCutsInOrderAndIsStable(t *testing.T) {
	states := slices.Repeat([]member.State{is(v1alpha1.Current)}, 200)
	states = append(states, slices.Repeat([]member.State{member.Placeholder(v1alpha1.NotFound, "Why", strings.Repeat("x", 500))}, 19)...)
	group, members := fixture(append(states, is(v1alpha1.Failed))...)
	group.Status.ResourceStatuses = []v1alpha1.ResourceStatus{{ObjectRef: group.Spec.Resources[0], Strategy: v1alpha1.StrategyApply, Actuation: v1alpha1.ActuationSucceeded}}
	full := Compute(group, members, noon).Status

	for budget, wantEntries := range map[int]int{40_000: 220, 25_000: 220, 16_000: 21, 3_000: 7, 1: 1} {
		g := *group
		g.Status, _ = Truncate(full, group.Status, budget, noon)
		entries := g.Status.ResourceStatuses
		if len(entries) != wantEntries || budget > 1 && (Size(g.Status) > budget || entries[len(entries)-1].Status != v1alpha1.Failed) {
			t.Errorf("budget %d: %d entries in %d bytes, want %d", budget, len(entries), Size(g.Status), wantEntries)
		}
		if entries[0].Actuation == "" || !slices.Equal(g.Status.Conditions[:3], full.Conditions) {
			t.Errorf("budget %d: the applier's fields or the conditions were cut", budget)
		}
		if said := v1alpha1.FindCondition(g.Status.Conditions, v1alpha1.ConditionTruncated).IsTrue(); said != (budget < 40_000) {
			t.Errorf("budget %d: Truncated is %t", budget, said)
		}
		later := noon.Add(time.Hour)
		if again, _ := Truncate(Compute(&g, members, later).Status, g.Status, budget, later); Diff(&g.Status, &again) != Unchanged {
			t.Errorf("budget %d: a second pass would write again", budget)
		}
	}
}

func TestStoredCountIsTheOneThatWasComputed(t *testing.T) {
	ignored := is(v1alpha1.Current)
	ignored.Ignored = true
	group, members := fixture(append(slices.Repeat([]member.State{is(v1alpha1.Current)}, 50), ignored, is(v1alpha1.Failed))...)
	group.Spec.Resources = append(group.Spec.Resources, v1alpha1.ObjectRef{Group: "v1", Kind: "pods", Namespace: "ns", Name: "m0"})
	report := Compute(group, append(members, members[0]), noon)
	for _, budget := range []int{MaxSize, 2000} {
		group.Status, _ = Truncate(report.Status, group.Status, budget, noon)
		if got := StoredCount(group); got != (Count{Ready: 50, Total: 51}) || got != report.Count {
			t.Errorf("in %d bytes: %s, computed as %s", budget, got, report.Count)
		}
	}
}

func TestSinceMovesWithTheStatusOfAnEntry(t *testing.T) {
	group, members := fixture(is(v1alpha1.InProgress))
	group.Status = Compute(group, members, noon).Status
	members[0].State = is(v1alpha1.NotFound)
	for _, at := range []time.Time{noon.Add(time.Minute), noon.Add(time.Hour)} {
		group.Status = Compute(group, members, at).Status
		if since := Explanation(group.Status.ResourceStatuses[0]).LastTransitionTime; !since.Time.Equal(noon.Add(time.Minute)) {
			t.Errorf("at %s, NotFound since %s", at, since)
		}
	}
}
