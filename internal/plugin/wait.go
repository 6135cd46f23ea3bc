package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// maxNamed bounds the members that a note names.
const maxNamed = 5

// waiter is one run of wait.
type waiter struct {
	*app
	namespace string
	names     []string
	timeout   time.Duration
	failFast  bool
	progress  *render.Progress
}

// standing is how the awaited groups stand at one time.
type standing struct {
	reports []report.Report
	// notes are what the user should know of how that was found out.
	notes []string
	// unreported is whether some group has no status at all.
	unreported bool
}

func (s standing) ready() bool {
	return !slices.ContainsFunc(s.reports, func(r report.Report) bool { return !r.Done })
}

func (s standing) failed() bool {
	return slices.ContainsFunc(s.reports, func(r report.Report) bool { return r.Status == v1alpha1.Failed })
}

func (a *app) waitCommand() *cobra.Command {
	w := &waiter{app: a}
	cmd := &cobra.Command{
		Use:   "wait NAME...",
		Short: "Wait until groups are ready, or have failed",
		Long: `Wait until groups are ready, or have failed. Either verdict is confirmed against the live members.

Exit codes: 0 ready, 1 failed, 2 timed out, 3 could not tell.`,
		Example: `  kubectl apply -f app.yaml && kubectl rg wait shop
  kubectl rg wait shop db --timeout 15m --fail-fast=false`,
		ValidArgsFunction: a.completeGroups,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || w.timeout < 0 {
				return errors.New("usage: kubectl rg wait NAME... [--timeout 5m]")
			}
			for _, arg := range args {
				name, err := groupName(arg)
				if err != nil {
					return err
				}
				w.names = append(w.names, name)
			}
			w.progress = render.NewProgress(a.Out)
			defer w.progress.Clear()
			return w.wait(cmd.Context())
		},
	}
	cmd.Flags().DurationVar(&w.timeout, "timeout", 5*time.Minute, "how long to wait; 0 checks once")
	cmd.Flags().BoolVar(&w.failFast, "fail-fast", true, "stop as soon as a group has failed")
	return cmd
}

func (w *waiter) wait(ctx context.Context) (err error) {
	// The first look gets its time whatever the timeout, so that --timeout=0 checks once.
	ctx, cancel := context.WithTimeout(ctx, max(w.timeout, patience))
	defer cancel()
	waiting, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	var cluster *live.Cluster
	if cluster, w.namespace, err = w.connect(ctx); err != nil {
		return err
	}
	var last standing
	var trouble error
	for {
		var now standing
		snapshot := cluster.Look(ctx, func(s *live.Snapshot) { now, err = w.check(s) })
		switch {
		case ctx.Err() != nil && last.reports != nil: // A look that the timeout cuts short changes nothing.
		case err != nil && !errors.Is(err, live.ErrNotRead):
			return err
		case snapshot.Trouble != nil:
			trouble = snapshot.Trouble
			w.progress.Say("connection", "cannot read from the cluster, and trying again: "+text.Line(trouble.Error(), health.MaxMessage))
		case now.ready():
			return w.conclude(now, "", 0)
		case now.failed() && w.failFast:
			return w.conclude(now, "Failed:", exitFailed)
		default:
			last, trouble = now, nil
			w.progress.Show(now.reports)
		}
		until := waiting
		if last.reports == nil {
			until = ctx
		}
		if !cluster.Await(until, snapshot) {
			return w.giveUp(last, trouble)
		}
	}
}

// check reads the groups. Where the operator's verdict would end the wait, the
// live members decide instead, since that verdict may be older than the apply.
func (w *waiter) check(s *live.Snapshot) (standing, error) {
	var now standing
	builder := w.builder(s)
	for _, name := range w.names {
		group, err := namedGroup(s, types.NamespacedName{Namespace: w.namespace, Name: name})
		if err != nil {
			return now, err
		}
		stored, shown := rollup.VerdictOfGroup(group), live.AsStored(group)
		if stored.Reason == v1alpha1.ReasonStatusDisabled {
			return now, fmt.Errorf("cannot tell how %s is: %s", name, stored.Message)
		}
		now.unreported = now.unreported || len(group.Status.Conditions) == 0
		if stored.Status == v1alpha1.Current || stored.Status == v1alpha1.Failed {
			shown = s.Judge(group)
		}
		found := builder.Build(shown)
		if confirmed := rollup.VerdictOfGroup(shown.ResourceGroup).Status; confirmed != stored.Status {
			now.notes = append(now.notes, fmt.Sprintf("The operator says that %s is %s, and its live members say %s. If that lasts, check the operator: %s",
				name, stored.Status, confirmed, builder.CheckOperator()))
			// Only the operator may call a group ready: it may see what this user cannot.
			if found.Done {
				found.Done, found.Status = false, v1alpha1.InProgress
			}
		}
		now.reports = append(now.reports, found)
	}
	if relied := s.Relied(w.namespace); len(relied) > 0 {
		now.notes = append(now.notes, "Relying on the operator for "+text.List(relied, maxNamed)+": you may not read the object, or its HealthRule.")
	}
	return now, nil
}

func (w *waiter) giveUp(last standing, trouble error) error {
	switch {
	case trouble != nil:
		return fmt.Errorf("timed out after %s, unable to read from the cluster: %w", w.timeout, trouble)
	case last.failed():
		return w.conclude(last, fmt.Sprintf("Still failed after %s:", w.timeout), exitFailed)
	case last.unreported:
		return w.conclude(last, fmt.Sprintf("No status after %s:", w.timeout), exitUnknown)
	default:
		return w.conclude(last, fmt.Sprintf("Timed out after %s:", w.timeout), exitTimedOut)
	}
}

// conclude prints the outcome, with what blocked it last.
func (w *waiter) conclude(last standing, heading string, code exitError) error {
	w.progress.Clear()
	for _, note := range last.notes {
		fmt.Fprintln(w.Out, note)
	}
	screen := render.ScreenOf(w.Out)
	if code == 0 {
		for _, group := range last.reports {
			fmt.Fprint(w.Out, render.Passed(screen, group))
		}
		return nil
	}
	blocked := slices.DeleteFunc(last.reports, func(r report.Report) bool { return r.Done })
	fmt.Fprintf(w.Out, "%s\n%s", heading, render.Tree(screen, blocked, render.TreeOptions{Now: time.Now()}))
	return code
}
