package check

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// Application runs the checks for warnings, which compare a member with the others. They read the cluster only if the
// members do not settle a question, so that a healthy application needs few more watches, and none on Pods.
type Application struct {
	// Serves says whether the cluster has a kind. It is nil if there is no cluster.
	Serves func(schema.GroupKind) (namespaced, served bool)
	// HasGroup says whether it has an API group.
	HasGroup func(string) bool
	// MayGetPods is whether a member that is not ready may still create Pods and Services.
	MayGetPods bool
	// Plan is for members that have not been applied.
	Plan Plan

	members        []member.Member
	index          func() *memberIndex
	steps, letters budget
	// pass is used for each member in turn.
	pass Pass

	// These caches are by kind and namespace, or by what their keys say.
	listings    map[identity.GKNN]listing
	candidates  map[candidateScope]*nameList
	keys        map[wiring.Keys]*nameList
	policies    map[policyScope]policyIndex
	parked      map[policyScope]sets.Set[string]
	lastChanges map[string][2]*member.Member
}

// Plan knows what a deploy will do besides applying the members.
type Plan interface {
	// MayCreate reports whether something may create an object that is no member.
	MayCreate(identity.GKNN) bool
	// MayRunPods reports whether something may run Pods for the selector of a member, which no member's template has.
	MayRunPods(selecting identity.GKNN, selector []string) bool
	// MayLabelPods reports whether a program is given the right to change the labels of Pods.
	MayLabelPods() bool
	// WhyAbsent says what keeps an object from being there, such as "this upgrade removes". It may be "".
	WhyAbsent(identity.GKNN) string
}

// noPlan is that of members that have been applied.
type noPlan struct{}

func (noPlan) MayCreate(identity.GKNN) bool            { return false }
func (noPlan) MayRunPods(identity.GKNN, []string) bool { return false }
func (noPlan) MayLabelPods() bool                      { return false }
func (noPlan) WhyAbsent(identity.GKNN) string          { return "" }

// NewApplication takes the members once they have their verdicts.
func NewApplication(members []member.Member) *Application {
	return &Application{
		Plan:    noPlan{},
		members: members,
		index:   sync.OnceValue(func() *memberIndex { return indexMembers(members) }),
		steps:   budget{left: baseSteps + stepsPerMember*len(members)},
		letters: budget{left: baseLetters + lettersPerMember*len(members)},
	}
}

// Warnings returns those of one member, the worst first. isPending is whether a check could not read all that it needs yet.
func (a *Application) Warnings(m *member.Member, env Env) (found []Finding, isPending bool) {
	p := &a.pass
	*p = newPass(m, env)
	p.app = a
	if m.Status == v1alpha1.Terminating {
		p.Workload, p.Wiring = nil, nil
	}
	p.runAll(warnings)
	isSilenced := func(f Finding) bool { return IsSilenced(f.Reason, m.IgnoreWarnings) }
	return slices.DeleteFunc(p.found, isSilenced), m.CausePending() || p.State == lookup.Pending
}

// IsSilenced reports whether a reason is in the value of the ignore-warnings annotation.
func IsSilenced(reason, annotation string) bool {
	isListed := func(listed string) bool { return strings.EqualFold(listed, reason) }
	return slices.ContainsFunc(strings.Fields(strings.ReplaceAll(annotation, ",", " ")), isListed)
}

// maxWarnings bounds those of one member.
const maxWarnings = 20

func (p *Pass) isFull() bool { return len(p.found) >= maxWarnings }

// Warn reports a warning. value is the word in the member's manifest that is at fault, or "".
func (p *Pass) Warn(value, format string, args ...any) {
	p.WarnAs(p.check.Reason, value, format, args...)
}

// WarnAs is Warn, for another of the check's reasons.
func (p *Pass) WarnAs(reason, value, format string, args ...any) {
	f := Finding{Reason: reason, Message: fmt.Sprintf(format, args...), Evidence: finding.Evidence{Value: value}}
	if !p.isFull() && !slices.ContainsFunc(p.found, func(other Finding) bool { return other.Message == f.Message }) {
		p.Report(f)
	}
}

// onTemplate runs a check on a workload that will start more Pods. One that is not ready has a cause instead.
func onTemplate(run func(*Pass, *wiring.Template)) func(*Pass) {
	return func(p *Pass) {
		if p.Workload == nil || p.Workload.Template() == nil || p.Workload.Spec().IsIdle {
			return
		}
		isServing := p.Member.Status == v1alpha1.Current && p.Workload.Spec().Lifetime != workload.RunsOnce
		if isServing || !p.Access.Has(Running) {
			run(p, p.Workload.Template())
		}
	}
}
