package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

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
	namespace        string
	names            []string
	timeout          time.Duration
	failFast, strict bool
	stableFor        time.Duration
	progress         *render.Progress
	cluster          *live.Cluster
	// readySince is when all became ready, or a container last restarted. restarts is their count then.
	readySince time.Time
	restarts   int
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
			if w.stableFor < 0 || w.stableFor > 0 && w.stableFor >= w.timeout {
				return fmt.Errorf("--stable-for must be from 0 to less than the timeout, which is %s", w.timeout)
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
	cmd.Flags().DurationVar(&w.stableFor, "stable-for", 0, "pass only once all has been ready for this long, with no container restart")
	cmd.Flags().BoolVar(&w.strict, "strict", false, "exit 1 on a warning")
	a.addJudgingFlags(cmd)
	cmd.Flags().BoolVar(&w.failFast, "fail-fast", true, "stop as soon as a group has failed")
	return cmd
}

func (w *waiter) wait(ctx context.Context) (err error) {
	// The first look gets its time whatever the timeout, so that --timeout=0 checks once.
	ctx, cancel := context.WithTimeout(ctx, max(w.timeout, patience))
	defer cancel()
	waiting, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	if w.cluster, w.namespace, err = w.connect(ctx); err != nil {
		return err
	}
	var last standing
	var trouble error
	for {
		var now standing
		snapshot := w.cluster.Look(ctx, func(s *live.Snapshot) { now, err = w.check(s) })
		stable := w.isStable(snapshot, err == nil && snapshot.Trouble == nil && now.ready())
		switch {
		case ctx.Err() != nil && last.reports != nil: // A look that the timeout cuts short changes nothing.
		case err != nil && !errors.Is(err, live.ErrNotRead):
			return err
		case snapshot.Trouble != nil:
			trouble = snapshot.Trouble
			w.progress.Say("connection", "cannot read from the cluster, and trying again: "+text.Line(trouble.Error(), health.MaxMessage))
		case stable && w.strict && slices.ContainsFunc(now.reports, report.Report.NeedsAttention):
			return w.conclude(now, "Ready, but with warnings:", exitFailed)
		case stable:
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
		if !w.cluster.Await(until, snapshot) {
			return w.giveUp(last, trouble)
		}
	}
}

// isStable reports whether all has been ready for as long as --stable-for asks.
func (w *waiter) isStable(s *live.Snapshot, ready bool) bool {
	restarts := 0
	for group := range s.AllJudged() {
		for _, m := range group.Members {
			if m.Finding != nil && !m.Ignored {
				restarts += m.Finding.Pods.Restarts
			}
		}
	}
	if !ready {
		w.readySince = time.Time{}
		return false
	}
	if w.readySince.IsZero() || restarts > w.restarts {
		w.readySince = s.Now
	}
	w.restarts = restarts
	s.Expire(w.readySince.Add(w.stableFor))
	return s.Now.Sub(w.readySince) >= w.stableFor
}

// check judges the groups by their live members, since the operator's verdict may be older than the apply.
func (w *waiter) check(s *live.Snapshot) (standing, error) {
	var now standing
	builder := w.builder(s)
	for _, name := range w.names {
		group, err := namedGroup(s, types.NamespacedName{Namespace: w.namespace, Name: name})
		if err != nil {
			return now, err
		}
		stored := rollup.VerdictOfGroup(group)
		if stored.Reason == v1alpha1.ReasonStatusDisabled {
			return now, fmt.Errorf("cannot tell how %s is: %s", name, stored.Message)
		}
		now.unreported = now.unreported || len(group.Status.Conditions) == 0
		judged := s.Judge(group)
		found := builder.Build(judged)
		if found.Status != stored.Status && (stored.Status != v1alpha1.InProgress || found.Done || found.Status == v1alpha1.Failed) {
			now.notes = append(now.notes, fmt.Sprintf("The operator says that %s is %s, and its live members say %s. If that lasts, check the operator: %s",
				name, stored.Status, found.Status, builder.CheckOperator()))
			// Only the operator may end the wait with a verdict of its own accord.
			if stored.Status != v1alpha1.Current {
				found.Done, found.Status = false, v1alpha1.InProgress
			}
		}
		now.reports = append(now.reports, found)
	}
	relied := sets.New[string]()
	for group := range s.AllJudged() {
		for _, key := range group.Relied {
			relied.Insert(rollup.Name(key, w.namespace))
		}
	}
	if len(relied) > 0 {
		now.notes = append(now.notes, "Relying on the operator for "+text.List(sets.List(relied), maxNamed)+": you may not read the object, its Pods or its HealthRule.")
	}
	return now, nil
}

func (w *waiter) giveUp(last standing, trouble error) error {
	switch {
	case trouble != nil:
		return fmt.Errorf("timed out after %s, unable to read from the cluster: %w", w.timeout, trouble)
	case last.failed():
		return w.conclude(last, fmt.Sprintf("Still failed after %s:", w.timeout), exitFailed)
	case last.ready():
		return w.conclude(last, fmt.Sprintf("Not stable for %s within %s:", w.stableFor, w.timeout), exitTimedOut)
	case last.unreported:
		return w.conclude(last, fmt.Sprintf("No status after %s:", w.timeout), exitUnknown)
	default:
		return w.conclude(last, fmt.Sprintf("Timed out after %s:", w.timeout), exitTimedOut)
	}
}

// conclude prints the outcome, with what blocked it last.
func (w *waiter) conclude(last standing, heading string, code exitError) error {
	w.addLogs(context.Background(), w.cluster, last.reports)
	w.progress.Clear()
	for _, note := range last.notes {
		fmt.Fprintln(w.Out, note)
	}
	screen := render.ScreenOf(w.Out)
	if code == 0 {
		for _, group := range last.reports {
			fmt.Fprint(w.Out, render.Passed(screen, group, time.Now()))
		}
		return nil
	}
	blocked := last.reports
	if !last.ready() {
		blocked = slices.DeleteFunc(blocked, func(r report.Report) bool { return !r.NeedsAttention() })
	}
	fmt.Fprintf(w.Out, "%s\n%s", heading, render.Tree(screen, blocked, render.TreeOptions{Now: time.Now()}))
	return code
}
