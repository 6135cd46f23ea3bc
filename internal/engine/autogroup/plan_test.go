package autogroup

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// cluster is a Reader whose contents a test sets.
type cluster struct {
	*testing.T
	Settings
	sources  map[v1alpha1.ObjectRef]*inventory.Record
	errs     map[v1alpha1.ObjectRef]error
	managers []v1alpha1.ObjectRef
	excluded string
	groups   map[types.NamespacedName]*v1alpha1.ResourceGroup
}

func newCluster(t *testing.T) *cluster {
	return &cluster{
		T: t, Settings: Settings{Tools: tools.Names(), Manages: func(*v1alpha1.ResourceGroup) bool { return true }},
		sources: map[v1alpha1.ObjectRef]*inventory.Record{}, errs: map[v1alpha1.ObjectRef]error{},
		groups: map[types.NamespacedName]*v1alpha1.ResourceGroup{},
	}
}

func (c *cluster) Catalog() *kinds.Catalog {
	version := metav1.GroupVersionForDiscovery{GroupVersion: "v1", Version: "v1"}
	return kinds.NewCatalog([]*metav1.APIGroup{{PreferredVersion: version}},
		[]*metav1.APIResourceList{{GroupVersion: "v1", APIResources: []metav1.APIResource{{Name: "nodes", Kind: "Node"}}}}, nil, nil)
}
func (c *cluster) Sources() inventory.Reader {
	return inventory.Reader{Records: func(_ inventory.Storage, ref v1alpha1.ObjectRef) ([]*inventory.Record, error) {
		return slices.DeleteFunc([]*inventory.Record{c.sources[ref]}, func(r *inventory.Record) bool { return r == nil }), c.errs[ref]
	}}
}
func (c *cluster) ManagedBy(v1alpha1.ObjectRef) ([]v1alpha1.ObjectRef, bool) {
	return c.managers, true
}
func (c *cluster) Namespace(name string) (Namespace, bool) {
	return Namespace{OptedOut: name == c.excluded}, true
}
func (c *cluster) Group(name types.NamespacedName) *v1alpha1.ResourceGroup { return c.groups[name] }
func (c *cluster) OwnSpec(name types.NamespacedName) *v1alpha1.ResourceGroupSpec {
	return OwnSpec(c.groups[name])
}

// ref reads "Kind/name" or "Kind/name@namespace".
func ref(short string) v1alpha1.ObjectRef {
	formatted, namespace, _ := strings.Cut(short, "@")
	if source, ok := ParseRef(cmp.Or(namespace, "ns"), formatted); ok {
		return source
	}
	kind, name, _ := strings.Cut(formatted, "/")
	return v1alpha1.ObjectRef{Group: map[string]string{v1alpha1.Kind: v1alpha1.Group}[kind], Kind: kind, Namespace: cmp.Or(namespace, "ns"), Name: name}
}

// add makes a healthy source.
func (c *cluster) add(source string, members ...string) *inventory.Inventory {
	inv := &inventory.Inventory{Source: ref(source), State: member.Placeholder(v1alpha1.Current, "", ""), Revision: "1"}
	for _, short := range members {
		inv.Members = append(inv.Members, ref(short))
	}
	c.sources[inv.Source] = &inventory.Record{Source: inv.Source, Body: inv}
	return inv
}

func (c *cluster) shop() *v1alpha1.ResourceGroup {
	return c.groups[types.NamespacedName{Namespace: "ns", Name: "helm-shop"}]
}

// expect carries out a source's plan, and checks what it did.
func (c *cluster) expect(source, want string) Plan {
	c.Helper()
	plan, err := Decide(ref(source), c, c.Settings)
	var did []string
	for _, group := range plan.Delete {
		did = append(did, "delete "+group.Name)
		delete(c.groups, types.NamespacedName{Namespace: group.Namespace, Name: group.Name})
	}
	if group := plan.Write; group != nil {
		did = append(did, group.Name+":")
		for _, listed := range group.Spec.Refs() {
			did = append(did, FormatRef(listed))
		}
		c.groups[types.NamespacedName{Namespace: group.Namespace, Name: group.Name}] = group
	}
	if got := strings.Join(did, " "); got != want || err != nil {
		c.Errorf("%s: got %q, %v; want %q", source, got, err, want)
	}
	return plan
}

func second(source string) string { return Names(ref(source))[1] }

func TestGroupFollowsItsSourceAndKeepsWhatUsersAdd(t *testing.T) {
	c := newCluster(t)
	c.add("Release/shop", "Secret/b", "Node/a")
	c.expect("Release/shop", "helm-shop: Release/shop Node/a Secret/b")
	c.expect("Release/shop", "")
	if namespace := c.shop().Spec.Resources[1].Namespace; namespace != "" {
		t.Errorf("a Node is in %s", namespace)
	}

	edited := c.shop()
	edited.Spec, edited.Annotations = v1alpha1.ResourceGroupSpec{}, map[string]string{"mine": "yes"}
	c.expect("Release/shop", "helm-shop: Release/shop Node/a Secret/b")
	if diff := gocmp.Diff(map[string]string{"mine": "yes", v1alpha1.AnnotationSourceObject: "Release/shop"}, c.shop().Annotations); diff != "" {
		t.Error(diff)
	}

	delete(c.sources, ref("Release/shop"))
	for _, c.errs[ref("Release/shop")] = range []error{inventory.ErrNotRead, errors.New("down")} {
		if plan := c.expect("Release/shop", ""); !plan.Desired.Inventory.Unread {
			t.Error("a source that cannot be read is judged")
		}
	}
	clear(c.errs)
	c.expect("Release/shop", "delete helm-shop")
}

func TestNamesAreValidAndUnique(t *testing.T) {
	c := newCluster(t)
	c.groups[types.NamespacedName{Namespace: "ns", Name: "helm-mine"}] = &v1alpha1.ResourceGroup{}
	c.add("Release/mine")
	c.expect("Release/mine", second("Release/mine")+": Release/mine")
	c.add("Release/own", "ResourceGroup/helm-own")
	c.expect("Release/own", second("Release/own")+": Release/own ResourceGroup/helm-own")
	c.add("HelmRelease/app")
	c.add("Kustomization/app")
	c.expect("HelmRelease/app", second("HelmRelease/app")+": HelmRelease/app")
	c.expect("Kustomization/app", "flux-app: Kustomization/app")

	seen := sets.New[string]()
	for _, name := range []string{"My_App", "my_app", "my.", strings.Repeat("a.", 126) + "a", strings.Repeat("a.", 126) + "b"} {
		for _, got := range Names(ref("Application/" + name)) {
			if len(content.IsDNS1123Subdomain(got)) > 0 || seen.Has(got) {
				t.Errorf("%s gets the name %s", name, got)
			}
			seen.Insert(got)
		}
	}
}

func TestWhatGetsNoGroup(t *testing.T) {
	for why, change := range map[string]func(*cluster){
		"it opts out":           func(c *cluster) { c.sources[ref("Release/shop")].OptedOut = true },
		"its namespace does":    func(c *cluster) { c.excluded = "ns" },
		"it is a HelmRelease's": func(c *cluster) { c.managers = []v1alpha1.ObjectRef{ref("HelmRelease/shop@flux")} },
	} {
		t.Run(why, func(t *testing.T) {
			c := newCluster(t)
			c.add("Release/shop")
			c.expect("Release/shop", "helm-shop: Release/shop")
			change(c)
			c.expect("Release/shop", "delete helm-shop")
			c.expect("Release/shop", "")
		})
	}
	c := newCluster(t)
	c.add("Release/shop")
	c.managers, c.Tenancy.SameNamespaceOnly = []v1alpha1.ObjectRef{ref("HelmRelease/shop@tenant")}, true
	c.expect("Release/shop", "helm-shop: Release/shop")
}

func TestOnlyTheShardThatMatchesWrites(t *testing.T) {
	c := newCluster(t)
	c.add("Release/shop")
	c.Manages = func(group *v1alpha1.ResourceGroup) bool { return group.Labels["shard"] == "b" }
	c.expect("Release/shop", "")
	c.Manages = func(group *v1alpha1.ResourceGroup) bool { return group.Labels["shard"] != "b" }
	c.expect("Release/shop", "helm-shop: Release/shop")
	c.shop().Labels["shard"] = "b"
	c.add("Release/shop", "Secret/new")
	c.expect("Release/shop", "")
	clear(c.sources)
	c.expect("Release/shop", "")
}

func TestListedSourcesBecomeSubgroupsUnlessTheyLeadBack(t *testing.T) {
	c := newCluster(t)
	c.add("Kustomization/root", "Kustomization/root", "Kustomization/back", "Kustomization/absent", "HelmRelease/app", "Application/far", "Application/out")
	c.add("Kustomization/back", "Kustomization/deep")
	c.add("Kustomization/deep", "Kustomization/back", "Kustomization/root")
	c.add("HelmRelease/app").State.Ignored = true
	c.add("Application/far").State.Reason = v1alpha1.ReasonOtherCluster
	c.add("Application/out")
	c.sources[ref("Application/out")].OptedOut = true
	plan := c.expect("Kustomization/root", "flux-root: Kustomization/root Application/far Application/out Kustomization/absent Kustomization/back ResourceGroup/flux-app")
	if !plan.Desired.Inventory.Ignored.Has(ref("ResourceGroup/flux-app")) || len(plan.Write.Spec.Subgroups) != 1 {
		t.Errorf("got %+v", plan.Desired)
	}

	c.Tenancy.RequireConsent = true
	// A release may be forged, so that it must not tell whether an object exists elsewhere.
	c.add("Application/theirs@argocd")
	c.add("Application/ours@argocd").State.DeployedFrom = "ns"
	c.add("Release/apps", "Application/theirs@argocd", "Application/ours@argocd")
	c.expect("Release/apps", "helm-apps: Release/apps Application/theirs ResourceGroup/argocd-ours")
}

func TestListThatCannotBeUsed(t *testing.T) {
	c := newCluster(t)
	c.add("Application/app", "Secret/a")
	c.expect("Application/app", "argocd-app: Application/app Secret/a")
	c.add("Application/app", "Secret/b").MembersUnknown = true
	c.expect("Application/app", "")

	huge := c.add("Application/app")
	for i := range maxSpec / 50 {
		huge.Members = append(huge.Members, ref(fmt.Sprint("Secret/", i)))
	}
	if state := c.expect("Application/app", "argocd-app: Application/app").Desired.Inventory.State; state.Status != v1alpha1.Unknown || state.Reason != v1alpha1.ReasonInventoryTooLarge {
		t.Errorf("got %+v", state)
	}
}

func TestOnlyTheSourcesOwnSpecIsJudged(t *testing.T) {
	c := newCluster(t)
	c.add("Release/shop", "Secret/a")
	desired := c.expect("Release/shop", "helm-shop: Release/shop Secret/a").Desired
	follow := func(enabled []string, members ...string) string {
		group := c.shop().DeepCopy()
		group.Spec.Resources = nil
		for _, short := range members {
			group.Spec.Resources = append(group.Spec.Resources, ref(short))
		}
		inv, judge := InventoryFor(group, enabled, func(v1alpha1.ObjectRef) *DesiredGroup { return desired })
		if inv == nil {
			return fmt.Sprint("plain ", judge)
		}
		return cmp.Or(inv.State.Reason, string(inv.State.Status))
	}
	got := []string{follow(tools.Names(), "Release/shop", "Secret/a"), follow(tools.Names(), "Release/shop"), follow(tools.Names()), follow(nil, "Release/shop", "Secret/a"), follow(nil)}
	if diff := gocmp.Diff([]string{"Current", "Syncing", "plain false", "SourceNotFollowed", "plain true"}, got); diff != "" {
		t.Error(diff)
	}

	// The spec of the next revision can be seen before its desired group is.
	c.add("Release/shop", "Secret/a").Revision = "2"
	c.expect("Release/shop", "helm-shop: Release/shop Secret/a")
	if got := follow(tools.Names(), "Release/shop", "Secret/a"); got != "Syncing" {
		t.Errorf("a verdict on the last revision is %s for this one", got)
	}
}

func TestGroupOutlastsDoubtAndEdits(t *testing.T) {
	c := newCluster(t)
	c.add("HelmRelease/app")
	c.expect("HelmRelease/app", "flux-app: HelmRelease/app").Write.Annotations = nil
	c.expect("Kustomization/app", "")
	c.expect("HelmRelease/app", "flux-app: HelmRelease/app")
	c.add("HelmRelease/app", "ResourceGroup/flux-app")
	c.expect("HelmRelease/app", "")

	// In mid-listing, an old revision can pass for the newest.
	c.sources[ref("HelmRelease/app")].OptedOut, c.errs[ref("HelmRelease/app")] = true, inventory.ErrNotRead
	c.expect("HelmRelease/app", "")
}
