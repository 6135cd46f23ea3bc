package check

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// ReasonPodSecurity is the reason of a warning that a dry run can overrule.
const ReasonPodSecurity = "PodSecurityViolation"

func init() {
	register(Check{
		Reason: ReasonPodSecurity,
		Doc:    "A workload's namespace has begun to enforce a level of Pod Security that refuses its template.",
		Except: "OpenShift, and levels that are pinned below 1.25 or above 1.37.",
		Effect: finding.Warns, Rank: RankCannotStart,
		Run: onTemplate(checkPodSecurity),
	})
}

func checkPodSecurity(p *Pass, template *wiring.Template) {
	if template.Violations == (wiring.Violations{}) {
		return
	}
	// The namespace is read only now, since a user who may not list namespaces would be refused again and again.
	wired, _ := p.LookUp(identity.GKNN{GroupKind: schema.GroupKind{Kind: wiring.NamespaceKind}, Name: p.Namespace})
	namespace, enforces := wired.(*wiring.Namespace)
	// Pods that were admitted under the present level are exempt from it, or are changed on their way in.
	if !enforces || namespace.IsNewer || namespace.Since.Before(p.Member.Applied()) {
		return
	}
	if violations := template.Violations.Of(namespace.Level); violations != "" {
		p.Warn("", "namespace %s enforces the PodSecurity level %s, which refuses its Pods: %s", p.Namespace, namespace.Level, violations)
	}
}
