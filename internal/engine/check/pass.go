package check

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// These names keep the checks short.
type (
	// Finding is what a check reports.
	Finding  = finding.Finding
	location = finding.Location
)

// Env is what the checks know besides their member.
type Env struct {
	Finder lookup.Finder
	Access Access
	*instant.Clock
	// MinUptime is how long a container must run before it counts as stable.
	MinUptime time.Duration
	// Last is the member's last verdict.
	Last finding.Memory
	// These are set for a custom resource. IsResting reports whether a ready workload whose status last changed
	// at some time needs no look at its Pods.
	Ownership *lookup.Ownership
	IsResting func(reported time.Time) bool
}

// Pass is one run of the checks on one member. Its lookups are in the member's namespace.
type Pass struct {
	Env
	lookup.Search
	// Member has its own verdict while causes are sought, and the decided one for warnings.
	Member *member.Member
	// These are the member's, and may be nil.
	Workload workload.Workload
	Wiring   wiring.Wiring
	// Pods are those that the workload is judged by, if they have been read.
	Pods workload.Pods

	check *Check
	found []Finding
	// viable has the Pods that are ready, or may become so.
	viable workload.Pods
	chain  serviceChain
	owned  member.Owned
	// These are for warnings.
	app      *Application
	backends *backends
}

func newPass(m *member.Member, env Env) Pass {
	search := lookup.Search{Finder: env.Finder, Namespace: m.PodNamespace()}
	return Pass{Env: env, Search: search, Member: m, Workload: m.Workload(), Wiring: m.Wiring(), Pods: m.Pods()}
}

// MayExplain reports whether a member that is not ready may have a deeper cause than it gives.
func MayExplain(m *member.Member) bool {
	_, isClaim := m.Wiring().(*wiring.Claim)
	switch {
	case m.Absence != nil:
		return true
	case m.Status == v1alpha1.Terminating:
		return isClaim || workload.RunsPods(m.Workload())
	case !m.IsUnready(), m.Reason == v1alpha1.ReasonClaimLost, m.Later == v1alpha1.Current:
		return false
	case m.IsPaused(), m.Reason == v1alpha1.ReasonGenerationNotObserved:
		return false // Its Pods are not those that its spec asks for.
	default:
		return isClaim || workload.RunsPods(m.Workload())
	}
}

// Explain runs the checks for causes.
func Explain(m *member.Member, env Env) *member.Inquiry {
	p := newPass(m, env)
	p.explain()
	if p.State == lookup.Pending {
		// What a workload says of itself needs no more lookups.
		isUnsure := func(f Finding) bool { return m.Custom == nil || f.Outlook != finding.Progressing }
		return &member.Inquiry{Findings: slices.DeleteFunc(p.found, isUnsure), Lookup: p.State, Owned: member.Owned{Cause: p.Last.Cause}}
	}
	for i, f := range p.found {
		// The Pods that may not be read may be fine.
		if p.State == lookup.Forbidden && f.Effect == finding.MayFail {
			p.found[i].Effect = finding.Explains
		}
	}
	return &member.Inquiry{Findings: p.found, Lookup: p.State, Pods: p.Pods, Owned: p.owned}
}

func (p *Pass) explain() {
	if p.judgesPods() {
		p.examinePods()
	}
	p.runAll(causes)
	p.elaborate()
}

func (p *Pass) runAll(checks []*Check) {
	for _, p.check = range checks {
		if p.check.Run != nil && p.Access.Has(p.check.Needs) {
			p.check.Run(p)
		}
	}
}

// elaborate completes the cause. The other findings can still fail the member, but no longer explain it.
func (p *Pass) elaborate() {
	cause := p.Cause()
	if cause.Elaborate == nil {
		return
	}
	for i := range p.found {
		p.found[i].Reason = ""
	}
	elaborated := cause.Elaborate(cause)
	elaborated.Elaborate = nil
	p.add(elaborated)
}

// explainAs runs the checks on something that the member owns, as if that were a member.
func (p *Pass) explainAs(m *member.Member) *Pass {
	other := &Pass{Env: p.Env, Search: p.Search, Member: m, Workload: m.Workload()}
	other.Last = finding.Memory{}
	other.explain()
	p.State = other.State
	return other
}

// explainRun returns the cause of a run that the member owns.
func (p *Pass) explainRun(run workload.Workload) Finding {
	m := &member.Member{}
	m.Facts = &member.Facts{Workload: run}
	return p.explainAs(m).Cause()
}

// Report adds a finding, with the check's reason and effect unless it has its own. It ignores one that says nothing.
func (p *Pass) Report(f Finding) {
	if f.Reason != "" || f.Message != "" {
		f.Reason, f.Effect = cmp.Or(f.Reason, p.check.Reason), cmp.Or(f.Effect, p.check.Effect)
		p.add(f)
	}
}

func (p *Pass) add(f Finding) {
	f.Reason = text.Line(f.Reason, health.MaxReason)
	f.Rank = int(Of(f.Reason).Rank)
	p.found = append(p.found, f.WithMessage(f.Message))
}

// Cause returns the finding that explains most, of those so far.
func (p *Pass) Cause() Finding { return finding.Root(p.found...) }

// key names an object in the member's namespace, unless its kind has none.
func (p *Pass) key(kind, name string) identity.GKNN {
	key := identity.GKNN{GroupKind: schema.ParseGroupKind(kind), Name: name}
	if !lookup.Of(kind).IsClusterScoped() {
		key.Namespace = p.Namespace
	}
	return key
}

// judgesPods reports whether the member's own Pods determine its health.
func (p *Pass) judgesPods() bool {
	return workload.RunsPods(p.Workload) && p.Member.Status != v1alpha1.Terminating
}

// onWorkload runs a check on a member that is judged by its Pods.
func onWorkload(run func(*Pass, workload.Workload)) func(*Pass) {
	return func(p *Pass) {
		if p.judgesPods() {
			run(p, p.Workload)
		}
	}
}

// on runs a check on a member that has some type of wiring.
func on[W wiring.Wiring](run func(*Pass, W)) func(*Pass) {
	return func(p *Pass) {
		if wired, has := p.Wiring.(W); has {
			run(p, wired)
		}
	}
}

func locationOf(id *workload.Identity) location {
	kind, _, _ := strings.Cut(id.Kind, ".")
	return location{Kind: strings.ToLower(kind), Name: id.Name}
}
