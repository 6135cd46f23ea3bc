package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// session is one run of a command that reads a cluster.
type session struct {
	*app
	targets targets
	options live.Options
	tail    *int64
	output  render.Format

	// context is the cluster's --context. label is the same if there are several, and else empty.
	context, label string
	cluster        *live.Cluster
	logs           *report.Logs
	// addDetails reads what is shown only once: logs, and what has changed.
	addDetails func([]report.Report)
}

// newSession adds the flags that status and wait share.
func (a *app) newSession(cmd *cobra.Command) *session {
	s := &session{app: a, options: live.Options{PreferredStorage: helm.DriverKind(os.Getenv("HELM_DRIVER"))}}
	a.addTargetFlags(cmd, &s.targets)
	addOutputFlag(cmd, &s.output, render.JSON, render.YAML, render.Markdown)
	checked := func(into *string, check func(string) error) func(string) error {
		return func(value string) error {
			*into = value
			return check(value)
		}
	}
	cmd.Flags().Func("fail-after", "`duration` that a hopeless cause must last before a member is Failed, or never (default 30s, or the operator's)",
		checked(&s.options.FailAfter, new(health.Timing).SetFailAfter))
	cmd.Flags().Func("min-uptime", "`duration` that a container with no readiness probe must run (default 10s, or the operator's)",
		checked(&s.options.MinUptime, new(health.Timing).SetMinUptime))
	cmd.Flags().Func("tail", "`lines` to show of the log of a container at fault, or 0 for none (default 10, or 0 with -o markdown)", func(value string) error {
		tail, err := report.ParseTail(value)
		s.tail = &tail
		return err
	})
	return s
}

// open is for a command that reads one cluster, and has no targets.
func (s *session) open(ctx context.Context) error {
	if len(s.contexts) > 1 {
		return errors.New("only wait and status take --context more than once")
	}
	return s.connect(ctx)
}

// connect opens the cluster of the present --context, until ctx ends.
func (s *session) connect(ctx context.Context) error {
	s.context = *s.kube.Context
	config, err := s.kube.ToRESTConfig()
	if err == nil {
		s.targets.namespace, _, err = s.kube.ToRawKubeConfigLoader().Namespace()
	}
	if err != nil {
		return fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	if s.targets.workloads && s.targets.allNamespaces {
		s.options.ClusterWideFrom = 1
	}
	s.cluster, err = live.Open(ctx, config, s.options)
	s.logs = report.NewLogs(s.logLines(), s.cluster.LogReader(ctx))
	s.addDetails = func(reports []report.Report) {
		s.logs.Add(reports)
		report.AddDetails(ctx, reports, s.cluster)
	}
	return err
}

// reportUnusable prints an error for each target that cannot be judged, and returns the reports that are left to draw.
func (s *session) reportUnusable(reports []report.Report) []report.Report {
	return slices.DeleteFunc(slices.Clone(reports), func(r report.Report) bool {
		if r.Unusable {
			fmt.Fprintln(s.ErrOut, "error:", text.Join(": ", r.Context, r.Message))
		}
		return r.Unusable && s.output == ""
	})
}

func (s *session) logLines() int64 {
	switch {
	case s.tail != nil:
		return *s.tail
	case s.output == render.Markdown:
		return 0
	default:
		return report.DefaultTail
	}
}

// builder returns a report builder that shows a subgroup by its stored status if it was not judged live.
func (s *session) builder(snapshot *live.Snapshot) *report.Builder {
	return &report.Builder{Context: s.context, Now: snapshot.Now, Stored: func(key types.NamespacedName) *v1alpha1.ResourceGroup {
		stored, _ := snapshot.Stored(key) // On an error, its entry in the parent still shows its status.
		return stored
	}}
}
