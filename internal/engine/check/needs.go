package check

import (
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

func init() {
	register(Check{
		Reason: "ReferenceNotFound",
		Doc:    "A Secret, ConfigMap, key, ServiceAccount or claim that a workload's Pods need has gone, so the next one will not start.",
		Except: "Optional ones.",
		Effect: finding.Warns, Rank: RankCannotStart,
		Run: onTemplate(checkNeeds),
	})
}

func checkNeeds(p *Pass, template *wiring.Template) {
	for _, need := range template.Needs {
		if need.Optional || p.isFull() {
			continue
		}
		key := p.key(need.Kind, need.Name)
		wired, isMissing := p.LookUp(key)
		if keys, isKnown := wired.(wiring.Keys); isMissing {
			p.Warn(need.Name, "a new Pod needs %s, which %s", need, p.doesNotExist(key, false))
		} else if isKnown && need.Key != "" {
			checkKey(p, need, keys)
		}
	}
}

func checkKey(p *Pass, need wiring.Need, keys wiring.Keys) {
	all := cached(&p.app.keys, keys, func() *nameList { return newNameList(keys.All()) })
	if _, found := slices.BinarySearch(all.names, need.Key); found {
		return
	}
	shown := all.names
	if p.app.mayCompare(need.Key, all) {
		shown = text.ByLikeness(need.Key, shown)
	}
	has := text.Join(", and which ", text.List(shown, 3), p.app.Plan.WhyAbsent(p.key(need.Kind, need.Name)))
	p.Warn(need.Key, "a new Pod needs the key %s of %s, which has %s", need.Key, need, has)
}
