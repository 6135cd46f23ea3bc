package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/await"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

func (a *app) historyCommand() *cobra.Command {
	var output render.Format
	cmd := &cobra.Command{
		Use:   "history [NAMESPACE/]NAME | helm/NAME | TYPE/NAME",
		Short: "Show when a ResourceGroup changed its state, why, and for how long",
		Long: `Show when a ResourceGroup changed its state, why, and for how long. helm/NAME or TYPE/NAME means that
source's generated group. It reads the operator's Events, which most clusters keep for an hour.
The table folds the steps of a rollout into its outcome, and the JSON has every step.`,
		Example: "  kubectl rg history shop -n prod\n  kubectl rg history helm/shop -n prod",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), await.RetryTimeout)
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
	var key types.NamespacedName
	var group *v1alpha1.ResourceGroup
	var err error
	snapshot := s.cluster.Read(ctx, func(snapshot *live.Snapshot) {
		key = resolveGroupName(snapshot, s.targets.namespace, name)
		group, err = snapshot.Stored(key)
	})
	events, eventsErr := s.cluster.Events(ctx, key)
	if eventsErr != nil {
		return nil, eventsErr
	}
	// Events outlast their group, and are worth showing without it.
	switch history := report.History(events, group, snapshot.Now); {
	case len(history) > 0:
		if group == nil && err == nil {
			report.EndWithDeletion(history)
		}
		return history, nil
	case errors.Is(err, live.ErrNoCRD):
		return nil, fmt.Errorf("a history needs the operator, and %w", err)
	case err != nil:
		return nil, cmp.Or(snapshot.TransientErr, err)
	case group == nil:
		return nil, fmt.Errorf("found no ResourceGroup for %q; only groups have a history, and `kubectl get rg -A` lists them", name)
	default:
		return nil, fmt.Errorf("no operator has reported on %s, so it has no history", key.Name)
	}
}

// resolveGroupName returns the group that an argument names. For a source, that is its generated group.
func resolveGroupName(s *live.Snapshot, namespace, arg string) types.NamespacedName {
	first, name, qualified := strings.Cut(arg, "/")
	switch {
	case !qualified:
		return types.NamespacedName{Namespace: namespace, Name: arg}
	case isGroupType(first):
		return types.NamespacedName{Namespace: namespace, Name: name}
	}
	asGroup := types.NamespacedName{Namespace: first, Name: name}
	if typed, rest, hasType := strings.Cut(name, "/"); hasType {
		namespace, first, name = first, typed, rest
	}
	storage := storageNamed(first)
	if isReleaseKind(first) {
		storage = tools.StorageOf(helm.Kind())
	}
	if storage.Tool == nil {
		return asGroup
	}
	source := identity.GKNN{GroupKind: storage.Source, Namespace: namespace, Name: name}.Ref()
	var unseen types.NamespacedName
	for _, generated := range autogroup.Names(source) {
		key := types.NamespacedName{Namespace: namespace, Name: generated}
		if group, _ := s.Stored(key); group == nil {
			unseen = cmp.Or(unseen, key)
		} else if its, _ := autogroup.SourceOf(group); its == source {
			return key
		}
	}
	if group, _ := s.Stored(asGroup); group != nil {
		return asGroup
	}
	// The Events of a group can be read even if it is forbidden, or gone.
	return cmp.Or(unseen, asGroup)
}
