package observe

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

const notAppliedYet = "it has not been applied yet"

// applyInventory adds what the group's source knows of the i'th member.
func (w *walk) applyInventory(i int, ref v1alpha1.ObjectRef) {
	inv, m := w.settings.Inventory, &w.Members[i]
	if ref == inv.Source {
		// A source's own ignore annotation applies only in the other groups that list it.
		m.IsSource, m.Ignored = true, false
		return
	}
	hook, isHook := inv.Hooks[ref]
	isMarked := inv.Skips(m.State) || inv.Ignored.Has(ref) || hook.Optional
	m.Ignored = isMarked && !inv.IgnoresNone
	if isHook {
		judgeHook(m, hook, inv.State.Verdict)
	} else if m.Status == v1alpha1.NotFound && !w.knowsHowItEnded(i) {
		w.judgeAbsent(i, ref)
	}
	if unmet := inv.Specs[ref].Diff(m.Spec()); unmet != "" && m.Exists && m.Status != v1alpha1.Terminating {
		message := unmet + "; was the apply refused, or undone?"
		if inv.Applying {
			message = notAppliedYet
		}
		// The health of the old object says nothing about the new one.
		m.Verdict, m.Facts, m.Custom, m.Absence = health.InProgress(v1alpha1.ReasonNotApplied, message), nil, nil, nil
	}
}

// knowsHowItEnded reports whether the deletion of the i'th member was seen, or its outcome stored. Either outweighs what the source knows.
func (w *walk) knowsHowItEnded(i int) bool {
	state := w.Members[i].State
	return state.Removed != nil || rollup.VerdictOfExpiredJob(state, w.storedEntry(i), w.Now).Status != ""
}

// judgeAbsent looks for the reason why the i'th member does not exist.
func (w *walk) judgeAbsent(i int, ref v1alpha1.ObjectRef) {
	inv, m := w.settings.Inventory, &w.Members[i]
	switch verdict, isExpected := inv.IfAbsent[ref]; {
	case isExpected && m.Reason == v1alpha1.ReasonNotFound && verdict == inventory.ExpiredJobVerdict():
		m.Verdict, m.Absence = health.Current(), &member.Absence{HasExpired: true}
		if w.statusIsCurrent() {
			m.Absence.Stored = rollup.MemoryOf(w.storedEntry(i))
		}
	case isExpected && m.Reason == v1alpha1.ReasonNotFound:
		m.Verdict = verdict
	case w.wasSkipped(i):
		m.Verdict = health.Current()
		m.Remember = &v1alpha1.Condition{Type: v1alpha1.ConditionSkipped, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonNotCreated}
	case m.Reason != v1alpha1.ReasonNotFound:
	case inv.Applying && !inv.ApplyingSince.IsZero():
		m.Verdict = health.InProgress(v1alpha1.ReasonNotApplied, notAppliedYet)
	case !inv.UnattendedSince.IsZero() && m.Key.Kind != "Job" && inv.State.Status == v1alpha1.Current:
		// Someone may be replacing it just now. With no history, it has most likely been gone for long.
		m.Absence = &member.Absence{UnattendedSince: w.Now}
		if w.previousEntry(i).Status == "" && !w.settings.RollsBack && !w.isTruncated() {
			m.Absence.UnattendedSince = inv.UnattendedSince
		}
	}
}

// applyLag is how long after a tool's success every member that it created has been seen. The tool's time is truncated to seconds.
const applyLag = 2 * time.Second

// wasSkipped tells a member that its tool never creates from one that someone has deleted.
func (w *walk) wasSkipped(i int) bool {
	inv, m := w.settings.Inventory, &w.Members[i]
	maySkip := inv.MaySkip.Kind == inventory.AnyKind || inv.MaySkip.Kind == m.Key.Kind
	if !maySkip || m.Reason == v1alpha1.ReasonInvalidReference || m.Hidden {
		return false
	}
	entry, seenBy := w.previousEntry(i), inv.MaySkip.AppliedAt.Add(applyLag)
	before, mark := rollup.MemoryOf(entry), v1alpha1.FindCondition(entry.Conditions, v1alpha1.ConditionSkipped)
	isNew := before.Status == "" || before.Status == v1alpha1.Unknown
	hasExisted := !isNew && before.Status != v1alpha1.NotFound && before.Reason != v1alpha1.ReasonNotApplied
	switch {
	case mark.IsTrue():
		return true
	case mark.Type != "":
		// It was deleted. A run that began after that would have put it back.
		m.Remember = &mark
		return inv.MaySkip.AppliedAt.After(mark.LastTransitionTime.Add(time.Minute)) && !w.Before(seenBy)
	case hasExisted:
		m.Remember = &v1alpha1.Condition{Type: v1alpha1.ConditionSkipped, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonNotFound}
		m.Remember.LastTransitionTime = metav1.NewTime(w.Now.Truncate(time.Second))
		return false
	case inv.State.At(w.Now).Status != v1alpha1.Current || w.Before(seenBy):
		return false
	case isNew:
		// With no history the two look the same. A kind that runs nothing, such as a Secret, gets the benefit of the doubt.
		runsNothing := health.IsStatusless(m.Key.GroupKind) || m.Key.Group == "apiextensions.k8s.io"
		return runsNothing && !w.isTruncated()
	default:
		// It was missing when the tool finished, so the tool has left it out.
		return before.Since.Before(seenBy)
	}
}

func judgeHook(m *member.Member, hook inventory.Hook, source health.Verdict) {
	isGone := m.Status == v1alpha1.NotFound || m.Status == v1alpha1.Terminating
	// Helm does not record that a pre-delete hook has failed.
	mayHaveFailed := hook.Failed || source.Status == v1alpha1.Terminating
	if isGone && mayHaveFailed && !hook.MayRunAgain && m.Key.Kind == "Job" {
		m.Absence = &member.Absence{}
	}
	isRunningPod := m.Key.Kind == workload.PodKind && m.Workload() != nil && !m.Workload().Progress().IsFinished
	switch {
	case m.Hidden && hook.Failed:
		m.Message = "the hook has failed; " + m.HowToShow()
	case isGone && hook.Failed:
		m.Message = "the hook has failed, and its delete policy has removed it"
	case isGone:
		m.Verdict, m.Removed = health.Current(), nil
	case m.Status == v1alpha1.Current && hook.Running && isRunningPod:
		m.Verdict = health.InProgress(v1alpha1.ReasonHookRunning, "the hook has not finished")
		m.Since = hook.Started
	case m.Status == v1alpha1.Failed && hook.MayRunAgain:
		m.Since, m.IsFinal, m.Attempt.HasRetryLeft = hook.Started, false, true
	case m.Status == v1alpha1.InProgress, m.Status == v1alpha1.Failed && source.Status == v1alpha1.InProgress:
		m.Since, m.IsFinal = hook.Started, false
	}
}
