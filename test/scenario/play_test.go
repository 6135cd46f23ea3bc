package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/gate"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/observe"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/preflight"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/tenancy"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/recording"
)

// observer is who follows a scenario.
type observer string

const (
	operator observer = "the operator"
	wait     observer = "a wait"
)

// look is what an observer says at one time.
type look struct {
	at     time.Time
	status v1alpha1.Status
	// verdict starts with the status, and warning with its reason.
	verdict, warning string
	details          []string
	// reads are the kinds that the walk has looked up.
	reads []string
	// step is set if it has wants for this look.
	step *step
}

// play is one run of a scenario. A variation changes it before it starts.
type play struct {
	scenario
	observer observer
	// reversed lists the members backwards.
	reversed bool
	// restarts makes the operator start again before each walk.
	restarts bool
	// begins is the number of moments that have passed before the observer first looks.
	begins int

	cluster *cluster
	gate    gate.Gate
	status  v1alpha1.ResourceGroupStatus
	// nested has the status of each source that the scenario's own lists, at any depth.
	nested   map[v1alpha1.ObjectRef]v1alpha1.ResourceGroupStatus
	deadline time.Time
	looks    []look
}

// run walks the group at each moment, and at each deadline that a walk has asked for.
func (p *play) run() *play {
	p.cluster, p.nested = newCluster(&p.setup), map[v1alpha1.ObjectRef]v1alpha1.ResourceGroupStatus{}
	if p.observer == operator {
		p.status.ResourceStatuses = p.stored
	}
	for i, m := range p.moments {
		for !p.deadline.IsZero() && p.deadline.Before(m.at) {
			p.walk(p.deadline, nil)
		}
		for _, change := range m.changes {
			p.cluster.apply(change)
		}
		if i >= p.begins {
			p.walk(m.at, m.step)
		}
	}
	return p
}

func (p *play) walk(now time.Time, step *step) {
	if p.restarts {
		p.cluster.listing = true
		p.judge(now)
		p.cluster.listing = false
	}
	clear(p.cluster.read)
	seen := p.judge(now)
	if p.restarts {
		clear(p.cluster.removals)
	}
	l := p.describe(seen)
	l.at, l.step = now, step
	l.reads = sets.List(p.cluster.read.Delete("Namespace"))
	p.looks = append(p.looks, l)
}

// judge brings the status up to date, as the observer does.
func (p *play) judge(now time.Time) observe.Observation {
	p.deadline = time.Time{}
	if p.Source == "" {
		return p.judgeGroup(&v1alpha1.ResourceGroup{Spec: v1alpha1.ResourceGroupSpec{Resources: p.refs()}}, nil, &p.status, now)
	}
	source, _ := refOf(p.Source)
	look := p.gate.Look(p.read, now)
	if p.Revision != "" {
		if err := look.Require(source, p.Revision); err != nil {
			panic(err)
		}
	}
	clear(p.cluster.nested)
	inv, err := p.read(source)
	if err != nil {
		panic(err)
	}
	seen := p.judgeSource(inv, look, &p.status)
	p.deadline = instant.Earliest(p.deadline, look.Next)
	return seen
}

func (p *play) read(source v1alpha1.ObjectRef) (*inventory.Inventory, error) {
	if p.observer == wait {
		return p.cluster.inventory(source, tenancy.Policy{}, true)
	}
	return p.cluster.inventory(source, p.Tenancy, false)
}

// judgeSource judges the sources that a source lists by their own members, and then the source.
func (p *play) judgeSource(inv *inventory.Inventory, look *gate.Look, status *v1alpha1.ResourceGroupStatus) observe.Observation {
	if p.observer == wait {
		inv = look.Check(inv)
	}
	children, _ := tools.Nested(inv, p.read)
	for _, child := range children {
		group := &v1alpha1.ResourceGroup{Status: p.nested[child.Source]}
		p.judgeSource(child, look, &group.Status)
		state := rollup.OfSubgroup(group)
		state.IsGated = true
		p.nested[child.Source], p.cluster.nested[identity.Of(child.Source)] = group.Status, state
	}
	return p.judgeGroup(inv.Group(inv.Source.Namespace, ""), inv, status, look.Now)
}

func (p *play) judgeGroup(
	group *v1alpha1.ResourceGroup, inv *inventory.Inventory, status *v1alpha1.ResourceGroupStatus, now time.Time,
) observe.Observation {
	settings := observe.Settings{Access: check.AtRest, Tenancy: p.Tenancy, Inventory: inv}
	if p.observer == wait {
		settings = observe.Settings{Access: check.Everything, RollsBack: true, Previous: status, Inventory: inv}
	}
	settings.Timing, _ = health.DefaultTiming().WithOverrides(p.FailAfter, "")
	group.Name, group.Namespace = "app", cmp.Or(p.Group.Namespace, group.Namespace, home)
	group.Labels = p.Group.Labels
	group.Annotations = labels.Merge(group.Annotations, p.Group.Annotations)
	if p.observer == operator {
		group.UID, group.Status = "stored", *status
	}
	if p.reversed {
		slices.Reverse(group.Spec.Resources)
	}
	seen := observe.Group(group, p.cluster, settings, now)
	p.deadline = instant.Earliest(p.deadline, seen.Deadline)
	if holdsWrite := p.cluster.listing && seen.Syncing; !holdsWrite {
		group.Status = *status
		*status = rollup.Compute(group, seen.Members, now, seen.GroupConditions...).Status
	}
	return seen
}

func (s *setup) refs() (refs []v1alpha1.ObjectRef) {
	for _, name := range s.Members {
		refs = append(refs, keyOf(named(name)).Ref())
	}
	return refs
}

// describe sums up the first member, or the whole group.
func (p *play) describe(seen observe.Observation) (l look) {
	entries, first := p.status.ResourceStatuses, 0
	if p.reversed {
		first = len(entries) - 1
	}
	if p.Source == "" && !p.OfGroup {
		l.status, l.warning = entries[first].Status, warningIn(entries[first].Conditions)
		l.verdict = text.Join(" ", string(l.status), rollup.Cause(rollup.Explanation(entries[first])))
		l.details = seen.Members[first].Cause().Details
		return l
	}
	l.status = rollup.VerdictOfGroup(&v1alpha1.ResourceGroup{Status: p.status}).Status
	l.verdict = string(l.status) + " " + rollup.Ready(&p.status).Message
	l.warning = warningIn(p.status.Conditions)
	if p.Source != "" {
		// The group's own message has only the worst member, and may be cut.
		for _, entry := range entries {
			l.verdict = text.Join("; ", l.verdict, rollup.Cause(rollup.Explanation(entry)))
			l.warning = text.Join("; ", l.warning, warningIn(entry.Conditions))
		}
	}
	return l
}

func warningIn(conditions []v1alpha1.Condition) string {
	return rollup.Cause(v1alpha1.FindCondition(conditions, v1alpha1.ConditionWarning))
}

// phase is a period with one status.
type phase struct {
	status v1alpha1.Status
	from   time.Duration
	// said has each verdict, with its warning, of that period.
	said []string
}

func (p phase) String() string { return fmt.Sprintf("\n  %s: %s", p.from, p.said[len(p.said)-1]) }

// phases leaves out the time before a recording's member exists.
func (p *play) phases() (phases []phase) {
	for _, l := range p.looks {
		if len(phases) == 0 && l.status == v1alpha1.NotFound {
			continue
		}
		if len(phases) == 0 || phases[len(phases)-1].status != l.status {
			phases = append(phases, phase{status: l.status, from: l.at.Sub(p.moments[0].at)})
		}
		last := &phases[len(phases)-1]
		last.said = slices.Compact(append(last.said, text.Join("; warning: ", l.verdict, l.warning)))
	}
	return phases
}

// preflight returns what preflight finds in the manifest of the first member, with the other objects as the cluster.
func (p *play) preflight() (found []string, _ error) {
	var manifests preflight.Manifests
	for _, ref := range p.refs() {
		obj := p.cluster.objects[identity.Of(ref)]
		p.cluster.apply(recording.Change{Object: obj, Deleted: true})
		if err := manifests.Add(&document.Object{Unstructured: *obj.DeepCopy()}); err != nil {
			return nil, err
		}
	}
	manifests.Resolve(catalog(), home)
	for _, f := range manifests.Check(preflight.Cluster{Catalog: catalog(), Finder: p.cluster, Now: noon}).Findings {
		if f.ObjectRef == p.refs()[0] {
			found = append(found, f.Reason+", "+f.Message)
		}
	}
	return found, nil
}
