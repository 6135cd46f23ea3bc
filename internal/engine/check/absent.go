package check

import (
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
)

func init() {
	register(Check{
		Reason: v1alpha1.ReasonNotFound,
		Doc:    "The object does not exist. It needs a change if its deploy tool will not create it again.",
		Run:    checkAbsence,
	})
	register(Check{
		Reason: "OutcomeUnknown",
		Doc:    "A Job was deleted after its TTL, and there is no record of whether it succeeded.",
		Effect: finding.Warns,
		Run:    checkOutcomeIsKnown,
	})
}

func checkAbsence(p *Pass) {
	switch absence := p.Member.Absence; {
	case absence == nil:
	case !absence.UnattendedSince.IsZero():
		f := Finding{Message: p.Member.Message + ", and nothing will create it again"}
		f.Outlook, f.Since, f.Recurs = finding.NeedsChange, absence.UnattendedSince, true
		p.Report(f)
	default:
		// It is a Job, whose Events outlive it. Once they have expired too, only its entry says how it ended.
		outcome := p.outcomeOfRemovedJob()
		if stored := absence.Stored; outcome.Reason == "" && stored.Status == v1alpha1.Failed && p.State == lookup.Done {
			outcome.Reason, outcome.Message = stored.Reason, stored.Message
		}
		if outcome.Reason != jobCompleted {
			p.Report(Finding{Reason: outcome.Reason, Message: outcome.Message, Outlook: finding.Final, Effect: finding.BlocksReady})
		}
	}
}

func checkOutcomeIsKnown(p *Pass) {
	m := p.Member
	if m.Absence == nil || !m.Absence.HasExpired || m.Status != v1alpha1.Current {
		return
	}
	wasSeenToComplete := m.Absence.Stored.Status == v1alpha1.Current && m.Absence.Stored.Warning == ""
	switch {
	case wasSeenToComplete || p.outcomeOfRemovedJob().Reason == jobCompleted:
	case m.Hidden:
		p.Warn("", "its TTL may have removed it; %s", m.HowToShow())
	default:
		p.Warn("", "its TTL has removed it, and no Event says how it ended")
	}
}

const jobCompleted = "Completed"

// outcomeOfRemovedJob returns the Event that says how the last Job of the member's name ended, or the zero Event.
func (p *Pass) outcomeOfRemovedJob() (outcome lookup.Event) {
	events := p.Visible(lookup.JobEvents, lookup.AboutJob(p.Member.Key.Name))
	if len(events) == 0 {
		return outcome
	}
	last := slices.MaxFunc(events, func(a, b *lookup.Object) int { return a.Event.Last.Compare(b.Event.Last) })
	_, lastJob := last.Owner()
	for _, o := range events {
		switch _, job := o.Owner(); {
		case job != lastJob && o.Event.Last.Before(last.Event.Last):
		case slices.Contains(jobFailures, o.Event.Reason):
			return *o.Event
		case o.Event.Reason == jobCompleted:
			outcome = *o.Event
		}
	}
	return outcome
}
