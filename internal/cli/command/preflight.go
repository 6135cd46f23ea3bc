package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/files"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/preflight"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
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
		Long:  "Find what would block or break manifests, before you apply them. It changes nothing.\n\nExit codes: 0 nothing will block, 1 something will, 3 could not tell.",
		Example: `  kubectl rg preflight -k overlays/prod -n prod
  helm template shop ./chart -n prod | kubectl rg preflight -n prod -f -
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
			result = preflight.Result{Undecided: true, Counts: map[preflight.Severity]int{preflight.Unchecked: 1},
				Findings: []preflight.Diagnostic{{Severity: preflight.Unchecked, Reason: v1alpha1.ReasonNoDryRun, Message: text.Line(err.Error(), health.MaxMessage)}}}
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
		return p.manifests.Check(preflight.Cluster{Now: time.Now()}), nil
	}

	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout, fmt.Errorf("the cluster has not answered everything within %s", p.timeout))
	defer cancel()
	if err := p.open(ctx); err != nil {
		return result, err
	}
	var catalog *kinds.Catalog
	if err := p.cluster.Read(ctx, func(s *live.Snapshot) { catalog, _ = s.Catalog() }).TransientErr; err != nil {
		return result, fmt.Errorf("%w; --offline needs no cluster", err)
	}
	p.manifests.Resolve(catalog, p.targets.namespace)
	p.cluster.DryRun(ctx, &p.manifests)
	snapshot := p.cluster.Read(ctx, func(s *live.Snapshot) {
		result = p.manifests.Check(preflight.Cluster{Catalog: catalog, Finder: s, Now: s.Now})
	})
	return result, snapshot.TransientErr
}

func (p *preflightRun) print(result preflight.Result) error {
	var code exit.Code
	if result.Counts[preflight.Blocks] > 0 || p.strict && result.Counts[preflight.Warns] > 0 {
		code = exit.Failed
	} else if result.Undecided {
		code = exit.Unknown
	}
	for i, f := range result.Findings {
		if f.File == p.input.Kustomization {
			result.Findings[i].Line = 0 // It would be a line of what was built.
		}
	}
	shown := render.Preflight{Target: p.input.String(), Result: code.Result(), ExitCode: int(code), Objects: len(p.manifests.Objects), Findings: result.Findings, Counts: result.Counts}
	drawn, err := render.Findings(p.output, render.ScreenOf(p.Out), shown, p.targets.namespace)
	if _, writeErr := io.WriteString(p.Out, drawn); err != nil || writeErr != nil || code == 0 {
		return errors.Join(err, writeErr)
	}
	return code
}
