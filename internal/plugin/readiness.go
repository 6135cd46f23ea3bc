package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// operatorLag is how long an operator gets to agree. It may hold a write for 3 s during an apply.
const operatorLag = 5 * time.Second

// readiness is the goal of a plain wait. The live members decide, since an
// operator's verdict may be from before the apply, or there may be no operator.
type readiness struct {
	*session
	// differsSince has, for each group whose operator does not share our verdict, since when.
	differsSince map[v1alpha1.ObjectRef]time.Time
}

func (g *readiness) check(s *live.Snapshot, targets []target) (now standing, err error) {
	targets = slices.DeleteFunc(targets, func(t target) bool { return t.selected && t.disabled() })
	if len(targets) == 0 {
		return now, errors.New("no ResourceGroup is selected, so there is nothing to wait for")
	}
	builder, differsSince := g.builder(s), map[v1alpha1.ObjectRef]time.Time{}
	for _, t := range targets {
		if t.disabled() {
			return now, fmt.Errorf("cannot tell how %s is: %s", t.title, rollup.VerdictOfGroup(t.stored).Message)
		}
		group, err := t.judge(s)
		if err != nil {
			return now, err
		}
		r := builder.Build(group, t.title)
		if awaitsOperator(group, r) {
			differsSince[t.ref] = cmp.Or(g.differsSince[t.ref], firstDiffered(t.stored, s.Now))
			if agreed := differsSince[t.ref].Add(operatorLag); s.Now.Before(agreed) {
				now.provisional = true
				s.Expire(agreed)
			}
		}
		if !r.Done && isBlind(group, sets.New[*live.Group]()) {
			now.blind, now.beyondHelp = true, now.beyondHelp || t.stored == nil
		}
		now.reports, now.restarts = append(now.reports, r), now.restarts+restartsIn(group)
	}
	if s.Complete() {
		g.differsSince = differsSince
	}
	return now, nil
}

// awaitsOperator reports whether a verdict would end the wait, and the operator has not come to it too.
// One that has just started may know better, and whoever looks at the group next should find the same.
func awaitsOperator(group *live.Group, r report.Report) bool {
	if group.Stored == nil || !r.Done && r.Status != v1alpha1.Failed {
		return false
	}
	// A failure that rests on the operator's word may be from before the fix.
	return rollup.VerdictOfGroup(group.Stored).Status != r.Status || !r.Done && len(group.Relied) > 0
}

// firstDiffered is now, unless no operator has ever reported on the group.
func firstDiffered(stored *v1alpha1.ResourceGroup, now time.Time) time.Time {
	if len(stored.Status.Conditions) == 0 {
		return stored.CreationTimestamp.Time
	}
	return now
}

// isBlind reports whether a group has a member that counts, and that cannot be judged.
func isBlind(group *live.Group, visited sets.Set[*live.Group]) bool {
	if group == nil || visited.Has(group) {
		return false
	}
	visited.Insert(group)
	return group.Inventory != nil && group.Inventory.Unusable != nil || slices.ContainsFunc(group.Members, func(m member.Member) bool {
		return !m.Ignored && (group.Unread.Has(m.Key) || isBlind(group.Below[m.Key], visited))
	})
}

func restartsIn(top *live.Group) (restarts int) {
	for group := range top.All() {
		for _, m := range group.Members {
			if m.Finding != nil && !m.Ignored {
				restarts += m.Finding.Pods.Restarts
			}
		}
	}
	return restarts
}
