package plugin

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
)

func (a *app) historyCommand() *cobra.Command {
	var output render.Format
	cmd := &cobra.Command{
		Use:     "history [NAMESPACE/]NAME",
		Short:   "Show when a ResourceGroup changed its state, why, and for how long",
		Long:    "Show when a ResourceGroup changed its state, why, and for how long. It reads the operator's Events, which most clusters keep for an hour.",
		Example: "  kubectl rg history helm-shop -n prod",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), patience)
			defer cancel()
			history, err := (&session{app: a}).history(ctx, args[0])
			if err != nil {
				return err
			}
			return render.History(a.Out, output, history)
		},
	}
	addOutputFlag(cmd, &output, render.JSON, render.YAML)
	return cmd
}

func (s *session) history(ctx context.Context, name string) ([]report.Transition, error) {
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	key := types.NamespacedName{Namespace: s.targets.namespace, Name: strings.TrimPrefix(name, "rg/")}
	if namespace, rest, qualified := strings.Cut(key.Name, "/"); qualified {
		key = types.NamespacedName{Namespace: namespace, Name: rest}
	}
	events, err := s.cluster.Events(ctx, key)
	if err != nil {
		return nil, err
	}
	var group *v1alpha1.ResourceGroup
	snapshot := s.cluster.Look(ctx, func(snapshot *live.Snapshot) { group, err = snapshot.Stored(key) })
	// Events outlast their group, and are worth showing without it.
	switch history := report.History(events, group, snapshot.Now); {
	case len(history) > 0:
		return history, nil
	case err != nil:
		return nil, cmp.Or(snapshot.Trouble, err)
	case group == nil:
		return nil, fmt.Errorf("no ResourceGroup %q in namespace %s; only groups have a history, and `kubectl get rg -A` lists them", key.Name, key.Namespace)
	default:
		return nil, fmt.Errorf("no operator has reported on %s, so it has no history", key.Name)
	}
}
