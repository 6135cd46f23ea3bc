package readiness

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// judgement has a report for each source, and one for all the other objects.
type judgement struct {
	reports []report.Report
	status  Status
}

func (j *judgement) add(r report.Report, status Status) {
	order := []Status{Ready, InProgress, Unknown, Failed}
	j.reports, j.status = append(j.reports, r), order[max(slices.Index(order, j.status), slices.Index(order, status))]
}

func judge(s *live.Snapshot, objects []Object, after string) (j judgement) {
	plain := &inventory.Inventory{IgnoresNone: true}
	for _, ref := range objects {
		title, isRelease := report.Name(ref, ref.Namespace), ref == HelmRelease(ref.Namespace, ref.Name)
		if isRelease {
			title = report.ReleaseTitle(ref)
		}
		switch source, err := s.Source(ref); {
		case source != nil && after != "" && source.Revision == after:
			j.add(report.Report{Target: title, Status: v1alpha1.InProgress, Revision: after, Message: "it is still at " + after}, InProgress)
		case source != nil:
			j.addGroup(s, ref, title, source)
		case !isRelease:
			plain.Members = append(plain.Members, ref)
		case err != nil:
			j.add(report.Unusable(ref, title, v1alpha1.Unknown, err.Error()), Unknown)
		default:
			j.add(report.Unusable(ref, title, v1alpha1.NotFound, title+" does not exist"), InProgress)
		}
	}
	if len(plain.Members) > 0 {
		j.addGroup(s, Object{Namespace: cmp.Or(plain.Members[0].Namespace, metav1.NamespaceDefault)}, text.Count(len(plain.Members), "object"), plain)
	}
	return j
}

func (j *judgement) addGroup(s *live.Snapshot, ref Object, title string, inv *inventory.Inventory) {
	group, err := s.JudgeInventory(ref, inv)
	if err != nil {
		return // The snapshot is not complete, and will be taken again.
	}
	r := (&report.Builder{Now: s.Now}).Build(group, title)
	// Only the operator could vouch for what may not be read, and nothing here shows that it is running.
	vouched := group.ReliesOnOperator()
	status := statusOf(r)
	if status == InProgress && group.HasUnreadableMember() || status == Ready && vouched {
		status = Unknown
	}
	j.add(r, status)
}

func statusOf(r report.Report) Status {
	switch {
	case r.Done:
		return Ready
	case r.Status == v1alpha1.Failed:
		return Failed
	default:
		return InProgress
	}
}

func (j judgement) result(now time.Time) Result {
	worst := slices.MinFunc(j.reports, report.Compare)
	result := Result{Status: j.status, Message: worst.Message, Revision: j.reports[0].Revision}
	if worst.Done {
		result.Message = worst.Count.String()
	}
	for _, r := range j.reports {
		result.Problems = append(result.Problems, problemsOf(r)...)
	}
	// Plain text has no error.
	result.tree, _ = render.Reports("", render.Screen{}, j.reports, render.Options{Passed: j.status == Ready, Now: now})
	return result
}

func problemsOf(group report.Report) (problems []Problem) {
	for _, m := range group.Members {
		switch {
		case m.Count != nil:
			problems = append(problems, problemsOf(m)...)
		case m.NeedsAttention():
			problem := Problem{Object: m.ObjectRef, Status: statusOf(m), Reason: m.Reason, Message: m.Message}
			problem.Warning, problem.Log = cmp.Or(m.Warning, &report.Warning{}).Message, cmp.Or(m.Log, &report.Log{}).Lines
			if m.Status == v1alpha1.Unknown {
				problem.Status = Unknown
			}
			problems = append(problems, problem)
		}
	}
	return problems
}
