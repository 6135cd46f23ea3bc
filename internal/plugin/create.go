package plugin

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/manifest"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// shortTTL is how soon a Job's removal is worth a warning: the operator or a wait may not have looked by then.
const shortTTL = 5 * time.Minute

func (a *app) createCommand() *cobra.Command {
	var (
		input     manifest.Input
		spec      groupSpec
		appending bool
	)
	cmd := &cobra.Command{
		Use:   "create NAME -f FILE|DIR|-",
		Short: "Print a ResourceGroup for some manifests, with no cluster",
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
	return cmd
}

// create prints nothing unless all goes well, since what follows it in a pipe would apply the part that it got.
func (a *app) create(spec groupSpec, input manifest.Input, appending bool) error {
	var inv inventory.Inventory
	var out manifest.Output
	var warnings []string
	applied := func(o *document.Object) bool { return !o.IsLocal() && !spec.is(o) }
	err := input.Documents(func(d document.Document) error {
		whole := true
		err := d.Each(func(o *document.Object) error {
			whole = whole && applied(o)
			if ttl, limited := o.TTL(); limited && ttl < shortTTL && !o.IsHelmHook() {
				warnings = append(warnings, text.Line(fmt.Sprintf("Job/%s (%s)", o.GetName(), ttl), health.MaxMessage))
			}
			return spec.add(&inv, o)
		})
		switch {
		case err != nil || !appending:
			return err
		case whole:
			return out.AddDocument(d)
		default:
			return out.AddObjects(d, applied)
		}
	})
	if err != nil {
		return err
	}
	group, err := spec.build(&inv)
	if err != nil {
		return err
	}
	if input.Given() && len(group.Spec.Resources) == 0 {
		// It would be Ready at once, though the command before this one may have failed.
		return errors.New("the input holds no objects for the group to list")
	}
	if err := out.AddGroup(group); err != nil {
		return err
	}
	if len(warnings) > 0 {
		fmt.Fprintf(a.ErrOut, "warning: short ttlSecondsAfterFinished on %s. A Job that is removed before the operator or a wait has seen it end counts as missing.\n",
			text.List(warnings, 5))
	}
	_, err = out.WriteTo(a.Out)
	return err
}
