package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

const openWatches = `apiserver_longrunning_requests{.*verb="WATCH"`

// outage breaks every application of a fleet, and measures the operator and then the plugin.
func (b *bench) outage(ctx context.Context) error {
	return b.onFleet(ctx, func(f *fleet) error {
		if err := f.measureOutage(ctx); err != nil {
			return err
		}
		ours := fmt.Sprintf("test $(kubectl-rg status -A --problems | grep -c %s) = %d", v1alpha1.ReasonImagePullBackOff, b.fleet)
		took, err := b.timeShell(ctx, ours, "kubectl get resourcegroups,deploy,pods -A -o json >/dev/null")
		if err == nil {
			b.reportRatio("`status -A --problems` in that outage", took[0], took[1])
		}
		return err
	})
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

// measureOutage starts the operator just after a rollout, and breaks every application.
func (f *fleet) measureOutage(ctx context.Context) error {
	var explained time.Duration
	var cpu float64
	var used usage
	watches, err := f.peakWatches(ctx, func() error {
		operator, err := f.start("--fail-after=" + (2 * f.steady).String())
		if err != nil {
			return err
		}
		defer operator.stop()
		if _, err := f.await(ctx, isReady); err != nil {
			return err
		}
		time.Sleep(2 * f.steady) // By then it has closed the watches that the rollout needed.
		cpu, err = operator.costOf(ctx, func() (err error) {
			if err := f.breakApps(ctx); err != nil {
				return err
			}
			if explained, err = f.await(ctx, namesCause); err != nil {
				return err
			}
			_, err = f.await(ctx, isFailed)
			return err
		})
		// A scrape of so many groups takes memory too.
		_, scrapeErr := fetch(operator.Metrics + "/metrics")
		var usageErr error
		used, usageErr = operator.usage()
		return errors.Join(err, scrapeErr, usageErr, operator.saveHeap())
	})
	f.report(fmt.Sprintf("%d Deployments break: until every group names its cause", f.fleet), "%s", short(explained))
	f.report("Memory in that outage", "%.0f MiB", used.peakMiB)
	f.report("CPU time in that outage", "%.0f s", cpu)
	f.report("Watches in that outage", "%.0f", watches)
	return err
}
