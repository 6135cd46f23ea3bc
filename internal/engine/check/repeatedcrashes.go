package check

import (
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

const (
	// ReasonRepeatedCrashes is the reason of a warning that needs the workload's Pods to be read.
	ReasonRepeatedCrashes = "RepeatedCrashes"
	// briefRun is a run that has not got past its start. It was waiting for something, which has come.
	briefRun = 2 * time.Second
)

func init() {
	register(Check{
		Reason: ReasonRepeatedCrashes,
		Doc:    "A container is ready now, but has crashed three times in a row, the last time within 10 minutes.",
		Except: "Crashes within 2 s of starting, and those that ended when another member came up.",
		Effect: finding.Warns, Rank: RankCrash,
		Run: checkRepeatedCrashes,
	})
}

func checkRepeatedCrashes(p *Pass) {
	runsOnce := p.Workload != nil && p.Workload.Spec().Lifetime == workload.RunsOnce
	if p.Member.Status != v1alpha1.Current || runsOnce {
		return
	}
	for pod, c := range p.Pods.Containers() {
		crash := c.LastCrash(pod)
		isRepeated := crash != nil && c.IsRunning() && crash.Length >= briefRun && crash.InARow+1 >= hopelessRestarts
		if isRepeated && p.Before(crash.FinishedAt.Add(workload.TrustedRun)) && !p.lastSiblingChange().After(crash.Began()) {
			f := p.describeCrash(pod, c, crash)
			f.Location.Kind, f.Location.Name = "pod", pod.Name
			p.Report(f.WithMessage("it is ready now, but has crashed at least 3 times in a row: " + f.Message))
			return
		}
	}
}

// lastSiblingChange is when the last of the other members in its namespace that it may depend on came up.
func (p *Pass) lastSiblingChange() time.Time {
	lastTwo := cached(&p.app.lastChanges, p.Namespace, func() (last [2]*member.Member) {
		last = [2]*member.Member{{}, {}}
		for i := range p.app.members {
			switch m := &p.app.members[i]; {
			case m.Key.Namespace != p.Namespace || !m.MayBeDependedOn():
			case m.CameUp().After(last[0].CameUp()):
				last = [2]*member.Member{m, last[0]}
			case m.CameUp().After(last[1].CameUp()):
				last[1] = m
			}
		}
		return last
	})
	if lastTwo[0].Key == p.Member.Key {
		return lastTwo[1].CameUp()
	}
	return lastTwo[0].CameUp()
}
