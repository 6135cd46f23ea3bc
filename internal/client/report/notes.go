package report

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// maxNamed bounds the members that a note names.
const maxNamed = 5

// provenance returns notes on how a group's verdict was reached, if that was not the usual way.
func (b *Builder) provenance(top *live.Group, verdict v1alpha1.Status) (notes []string) {
	if top.Stored != nil && top.Members != nil {
		stored := rollup.VerdictOfGroup(top.Stored).Status
		switch {
		case len(top.Stored.Status.Conditions) == 0:
			notes = append(notes, "No operator has reported on this group, so it was judged live.")
		case top.Inventory != nil && (top.Inventory.Applying || top.Inventory.State.Reason == v1alpha1.ReasonNotApplied), stored == v1alpha1.Failed && verdict == v1alpha1.InProgress && hasCause(top):
			// A wait asks for more than the operator does.
		case stored != verdict && slices.ContainsFunc(top.Stored.Status.Entries(), isHidden):
			notes = append(notes, fmt.Sprintf("The operator says that %s is %s, since the group may not see a member in another namespace: %s",
				top.Name, stored, b.kubectl(top.Namespace, "get", "resourcegroup", top.Name)))
		case stored != verdict && (stored != v1alpha1.InProgress || verdict == v1alpha1.Current || verdict == v1alpha1.Failed):
			notes = append(notes, fmt.Sprintf("The operator says that %s is %s, and its live members say %s. If that lasts, check the operator: %s",
				top.Name, stored, verdict, b.kubectl("", "get", "pods", "-A", "-l", "app.kubernetes.io/name=resourcegroup-operator")))
		}
	}
	fromOperator, unseen, removed, skipped := sets.New[string](), sets.New[string](), sets.New[string](), sets.New[string]()
	guessed, caveats := sets.New[string](), sets.New[string]()
	for group := range top.All() {
		for _, m := range group.Members {
			if m.IsGuess && !m.Ignored && !m.Cause().Found() && !m.Owned().HasServers {
				guessed.Insert(rollup.Name(m.Key, top.Namespace))
			}
		}
		for key := range group.FromOperator {
			fromOperator.Insert(rollup.Name(key, top.Namespace))
		}
		for key := range group.PodsUnseen {
			unseen.Insert(rollup.Name(key, top.Namespace))
		}
		if group.Inventory == nil || group.Inventory.Source.Kind == "" {
			continue
		}
		caveats.Insert(group.Inventory.Caveats...)
		if group.Inventory.State.IsHeldBack && hasCause(group) {
			caveats.Insert("The faults under " + Name(group.Inventory.Source, top.Namespace) + " are those of what runs, and not of this change.")
		}
		for _, m := range group.Members {
			switch _, isHook := group.Inventory.Hooks[m.Key.Ref()]; {
			case m.Exists || m.Status != v1alpha1.Current || isHook:
			case m.Key.Kind == "Job":
				removed.Insert(rollup.Name(m.Key, top.Namespace))
			case m.Remember != nil && m.Remember.IsTrue():
				skipped.Insert(rollup.Name(m.Key, top.Namespace))
			}
		}
	}
	if top.Inventory != nil && len(top.Inventory.Unsearched) > 0 {
		notes = append(notes, "Left out, since you may not list them: "+text.List(top.Inventory.Unsearched, maxNamed)+".")
	}
	if len(fromOperator) > 0 {
		notes = append(notes, "Relying on the operator for "+text.List(sets.List(fromOperator), maxNamed)+": you may not read the object, its Pods or its HealthRule.")
	}
	if len(unseen) > 0 {
		notes = append(notes, "You may not list the Pods or ReplicaSets of "+text.List(sets.List(unseen), maxNamed)+", so a crash loop may go unnoticed.")
	}
	if len(guessed) > 0 {
		notes = append(notes, "Only a guess from the words in its status, which a HealthRule can correct: "+text.List(sets.List(guessed), maxNamed)+".")
	}
	if len(removed) > 0 {
		notes = append(notes, "Counted as done, since it was applied and a TTL has removed it: "+text.List(sets.List(removed), maxNamed)+".")
	}
	if len(skipped) > 0 {
		notes = append(notes, "Counted as done, since Flux is ready without it, as with `ssa: Ignore` or `crds: Skip`: "+text.List(sets.List(skipped), maxNamed)+".")
	}
	for _, caveat := range sets.List(caveats)[:min(len(caveats), maxNamed)] {
		notes = append(notes, line(caveat))
	}
	return notes
}

func isHidden(entry v1alpha1.ResourceStatus) bool {
	return rollup.MemoryOf(&entry).Reason == v1alpha1.ReasonCrossNamespaceRef
}

// hasCause reports whether a member has a hopeless cause, on which a wait may be more patient than the operator.
func hasCause(group *live.Group) bool {
	return slices.ContainsFunc(group.Members, func(m member.Member) bool { return m.Cause().IsHopeless() })
}
