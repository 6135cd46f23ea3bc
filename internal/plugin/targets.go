package plugin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/manifest"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// targetsHelp is in the help of both commands that take targets.
const targetsHelp = `Targets, in any mix:
  helm/NAME              a Helm release
  -f FILE|DIR|-, -k DIR  the objects of some manifests
  TYPE/NAME              one object; a Flux Kustomization, HelmRelease or ResourceSet,
                         or an Argo CD Application, brings what it has applied
  NAME, NAMESPACE/NAME   a ResourceGroup; -l and -A select several`

// targets are what a command line asks about.
type targets struct {
	args          []string
	input         manifest.Input
	selector      string
	allNamespaces bool
	// listing selects groups even with no -l or -A.
	listing bool

	namespace string
	files     *inventory.Inventory
}

// target is one of them, as the cluster has it. Exactly one of stored, inventory and missing is set.
type target struct {
	// title is what to call it.
	title  string
	ref    v1alpha1.ObjectRef
	stored *v1alpha1.ResourceGroup
	// selected is whether it was one of many, and not named.
	selected  bool
	inventory *inventory.Inventory
	// missing says that it does not exist.
	missing string
}

func (t target) judge(s *live.Snapshot) (*live.Group, error) {
	switch {
	case t.missing != "":
		return nil, errors.New(t.missing)
	case t.stored != nil:
		return s.Judge(t.stored)
	default:
		return s.JudgeInventory(t.ref, t.inventory)
	}
}

func (t target) disabled() bool {
	return t.stored != nil && rollup.VerdictOfGroup(t.stored).Reason == v1alpha1.ReasonStatusDisabled
}

func (a *app) addTargetFlags(cmd *cobra.Command, t *targets) {
	a.addInputFlags(cmd, &t.input)
	cmd.Flags().BoolVarP(&t.allNamespaces, "all-namespaces", "A", false, "take the groups of all namespaces")
	cmd.Flags().StringVarP(&t.selector, "selector", "l", "", "take the groups with these labels")
	cmd.ValidArgsFunction = a.completeTargets
}

func (t *targets) selects() bool { return t.listing || t.allNamespaces || t.selector != "" }
func (t *targets) none() bool    { return len(t.args) == 0 && !t.input.Given() && !t.selects() }

// prepare checks all that needs no cluster, and reads the files.
func (t *targets) prepare() error {
	if _, err := labels.Parse(t.selector); err != nil {
		return fmt.Errorf("-l: %w", err)
	}
	if t.allNamespaces && len(t.args) > 0 {
		return errors.New("a name is looked for in one namespace, so it cannot go with -A; use NAMESPACE/NAME or -n")
	}
	for _, arg := range t.args {
		switch first, name, qualified := strings.Cut(arg, "/"); {
		case !qualified:
			name = first
			fallthrough
		case isGroupType(first):
			if err := validGroup("", name); err != nil {
				return err
			}
		case first == "" || name == "" || len(content.IsPathSegmentName(name)) > 0:
			return fmt.Errorf("%q is no target; use NAME, NAMESPACE/NAME, TYPE/NAME or helm/NAME, and -f for a file", arg)
		}
	}
	if !t.input.Given() {
		return nil
	}
	t.files = &inventory.Inventory{}
	if err := t.input.Objects(t.files.AddApplied); err != nil {
		return err
	}
	if len(t.files.Members) == 0 {
		// That would be ready at once, though the command before this one may have failed.
		return fmt.Errorf("there are no objects in %s", t.input)
	}
	return nil
}

func isGroupType(typed string) bool {
	name, qualifier, _ := strings.Cut(strings.ToLower(typed), ".")
	return slices.Contains([]string{"rg", "resourcegroup", v1alpha1.Resource}, name) && (qualifier == "" || strings.HasSuffix(qualifier, v1alpha1.Group))
}
