package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
)

// patience is how long one look may take, retries included, where no timeout says otherwise.
const patience = 10 * time.Second

// connect returns the cluster, and the namespace that the command is about.
func (a *app) connect(ctx context.Context) (cluster *live.Cluster, namespace string, err error) {
	config, err := a.kube.ToRESTConfig()
	if err == nil {
		namespace, _, err = a.kube.ToRawKubeConfigLoader().Namespace()
	}
	if err != nil {
		return nil, "", fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	clients, err := informer.NewClients(config)
	if err != nil {
		return nil, "", err
	}
	return live.Open(ctx, clients), namespace, nil
}

// namedGroup is Snapshot.Stored for a group that must exist.
func namedGroup(s *live.Snapshot, key types.NamespacedName) (*v1alpha1.ResourceGroup, error) {
	group, err := s.Stored(key)
	if err == nil && group == nil {
		err = fmt.Errorf("no ResourceGroup %q in namespace %s", key.Name, key.Namespace)
	}
	return group, err
}

// builder opens the subgroups that have been judged live as such, and the others as they are stored.
func (a *app) builder(s *live.Snapshot) report.Builder {
	return report.Builder{Context: *a.kube.Context, Subgroup: func(key types.NamespacedName) *live.Group {
		if judged := s.Judged(key); judged != nil {
			return judged
		}
		if stored, _ := s.Stored(key); stored != nil {
			return live.AsStored(stored)
		}
		return nil // Its entry in the parent still says how it is.
	}}
}

// completeGroups offers the names of the groups in the namespace.
func (a *app) completeGroups(cmd *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), patience)
	defer cancel()
	var all []*v1alpha1.ResourceGroup
	if cluster, namespace, err := a.connect(ctx); err == nil {
		// A shell has no place for the error.
		cluster.Look(ctx, func(s *live.Snapshot) { all, _ = s.AllStored(namespace, "") })
	}
	var names []string
	for _, group := range all {
		if strings.HasPrefix(group.Name, prefix) && !slices.Contains(given, group.Name) {
			names = append(names, group.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// groupName takes a name as kubectl would, also with "rg/" before it.
func groupName(arg string) (string, error) {
	if kind, name, found := strings.Cut(arg, "/"); found && (kind == "rg" || strings.HasPrefix(strings.ToLower(kind), "resourcegroup")) {
		arg = name
	}
	return arg, validGroup("", arg)
}
