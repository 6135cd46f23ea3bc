package observe

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/tenancy"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// cluster is a Reader with members and nothing else. It notes what is asked of it. Verdicts are tested in test/scenario.
type cluster struct {
	members map[string]member.State
	links   map[string][]string
	asked   sets.Set[string]
}

func newCluster() *cluster {
	return &cluster{members: map[string]member.State{}, links: map[string][]string{}, asked: sets.New[string]()}
}

func apiGroupOf(kind string) string {
	return map[string]string{"Job": "batch", "ResourceGroup": "kpt.dev", "Widget": "x.test", "StorageClass": "storage.k8s.io"}[kind]
}

func (c *cluster) Catalog() *kinds.Catalog {
	var groups []*metav1.APIGroup
	var lists []*metav1.APIResourceList
	for kind := range strings.FieldsSeq("Job ResourceGroup Widget StorageClass Secret Namespace") {
		// Each kind gets a version of its own, which spares merging them.
		version := schema.GroupVersion{Group: apiGroupOf(kind), Version: kind}
		groups = append(groups, &metav1.APIGroup{Name: version.Group, PreferredVersion: metav1.GroupVersionForDiscovery{GroupVersion: version.String()}})
		lists = append(lists, &metav1.APIResourceList{GroupVersion: version.String(), APIResources: []metav1.APIResource{
			{Kind: kind, Name: strings.ToLower(kind) + "s", Namespaced: kind != "StorageClass", Verbs: []string{"list", "watch"}},
		}})
	}
	return kinds.NewCatalog(groups, lists, nil, nil)
}

func (c *cluster) Member(_ kinds.Kind, key identity.GKNN) member.State {
	c.asked.Insert(key.Kind + "/" + key.Name)
	if state, exists := c.members[key.Kind+"/"+key.Name]; exists {
		return state
	}
	return member.Absent(key)
}

func (c *cluster) Subgroup(name types.NamespacedName) member.State {
	return c.Member(kinds.Kind{}, identity.GKNN{GroupKind: kinds.ResourceGroupKind(), Namespace: name.Namespace, Name: name.Name})
}

func (c *cluster) SubgroupsOf(name types.NamespacedName) (links []types.NamespacedName) {
	for _, child := range c.links[name.Name] {
		links = append(links, types.NamespacedName{Namespace: name.Namespace, Name: child})
	}
	return links
}

func (c *cluster) Find(kind lookup.Feed, _ string, _ lookup.Key) ([]*lookup.Object, lookup.State) {
	c.asked.Insert(kind.Kind)
	return nil, lookup.Done
}

func defaults() Settings { return Settings{Timing: health.DefaultTiming()} }

// groupOf reads members as "Kind/name" or "Kind/name@namespace".
func groupOf(members ...string) *v1alpha1.ResourceGroup {
	group := &v1alpha1.ResourceGroup{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "app"}}
	for _, short := range members {
		kind, name, _ := strings.Cut(short, "/")
		name, namespace, _ := strings.Cut(name, "@")
		group.Spec.Resources = append(group.Spec.Resources, v1alpha1.ObjectRef{Group: apiGroupOf(kind), Kind: kind, Namespace: namespace, Name: name})
	}
	return group
}

func reasons(seen Observation) (all []string) {
	for _, m := range seen.Members {
		all = append(all, cmp.Or(m.Reason, string(m.Status)))
	}
	return all
}

func TestOnlySubgroupsThatLeadBackAreOnTheCycle(t *testing.T) {
	c := newCluster()
	c.links = map[string][]string{"up": {"far"}, "far": {"app"}, "aside": {"loop"}, "loop": {"aside"}}
	c.members["ResourceGroup/aside"] = member.Placeholder(v1alpha1.Current, "", "")
	seen := Group(groupOf("ResourceGroup/up", "ResourceGroup/aside", "ResourceGroup/app", "ResourceGroup/none"), c, Settings{}, noon)
	if diff := gocmp.Diff([]string{"SubgroupCycle", "Current", "SubgroupCycle", "NotFound"}, reasons(seen)); diff != "" {
		t.Error(diff)
	}
	if c.asked.HasAny("ResourceGroup/up", "ResourceGroup/app") {
		t.Errorf("a reader that observes subgroups would never return: asked for %v", c.asked)
	}
}

func TestWhatTenancyRefusesIsNotRead(t *testing.T) {
	for want, policy := range map[string]tenancy.Policy{
		"CrossNamespaceRef":   {SameNamespaceOnly: true},
		"NamespaceNotWatched": {Watched: []string{"ns"}},
		"NotFound":            {SameNamespaceOnly: true, Trusted: []string{"ns"}},
	} {
		c := newCluster()
		seen := Group(groupOf("Secret/a@other", "StorageClass/b", "ResourceGroup/c@other"), c, Settings{Tenancy: policy}, noon)
		if got := reasons(seen); !slices.Equal(got, []string{want, want, want}) || (len(c.asked) > 0) != (want == "NotFound") {
			t.Errorf("%+v: got %v, and asked for %v", policy, got, c.asked)
		}
	}
}

// countingCluster counts the members that are read.
type countingCluster struct {
	*cluster
	read int
}

func (c *countingCluster) Member(kind kinds.Kind, key identity.GKNN) member.State {
	c.read++
	return c.cluster.Member(kind, key)
}

func TestObjectThatIsListedManyTimesIsJudgedOnce(t *testing.T) {
	c, group := &countingCluster{cluster: newCluster()}, groupOf("Secret/a", "secrets/a", "Secret/b", "Secret/a@ns")
	c.members["Secret/a"], c.members["ResourceGroup/sub"] = member.Placeholder(v1alpha1.Current, "", ""), member.Placeholder(v1alpha1.Failed, "", "")
	group.Spec.Subgroups = []v1alpha1.GroupRef{{Name: "sub"}}
	if got := reasons(Group(group, c, Settings{}, noon)); !slices.Equal(got, []string{"Current", "Current", "NotFound", "Current", "NotReady"}) || c.read != 2 {
		t.Errorf("got %v from %d reads", got, c.read)
	}
}

func TestIgnoredItemThatIsNoMemberIsQuotedAsWritten(t *testing.T) {
	group := groupOf("Job/seed", "Job/migrate")
	group.Annotations = map[string]string{v1alpha1.AnnotationIgnoreMembers: "job/seed,\n Job/sead, "}
	seen := Group(group, newCluster(), Settings{}, noon)
	if !seen.Members[0].Ignored || seen.Members[1].Ignored {
		t.Errorf("got %+v", seen.Members)
	}
	warning := v1alpha1.FindCondition(seen.GroupConditions, v1alpha1.ConditionWarning)
	if warning.Reason != v1alpha1.ReasonInvalidAnnotation || !strings.Contains(warning.Message, `has "Job/sead"`) {
		t.Errorf("got %+v", warning)
	}
}

func TestObservationHasTheFirstDeadlineAndKnowsOfListings(t *testing.T) {
	c := newCluster()
	for name, after := range map[string]time.Duration{"past": -time.Second, "soon": time.Second, "late": time.Minute} {
		c.members["Widget/"+name] = member.State{Verdict: health.Verdict{Status: v1alpha1.InProgress, Deadline: noon.Add(after), Later: v1alpha1.Current}}
	}
	c.members["Secret/s"] = member.Syncing(schema.GroupResource{})
	seen := Group(groupOf("Widget/late", "Widget/soon", "Widget/past", "Secret/s"), c, Settings{}, noon)
	if got := reasons(seen); !slices.Equal(got, []string{"InProgress", "InProgress", "Current", "Syncing"}) || !seen.Syncing || !seen.Deadline.Equal(noon.Add(time.Second)) {
		t.Errorf("got %v in %+v", got, seen)
	}
}

func TestStatusTellsOfTheFlagsAndNotOfTheAnnotations(t *testing.T) {
	group, flags := groupOf(), health.Timing{FailAfter: health.Never, MinUptime: time.Minute}
	group.Annotations = map[string]string{v1alpha1.AnnotationFailAfter: "1m"}
	seen := Group(group, newCluster(), Settings{Timing: flags}, noon)
	status := rollup.Compute(group, seen.Members, noon, seen.GroupConditions...).Status
	if published := rollup.TimingOf(&status); published != flags {
		t.Errorf("got %+v", published)
	}
}
