package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/files"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/manifests"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// targetsHelp is in the help of both commands that take targets.
const targetsHelp = `Targets, in any mix:
  helm/NAME              a Helm release, also as Release/NAME
  -f FILE|DIR|-, -k DIR  the objects of some manifests; a Helm hook counts only if it exists
  TYPE/NAME              one object, even if it is annotated to be ignored; a Flux Kustomization,
  TYPE NAME...           HelmRelease or ResourceSet, or an Argo CD Application or ApplicationSet,
                         brings what it has applied
  NAME, rg/NAME          a ResourceGroup; -l and -A select several
  --workloads            all that runs in the namespace; -l and -A apply to that instead
NAMESPACE/ before a name or a type looks in another namespace. If a/b can be read in two ways, the
error shows a form for each, such as service.v1/web. A target that does not exist is an error,
though wait and status -w allow for a TYPE/NAME that is yet to be created.`

// targets are what a command line asks about.
type targets struct {
	args          []string
	input         files.Input
	selector      string
	allNamespaces bool
	workloads     bool
	// listing selects groups even with no -l or -A.
	listing bool

	namespace string
	files     *inventory.Inventory
}

// target is one of them, as found in the cluster. One that is usable has either stored or inventory.
type target struct {
	// title is its name in the output.
	title  string
	ref    v1alpha1.ObjectRef
	stored *v1alpha1.ResourceGroup
	// selected is whether it was found by a selector or a listing, and not by name.
	selected  bool
	inventory *inventory.Inventory
	// kind is set for an API object.
	kind kinds.Kind
	// missing is the error message if it does not exist, and err is any other problem with it.
	missing string
	err     error
}

func (t target) usable() bool { return t.missing == "" && t.err == nil }

func (t target) judge(s *live.Snapshot) (*live.Group, error) {
	if t.stored != nil {
		return s.Judge(t.stored)
	}
	return s.JudgeInventory(t.ref, t.inventory)
}

// recordGone reports whether the group, release or object that would list its members does not exist.
func (t target) recordGone() bool {
	return t.missing != "" || tools.IsSourceObject(identity.Of(t.ref).GroupKind) && t.inventory.Source.Kind == ""
}

func (t target) disabled() bool {
	return t.stored != nil && rollup.VerdictOfGroup(t.stored).Reason == v1alpha1.ReasonStatusDisabled
}

func (a *app) addTargetFlags(cmd *cobra.Command, t *targets) {
	a.addInputFlags(cmd, &t.input)
	cmd.Flags().BoolVarP(&t.allNamespaces, "all-namespaces", "A", false, "take the groups, or the workloads, of all namespaces")
	cmd.Flags().StringVarP(&t.selector, "selector", "l", "", "take the groups, or the workloads, with these labels")
	cmd.Flags().BoolVar(&t.workloads, "workloads", false, "take every workload, Service, route, claim and autoscaler with no owner, and the custom resources that own workloads")
	cmd.ValidArgsFunction = a.completeTargets
}

// selects reports whether groups are taken by a listing.
func (t *targets) selects() bool {
	return !t.workloads && (t.listing || t.allNamespaces || t.selector != "")
}

func (t *targets) none() bool {
	return len(t.args) == 0 && !t.input.Given() && !t.selects() && !t.workloads
}

// scope is the namespace of a listing, or "" for all.
func (t *targets) scope() string {
	if t.allNamespaces {
		return metav1.NamespaceAll
	}
	return t.namespace
}

// prepare validates whatever needs no cluster, and reads the files.
func (t *targets) prepare() error {
	if _, err := labels.Parse(t.selector); err != nil {
		return fmt.Errorf("-l: %w", err)
	}
	if t.allNamespaces && len(t.args) > 0 {
		return errors.New("a name is looked for in one namespace, so it cannot go with -A; use NAMESPACE/NAME or -n")
	}
	for _, arg := range t.args {
		parts := strings.Split(arg, "/")
		switch name := parts[len(parts)-1]; {
		case len(parts) == 1 && len(t.args) == 1 || len(parts) == 2 && isGroupType(parts[0]):
			if err := validGroup("", name); err != nil {
				return err
			}
		case len(parts) > 3 || slices.ContainsFunc(parts, func(part string) bool { return part == "" || len(content.IsPathSegmentName(part)) > 0 }):
			return fmt.Errorf("%q is not a target; use NAME, TYPE/NAME or helm/NAME, with NAMESPACE/ before it if need be, and -f for a file", arg)
		}
	}
	if !t.input.Given() {
		return nil
	}
	t.files = &inventory.Inventory{}
	if err := t.input.Objects(func(o *document.Object) error { return manifests.AddApplied(t.files, o) }); err != nil {
		return err
	}
	if len(t.files.Members) == 0 {
		// An empty target would be ready at once, although the previous command in the pipe may have failed.
		return fmt.Errorf("there are no objects in %s", t.input)
	}
	return nil
}

func isGroupType(typed string) bool {
	name, qualifier, _ := strings.Cut(strings.ToLower(typed), ".")
	return slices.Contains([]string{"rg", "resourcegroup", v1alpha1.Resource}, name) && (qualifier == "" || strings.HasSuffix(qualifier, v1alpha1.Group))
}

// typeName is what users write before the slash for a source. For one that is not an API object, it is the tool's name.
func typeName(storage inventory.Storage) string {
	if storage.IsObject() {
		return strings.ToLower(storage.Source.Kind)
	}
	return storage.Tool.Name()
}

// storageNamed is the inverse of typeName. Its Tool is nil for any other word.
func storageNamed(word string) inventory.Storage {
	word = strings.TrimSuffix(word, ".") // As for kubectl, an empty group is none.
	for _, storage := range tools.Storage() {
		if strings.EqualFold(word, typeName(storage)) || !storage.IsObject() && word == storage.Source.Group {
			return storage
		}
	}
	return inventory.Storage{}
}

// isReleaseKind matches the name under which a Helm release is listed among members. It counts only where no API has such a type.
func isReleaseKind(word string) bool {
	return strings.EqualFold(strings.TrimSuffix(word, "s"), helm.Kind().Kind)
}
