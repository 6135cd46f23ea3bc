package plugin

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
)

const (
	// patience is how long a request that fails is repeated, where no timeout says otherwise.
	patience = 10 * time.Second
	// maxTail bounds --tail.
	maxTail = 1000
)

// session is one run of a command that looks at a cluster.
type session struct {
	*app
	targets targets
	options live.Options
	tail    int64
	output  render.Format

	cluster *live.Cluster
	logs    *report.Logs
}

// newSession adds the flags that status and wait share.
func (a *app) newSession(cmd *cobra.Command) *session {
	s := &session{app: a, tail: 10, options: live.Options{HelmDriver: os.Getenv("HELM_DRIVER")}}
	a.addTargetFlags(cmd, &s.targets)
	addOutputFlag(cmd, &s.output, render.JSON, render.YAML, render.Markdown)
	checked := func(into *string, check func(string) error) func(string) error {
		return func(value string) error {
			*into = value
			return check(value)
		}
	}
	cmd.Flags().Func("fail-after", "`duration` that a hopeless cause must last before a workload is Failed, or never (default 30s, or the operator's)",
		checked(&s.options.FailAfter, new(health.Timing).SetFailAfter))
	cmd.Flags().Func("min-uptime", "`duration` that a container with no readiness probe must run (default 5s, or the operator's)",
		checked(&s.options.MinUptime, new(health.Timing).SetMinUptime))
	cmd.Flags().Func("tail", "`lines` to show of the log of a container at fault, or 0 for none (default 10)", func(value string) (err error) {
		s.tail, err = strconv.ParseInt(value, 10, 64)
		if err != nil || s.tail < 0 || s.tail > maxTail {
			return fmt.Errorf("use a number from 0 to %d", maxTail)
		}
		return nil
	})
	return s
}

// open reads the files, and then opens the cluster until ctx ends.
func (s *session) open(ctx context.Context) error {
	if err := s.targets.prepare(); err != nil {
		return err
	}
	config, err := s.kube.ToRESTConfig()
	if err == nil {
		s.targets.namespace, _, err = s.kube.ToRawKubeConfigLoader().Namespace()
	}
	if err != nil {
		return fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	s.cluster, err = live.Open(ctx, config, s.options)
	s.logs = report.NewLogs(s.tail, func(namespace, pod string, options corev1.PodLogOptions) ([]string, error) {
		return s.cluster.Log(ctx, namespace, pod, options)
	})
	return err
}

// builder opens a subgroup that has not been judged live as it is stored.
func (s *session) builder(snapshot *live.Snapshot) *report.Builder {
	return &report.Builder{Context: *s.kube.Context, Now: snapshot.Now, Stored: func(key types.NamespacedName) *v1alpha1.ResourceGroup {
		stored, _ := snapshot.Stored(key) // Its entry in the parent still says how it is.
		return stored
	}}
}

// completeTargets offers the groups and the Helm releases of the namespace.
func (a *app) completeTargets(cmd *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), patience)
	defer cancel()
	var names []string
	// A shell has no place for an error.
	if s := (&session{app: a}); s.open(ctx) == nil {
		s.cluster.Look(ctx, func(snapshot *live.Snapshot) {
			names = otherTargets(snapshot, s.targets.namespace)
			groups, _ := snapshot.AllStored(s.targets.namespace, "")
			for _, group := range groups {
				names = append(names, group.Name)
			}
		})
	}
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) || slices.Contains(given, name) }), cobra.ShellCompDirectiveNoFileComp
}

// otherTargets names the Helm releases and the Flux and Argo CD objects of a namespace, as far as the user may list them.
func otherTargets(s *live.Snapshot, namespace string) (names []string) {
	releases, _ := s.Releases(namespace)
	for _, name := range releases {
		names = append(names, "helm/"+name)
	}
	catalog, err := s.Catalog()
	if err != nil {
		return names
	}
	for _, groupKind := range inventory.SourceKinds() {
		if kind, served := catalog.Kind(groupKind); served {
			sources, _ := s.Sources(kind, namespace)
			for _, name := range sources {
				names = append(names, strings.ToLower(kind.Kind)+"/"+name)
			}
		}
	}
	return names
}
