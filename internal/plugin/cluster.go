package plugin

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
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
	return live.Open(ctx, clients, a.liveOptions), namespace, nil
}

// maxTail bounds --tail.
const maxTail = 1000

// addJudgingFlags adds the flags that status and wait share.
func (a *app) addJudgingFlags(cmd *cobra.Command) {
	checked := func(into *string, check func(string) error) func(string) error {
		return func(value string) error {
			*into = value
			return check(value)
		}
	}
	cmd.Flags().Func("fail-after", "`duration` that a hopeless cause must last before a workload is Failed, or never (default 30s, or the operator's)",
		checked(&a.liveOptions.FailAfter, new(health.Timing).SetFailAfter))
	cmd.Flags().Func("min-uptime", "`duration` that a container with no readiness probe must run (default 5s, or the operator's)",
		checked(&a.liveOptions.MinUptime, new(health.Timing).SetMinUptime))
	a.tail = 10
	cmd.Flags().Func("tail", "`lines` to show of the log of a container at fault, or 0 for none (default 10)", func(value string) (err error) {
		if a.tail, err = strconv.ParseInt(value, 10, 64); err != nil || a.tail < 0 || a.tail > maxTail {
			return fmt.Errorf("use a number from 0 to %d", maxTail)
		}
		return nil
	})
}

// addLogs has its own time, since it follows a timeout too.
func (a *app) addLogs(ctx context.Context, cluster *live.Cluster, reports []report.Report) {
	report.AddLogs(reports, a.tail, func(namespace, pod string, options corev1.PodLogOptions) ([]string, error) {
		return cluster.Log(context.WithoutCancel(ctx), namespace, pod, options)
	})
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
	return report.Builder{Context: *a.kube.Context, Now: s.Now, Subgroup: func(key types.NamespacedName) *live.Group {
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
