package command

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// operatorWitness looks for a sign that an operator is running. Only then can a stored status vouch for what the user may not read.
type operatorWitness struct {
	// namespace has the operator's lease.
	namespace string
	// first has each group's status when it was first seen.
	first map[v1alpha1.ObjectRef]*v1alpha1.ResourceGroupStatus
	alive bool
	// doubtedSince is when a sign was first needed.
	doubtedSince time.Time
}

// doubts reports whether a group would pass only on the word of an operator that has given no sign of life. It then changes the report.
func (w *operatorWitness) doubts(s *live.Snapshot, top *live.Group, r *report.Report) bool {
	relies := top.ReliesOnOperator()
	for group := range top.All() {
		if group.Stored != nil {
			w.first[group.Ref] = cmp.Or(w.first[group.Ref], &group.Stored.Status)
			w.alive = w.alive || rollup.Diff(w.first[group.Ref], &group.Stored.Status) != rollup.Unchanged && !group.Stored.Status.ApplyPending()
		}
	}
	if w.alive = w.alive || relies && s.OperatorRenewed(); w.alive || !relies || !r.Done {
		return false
	}
	withhold(r, "looking for a sign that the operator is running", w.namespace)
	return true
}

// withhold makes a report Unknown that would be Ready only on the operator's word.
func withhold(r *report.Report, why, operatorNamespace string) {
	r.Done, r.Status, r.Reason, r.Message = false, v1alpha1.Unknown, v1alpha1.ReasonForbidden, why
	r.Notes = append(r.Notes, "There is no sign that the operator is running, so its word may be out of date: it has not renewed a lease that you may read in "+operatorNamespace+".")
}

func (s *session) addOperatorFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.options.OperatorNamespace, "operator-namespace", "resourcegroup-system", "where to look for the operator's lease, before its word is taken")
}

// stillLooking reports whether a sign may yet come.
func (w *operatorWitness) stillLooking(s *live.Snapshot) bool {
	w.doubtedSince = cmp.Or(w.doubtedSince, s.Now)
	s.RecheckAt(w.doubtedSince.Add(operatorLag))
	return s.Now.Before(w.doubtedSince.Add(operatorLag))
}
