// Package inventory reads what other tools record of what they have applied:
// manifests, Helm releases, Flux's objects and Argo CD's Applications. It is pure.
package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
)

// Inventory is what a source has applied, and how that went.
type Inventory struct {
	// Source stands for the source itself among the members, where its state is State.
	// It is zero for plain manifests.
	Source v1alpha1.ObjectRef
	State  member.State
	// Revision is the chart and its version, or the commit.
	Revision string
	// Generation is that of a Flux object. With Revision, it says what State is about.
	Generation int64
	// Standing is set while the source has no verdict, since it is looking at that again.
	Standing Standing
	// Own is what a Flux object says of itself, whatever its inventory is like.
	Own Account

	Members []v1alpha1.ObjectRef
	// Ignored has the members whose manifests ask for it.
	Ignored sets.Set[v1alpha1.ObjectRef]
	// IgnoresNone makes a member count whatever its annotations say.
	IgnoresNone bool
	// HonoursMarksOf is the tool whose own annotation, on a live object, makes it ignored too.
	HonoursMarksOf member.Tool
	// IfAbsent has the members whose absence means something else than NotFound.
	IfAbsent map[v1alpha1.ObjectRef]health.Verdict
	// Nested has the Flux objects that are plain members, and so have no group to speak for them.
	Nested map[v1alpha1.ObjectRef]Account
	// Kept has those that outlast the source on purpose.
	Kept []v1alpha1.ObjectRef
	// Confinement is set where whoever wrote the list may not be trusted with what it names.
	Confinement *Confinement

	// Release, if it has a name, is the Helm release that knows more of the members. See Through.
	Release types.NamespacedName
	// MembersInDoubt means that the source cannot tell its members now, so that an earlier list is better.
	MembersInDoubt bool
	// Unread means that nothing is known of the source, and so of how its members count. State says why.
	Unread bool
	// Unusable is why there is no telling what was applied. An empty group would be Ready.
	Unusable error
}

// Account is what a source says of itself.
type Account struct {
	Verdict  health.Verdict
	Standing Standing
}

// Standing says which of its earlier verdicts a source keeps.
type Standing struct {
	Current, Failed bool
	// Until, if it is set, is when Current stops standing.
	Until time.Time
}

// Unread is the inventory of a source that is out of sight.
func Unread(source v1alpha1.ObjectRef, reason, message string) *Inventory {
	return &Inventory{Source: source, Unread: true, State: member.Unseen(v1alpha1.Unknown, reason, message)}
}

// Ignore leaves a member out of the roll-up.
func (inv *Inventory) Ignore(ref v1alpha1.ObjectRef) {
	if inv.Ignored == nil {
		inv.Ignored = sets.New[v1alpha1.ObjectRef]()
	}
	inv.Ignored.Insert(ref)
}

// WhenAbsent says what the absence of a member means.
func (inv *Inventory) WhenAbsent(ref v1alpha1.ObjectRef, status v1alpha1.Status, reason, message string) {
	if inv.IfAbsent == nil {
		inv.IfAbsent = map[v1alpha1.ObjectRef]health.Verdict{}
	}
	inv.IfAbsent[ref] = health.New(status, reason, message)
}

// Refuse marks an inventory as unusable. A source that knows of trouble itself keeps its own word.
func (inv *Inventory) Refuse(reason string, err error) {
	inv.Members, inv.Standing.Current = nil, false
	if inv.State.Status == v1alpha1.Current || inv.State.Reason == v1alpha1.ReasonUnreadableStatus || reason == v1alpha1.ReasonOtherCluster {
		inv.Unusable, inv.State.Verdict = err, health.New(v1alpha1.Unknown, reason, err.Error())
	}
}

func (inv *Inventory) refuseIfEmpty() {
	if len(inv.Members) == 0 {
		inv.Refuse(v1alpha1.ReasonEmptyInventory, errors.New("it lists no objects"))
	}
}

// MaxMembers is about twice what a group can hold. Reading a longer list is given up.
const MaxMembers = 20_000

var errTooMany = fmt.Errorf("it lists more than the limit of %d objects", MaxMembers)

var errOtherCluster = errors.New("it deploys to another cluster")

// Respelt returns a copy in which each member has the reference that respell gives it.
func (inv *Inventory) Respelt(respell func(v1alpha1.ObjectRef) v1alpha1.ObjectRef) *Inventory {
	out := *inv
	out.Members, out.Ignored, out.IfAbsent, out.Kept = make([]v1alpha1.ObjectRef, len(inv.Members)), nil, nil, nil
	for i, ref := range inv.Members {
		out.Members[i] = respell(ref)
		if inv.Ignored.Has(ref) {
			out.Ignore(out.Members[i])
		}
		if verdict, known := inv.IfAbsent[ref]; known {
			out.WhenAbsent(out.Members[i], verdict.Status, verdict.Reason, verdict.Message)
		}
	}
	for _, ref := range inv.Kept {
		out.Kept = append(out.Kept, respell(ref))
	}
	return &out
}

// Group returns a group that lists the inventory, sorted and without duplicates, after its source.
func (inv *Inventory) Group(namespace, name string) *v1alpha1.ResourceGroup {
	group := &v1alpha1.ResourceGroup{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
	}
	// A source that lists itself is no cycle.
	members := slices.DeleteFunc(sorted(inv.Members), func(ref v1alpha1.ObjectRef) bool { return ref == inv.Source })
	group.Spec.Resources = members
	if inv.Source.Kind != "" {
		group.Spec.Resources = slices.Insert(members, 0, inv.Source)
	}
	if len(inv.Ignored) > 0 {
		group.Annotations = map[string]string{v1alpha1.AnnotationIgnoreMembers: member.SpellList(sorted(inv.Ignored.UnsortedList()))}
	}
	return group
}

func sorted(refs []v1alpha1.ObjectRef) []v1alpha1.ObjectRef {
	refs = slices.Clone(refs)
	slices.SortFunc(refs, func(a, b v1alpha1.ObjectRef) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(refs)
}
