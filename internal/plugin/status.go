package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// statusOptions are the arguments of status.
type statusOptions struct {
	name, selector            string
	allNamespaces, all, watch bool
	output                    format
}

func (a *app) statusCommand() *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show groups as trees, problems first",
		Example: `  kubectl rg status shop
  kubectl rg status -A -l team=payments
  kubectl rg status shop --all -w`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeGroups,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) > 0 {
				if o.allNamespaces || o.selector != "" {
					return errors.New("give a name, or -A and -l, but not both")
				}
				if o.name, err = groupName(args[0]); err != nil {
					return err
				}
			}
			c, err := a.connect()
			if err != nil {
				return err
			}
			return a.status(cmd.Context(), c, o)
		},
	}
	cmd.Flags().BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "show the groups of all namespaces")
	cmd.Flags().StringVarP(&o.selector, "selector", "l", "", "show the groups with these labels")
	cmd.Flags().BoolVar(&o.all, "all", false, "list healthy members too")
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "keep showing changes")
	cmd.Flags().VarP(&o.output, "output", "o", "json or yaml")
	return cmd
}

func (a *app) status(ctx context.Context, c *cluster, o statusOptions) error {
	if o.allNamespaces {
		c.namespace = metav1.NamespaceAll
	}
	reports, err := a.readReports(ctx, c, o)
	if err == nil {
		err = a.printReports(reports, o, false)
	}
	if err != nil || !o.watch {
		return err
	}

	c.follow(ctx, followed{resource: kinds.ResourceGroupResource(), namespace: c.namespace, name: o.name, labels: o.selector})
	var redraw <-chan time.Time
	if screenOf(a.Out).live && o.output == "" {
		redraw = time.Tick(time.Second) // The ages move.
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-redraw:
		case <-c.changed:
			fresh, err := a.readReports(ctx, c, o)
			if isLasting(err) {
				return err
			}
			if err != nil {
				fresh = []report{{ObjectRef: v1alpha1.ObjectRef{Name: o.name}, Status: v1alpha1.Unknown, Message: text.Line(err.Error(), health.MaxMessage)}}
			}
			if reflect.DeepEqual(fresh, reports) {
				continue
			}
			reports = fresh
		}
		if err := a.printReports(reports, o, true); err != nil {
			return err
		}
	}
}

func (a *app) readReports(ctx context.Context, c *cluster, o statusOptions) ([]report, error) {
	var all []v1alpha1.ResourceGroup
	var err error
	if o.name == "" {
		all, err = c.groups(ctx, c.namespace, o.selector)
	} else {
		var group *v1alpha1.ResourceGroup
		group, err = c.group(ctx, types.NamespacedName{Namespace: c.namespace, Name: o.name})
		all = append(all, *group)
	}
	if err != nil {
		return nil, err
	}
	r := a.reporter(ctx, c, o.watch)
	r.all = o.all
	reports := make([]report, len(all))
	for i := range all {
		reports[i] = r.report(&all[i])
	}
	return reports, nil
}

// reporter reads subgroups as they are needed, and follows them if asked to.
func (a *app) reporter(ctx context.Context, c *cluster, follow bool) reporter {
	return reporter{context: *a.kube.Context, subgroup: func(key types.NamespacedName) *v1alpha1.ResourceGroup {
		group, err := c.group(ctx, key)
		if err != nil {
			return nil // Its entry in the parent still says how it is.
		}
		if follow {
			c.follow(ctx, followed{resource: kinds.ResourceGroupResource(), namespace: key.Namespace, name: key.Name})
		}
		return group
	}}
}

func (a *app) printReports(reports []report, o statusOptions, again bool) error {
	if o.output != "" {
		encoded, err := encode(o.output, reports)
		if again && o.output == "yaml" {
			encoded = "---\n" + encoded
		}
		fmt.Fprint(a.Out, encoded)
		return err
	}
	t := &tree{screen: screenOf(a.Out), all: o.all, foldHint: " (--all lists them)", qualify: o.allNamespaces, now: time.Now()}
	drawn := cmp.Or(t.draw(reports), "No ResourceGroups found. `kubectl rg create --help` shows how to make one.\n")
	switch {
	case o.watch && t.live:
		drawn = clearScreen + drawn
	case again:
		drawn = "\n" + drawn
	}
	_, err := io.WriteString(a.Out, drawn)
	return err
}
