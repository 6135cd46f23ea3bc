package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// find asks for all that it needs before it gives up on any, so that they are read side by side.
func (t *targets) find(s *live.Snapshot) (all []target, failure error) {
	note := func(err error) {
		if failure == nil || errors.Is(failure, live.ErrNotRead) && err != nil {
			failure = err
		}
	}
	if t.files != nil {
		all = append(all, target{title: t.input.String(), ref: v1alpha1.ObjectRef{Kind: "Manifests", Namespace: t.namespace, Name: t.input.String()}, inventory: t.files})
	}
	for _, arg := range t.args {
		found, err := t.findNamed(s, arg)
		note(err)
		all = append(all, found)
	}
	if t.selects() {
		namespace := t.namespace
		if t.allNamespaces {
			namespace = metav1.NamespaceAll
		}
		groups, err := s.AllStored(namespace, t.selector)
		note(err)
		for _, group := range groups {
			found := t.groupTarget(types.NamespacedName{Namespace: group.Namespace, Name: group.Name})
			found.stored, found.selected = group, true
			all = append(all, found)
		}
	}
	seen := sets.New[v1alpha1.ObjectRef]()
	return slices.DeleteFunc(all, func(found target) bool {
		repeated := seen.Has(found.ref)
		seen.Insert(found.ref)
		return repeated
	}), failure
}

func (t *targets) groupTarget(key types.NamespacedName) target {
	found := target{title: key.Name, ref: v1alpha1.GroupRef{Namespace: key.Namespace, Name: key.Name}.ObjectRef()}
	if t.allNamespaces || key.Namespace != t.namespace {
		found.title = key.String()
	}
	return found
}

func (t *targets) findGroup(s *live.Snapshot, key types.NamespacedName) (found target, err error) {
	found = t.groupTarget(key)
	found.stored, err = s.Stored(key)
	if errors.Is(err, live.ErrNoCRD) {
		found.missing, err = fmt.Sprintf("no ResourceGroup %q, since %v; without one, name helm/NAME, TYPE/NAME, -f FILE or -k DIR", key.Name, err), nil
	} else if err == nil && found.stored == nil {
		found.missing = fmt.Sprintf("no ResourceGroup %q in namespace %s", key.Name, key.Namespace)
	}
	return found, err
}

func (t *targets) findNamed(s *live.Snapshot, arg string) (target, error) {
	first, name, qualified := strings.Cut(arg, "/")
	if !qualified {
		return t.findGroup(s, types.NamespacedName{Namespace: t.namespace, Name: arg})
	}
	if isGroupType(first) {
		return t.findGroup(s, types.NamespacedName{Namespace: t.namespace, Name: name})
	}
	catalog, err := s.Catalog()
	if err != nil {
		return target{}, err
	}
	// A type with a dot cannot be a namespace, so that spelling means one thing only.
	candidates, spellings := catalog.OfType(first), []string{}
	for _, kind := range candidates {
		spellings = append(spellings, fmt.Sprintf("%s.%s/%s", strings.ToLower(kind.Kind), cmp.Or(kind.Group, kind.Resource.Version), name))
	}
	isRelease := first == "helm" || first == "helm.sh"
	if isRelease {
		spellings = []string{"helm.sh/" + name}
	}
	if _, hasGroups := catalog.Kind(kinds.ResourceGroupKind()); hasGroups && validGroup(first, name) == nil {
		group, err := t.findGroup(s, types.NamespacedName{Namespace: first, Name: name})
		switch {
		case len(spellings) == 0 && group.missing != "" && catalog.Partial():
			return group, fmt.Errorf("%q is no type that we know, but some of the server's APIs do not answer", first)
		case len(spellings) == 0 && group.missing != "":
			group.missing = fmt.Sprintf("%q is no type that the server has, and there is %v", first, group.missing)
			return group, nil
		case len(spellings) == 0 || errors.Is(err, live.ErrNotRead):
			return group, err
		case group.stored != nil:
			spellings = append(spellings, fmt.Sprintf("-n %s %s", first, name))
		}
	}
	switch {
	case len(spellings) == 0:
		return target{}, fmt.Errorf("%q is no type that the server has", first)
	case len(spellings) > 1:
		return target{}, fmt.Errorf("%s can be read in %d ways; write `%s`", arg, len(spellings), strings.Join(spellings, "` or `"))
	case isRelease:
		return t.findRelease(s, name)
	default:
		return t.findObject(s, candidates[0], name)
	}
}

func (t *targets) findRelease(s *live.Snapshot, name string) (found target, err error) {
	if len(content.IsLabelValue(name)) > 0 {
		return found, fmt.Errorf("%q cannot name a Helm release", name)
	}
	found = target{title: "helm/" + name, ref: inventory.HelmRef(t.namespace, name)}
	found.inventory, err = s.Release(t.namespace, name)
	if err == nil && found.inventory == nil {
		found.missing = fmt.Sprintf("no Helm release %q in namespace %s", name, t.namespace)
	}
	if apierrors.IsForbidden(err) {
		err = fmt.Errorf("cannot read the Helm release %q: %w", name, err)
	}
	return found, err
}

func (t *targets) findObject(s *live.Snapshot, kind kinds.Kind, name string) (found target, err error) {
	found = target{title: text.Line(strings.ToLower(kind.Kind)+"/"+name, health.MaxMessage), ref: v1alpha1.ObjectRef{Group: kind.Group, Kind: kind.Kind, Name: name}}
	if kind.Namespaced {
		found.ref.Namespace = t.namespace
	}
	if inventory.IsSource(kind.GroupKind) {
		found.inventory, err = s.Source(kind, found.ref.Namespace, name)
	}
	if found.inventory == nil {
		found.inventory = &inventory.Inventory{Members: []v1alpha1.ObjectRef{found.ref}, IgnoresNone: true}
	}
	return found, err
}
