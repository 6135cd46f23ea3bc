package check

import (
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

func init() {
	register(Check{
		Reason: "ConfigChanged",
		Doc:    "A ConfigMap or Secret has changed since a workload's Pods read it into their environment, or mounted it by `subPath`.",
		Except: "A write that may have changed only a version label. Workloads that Reloader restarts.",
		Effect: finding.Warns, Needs: RestingPods,
		Run: onTemplate(checkConfigAge),
	})
	register(Check{
		Reason: "OutdatedPods",
		Doc:    "Under `OnDelete`, some Pods do not run the present template.",
		Effect: finding.Warns, Needs: Running,
		Run: func(p *Pass) {
			outdated := p.Member.Owned().OutdatedPods
			if workload.RunsPods(p.Workload) {
				outdated = int(p.Workload.Progress().OutdatedPods)
			}
			if outdated > 0 && p.Member.Status == v1alpha1.Current {
				p.Warn("", "its strategy is OnDelete, and the present template is not what runs in %s", text.Count(outdated, "Pod"))
			}
		},
	})
}

func checkConfigAge(p *Pass, template *wiring.Template) {
	_, oldest := p.Pods.LongestRunning()
	if oldest == nil || p.Workload.Spec().IsReloaded {
		return
	}
	for _, need := range template.Needs {
		use := "container " + need.Container + " read it into its environment"
		if need.IsSubPath {
			use = "the Pods mounted it by subPath"
		} else if need.Container == "" {
			continue
		}
		write := p.lastChange(need)
		// A label that the Pods have too has not changed since they started.
		if write.Keys != nil && write.At.After(oldest.Started()) && template.IsSelectedBy(write.Versioned) {
			p.Warn(need.Name, "%s has changed since %s; restart the Pods to use it", need, use)
		}
	}
}
