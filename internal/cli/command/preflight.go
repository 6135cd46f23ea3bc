package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/files"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/preflight"
)

// preflightRun is one run of preflight.
type preflightRun struct {
	*session
	input           files.Input
	strict, offline bool
	timeout         time.Duration
	manifests       preflight.Manifests
}

func (a *app) preflightCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "preflight -f FILE|DIR|- | -k DIR",
		Short: "Find what would block or break manifests, before you apply them",
		Long: `Find what would block or break manifests, before you apply them. It changes nothing. For a chart, use helm-rg preflight.

It says "will block" for a kind, version or namespace that the cluster lacks, for a missing Secret,
ConfigMap, key, ServiceAccount or claim, for a claim that cannot be bound, for a Pod that fits no node
even if that is empty, for what a dry run of an object or its Pod is refused, and for what exceeds a
LimitRange or a quota, be those in the cluster or in the files.

It says "warning" for what would be one after the deploy, for what blocks only a CronJob's runs, and for
a Pod that fits no node if an autoscaler may add one or no dry run shows how admission changes it.

It says "could not check" for what you may not read or write, for what is missing if the files may create
it, for the fields of a kind or the policies of a namespace that is not there yet, and for a quota with
a scope. The view role is enough, but dry runs need the right to apply the objects and to create Pods.

Exit codes: 0 nothing will block, 1 something will, 3 could not tell.`,
		Example: `  kubectl rg preflight -k overlays/prod -n prod
  kubectl rg preflight -f manifests/ --offline --strict`,
		Args: cobra.NoArgs,
	}
	p := &preflightRun{session: &session{app: a}}
	a.addInputFlags(cmd, &p.input)
	addOutputFlag(cmd, &p.output, render.JSON, render.YAML, render.Markdown)
	cmd.Flags().BoolVar(&p.strict, "strict", false, "exit 1 on a warning")
	cmd.Flags().BoolVar(&p.offline, "offline", false, "use no cluster, and report only what the files alone prove")
	cmd.Flags().DurationVar(&p.timeout, "timeout", 2*time.Minute, "how long the cluster may take to answer everything")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		result, err := p.run(cmd.Context())
		if err != nil && p.output == "" {
			return err
		} else if err != nil {
			result = preflight.Unusable(err)
		}
		return cmp.Or(err, p.print(result))
	}
	return cmd
}

func (p *preflightRun) run(ctx context.Context) (result preflight.Result, err error) {
	if !p.input.Given() {
		return result, errors.New("name what to check with -f FILE, -f DIR, -f - or -k DIR")
	}
	if err := p.input.Objects(p.manifests.Add); err != nil {
		return result, err
	}
	if len(p.manifests.Objects) == 0 {
		return result, fmt.Errorf("there are no objects in %s", p.input)
	}
	if p.offline {
		p.targets.namespace = cmp.Or(*p.kube.Namespace, metav1.NamespaceDefault)
		p.manifests.Resolve(nil, p.targets.namespace)
		return p.manifests.Check(preflight.Cluster{Now: time.Now(), BuiltIn: maps.Keys(scheme.Scheme.AllKnownTypes())}), nil
	}

	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout, fmt.Errorf("the cluster has not answered everything within %s", p.timeout))
	defer cancel()
	if err := p.open(ctx); err != nil {
		return result, err
	}
	if _, err := p.cluster.Catalog(ctx); err != nil {
		return result, fmt.Errorf("%w; --offline needs no cluster", err)
	}
	return p.cluster.Preflight(ctx, &p.manifests, p.targets.namespace)
}

func (p *preflightRun) print(result preflight.Result) error {
	for i, f := range result.Findings {
		if f.File == p.input.Kustomization {
			result.Findings[i].Line = 0 // It would be a line of what was built.
		}
	}
	shown := render.NewPreflight(p.input.String(), len(p.manifests.Objects), result, p.strict)
	drawn, err := render.Findings(p.output, render.ScreenOf(p.Out), shown, p.targets.namespace)
	if _, writeErr := io.WriteString(p.Out, drawn); err != nil || writeErr != nil || shown.ExitCode == 0 {
		return errors.Join(err, writeErr)
	}
	return exit.Code(shown.ExitCode)
}
