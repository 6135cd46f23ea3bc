package command

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/files"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// shortTTL is the Job TTL below which to warn: the Job may be gone before the operator or a wait has seen it.
const shortTTL = 5 * time.Minute

func (a *app) createCommand() *cobra.Command {
	var (
		input     files.Input
		spec      groupSpec
		appending bool
	)
	cmd := &cobra.Command{
		Use:   "create NAME -f FILE|DIR|-",
		Short: "Print a ResourceGroup for some manifests, with no cluster",
		Long: `Print a ResourceGroup that lists the objects of some manifests, sorted. It needs no cluster.

The group is in the namespace of -n, or else in the one that all the manifests name. A member with no
namespace is looked up in the group's. Local config, Kustomizations and Kptfiles are left out. So are
kpt's inventory and the hooks of Helm and Argo CD, but --append prints those, and turns JSON into YAML.
A manifest annotated rgstatus.dev/ignore is listed as ignored. The group goes in the last Argo CD wave.
The stamp leaves out the data of Secrets. Input with no members is an error, since an empty group is Ready.

Given a ResourceList and no arguments, kubectl-rg is a KRM function that adds or updates the group.`,
		Example: `  kubectl rg create shop -n prod -k . --append | kubectl apply -f -
  helm get manifest shop -n prod | kubectl rg create shop -n prod -f - | kubectl apply -f -
  kubectl rg create shop -R -f manifests/ --subgroup db --label team=payments`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			spec.namespace, spec.name = *a.kube.Namespace, strings.Join(args, "")
			if !input.Given() && len(spec.subgroups) == 0 {
				return a.runAsFunction(spec, func() error { return errors.New("name the manifests with -f FILE, -f DIR, -f - or -k DIR") })
			}
			return a.create(spec, input, appending)
		},
	}
	a.addInputFlags(cmd, &input)
	cmd.Flags().StringSliceVar(&spec.subgroups, "subgroup", nil, "a subgroup, as NAME or NAMESPACE/NAME; may be repeated")
	cmd.Flags().StringArrayVar(&spec.labels, "label", nil, "a label for the group, as KEY=VALUE; may be repeated")
	cmd.Flags().StringArrayVar(&spec.annotations, "annotation", nil, "an annotation for the group, as KEY=VALUE; may be repeated")
	cmd.Flags().BoolVar(&appending, "append", false, "print the manifests, as they were written, before the group")
	cmd.Flags().BoolVar(&spec.stamps, "stamp", true, "put a digest of the manifests in the group, so that its old verdict is not taken for one on new manifests")
	return cmd
}

// create prints nothing if there is any error, since the next command in a pipe would apply the partial output.
func (a *app) create(spec groupSpec, input files.Input, appending bool) error {
	var listed listing
	var out files.Output
	var warnings []string
	applied := func(o *document.Object) bool { return !o.IsLocal() && !spec.is(o) }
	err := input.Documents(func(d document.Document) error {
		keepsAll := true
		err := d.Each(func(o *document.Object) error {
			keepsAll = keepsAll && applied(o)
			if ttl, limited := o.TTL(); limited && ttl < shortTTL && !o.IsHelmHook() && !o.IsArgoHook() {
				warnings = append(warnings, text.Line(fmt.Sprintf("Job/%s (%s)", o.GetName(), ttl), health.MaxMessage))
			}
			return spec.add(&listed, o)
		})
		switch {
		case err != nil || !appending:
			return err
		case keepsAll:
			return out.AddDocument(d)
		default:
			return out.AddObjects(d, applied)
		}
	})
	if err != nil {
		return err
	}
	group, err := spec.build(&listed)
	if err != nil {
		return err
	}
	if (input.Given() || len(spec.subgroups) == 0) && len(group.Spec.Resources) == 0 {
		// An empty group would be Ready at once, although the previous command in the pipe may have failed.
		return errors.New("the input holds no objects for the group to list")
	}
	if err := out.AddGroup(group); err != nil {
		return err
	}
	if len(warnings) > 0 {
		fmt.Fprintf(a.ErrOut, "warning: short ttlSecondsAfterFinished on %s. A Job that is removed before the operator or a wait has seen it end counts as missing.\n",
			text.List(warnings, 5))
	}
	if advice := crossNamespaceAdvice(group); advice != "" {
		fmt.Fprintln(a.ErrOut, "note:", advice)
	}
	_, err = out.WriteTo(a.Out)
	return err
}
