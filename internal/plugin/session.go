package plugin

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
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
