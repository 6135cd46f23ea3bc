package report

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/change"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/scheduling"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

const (
	// maxCompared bounds the workloads, and the releases, whose revisions one command reads.
	maxCompared = 10
	// detailsTimeout bounds all that is read for details.
	detailsTimeout = 10 * time.Second
)

// DetailReader reads what is too costly to watch.
type DetailReader interface {
	Usage(context.Context) (*scheduling.Usage, error)
	Revisions(ctx context.Context, namespace string, w workload.Workload) ([]change.Revision, error)
	Changes(context.Context, v1alpha1.ObjectRef) *inventory.Changes
}

// AddDetails adds what has changed, and what other Pods have taken. It leaves out whatever cannot be read.
func AddDetails(ctx context.Context, reports []Report, reader DetailReader) {
	ctx, cancel := context.WithTimeout(ctx, detailsTimeout)
	defer cancel()
	var reading sync.WaitGroup
	defer reading.Wait()
	usage := sync.OnceValues(func() (*scheduling.Usage, error) { return reader.Usage(ctx) })
	workloads, sources := 0, 0
	for r := range everyReport(reports) {
		if shortage := r.cause.Shortage; shortage != nil {
			reading.Go(func() {
				if used, err := usage(); err == nil {
					r.Details = append(lines(shortage.Describe(used)), r.Details...)
				}
			})
		}
		if r.compared != nil && workloads < maxCompared {
			workloads++
			reading.Go(func() {
				revisions, _ := reader.Revisions(ctx, r.locationNamespace, r.compared)
				good := cmp.Or(r.compared.Progress().StableRevision, cmp.Or(r.Rollout, &workload.Rollout{}).Serving)
				r.Changed = change.SinceLastGood(revisions, good, r.cause)
			})
		}
		if !r.Done && r.source.Kind != "" && sources < maxCompared {
			sources++
			changes := reader.Changes(ctx, r.source)
			r.markOlderFaults(changes)
			r.Objects = printableChanges(changes)
		}
	}
}

// markOlderFaults sets Predates on the members of a release, by the times in their objects.
func (r *Report) markOlderFaults(changes *inventory.Changes) {
	for i := range r.Members {
		m := &r.Members[i]
		isDatedFault := !m.Done && !m.isHook && m.ObjectRef != r.source && !m.Since.IsZero()
		if isDatedFault && !changes.Affects(m.ObjectRef, m.template) && m.Since.Time.Before(changes.Began) {
			m.Predates = true
		}
	}
}

func printableChanges(changes *inventory.Changes) *inventory.Changes {
	if changes == nil || len(changes.Changed)+len(changes.Added)+len(changes.Removed) == 0 {
		return nil
	}
	for _, refs := range [][]v1alpha1.ObjectRef{changes.Changed, changes.Added, changes.Removed} {
		for i := range refs {
			refs[i] = printable(refs[i])
		}
	}
	return changes
}

func lines(raw []string) (printable []string) {
	for _, s := range raw {
		printable = append(printable, line(s))
	}
	return printable
}

// worthComparing reports whether a workload that is not ready may have been broken by its last change.
func worthComparing(m *member.Member, rollout *workload.Rollout, since time.Time) bool {
	w := m.Subject()
	if m.Inquiry == nil || w == nil || w.Spec().RevisionKind == "" || m.Status == v1alpha1.Terminating {
		return false
	}
	return rollout != nil || since.Before(cmp.Or(w.Progress().RolledOut, w.Spec().Applied).Add(workload.TrustedRun))
}
