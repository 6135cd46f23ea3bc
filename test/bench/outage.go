package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
)

const (
	openWatches      = `apiserver_longrunning_requests{.*verb="WATCH"`
	rejectedRequests = "apiserver_flowcontrol_rejected_requests_total"
	maxWatches       = 250
)

// outage breaks every application of a fleet, at two sizes, and measures the operator and then the plugin.
func (b *bench) outage(ctx context.Context) error {
	return b.onFleet(ctx, func(f *fleet) error {
		small, err := f.outageOf(ctx, b.fleet, 90)
		if err != nil {
			return err
		}
		began := time.Now()
		if err := b.runShell(ctx, "kubectl get resourcegroups,deploy,pods -A -o json >/dev/null"); err != nil {
			return err
		}
		floor := time.Since(began).Seconds()
		large, err := f.outageOf(ctx, b.largeFleet, 160)
		if err != nil {
			return err
		}

		b.row(fmt.Sprintf("`status -A --problems` on %d broken groups", b.fleet),
			fmt.Sprintf("%.2f× (%.1f s)", small.seconds/floor, small.seconds), fmt.Sprintf("%.1f s", floor), "≤ 2 s", small.seconds, 2)
		b.report("… peak resident memory", "%.0f MiB", small.peakMiB, 100)
		b.report("… requests", "%.0f", small.requests, 50)
		b.report("… requests that were refused", "%.0f", small.refused, 0)
		growth := float64(b.largeFleet) / float64(b.fleet)
		compare := func(workload, format string, large, small float64) {
			b.row(workload, fmt.Sprintf("%.1f× ("+format+")", large/small, large), "", fmt.Sprintf("≤ %.1f×", growth), large/small, growth)
		}
		compare(fmt.Sprintf("The same on %d, compared with %d", b.largeFleet, b.fleet), "%.1f s", large.seconds, small.seconds)
		compare("… peak resident memory", "%.0f MiB", large.peakMiB, small.peakMiB)
		compare("… requests", "%.0f", large.requests, small.requests)
		b.report("… requests that were refused", "%.0f", large.refused, 0)
		return nil
	})
}

// outageOf reports on the operator in an outage of n applications, and returns the plugin's figures.
func (f *fleet) outageOf(ctx context.Context, n int, maxMiB float64) (survey, error) {
	if err := f.grow(ctx, n); err != nil {
		return survey{}, err
	}
	if err := f.measureOutage(ctx, maxMiB); err != nil {
		return survey{}, err
	}
	return f.survey(ctx)
}

// peakWatches returns the most watches that were opened, and open at once, during an action.
func (b *bench) peakWatches(ctx context.Context, act func() error) (peak float64, err error) {
	before, err := b.serverMetric(ctx, openWatches)
	if err != nil {
		return 0, err
	}
	acting, done := context.WithCancel(ctx)
	var sampling sync.WaitGroup
	sampling.Go(func() {
		wait.UntilWithContext(acting, func(ctx context.Context) {
			open, _ := b.serverMetric(ctx, openWatches) // A failed sample is zero.
			peak = max(peak, open-before)
		}, time.Second)
	})
	err = act()
	done()
	sampling.Wait()
	return peak, err
}

// measureOutage starts the operator just after a rollout, breaks every application, and restarts the operator.
func (f *fleet) measureOutage(ctx context.Context, maxMiB float64) error {
	var explained time.Duration
	var cpu, resting float64
	var used, restarted usage
	var made requests
	watches, err := f.peakWatches(ctx, func() error {
		err := f.withOperator(ctx, &used, func(operator *process) (err error) {
			if _, err := f.await(ctx, f.apps, isReady); err != nil {
				return err
			}
			time.Sleep(2 * f.steady) // By then it has closed the watches that the rollout needed.
			_, countErr := operator.requests()
			cpu, err = operator.costOf(ctx, func() (err error) {
				if err := f.breakApps(ctx, 0, f.apps); err != nil {
					return err
				}
				if explained, err = f.await(ctx, f.apps, namesCause); err != nil {
					return err
				}
				_, err = f.await(ctx, f.apps, isFailed)
				return err
			})
			if err = cmp.Or(err, countErr); err != nil {
				return err
			}
			made, countErr = operator.requests()
			resting, err = operator.load(f.steady)
			return errors.Join(err, countErr)
		})
		return cmp.Or(err, f.withOperator(ctx, &restarted, func(*process) error { return nil }))
	})
	f.report(fmt.Sprintf("An outage in %d namespaces: most watches at once", f.apps), "%.0f", watches, maxWatches)
	f.report("… peak resident memory", "%.0f MiB", used.peakMiB, maxMiB)
	f.report("… the same, for an operator that starts during it", "%.0f MiB", restarted.peakMiB, maxMiB)
	f.report("… from the last change until every group names its cause", "%.1f s", explained.Seconds(), 30)
	f.report("… CPU time until every group has failed", "%.1f s", cpu, noTarget)
	f.report("… read requests for each namespace", "%.1f", made.reads/float64(f.apps), noTarget)
	f.report("… status writes for each namespace", "%.1f", made.statusWrites/float64(f.apps), noTarget)
	f.report("… CPU use afterwards", "%.3f cores", resting, 0.01)
	return err
}

// withOperator runs an operator for an action, and then until it is idle. Its usage includes scrapes of its metrics.
func (f *fleet) withOperator(ctx context.Context, into *usage, act func(*process) error) error {
	var flags []string
	if f.steady < health.DefaultTiming().FailAfter/2 {
		flags = append(flags, "--fail-after="+f.steady.String())
	}
	operator, err := f.start(flags...)
	if err != nil {
		return err
	}
	defer operator.stop()
	if err := cmp.Or(act(operator), operator.awaitIdle(ctx)); err != nil {
		return err
	}
	for range 3 {
		if _, err := fetch(operator.Metrics + "/metrics"); err != nil {
			return err
		}
	}
	*into, err = operator.usage()
	return errors.Join(err, operator.saveHeap())
}

type survey struct{ seconds, peakMiB, requests, refused float64 }

// survey measures `status -A --problems`, as a user who is subject to the API server's flow control. The median counts.
func (f *fleet) survey(ctx context.Context) (median survey, err error) {
	kubeconfig, err := f.gateKubeconfig(ctx)
	if err != nil {
		return median, err
	}
	runs := make([]survey, f.runs)
	for i := range runs {
		if runs[i], err = f.surveyOnce(ctx, kubeconfig); err != nil {
			return median, err
		}
	}
	slices.SortFunc(runs, func(a, b survey) int { return cmp.Compare(a.seconds, b.seconds) })
	return runs[len(runs)/2], nil
}

func (f *fleet) surveyOnce(ctx context.Context, kubeconfig string) (s survey, _ error) {
	audit, out := &process{auditLog: f.cluster.AuditLog()}, &bytes.Buffer{}
	_, auditErr := audit.requests()
	before, err := f.serverMetric(ctx, rejectedRequests)
	cmd := exec.CommandContext(ctx, filepath.Join(f.cluster.Root, "bin", "kubectl-rg"), "status", "-A", "--problems", "--kubeconfig="+kubeconfig)
	cmd.Stdout, cmd.Stderr = out, os.Stderr
	began := time.Now()
	if err := cmp.Or(auditErr, err, cmd.Start()); err != nil {
		return s, err
	}
	for used, err := usageOf(cmd.Process.Pid); err == nil; used, err = usageOf(cmd.Process.Pid) {
		s.peakMiB = used.peakMiB
		time.Sleep(2 * time.Millisecond)
	}
	s.seconds, err = time.Since(began).Seconds(), cmd.Wait()
	if named := strings.Count(out.String(), v1alpha1.ReasonImagePullBackOff); err != nil || named != f.apps {
		return s, errors.Join(err, fmt.Errorf("status named %d causes:\n%.1000s", named, out))
	}
	made, auditErr := audit.requests()
	after, err := f.serverMetric(ctx, rejectedRequests)
	s.requests, s.refused = made.reads, after-before
	return s, errors.Join(auditErr, err)
}
