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
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

const (
	// recheckPause spaces the checks of a wait whose groups or members churn.
	recheckPause = 250 * time.Millisecond
	// retryPause follows a request that failed on the way.
	retryPause = time.Second
	// firstCheck is the least time that the first check gets, so that --timeout=0 checks once.
	firstCheck = 10 * time.Second
)

// waiter is one run of wait.
type waiter struct {
	*app
	cluster  *cluster
	names    []string
	timeout  time.Duration
	failFast bool
	progress progress
}

// standing is how the awaited groups stand at one time.
type standing struct {
	reports []report
	// notes are what the user should know of how that was found out.
	notes []string
	// recheck is when the clock alone may change it, or zero.
	recheck time.Time
	// unreported is whether some group has no status at all.
	unreported bool
}

func (s standing) all(is func(report) bool) bool {
	return !slices.ContainsFunc(s.reports, func(r report) bool { return !is(r) })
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
		RunE: func(cmd *cobra.Command, args []string) (err error) {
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
			if w.cluster, err = a.connect(); err != nil {
				return err
			}
			w.progress = progress{out: a.Out, started: time.Now(), said: map[string]string{}}
			defer w.progress.clear()
			return w.wait(cmd.Context())
		},
	}
	cmd.Flags().DurationVar(&w.timeout, "timeout", 5*time.Minute, "how long to wait; 0 checks once")
	cmd.Flags().BoolVar(&w.failFast, "fail-fast", true, "stop as soon as a group has failed")
	return cmd
}

func (w *waiter) wait(ctx context.Context) error {
	expired := time.After(w.timeout)
	ctx, cancel := context.WithTimeout(ctx, max(w.timeout, firstCheck))
	defer cancel()
	now, err := w.check(ctx)
	if err != nil {
		return err
	}
	for _, name := range w.names {
		w.cluster.follow(ctx, followed{resource: kinds.ResourceGroupResource(), namespace: w.cluster.namespace, name: name})
	}
	for {
		switch failed := !now.all(func(r report) bool { return r.Status != v1alpha1.Failed }); {
		case isLasting(err) || errors.Is(err, errDisabled):
			return err
		case err != nil:
			w.progress.say("connection", "cannot read from the cluster, and trying again: "+text.Line(err.Error(), health.MaxMessage))
			now.recheck = time.Now().Add(retryPause)
		case now.all(func(r report) bool { return r.Done }):
			return w.conclude(now, "", 0)
		case failed && w.failFast:
			return w.conclude(now, "Failed:", exitFailed)
		default:
			w.progress.show(now.reports)
		}
		if !w.pause(now.recheck, expired) {
			return w.giveUp(now, err)
		}
		// A check that the timeout cuts short changes nothing.
		if fresh, checkErr := w.check(ctx); checkErr == nil {
			now, err = fresh, nil
		} else if ctx.Err() == nil {
			err = checkErr
		}
	}
}

// pause reports whether there is a reason to check again before the time is up.
func (w *waiter) pause(recheck time.Time, expired <-chan time.Time) bool {
	var due <-chan time.Time
	if !recheck.IsZero() {
		due = time.After(time.Until(recheck))
	}
	select {
	case <-expired:
		return false
	case <-time.After(recheckPause):
	}
	select {
	case <-expired:
		return false
	case <-due:
	case <-w.cluster.changed:
	}
	return true
}

var errDisabled = errors.New("its status is turned off by the annotation " + v1alpha1.AnnotationStatus)

// check reads the groups. Where the operator's verdict would end the wait, the
// live members decide instead, since that verdict may be older than the apply.
func (w *waiter) check(ctx context.Context) (standing, error) {
	var now standing
	live := newConfirmer(w.cluster)
	for _, name := range w.names {
		group, err := w.cluster.group(ctx, types.NamespacedName{Namespace: w.cluster.namespace, Name: name})
		if err != nil {
			return now, err
		}
		stored, r := rollup.VerdictOfGroup(group), w.reporter(ctx, w.cluster, false)
		if stored.Reason == v1alpha1.ReasonStatusDisabled {
			return now, fmt.Errorf("cannot tell how %s is: %w", name, errDisabled)
		}
		now.unreported = now.unreported || len(group.Status.Conditions) == 0
		if stored.Status == v1alpha1.Current || stored.Status == v1alpha1.Failed {
			if group, err = live.confirm(ctx, group); err != nil {
				return now, err
			}
			r.subgroup = live.confirmed
		}
		found := r.report(group)
		if confirmed := rollup.VerdictOfGroup(group).Status; confirmed != stored.Status {
			now.notes = append(now.notes, fmt.Sprintf("The operator says that %s is %s, and its live members say %s. If that lasts, check the operator: %s",
				name, stored.Status, confirmed, r.inContext(checkOperator)))
			// Only the operator may call a group ready: it may see what this user cannot.
			if found.Done {
				found.Done, found.Status = false, v1alpha1.InProgress
			}
		}
		now.reports = append(now.reports, found)
	}
	live.followBlockers(ctx)
	now.notes, now.recheck = append(now.notes, live.notes()...), live.deadline
	return now, nil
}

func (w *waiter) giveUp(last standing, err error) error {
	switch {
	case err != nil:
		return fmt.Errorf("timed out after %s, unable to read from the cluster: %w", w.timeout, err)
	case !last.all(func(r report) bool { return r.Status != v1alpha1.Failed }):
		return w.conclude(last, fmt.Sprintf("Still failed after %s:", w.timeout), exitFailed)
	case last.unreported:
		return w.conclude(last, fmt.Sprintf("No status after %s:", w.timeout), exitUnknown)
	default:
		return w.conclude(last, fmt.Sprintf("Timed out after %s:", w.timeout), exitTimedOut)
	}
}

// conclude prints the outcome, with what blocked it last.
func (w *waiter) conclude(last standing, heading string, code exitError) error {
	w.progress.clear()
	for _, note := range last.notes {
		fmt.Fprintln(w.Out, note)
	}
	t := &tree{screen: screenOf(w.Out), now: time.Now()}
	if code == 0 {
		for _, group := range last.reports {
			fmt.Fprintf(w.Out, "%s %s is ready (%s)\n", t.paint(green, "✓"), group.Name, group.Count)
		}
		return nil
	}
	fmt.Fprintf(w.Out, "%s\n%s", heading, t.draw(slices.DeleteFunc(last.reports, func(r report) bool { return r.Done })))
	return code
}
