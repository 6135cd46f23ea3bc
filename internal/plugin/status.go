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
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// statusOptions are the arguments of status.
type statusOptions struct {
	name, selector            string
	allNamespaces, all, watch bool
	output                    render.Format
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
			return a.status(cmd.Context(), o)
		},
	}
	cmd.Flags().BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "show the groups of all namespaces")
	cmd.Flags().StringVarP(&o.selector, "selector", "l", "", "show the groups with these labels")
	cmd.Flags().BoolVar(&o.all, "all", false, "list healthy members too")
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "keep showing changes")
	a.addJudgingFlags(cmd)
	addOutputFlag(cmd, &o.output, render.JSON, render.YAML)
	return cmd
}

func (a *app) status(ctx context.Context, o statusOptions) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cluster, namespace, err := a.connect(ctx)
	if err != nil {
		return err
	}
	if o.allNamespaces {
		namespace = metav1.NamespaceAll
	}
	var shown []report.Report
	for first := true; ; first = false {
		var reports []report.Report
		snapshot := cluster.Look(ctx, func(s *live.Snapshot) { reports, err = a.readReports(s, namespace, o) })
		if errors.Is(err, live.ErrNotRead) {
			if err = snapshot.Trouble; !first {
				reports, err = []report.Report{{ObjectRef: v1alpha1.ObjectRef{Name: o.name}, Status: v1alpha1.Unknown, Message: text.Line(err.Error(), health.MaxMessage)}}, nil
			}
		}
		if !o.watch {
			a.addLogs(ctx, cluster, reports)
		}
		redraws := o.watch && o.output == "" && render.ScreenOf(a.Out).Live
		if err == nil && (first || redraws || !reflect.DeepEqual(reports, shown)) {
			shown, err = reports, a.printReports(reports, o, first)
		}
		if err != nil || !o.watch {
			return err
		}
		if redraws {
			snapshot.Expire(snapshot.Now.Add(time.Second)) // The ages move.
		}
		if !cluster.Await(ctx, snapshot) {
			return nil
		}
	}
}

func (a *app) readReports(s *live.Snapshot, namespace string, o statusOptions) ([]report.Report, error) {
	all := make([]*v1alpha1.ResourceGroup, 1)
	var err error
	if o.name == "" {
		all, err = s.AllStored(namespace, o.selector)
	} else {
		all[0], err = namedGroup(s, types.NamespacedName{Namespace: namespace, Name: o.name})
	}
	if err != nil {
		return nil, err
	}
	builder := a.builder(s)
	builder.All = o.all
	reports := make([]report.Report, len(all))
	for i, group := range all {
		shown, verdict := live.AsStored(group), rollup.VerdictOfGroup(group)
		// Among many groups, the operator's word will do for those that are well.
		if verdict.Reason != v1alpha1.ReasonStatusDisabled && (o.name != "" || builder.Build(shown).NeedsAttention()) {
			shown = s.Judge(group)
		}
		reports[i] = builder.Build(shown)
	}
	return reports, nil
}

func (a *app) printReports(reports []report.Report, o statusOptions, first bool) error {
	if o.output != "" {
		encoded, err := render.Encode(o.output, reports)
		if !first && o.output == render.YAML {
			encoded = "---\n" + encoded
		}
		fmt.Fprint(a.Out, encoded)
		return err
	}
	screen := render.ScreenOf(a.Out)
	drawn := cmp.Or(render.Tree(screen, reports, render.TreeOptions{All: o.all, FoldHint: " (--all lists them)", Qualify: o.allNamespaces, Now: time.Now()}),
		"No ResourceGroups found. `kubectl rg create --help` shows how to make one.\n")
	if o.watch {
		drawn = screen.Redraw(drawn, first)
	}
	_, err := io.WriteString(a.Out, drawn)
	return err
}
