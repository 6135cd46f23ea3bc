package check

import (
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

func init() {
	register(Check{
		Reason: "RoleNotFound",
		Also:   []string{"SubjectNotFound"},
		Doc:    "A binding's role, or a ServiceAccount of its own namespace, does not exist.",
		Except: "Kubernetes' own roles.",
		Effect: finding.Warns,
		Run:    on(checkBinding),
	})
}

func checkBinding(p *Pass, binding *wiring.Binding) {
	if role := binding.Role; role.Name != "" && p.IsMissing(role) {
		p.Warn(role.Name, "its %s %s %s", role.Kind, role.Name, p.doesNotExist(role, false))
	}
	for _, name := range binding.Accounts {
		if account := p.key(wiring.ServiceAccountKind, name); p.IsMissing(account) {
			p.WarnAs("SubjectNotFound", name, "its ServiceAccount %s %s", name, p.doesNotExist(account, false))
		}
	}
}
