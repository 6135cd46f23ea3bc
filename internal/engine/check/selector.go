package check

import (
	"fmt"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

func init() {
	register(Check{
		Reason: "NoPodsSelected",
		Doc:    "A Service's selector matches no Pod, and no member's Pod template.",
		Effect: finding.Warns, Rank: RankUnready,
		Next: []string{"get", "pods", "--show-labels"},
		Run:  on(func(p *Pass, service *wiring.Service) { p.checkSelector(service.Selector) }),
	})
}

func (p *Pass) checkSelector(selector []string) {
	if len(selector) == 0 || p.app.MayGetPods {
		return
	}
	if members, isKnown := p.selected(selector); isKnown && len(members) == 0 && p.selectsNoPod(selector) {
		p.Warn("selector", "its selector %s matches no Pod%s", strings.Join(selector, ","), p.nearLabel(selector))
	}
}

// nearLabel names the label of a member's Pods that a selector's may be a slip for.
func (p *Pass) nearLabel(selector []string) string {
	for _, pair := range selector {
		key, value, _ := strings.Cut(pair, "=")
		if near := p.app.near(value, p.app.index().labelValues[[2]string{p.Namespace, key}]); near != "" && near != value {
			return fmt.Sprintf("; %s has %s=%s", p.labelled(key + "=" + near)[0], key, near)
		}
	}
	return ""
}
