package readiness

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"time"

	"k8s.io/client-go/rest"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/await"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// lastReads is how long logs may still be read once the caller's context has ended.
const lastReads = 2 * time.Second

func watch(ctx context.Context, config *rest.Config, objects []Object, options Options, once bool) (Result, error) {
	if len(objects) == 0 {
		return Result{Status: Unknown}, errors.New("there are no objects to judge")
	}
	reading, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastReads, cancel) })()
	cluster, err := live.Open(reading, config, live.Options{
		FailAfter: failAfter(options), RequireApplied: !once, PreferredStorage: helm.DriverKind(os.Getenv("HELM_DRIVER")),
	})
	if err != nil {
		return Result{Status: Unknown}, err
	}
	logs := report.NewLogs(int64(options.LogLines), cluster.LogReader(reading))
	logs.Follow = cluster.LogFollower(reading)

	last := judgement{reports: []report.Report{report.Unread(errors.New("nothing has been read yet"))}, status: Unknown}
	if once {
		err = last.read(ctx, cluster, objects, options)
	} else {
		err = last.await(ctx, cluster, objects, options, logs)
	}
	logs.Add(last.reports)
	report.AddDetails(reading, last.reports, cluster)
	return last.result(cluster.Now()), err
}

// read replaces the judgement, unless the cluster cannot be read.
func (j *judgement) read(ctx context.Context, cluster *live.Cluster, objects []Object, options Options) error {
	var next judgement
	err := cluster.Read(ctx, func(s *live.Snapshot) { next = judge(s, objects, options.After) }).TransientErr
	if err == nil {
		*j = next
	}
	return err
}

// await keeps the judgement up to date until it is not InProgress, in the loop that `kubectl rg wait` uses.
func (j *judgement) await(ctx context.Context, cluster *live.Cluster, objects []Object, options Options, logs *report.Logs) error {
	var next judgement
	var shown string
	_, isOver, err := await.Wait{
		Cluster: cluster, Timeout: math.MaxInt64, Retrying: func(error) {},
		Goal: func(s *live.Snapshot) (await.State, error) {
			next = judge(s, objects, options.After)
			return await.State{Reports: next.reports}, nil
		},
		Show: func(state await.State) {
			if fingerprint := report.Fingerprint(state.Reports); fingerprint != shown && options.Progress != nil {
				shown = fingerprint
				options.Progress(j.result(cluster.Now()))
			}
		},
	}.Until(ctx, func(state await.State) bool {
		*j = next
		logs.Capture(j.reports)
		if state.Provisional {
			j.status = InProgress
		}
		return j.status != InProgress
	})
	if isOver {
		return nil
	}
	return cmp.Or(err, context.Cause(ctx))
}

func failAfter(options Options) string {
	switch {
	case options.FailAfter < 0:
		return "never"
	case options.FailAfter == 0:
		return ""
	default:
		return options.FailAfter.String()
	}
}
