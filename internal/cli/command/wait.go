package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/await"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// waiter is one run of wait.
type waiter struct {
	*session
	timeout, stableFor time.Duration
	failFast, strict   bool
	forDeletion        bool
	revision           string

	progress *render.Progress
}

func (a *app) waitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait TARGET...",
		Short: "Wait until what you deployed works, or cannot",
		Long: "Wait until what you deployed works, or cannot. It judges the live objects, and needs nothing installed.\n\n" + targetsHelp +
			`

Exit codes: 0 ready, 1 failed, 2 timed out, 3 could not tell, 130 or 143 interrupted.
A request that fails is retried until the timeout, and for at least 10 s.
With -o, the final tree is printed whatever the exit code, and progress goes to standard error.`,
		Example: `  helm upgrade --install shop ./chart && kubectl rg wait helm/shop
  kubectl apply -k . && kubectl rg wait -k .
  kubectl rg wait kustomization/apps -n flux-system --revision "$(git rev-parse HEAD)"
  kubectl rg wait shop db --timeout 15m --stable-for 1m
  kubectl rg wait -f app.yaml --for=delete`,
	}
	w := &waiter{session: a.newSession(cmd)}
	cmd.Flags().DurationVar(&w.timeout, "timeout", 5*time.Minute, "how long to wait; 0 checks once")
	cmd.Flags().DurationVar(&w.stableFor, "stable-for", 0, "pass only once all has been ready for this long, with no container restart")
	cmd.Flags().BoolVar(&w.strict, "strict", false, "exit 1 on a warning")
	cmd.Flags().BoolVar(&w.failFast, "fail-fast", true, "stop as soon as something has failed; false exits 1 only if it is still Failed at the timeout")
	cmd.Flags().Func("revision", "pass or fail only once Flux or Argo CD has tried this `commit`, tag, digest or chart version", func(value string) error {
		// An unset variable in a pipeline must not turn the gate off.
		if w.revision = strings.TrimSpace(value); w.revision == "" || w.revision != text.Line(w.revision, health.MaxMessage/2) {
			return errors.New("use a commit, a tag, a digest or a chart version")
		}
		if !inventory.CanBeFixed(w.revision) {
			return inventory.ErrBranch
		}
		return nil
	})
	w.addOperatorFlag(cmd)
	cmd.Flags().Func("for", "`goal`: ready (the default), or delete to wait until the members are gone", func(value string) error {
		w.forDeletion = value == "delete"
		if !w.forDeletion && !slices.Contains([]string{"ready", "condition=ready"}, strings.ToLower(value)) {
			return errors.New("use ready or delete")
		}
		return nil
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		w.targets.args = args
		return w.withOutput(w.run(cmd.Context()))
	}
	return cmd
}

func (w *waiter) run(ctx context.Context) error {
	switch {
	case w.targets.none() || w.timeout < 0:
		return errors.New("usage: kubectl rg wait NAME | helm/NAME | TYPE/NAME | -f FILE | -k DIR | --workloads [--timeout 5m]")
	case w.revision != "" && w.forDeletion:
		return errors.New("--revision cannot go with --for=delete")
	case w.stableFor != 0 && (w.stableFor < 0 || w.stableFor >= w.timeout || w.forDeletion):
		return fmt.Errorf("--stable-for must be shorter than the timeout, which is %s, and cannot go with --for=delete", w.timeout)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w.options.RequireApplied = !w.forDeletion
	// With -o, standard output has the result and nothing else.
	w.progress = render.NewProgress(w.Out)
	if w.output != "" {
		w.progress = render.NewProgress(w.ErrOut)
	}
	waiting, endings := untilSignal(ctx, cancel), make([]ending, max(len(w.contexts), 1))
	err := w.inEachCluster(ctx, func(i int, cluster *session, err error) {
		one := *w
		if one.session = cluster; err == nil {
			endings[i], err = one.wait(ctx, waiting)
		}
		if err != nil {
			endings[i] = ending{Ending: await.Ending{Reports: cluster.unreachable(err), Heading: "Could not tell:", Code: exit.Unknown}}
		}
	})
	w.progress.Clear()
	if err != nil {
		return err
	}
	return w.conclude(endings)
}

// wait waits in one cluster. The cluster is open until ctx ends, and interruptible ends at a signal too.
func (w *waiter) wait(ctx, interruptible context.Context) (ending, error) {
	check := (&readiness{session: w.session, revision: w.revision, witness: operatorWitness{
		namespace: w.options.OperatorNamespace, first: map[v1alpha1.ObjectRef]*v1alpha1.ResourceGroupStatus{},
	}}).check
	if w.forDeletion {
		check = newDeletion(ctx, w.session).check
	}
	end, err := await.Wait{
		Cluster: w.cluster, Timeout: w.timeout, StableFor: w.stableFor, FailFast: w.failFast, Strict: w.strict,
		Goal: func(s *live.Snapshot) (await.State, error) {
			targets, err := w.targets.find(s)
			if err != nil {
				return await.State{}, err
			}
			return check(s, targets)
		},
		Show: func(state await.State) {
			w.logs.Capture(state.Reports)
			w.progress.Show(w.labelled(state.Reports))
		},
		Retrying: func(err error) { w.progress.Retrying(w.label, err) },
	}.Run(interruptible)
	w.addDetails(end.Reports)
	end.Reports = w.labelled(end.Reports)
	return ending{end, w.cluster.Now()}, err
}
