package autogroup

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/tenancy"
)

// Reader is a view of the sources and the groups. Its owner must call Decide again when an answer changes.
type Reader interface {
	Catalog() *kinds.Catalog
	// Sources reports that a source has no record only if it is certainly gone.
	Sources() inventory.Reader
	// ManagedBy returns the sources that deploy through another.
	ManagedBy(v1alpha1.ObjectRef) (_ []v1alpha1.ObjectRef, known bool)
	// Namespace returns the zero Namespace for one that does not exist, or cannot be read.
	Namespace(name string) (_ Namespace, known bool)
	// Group returns nil if there is none. The spec is filled in only for groups that this operator manages.
	Group(types.NamespacedName) *v1alpha1.ResourceGroup
	// OwnSpec returns what the function of that name does for a stored group that this operator manages.
	OwnSpec(types.NamespacedName) *v1alpha1.ResourceGroupSpec
}

// Namespace is what a namespace says about the sources in it.
type Namespace struct {
	OptedOut bool
	Consent  member.Consent
}

// Settings are what a plan depends on besides the cluster.
type Settings struct {
	Tools   []string
	Tenancy tenancy.Policy
	// Manages reports whether this operator manages a group, going by its labels.
	Manages func(*v1alpha1.ResourceGroup) bool
}

// Plan is what to do about one source.
type Plan struct {
	// Write is a group to store. It has a resource version unless it is new.
	Write *v1alpha1.ResourceGroup
	// OnlyDescriptor is whether Write only adds a descriptor, which the CRD may drop.
	OnlyDescriptor bool
	// Delete lists the groups that are no longer needed.
	Delete []*v1alpha1.ResourceGroup
	// Unwanted is set if the source has no group left after Delete.
	Unwanted bool
	// Desired is what the source's group is judged by. It is nil if this operator manages no group for the source.
	Desired *DesiredGroup
}

var errNoName = errors.New("each name that its group could have is taken")

type planner struct {
	Reader
	Settings
}

// Decide plans for one source, which need not exist.
func Decide(ref v1alpha1.ObjectRef, reader Reader, settings Settings) (plan Plan, err error) {
	p := planner{reader, settings}
	if !slices.Contains(p.Tools, tools.NameOf(ref)) {
		return plan, nil
	}
	stored := p.groupsOf(ref)
	for _, group := range stored {
		if spec := p.OwnSpec(types.NamespacedName{Namespace: group.Namespace, Name: group.Name}); spec != nil {
			return Plan{Write: released(group, *spec)}, nil
		}
	}
	wanted, known, readErr := p.wantsGroup(ref)
	isRead := readErr == nil
	isCertain := isRead && known
	switch {
	case !wanted && isRead:
		plan.Delete = slices.DeleteFunc(stored, func(group *v1alpha1.ResourceGroup) bool { return !p.Manages(group) })
		plan.Unwanted = len(plan.Delete) > 0
		return plan, nil
	case len(stored) == 0 && !isCertain:
		return plan, nil
	case len(stored) > 1 && p.Manages(stored[1]):
		plan.Delete = stored[1:]
	}

	group := &v1alpha1.ResourceGroup{}
	group.Namespace, group.Labels = ref.Namespace, map[string]string{v1alpha1.LabelSource: tools.NameOf(ref)}
	if len(stored) > 0 {
		group = stored[0]
	}
	if !p.Manages(group) {
		return plan, nil
	}
	var inv *inventory.Inventory
	if isRead {
		inv, readErr = p.inventoryOf(ref)
	}
	if len(stored) == 0 {
		if errors.Is(readErr, inventory.ErrNotRead) {
			return Plan{}, nil
		}
		group.Name = p.freeName(ref, inv)
		if group.Name == "" {
			return Plan{}, errNoName
		}
	}
	plan.Desired = desiredGroup(ref, inv, readErr, group)
	plan.Desired.Name, plan.Write = group.Name, plan.Desired.applyTo(group)
	if plan.Write != nil && group.Spec.Descriptor == nil {
		described := *group
		described.Spec.Descriptor = plan.Desired.Spec.Descriptor
		plan.OnlyDescriptor = plan.Desired.applyTo(&described) == nil
	}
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

// freeName returns an unused name for the source's group, or "". It skips a name that the source itself is about to
// apply, and a name that a same-named source of an earlier kind in the tool's Storage would take.
func (p planner) freeName(ref v1alpha1.ObjectRef, inv *inventory.Inventory) string {
	names := Names(ref)
	for _, storage := range tools.Storage() {
		if storage.Source.Kind == ref.Kind {
			break
		}
		if storage.Tool.Name() == tools.NameOf(ref) {
			rival := ref
			rival.Group, rival.Kind = storage.Source.Group, storage.Source.Kind
			if records, _ := p.Sources().Records(storage, rival); len(records) > 0 {
				names = names[len(names)-1:]
			}
		}
	}
	for _, name := range names {
		applied := inv != nil && slices.Contains(inv.Members, groupRef(ref.Namespace, name))
		if !applied && p.Group(types.NamespacedName{Namespace: ref.Namespace, Name: name}) == nil {
			return name
		}
	}
	return ""
}
