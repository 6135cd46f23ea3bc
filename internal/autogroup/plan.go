package autogroup

import (
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/observe"
)

// Reader is a view of the sources and the groups. Whoever owns it plans again when an answer changes.
type Reader interface {
	Catalog() *kinds.Catalog
	// Source returns nil and no error only for a source that is certainly gone.
	// With an error, it returns what was last seen.
	Source(v1alpha1.ObjectRef) (*Source, error)
	// Release reads a Helm release, and returns nil if there is none.
	Release(types.NamespacedName) (*inventory.Inventory, error)
	// Claimants returns the HelmReleases that say a Helm release is theirs.
	Claimants(types.NamespacedName) (_ []v1alpha1.ObjectRef, known bool)
	// Excluded reports whether a namespace has opted out.
	Excluded(namespace string) (excluded, known bool)
	// Group returns nil if there is none. Only one that this operator keeps has its spec.
	Group(types.NamespacedName) *v1alpha1.ResourceGroup
}

// ErrSyncing is a Reader's error for what it is about to know.
var ErrSyncing = errors.New("it has not been read yet")

// Source is what a watch shows of a source. It must not be changed.
type Source struct {
	OptedOut bool
	// Inventory is nil for a Helm release, which takes a request to read.
	Inventory *inventory.Inventory
}

// Settings are what a plan depends on besides the cluster.
type Settings struct {
	Tools   []string
	Tenancy observe.Tenancy
	// Keeps reports whether a group with such labels is this operator's.
	Keeps func(*v1alpha1.ResourceGroup) bool
}

// Plan is what to do about one source.
type Plan struct {
	// Write is a group to store. It has a resource version unless it is new.
	Write *v1alpha1.ResourceGroup
	// Delete has the groups that have outlived their reason.
	Delete []*v1alpha1.ResourceGroup
	// Unwanted is set if Delete leaves the source no group.
	Unwanted bool
	// Lead is what the source's group is to be judged by. It is nil if this operator keeps none.
	Lead *Lead
}

// ErrNoName means that other groups have taken each name that a source's could have.
var ErrNoName = errors.New("each name that its group could have is taken")

type planner struct {
	Reader
	Settings
}

// Decide plans for one source, which need not exist.
func Decide(ref v1alpha1.ObjectRef, reader Reader, settings Settings) (plan Plan, err error) {
	p := planner{reader, settings}
	if !slices.Contains(p.Tools, ToolOf(ref.Group)) {
		return plan, nil
	}
	stored := p.groupsOf(ref)
	source, readErr := p.Source(ref)
	sure := readErr == nil
	switch wanted, known := p.wantsGroup(ref, source); {
	case !wanted && sure:
		plan.Delete = slices.DeleteFunc(stored, func(group *v1alpha1.ResourceGroup) bool { return !p.Keeps(group) })
		plan.Unwanted = len(plan.Delete) > 0
		return plan, nil
	case len(stored) == 0 && (!known || !sure):
		return plan, nil
	case len(stored) > 1 && p.Keeps(stored[1]):
		plan.Delete = stored[1:]
	}

	group := &v1alpha1.ResourceGroup{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Labels: map[string]string{v1alpha1.LabelSource: ToolOf(ref.Group)}}}
	if len(stored) > 0 {
		group = stored[0]
	}
	if !p.Keeps(group) {
		return plan, nil
	}
	var inv *inventory.Inventory
	if sure {
		inv, readErr = p.inventoryOf(ref, source)
	}
	if len(stored) == 0 {
		if errors.Is(readErr, ErrSyncing) {
			return Plan{}, nil
		}
		group.Name = p.freeName(ref, inv)
		if group.Name == "" {
			return Plan{}, ErrNoName
		}
	}
	plan.Lead = leadFor(ref, inv, readErr, group)
	plan.Lead.Group, plan.Write = group.Name, plan.Lead.amend(group)
	return plan, nil
}

// groupsOf returns more than one group only after a race.
func (p planner) groupsOf(ref v1alpha1.ObjectRef) (groups []*v1alpha1.ResourceGroup) {
	for _, name := range Names(ref) {
		if group := p.Group(types.NamespacedName{Namespace: ref.Namespace, Name: name}); group != nil {
			if source, generated := SourceOf(group); generated && source == ref {
				groups = append(groups, group)
			}
		}
	}
	return groups
}

// freeName returns "" if there is none. It leaves alone a name that the source itself
// is about to apply, and one that a source of an earlier kind would take.
func (p planner) freeName(ref v1alpha1.ObjectRef, inv *inventory.Inventory) string {
	names := Names(ref)
	for _, kind := range sourceKinds() {
		if kind.Kind == ref.Kind {
			break
		}
		if ToolOf(kind.Group) == ToolOf(ref.Group) {
			if rival, _ := p.Source(v1alpha1.ObjectRef{Group: kind.Group, Kind: kind.Kind, Namespace: ref.Namespace, Name: ref.Name}); rival != nil {
				names = names[len(names)-1:]
			}
		}
	}
	for _, name := range names {
		applied := inv != nil && slices.Contains(inv.Members, v1alpha1.GroupRef{Namespace: ref.Namespace, Name: name}.ObjectRef())
		if !applied && p.Group(types.NamespacedName{Namespace: ref.Namespace, Name: name}) == nil {
			return name
		}
	}
	return ""
}
