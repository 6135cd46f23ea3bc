package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

func init() {
	register(Check{
		Reason: "NoPodsSelected",
		Doc:    "A Service's selector matches no Pod, and no member's Pod template.",
		Except: "A label that a controller or an elected leader adds to a member's Pods.",
		Effect: finding.Warns, Rank: RankUnready,
		Next: []string{"get", "pods", "--show-labels"},
		Run:  on(func(p *Pass, service *wiring.Service) { p.checkSelector(service.Selector) }),
	})
}

func (p *Pass) checkSelector(selector []string) {
	if len(selector) == 0 || p.app.MayGetPods {
		return
	}
	members, isKnown := p.selected(selector)
	if !isKnown || len(members) > 0 || p.mayGetLabels(selector) || !p.selectsNoPod(selector) {
		return
	}
	if !p.app.Plan.MayRunPods(p.Member.Key, selector) {
		p.Warn("selector", "its selector %s matches no Pod%s", strings.Join(selector, ","), p.nearLabel(selector))
	}
}

// electedLabel matches the labels with which the replicas of a program say which of them leads.
// The word ends the key, as in isMaster=true, or is the value.
var electedLabel = regexp.MustCompile(strings.ReplaceAll(`(?i)WORD=|=WORD$`, "WORD",
	`(leader|follower|master|slave|primary|secondary|replica|standby|active|sealed)`))

// mayGetLabels reports whether a member's Pods match a selector but for labels that they may be given later.
func (p *Pass) mayGetLabels(selector []string) bool {
	needsProgram := false
	written := slices.DeleteFunc(slices.Clone(selector), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		isNewKey := p.app.index().labelValues[[2]string{p.Namespace, key}] == nil
		isElected := electedLabel.MatchString(pair) && len(p.labelled(pair)) == 0
		byProgram := isElected || (isNewKey && p.app.Plan.MayLabelPods())
		needsProgram = needsProgram || byProgram
		return byProgram || (isNewKey && wiring.IsControllerLabel(key))
	})
	if len(written) == 0 {
		return !needsProgram && !p.Access.Has(Running)
	}
	// The Pods of a workload that is ready have all that their controller gives them.
	members, isKnown := p.selected(written)
	return !isKnown || slices.ContainsFunc(members, func(m backend) bool {
		return needsProgram || p.app.index().byKey[m.key].Status != v1alpha1.Current
	})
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
