package command

import (
	"context"
	"slices"
	"sync"

	"github.com/spf13/pflag"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// repeatable lets kubectl's --context be given more than once.
type repeatable struct {
	pflag.Value
	all *[]string
}

func (r repeatable) Set(value string) error {
	if !slices.Contains(*r.all, value) {
		*r.all = append(*r.all, value)
	}
	return r.Value.Set(value)
}

// inEachCluster opens a copy of the session for each --context, and calls judge with all of them at once. Among several
// clusters, one that cannot be opened is passed on as an error, so that it does not hide the others.
func (s *session) inEachCluster(ctx context.Context, judge func(i int, cluster *session, err error)) error {
	if err := s.targets.prepare(); err != nil {
		return err
	}
	if len(s.contexts) < 2 {
		judge(0, s, s.connect(ctx))
		return nil
	}
	var clusters sync.WaitGroup
	defer clusters.Wait()
	for i, name := range s.contexts {
		cluster := *s
		*s.kube.Context, cluster.label = name, text.Line(name, health.MaxMessage)
		err := cluster.connect(ctx)
		clusters.Go(func() { judge(i, &cluster, err) })
	}
	return nil
}

// labelled marks reports with their cluster, if there are several.
func (s *session) labelled(reports []report.Report) []report.Report {
	for i := range reports {
		reports[i].Context = s.label
	}
	return reports
}

// unreachable is the report of a cluster that has given an error.
func (s *session) unreachable(err error) []report.Report {
	return s.labelled([]report.Report{report.Unusable(v1alpha1.ObjectRef{}, "", v1alpha1.Unknown, err.Error())})
}
