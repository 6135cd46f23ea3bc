package tenancy

import (
	"crypto/sha1"
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// cluster has one member, in the namespace "there". The group is "app" in the namespace "own".
type cluster struct {
	Reader
	consent member.Consent
	holders []lookup.Holder
	lookup  lookup.State
}

func (cluster) Catalog() *kinds.Catalog { return &kinds.Catalog{} }

func (c cluster) Member(kinds.Kind, identity.GKNN) member.State {
	state := member.Placeholder(v1alpha1.Failed, "Shown", "")
	state.Consent = c.consent
	return state
}

func (c cluster) Find(lookup.Feed, string, lookup.Key) (found []*lookup.Object, _ lookup.State) {
	for _, holder := range c.holders {
		found = append(found, &lookup.Object{Holder: &holder})
	}
	return found, c.lookup
}

// reason is that of the member. source is the kind of the group's source, if it has one.
func (c cluster) reason(id, source string) string {
	group := &v1alpha1.ResourceGroup{ObjectMeta: metav1.ObjectMeta{Namespace: "own", Name: "app", Labels: map[string]string{v1alpha1.LabelInventoryID: id}}}
	var inv *inventory.Inventory
	if source != "" {
		inv = &inventory.Inventory{Source: identity.GKNN{GroupKind: schema.ParseGroupKind(source), Namespace: "own", Name: "app"}.Ref()}
	}
	gate := Policy{RequireConsent: true, Trusted: []string{"platform"}}.GateFor(group, inv, c)
	return gate.Member(kinds.Kind{}, identity.GKNN{GroupKind: schema.GroupKind{Kind: "Pod"}, Namespace: "there", Name: "web"}).Reason
}

func TestMemberIsShownByTheMarkOfItsTool(t *testing.T) {
	const flux, argo = "Kustomization.kustomize.toolkit.fluxcd.io", "Application.argoproj.io"
	for _, test := range []struct {
		source, metadata string
		shown            bool
	}{
		{flux, "", false},
		{flux, "labels: {kustomize.toolkit.fluxcd.io/namespace: own}", true},
		{flux, "labels: {kustomize.toolkit.fluxcd.io/namespace: owner}", false},
		{flux, "labels: {helm.toolkit.fluxcd.io/namespace: own}, annotations: {meta.helm.sh/release-namespace: there}", true},
		{flux, "labels: {resourceset.fluxcd.controlplane.io/namespace: own}", true},
		{flux, "annotations: {argocd.argoproj.io/tracking-id: 'own_app:/Pod:there/web'}", false},
		{argo, "annotations: {argocd.argoproj.io/tracking-id: 'own_app:/Pod:there/web'}", true},
		{argo, "annotations: {argocd.argoproj.io/tracking-id: 'app:/Pod:there/web'}", true},
		{argo, "annotations: {argocd.argoproj.io/tracking-id: 'there_app:/Pod:there/web'}", false},
		{argo, "labels: {app.kubernetes.io/instance: own_app}", true},
		{argo, "labels: {app.kubernetes.io/instance: app}, managedFields: [{manager: argocd-controller}]", true},
		{argo, "labels: {app.kubernetes.io/instance: app}, managedFields: [{manager: helm}]", false},
	} {
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{kind: Pod, metadata: {"+test.metadata+"}}"), obj); err != nil {
			t.Fatal(err)
		}
		c := cluster{consent: member.ConsentOf(obj), holders: []lookup.Holder{{Namespace: "own", Name: "app"}}}
		if got := c.reason("", test.source); (got == "Shown") != test.shown {
			t.Errorf("%s with %s: got %s", test.source, test.metadata, got)
		}
	}
}

func TestCopiedInventoryIDOpensNothing(t *testing.T) {
	derived := func(namespace string) string { return fmt.Sprintf("%x-1700000000", sha1.Sum([]byte(namespace+":app"))) }
	rival := func(namespace string, created int64) []lookup.Holder {
		return []lookup.Holder{{Namespace: namespace, Name: "app", Created: created}}
	}
	// The group was created at 10, and the member at 20.
	for name, test := range map[string]struct {
		id     string
		rivals []lookup.Holder
		shown  bool
	}{
		"its only holder":                         {"chosen", nil, true},
		"a second group in its own namespace":     {"chosen", []lookup.Holder{{Namespace: "own", Name: "old"}}, true},
		"a later copy elsewhere":                  {"chosen", rival("other", 30), true},
		"an older holder":                         {"chosen", rival("other", 5), false},
		"a holder that may have made the member":  {"chosen", rival("other", 15), false},
		"a holder in the member's namespace":      {"chosen", rival("there", 30), false},
		"a holder in a trusted namespace":         {"chosen", rival("platform", 30), false},
		"kpt has derived it from the group":       {derived("own"), rival("there", 5), true},
		"kpt has derived it from another":         {derived("other"), rival("other", 30), false},
		"Config Sync has derived it":              {"own_app", rival("there", 5), true},
		"a guess at one whose group has now gone": {"there_repo-sync", nil, false},
	} {
		c := cluster{consent: member.Consent{Inventory: test.id, Created: 20}, holders: slices.Concat(rival("own", 10), test.rivals)}
		if got := c.reason(test.id, ""); (got == "Shown") != test.shown {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestMemberIsHiddenUntilTheHoldersOfItsIDAreKnown(t *testing.T) {
	for lookup, want := range map[lookup.State]string{lookup.Pending: v1alpha1.ReasonSyncing, lookup.Forbidden: v1alpha1.ReasonCrossNamespaceRef} {
		if got := (cluster{consent: member.Consent{Inventory: "id"}, lookup: lookup}).reason("id", ""); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
