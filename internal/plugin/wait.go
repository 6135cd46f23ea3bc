package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// waiter is one run of wait.
type waiter struct {
	*session
	timeout, stableFor time.Duration
	failFast, strict   bool
	forDeletion        bool

	progress *render.Progress
	// goal says how the targets stand at one look.
	goal func(*live.Snapshot, []target) (standing, error)
}

// standing is how the targets stand at one time.
type standing struct {
	reports  []report.Report
	at       time.Time
	restarts int
	// provisional is whether a verdict waits a moment to be confirmed. It stands if the time runs out.
	provisional bool
	// unstable is whether all is ready, but not for as long as was asked.
	unstable bool
	// blind is whether something cannot be told, and beyondHelp whether no operator could tell it either.
	blind, beyondHelp bool
}

func (s standing) done() bool {
	return !slices.ContainsFunc(s.reports, func(r report.Report) bool { return !r.Done })
}

func (s standing) failed() bool {
	return slices.ContainsFunc(s.reports, func(r report.Report) bool { return r.Status == v1alpha1.Failed })
}

func (a *app) waitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait TARGET...",
		Short: "Wait until what you deployed works, or cannot",
		Long: "Wait until what you deployed works, or cannot. It judges the live objects, and needs nothing installed.\n\n" + targetsHelp +
			"\n\nExit codes: 0 ready, 1 failed, 2 timed out, 3 could not tell.",
		Example: `  helm upgrade --install shop ./chart && kubectl rg wait helm/shop
  kubectl apply -k . && kubectl rg wait -k .
  kubectl rg wait shop db --timeout 15m --stable-for 1m
  kubectl rg wait -f app.yaml --for=delete`,
	}
	w := &waiter{session: a.newSession(cmd)}
	cmd.Flags().DurationVar(&w.timeout, "timeout", 5*time.Minute, "how long to wait; 0 checks once")
	cmd.Flags().DurationVar(&w.stableFor, "stable-for", 0, "pass only once all has been ready for this long, with no container restart")
	cmd.Flags().BoolVar(&w.strict, "strict", false, "exit 1 on a warning")
	cmd.Flags().BoolVar(&w.failFast, "fail-fast", true, "stop as soon as something has failed")
	cmd.Flags().Func("for", "`goal`: ready (the default), or delete to wait until the members are gone", func(value string) error {
		w.forDeletion = value == "delete"
		if !w.forDeletion && !slices.Contains([]string{"ready", "condition=ready"}, strings.ToLower(value)) {
			return errors.New("use ready or delete")
		}
		return nil
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		w.targets.args = args
		switch {
		case w.targets.none() || w.timeout < 0:
			return errors.New("usage: kubectl rg wait NAME | helm/NAME | TYPE/NAME | -f FILE | -k DIR [--timeout 5m]")
		case w.stableFor != 0 && (w.stableFor < 0 || w.stableFor >= w.timeout || w.forDeletion):
			return fmt.Errorf("--stable-for must be shorter than the timeout, which is %s, and cannot go with --for=delete", w.timeout)
		}
		ctx, cancel := context.WithCancel(cmd.Context())
		defer cancel()
		if err := w.open(ctx); err != nil {
			return err
		}
		if w.forDeletion {
			w.goal = (&deletion{session: w.session}).check
		} else {
			w.goal = (&readiness{session: w.session}).check
		}
		// With -o, standard output has the result and nothing else.
		w.progress = render.NewProgress(w.Out)
		if w.output != "" {
			w.progress = render.NewProgress(w.ErrOut)
		}
		defer w.progress.Clear()
		return w.wait(ctx)
	}
	return cmd
}

func (w *waiter) wait(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	// Until one look has succeeded the timeout gives way, so that --timeout=0 checks once.
	trying, cancel := context.WithTimeout(ctx, max(w.timeout, patience))
	defer cancel()
	var last standing
	var trouble error
	done := streak{stableFor: w.stableFor}
	for looking, pausing := ctx, trying; ; {
		now, snapshot, err := w.look(looking)
		switch {
		case looking.Err() != nil: // A look that the timeout cuts short changes nothing.
		case err != nil && !errors.Is(err, live.ErrNotRead):
			return err
		case snapshot.Trouble != nil:
			trouble = snapshot.Trouble
			done.end()
			w.progress.Say("connection", "cannot read from the cluster, and trying again: "+text.Line(trouble.Error(), health.MaxMessage))
		default:
			done.extend(snapshot, &now)
			if heading, code, over := w.outcome(now); over {
				return w.conclude(now, heading, code)
			}
			last, trouble, looking, pausing = now, nil, waiting, waiting
			w.logs.Keep(now.reports)
			w.progress.Show(now.reports)
		}
		if !w.cluster.Await(pausing, snapshot) {
			return w.giveUp(last, trouble)
		}
	}
}

func (w *waiter) look(ctx context.Context) (now standing, snapshot *live.Snapshot, err error) {
	snapshot = w.cluster.Look(ctx, func(s *live.Snapshot) {
		var targets []target
		if targets, err = w.targets.find(s); err == nil {
			now, err = w.goal(s, targets)
		}
	})
	now.at = snapshot.Now
	return now, snapshot, err
}

// outcome says whether a standing ends the wait, and how.
func (w *waiter) outcome(now standing) (heading string, code exitError, over bool) {
	switch {
	case now.provisional || now.unstable:
		return "", 0, false
	case now.done() && w.strict && slices.ContainsFunc(now.reports, report.Report.NeedsAttention):
		return "Ready, but with warnings:", exitFailed, true
	case now.done():
		return "", 0, true
	case now.failed():
		return "Failed:", exitFailed, w.failFast
	default:
		return "Could not tell:", exitUnknown, now.beyondHelp
	}
}

func (w *waiter) giveUp(last standing, trouble error) error {
	last.provisional = false
	switch heading, code, over := w.outcome(last); {
	case trouble != nil:
		return fmt.Errorf("timed out after %s, unable to read from the cluster: %w", w.timeout, trouble)
	case over:
		return w.conclude(last, heading, code)
	case last.unstable:
		return w.conclude(last, fmt.Sprintf("Not stable for %s within %s:", w.stableFor, w.timeout), exitTimedOut)
	case last.failed():
		return w.conclude(last, fmt.Sprintf("Still failed after %s:", w.timeout), exitFailed)
	case last.blind:
		return w.conclude(last, fmt.Sprintf("Could not tell after %s:", w.timeout), exitUnknown)
	default:
		return w.conclude(last, fmt.Sprintf("Timed out after %s:", w.timeout), exitTimedOut)
	}
}

// conclude prints the outcome, with what blocked it last.
func (w *waiter) conclude(last standing, heading string, code exitError) error {
	w.logs.Add(last.reports)
	w.progress.Clear()
	reports := last.reports
	if w.output == "" && !last.done() {
		reports = slices.DeleteFunc(reports, func(r report.Report) bool { return !r.NeedsAttention() })
	}
	drawn, err := render.Reports(w.output, render.ScreenOf(w.Out), reports, render.Options{Heading: heading, Passed: code == 0, Now: last.at})
	if _, writeErr := io.WriteString(w.Out, drawn); err != nil || writeErr != nil {
		return errors.Join(err, writeErr)
	}
	if code == 0 {
		return nil
	}
	return code
}
