package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// finder is the part of a live.Snapshot that resolves targets.
type finder interface {
	Catalog() (*kinds.Catalog, error)
	Stored(types.NamespacedName) (*v1alpha1.ResourceGroup, error)
	AllStored(namespace, selector string) ([]*v1alpha1.ResourceGroup, error)
	Source(v1alpha1.ObjectRef) (*inventory.Inventory, error)
	Workloads(namespace string, selector labels.Selector) (*inventory.Inventory, error)
}

// find requests every target before it returns an error, so that they are read in parallel. A named target that cannot
// be used has an error of its own.
func (t *targets) find(s finder) (all []target, failure error) {
	note := func(err error) {
		if failure == nil || errors.Is(failure, live.ErrNotRead) && err != nil {
			failure = err
		}
	}
	if t.files != nil {
		all = append(all, target{title: t.input.String(), ref: v1alpha1.ObjectRef{Kind: "Manifests", Namespace: t.namespace, Name: t.input.String()}, inventory: t.files})
	}
	args, err := t.joinTypeAndNames(s)
	note(err)
	for _, arg := range args {
		found, err := t.findNamed(s, arg)
		if errors.Is(err, live.ErrNotRead) {
			note(err)
		} else if err != nil {
			found = target{title: text.Line(arg, health.MaxMessage), ref: v1alpha1.ObjectRef{Name: arg}, err: err}
		}
		all = append(all, found)
	}
	if t.workloads {
		found, err := t.findWorkloads(s)
		note(err)
		all = append(all, found)
	} else if t.selects() {
		groups, err := s.AllStored(t.scope(), t.selector)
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

// joinTypeAndNames reads `deploy web api` as kubectl does, unless there is a group named deploy.
func (t *targets) joinTypeAndNames(s finder) ([]string, error) {
	if len(t.args) < 2 || slices.ContainsFunc(t.args, func(arg string) bool { return strings.Contains(arg, "/") }) {
		return t.args, nil
	}
	catalog, err := s.Catalog()
	if err != nil || !isType(catalog, t.args[0]) {
		return t.args, err
	}
	if validGroup("", t.args[0]) == nil {
		if group, err := s.Stored(types.NamespacedName{Namespace: t.namespace, Name: t.args[0]}); group != nil || errors.Is(err, live.ErrNotRead) {
			return t.args, err
		}
	}
	var joined []string
	for _, name := range t.args[1:] {
		joined = append(joined, t.args[0]+"/"+name)
	}
	return joined, nil
}

func isType(catalog *kinds.Catalog, word string) bool {
	return isGroupType(word) || storageNamed(word).Tool != nil || isReleaseKind(word) || len(catalog.OfType(word)) > 0
}

func (t *targets) findWorkloads(s finder) (found target, err error) {
	found = target{title: "workloads in " + cmp.Or(t.scope(), "all namespaces"), ref: v1alpha1.ObjectRef{Kind: "Workloads", Namespace: t.scope()}, selected: true}
	selector, _ := labels.Parse(t.selector) // prepare has validated it.
	if found.inventory, err = s.Workloads(t.scope(), selector); err == nil && len(found.inventory.Members) == 0 {
		found.missing = text.Join(" with ", "no "+found.title, t.selector)
	}
	return found, err
}

func (t *targets) groupTarget(key types.NamespacedName) target {
	found := target{title: key.Name, ref: v1alpha1.GroupRef{Namespace: key.Namespace, Name: key.Name}.ObjectRef()}
	if t.allNamespaces || key.Namespace != t.namespace {
		found.title = key.String()
	}
	return found
}

func (t *targets) findGroup(s finder, key types.NamespacedName) (found target, err error) {
	found = t.groupTarget(key)
	if err := validGroup("", key.Name); err != nil {
		return found, err
	}
	found.stored, err = s.Stored(key)
	if errors.Is(err, live.ErrNoCRD) {
		found.missing, err = fmt.Sprintf("no ResourceGroup %q, since %v; without one, name helm/NAME, TYPE/NAME, -f FILE or -k DIR", key.Name, err), nil
	} else if err == nil && found.stored == nil {
		found.missing = fmt.Sprintf("no ResourceGroup %q in namespace %s", key.Name, key.Namespace)
	}
	return found, err
}

func (t *targets) findNamed(s finder, arg string) (target, error) {
	parts := strings.Split(arg, "/")
	if len(parts) == 1 || len(parts) == 2 && isGroupType(parts[0]) {
		return t.findGroup(s, types.NamespacedName{Namespace: t.namespace, Name: parts[len(parts)-1]})
	}
	catalog, err := s.Catalog()
	if err != nil {
		return target{}, err
	}
	if len(parts) == 3 {
		namespace, typed := parts[0], parts[1]
		if !isType(catalog, typed) && isType(catalog, namespace) {
			namespace, typed = typed, namespace // Flux writes it this way.
		}
		if !kinds.IsNamespace(namespace) {
			return target{}, fmt.Errorf("%q cannot name a namespace", namespace)
		}
		return t.findTyped(s, catalog, typed, types.NamespacedName{Namespace: namespace, Name: parts[2]})
	}

	first, name := parts[0], parts[1]
	if _, hasGroups := catalog.Kind(kinds.ResourceGroupKind()); hasGroups && validGroup(first, name) == nil {
		group, err := t.findGroup(s, types.NamespacedName{Namespace: first, Name: name})
		switch forms := formsOf(catalog, first, name); {
		case len(forms) == 0 && isReleaseKind(first) && group.stored == nil && !errors.Is(err, live.ErrNotRead):
		case len(forms) == 0 && group.missing != "" && catalog.Partial():
			return group, fmt.Errorf("%q is not a known type, but some of the server's APIs do not answer", first)
		case len(forms) == 0 && group.missing != "":
			group.missing = fmt.Sprintf("%q is not a type that the server has, and there is %v", first, group.missing)
			return group, nil
		case len(forms) == 0 || errors.Is(err, live.ErrNotRead):
			return group, err
		case group.stored != nil:
			return target{}, ambiguous(arg, append(forms, fmt.Sprintf("-n %s %s", first, name)))
		}
	}
	return t.findTyped(s, catalog, first, types.NamespacedName{Namespace: t.namespace, Name: name})
}

// formsOf returns an unambiguous form for each meaning of TYPE/NAME. A type with a dot cannot be a namespace.
func formsOf(catalog *kinds.Catalog, typed, name string) (forms []string) {
	// No API serves a Helm release, so the catalog does not know its type.
	if release := storageNamed(typed); !release.IsObject() {
		return []string{release.Source.Group + "/" + name}
	}
	for _, kind := range catalog.OfType(typed) {
		forms = append(forms, fmt.Sprintf("%s.%s/%s", strings.ToLower(kind.Kind), cmp.Or(kind.Group, kind.Resource.Version), name))
	}
	return forms
}

func ambiguous(arg string, forms []string) error {
	return fmt.Errorf("%s can be read in %d ways; write `%s`", arg, len(forms), strings.Join(forms, "` or `"))
}

func (t *targets) findTyped(s finder, catalog *kinds.Catalog, typed string, key types.NamespacedName) (target, error) {
	switch forms := formsOf(catalog, typed, key.Name); {
	case isGroupType(typed):
		return t.findGroup(s, key)
	case len(forms) == 0 && isReleaseKind(typed):
		return t.findRelease(s, tools.StorageOf(helm.Kind()), key)
	case len(forms) == 0:
		return target{}, fmt.Errorf("%q is not a type that the server has", typed)
	case len(forms) > 1:
		return target{}, ambiguous(typed+"/"+key.Name, forms)
	case !storageNamed(typed).IsObject():
		return t.findRelease(s, storageNamed(typed), key)
	default:
		return t.findObject(s, catalog.OfType(typed)[0], key)
	}
}

// titleOf is how a command line in the same namespace would name an object.
func (t *targets) titleOf(typed string, ref v1alpha1.ObjectRef) string {
	if ref.Namespace == t.namespace {
		ref.Namespace = ""
	}
	return text.Line(text.Join("/", ref.Namespace, typed, ref.Name), health.MaxMessage)
}

func (t *targets) findRelease(s finder, storage inventory.Storage, key types.NamespacedName) (found target, err error) {
	tool := typeName(storage)
	noun := strings.ToUpper(tool[:1]) + tool[1:] + " " + strings.ToLower(storage.Source.Kind)
	if len(content.IsLabelValue(key.Name)) > 0 {
		return found, fmt.Errorf("%q cannot name a %s", key.Name, noun)
	}
	found.ref = identity.GKNN{GroupKind: storage.Source, Namespace: key.Namespace, Name: key.Name}.Ref()
	found.title = t.titleOf(tool, found.ref)
	found.inventory, err = s.Source(found.ref)
	if err == nil && found.inventory == nil {
		found.missing = fmt.Sprintf("no %s %q in namespace %s", noun, key.Name, key.Namespace)
	}
	if apierrors.IsForbidden(err) {
		err = fmt.Errorf("cannot read the %s %q: %w", noun, key.Name, err)
	}
	return found, err
}

func (t *targets) findObject(s finder, kind kinds.Kind, key types.NamespacedName) (found target, err error) {
	found = target{ref: v1alpha1.ObjectRef{Group: kind.Group, Kind: kind.Kind, Name: key.Name}, kind: kind}
	if kind.Namespaced {
		found.ref.Namespace = key.Namespace
	}
	found.title = t.titleOf(strings.ToLower(kind.Kind), found.ref)
	found.inventory, err = s.Source(found.ref)
	if found.inventory == nil {
		found.inventory = &inventory.Inventory{Members: []v1alpha1.ObjectRef{found.ref}, IgnoresNone: true, Home: key.Namespace}
	}
	return found, err
}
