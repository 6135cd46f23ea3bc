package scenario

import (
	"cmp"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	rulesv1alpha1 "github.com/resourcegroup-operator/resourcegroup-operator/api/rules/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/tenancy"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/members"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/related"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/recording"
)

// cluster is a tenancy.Reader over a scenario's objects. It reduces them with the watches' own code.
type cluster struct {
	*setup
	objects map[identity.GKNN]*unstructured.Unstructured
	// These hold what has been made of the objects, until one of them changes.
	states  map[identity.GKNN]member.State
	related *related.Listings
	rules   *health.Rules
	// removals has the Jobs whose deletion has been seen.
	removals map[identity.GKNN]*member.Removal
	// nested has the states of the sources that are judged by their own members.
	nested map[identity.GKNN]member.State
	// listing makes every lookup pending, as after a start.
	listing bool
	// read has the kinds that have been looked up, and missed the objects that were asked for by name and do not exist.
	read   sets.Set[string]
	missed sets.Set[identity.GKNN]
}

func newCluster(s *setup) *cluster {
	c := &cluster{
		setup: s, objects: map[identity.GKNN]*unstructured.Unstructured{}, states: map[identity.GKNN]member.State{}, rules: health.NewRules(nil),
		nested:   map[identity.GKNN]member.State{},
		removals: map[identity.GKNN]*member.Removal{}, read: sets.New[string](), missed: sets.New[identity.GKNN](),
	}
	c.related = related.NewListings(c.list)
	return c
}

func keyOf(obj *unstructured.Unstructured) identity.GKNN {
	return identity.GKNN{GroupKind: obj.GroupVersionKind().GroupKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

func (c *cluster) apply(change recording.Change) {
	key := keyOf(change.Object)
	if change.Deleted && key.Kind == "Job" {
		c.removals[key] = member.RemovalOf(c.stateOf(change.Object), change.At)
	}
	c.objects[key] = change.Object
	if change.Deleted {
		delete(c.objects, key)
	}
	delete(c.states, key)
	c.related.Forget(key.GroupKind)
	if key.Kind == rulesv1alpha1.Kind {
		c.compileRules()
	}
}

func (c *cluster) compileRules() {
	var rules []*rulesv1alpha1.HealthRule
	for _, obj := range c.all(schema.GroupKind{Group: rulesv1alpha1.Group, Kind: rulesv1alpha1.Kind}, "") {
		rules = append(rules, &rulesv1alpha1.HealthRule{})
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, rules[len(rules)-1]); err != nil {
			panic(err)
		}
	}
	c.rules = health.NewRules(rules)
	clear(c.states)
}

// all returns the objects of a kind in a namespace, or in all for "".
func (c *cluster) all(kind schema.GroupKind, namespace string) (found []unstructured.Unstructured) {
	for key, obj := range c.objects {
		if key.GroupKind == kind && cmp.Or(namespace, key.Namespace) == key.Namespace {
			found = append(found, *obj)
		}
	}
	return found
}

func (c *cluster) list(kind schema.GroupKind, namespace string) ([]unstructured.Unstructured, lookup.State) {
	if slices.Contains(c.Forbidden, kind.Kind) {
		return nil, lookup.Forbidden
	}
	if slices.Contains(c.Pending, kind.Kind) {
		return nil, lookup.Pending
	}
	return c.all(kind, namespace), lookup.Done
}

func (c *cluster) Find(feed lookup.Feed, namespace string, key lookup.Key) ([]*lookup.Object, lookup.State) {
	if feed.IsOwned {
		c.read.Insert("owned")
	} else {
		c.read.Insert(feed.GroupKind().Kind)
	}
	if c.listing {
		return nil, lookup.Pending
	}
	found, state := c.related.Find(feed, namespace, key)
	if len(found) == 0 && key == lookup.ByName(key.Name()) {
		c.missed.Insert(identity.GKNN{GroupKind: feed.GroupKind(), Namespace: namespace, Name: key.Name()})
	}
	return found, state
}

func (c *cluster) Catalog() *kinds.Catalog { return catalog() }

func (c *cluster) stateOf(obj *unstructured.Unstructured) member.State {
	return members.StateOf(obj, c.rules)
}

func (c *cluster) Member(_ kinds.Kind, key identity.GKNN) member.State {
	if state, isNested := c.nested[key]; isNested {
		return state
	}
	obj := c.objects[key]
	if obj == nil {
		c.missed.Insert(key)
		absent := member.Absent(key)
		absent.Removed = c.removals[key]
		return absent
	}
	if _, known := c.states[key]; !known {
		c.states[key] = c.stateOf(obj)
	}
	return c.states[key]
}

func (c *cluster) Subgroup(name types.NamespacedName) member.State {
	return c.Member(kinds.Kind{}, kinds.GroupKey(name))
}

func (c *cluster) SubgroupsOf(types.NamespacedName) []types.NamespacedName { return nil }

func (c *cluster) inventory(source v1alpha1.ObjectRef, policy tenancy.Policy, forWait bool) (*inventory.Inventory, error) {
	sees := func(other v1alpha1.ObjectRef, consent member.Consent) (bool, error) {
		return !policy.NeedsConsent(source.Namespace, other.Namespace) || tenancy.IsConsentFor(consent, source), nil
	}
	records := func(storage inventory.Storage, source v1alpha1.ObjectRef) ([]*inventory.Record, error) {
		if _, isHelm := storage.Tool.(helm.Tool); isHelm {
			storage.Tool = helm.Tool{Detailed: forWait}
		}
		return c.records(storage, source)
	}
	return inventory.Reader{Records: records, Sees: sees, ForWait: forWait}.Read(tools.Storage(), source)
}

func (c *cluster) records(storage inventory.Storage, source v1alpha1.ObjectRef) (records []*inventory.Record, _ error) {
	if storage.IsObject() && slices.Contains(c.Forbidden, storage.Kind.Kind) {
		return nil, apierrors.NewForbidden(schema.GroupResource{Resource: storage.Kind.Kind}, source.Name, errors.New("no rule allows it"))
	}
	for _, obj := range c.all(storage.Kind, source.Namespace) {
		var watched metav1.Object = &obj
		if storage.IsObject() && !storage.IsReadInFull() {
			watched = meta.AsPartialObjectMetadata(&obj)
		}
		if record := storage.Tool.Decode(watched); record.Source.Name == source.Name {
			records = append(records, record)
		}
	}
	return records, nil
}
