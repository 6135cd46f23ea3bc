package finding

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) time.Time { return now.Add(-d) }

// trial is the input of Decide. It starts as a workload whose crash loop has lasted for a minute, which is Failed.
type trial struct {
	Case
	Policy
	before Memory
	// f is the crash.
	f *Finding
}

func newTrial() *trial {
	t := &trial{Policy: Policy{FailAfter: 30 * time.Second}}
	t.Own, t.Applied = health.InProgress("LessReady", ""), ago(time.Hour)
	t.Findings = []Finding{{Reason: "Crash", Outlook: NeedsChange, Since: ago(time.Minute), LastAttempt: ago(10 * time.Second)}}
	t.f = &t.Findings[0]
	return t
}

// reports makes it a custom resource that has said for some time that it has failed.
func (t *trial) reports(d time.Duration) {
	t.Findings, t.Own = nil, health.New(v1alpha1.Failed, "Error", "")
	t.Own.Since, t.Own.Attempt.ID = ago(d), "generation 1;"
}

// retries makes it one that has failed, and whose controller began to try again 5 s ago.
func (t *trial) retries(was v1alpha1.Status, failingFor time.Duration) {
	t.Findings, t.Own = nil, health.InProgress("Progressing", "")
	t.Own.Attempt = health.Attempt{ID: "generation 1;", Running: true, Began: ago(5 * time.Second)}
	t.before = Memory{Status: was, Reason: "Error", Failing: Failing{Since: ago(failingFor), Attempt: "generation 1;"}}
}

func (t *trial) wasFailed() {
	t.before = Memory{Status: v1alpha1.Failed, Reason: "Crash", Since: ago(20 * time.Second)}
}

func (t *trial) hasSiblingOnItsWay() { t.f.MayNeedSibling, t.Siblings.IsOnItsWay = true, true }

func TestDecide(t *testing.T) {
	const second = time.Second
	for name, c := range map[string]struct {
		change func(*trial)
		// want is the status and the reason, then when to decide again, and how long the failure is remembered to have lasted.
		want string
	}{
		"all five rules hold":           {func(*trial) {}, "Failed Crash"},
		"what is final needs none":      {func(t *trial) { *t.f = Finding{Reason: "Gone", Outlook: Final} }, "Failed Gone"},
		"nothing is found":              {func(t *trial) { t.Findings = nil }, "InProgress LessReady"},
		"1: time may mend it":           {func(t *trial) { t.f.Outlook = MayHeal }, "InProgress Crash"},
		"1: it is over":                 {func(t *trial) { t.f.Outlook = Ended }, "InProgress Crash"},
		"2: an input has changed since": {func(t *trial) { t.f.Inputs = []Input{{Changed: ago(9 * second)}} }, "InProgress Crash"},
		"2: or in that very second":     {func(t *trial) { t.f.Inputs = []Input{{Changed: ago(10 * second)}} }, "InProgress Crash"},
		"2: the attempt came after":     {func(t *trial) { t.f.Inputs = []Input{{Changed: ago(11 * second)}} }, "Failed Crash"},
		"2: with no attempts to see, a change restarts the grace period": {
			func(t *trial) { t.f.LastAttempt, t.f.Inputs = time.Time{}, []Input{{Changed: ago(10 * second)}} }, "InProgress Crash next=20s"},
		"3: an input is on its way":       {func(t *trial) { t.f.Inputs = []Input{{IsOnItsWay: true}} }, "InProgress Crash"},
		"3: or a sibling":                 {(*trial).hasSiblingOnItsWay, "InProgress Crash"},
		"3: which cannot mend everything": {func(t *trial) { t.Siblings.IsOnItsWay = true }, "Failed Crash"},
		"3: and ends no failure":          {func(t *trial) { t.hasSiblingOnItsWay(); t.wasFailed() }, "Failed Crash"},
		"3: unless there was a deploy": {
			func(t *trial) { t.hasSiblingOnItsWay(); t.wasFailed(); t.FailAfter, t.Applied = 0, ago(second) }, "InProgress Crash"},
		"4: a retry is left":            {func(t *trial) { t.f.HasRetryLeft = true }, "InProgress Crash"},
		"5: it is too young":            {func(t *trial) { t.f.Since = ago(29 * second) }, "InProgress Crash next=1s"},
		"5: it is just old enough":      {func(t *trial) { t.f.Since = ago(30 * second) }, "Failed Crash"},
		"5: its age is not known":       {func(t *trial) { t.f.Since = time.Time{} }, "InProgress Crash"},
		"5: a deploy restarts it":       {func(t *trial) { t.Applied = ago(5 * second) }, "InProgress Crash next=25s"},
		"5: a check asks for longer":    {func(t *trial) { t.f.Patience = 2 * time.Minute }, "InProgress Crash next=1m0s"},
		"5: never":                      {func(t *trial) { t.FailAfter = health.Never }, "InProgress Crash"},
		"5: never spares nothing final": {func(t *trial) { t.FailAfter, t.f.Outlook = health.Never, Final }, "Failed Crash"},
		"5: what recurs is dated": {
			func(t *trial) { t.f.Recurs, t.f.Since = true, ago(second) }, "InProgress Crash next=29s failing=1s"},
		"5: from its first time": {
			func(t *trial) { t.f.Recurs, t.f.Since, t.before.Failing.Since = true, ago(second), ago(time.Minute) }, "Failed Crash failing=1m0s"},

		"a rollback would help":            {func(t *trial) { t.RollsBack = true }, "Failed Crash"},
		"a rollback would not":             {func(t *trial) { t.RollsBack, t.f.IsBeyondRollback = true, true }, "InProgress Crash"},
		"which matters only to a gate":     {func(t *trial) { t.f.IsBeyondRollback = true }, "Failed Crash"},
		"the next revision may be the fix": {func(t *trial) { t.AwaitsRevision = true }, "InProgress Crash"},

		"a finding that only explains":      {func(t *trial) { t.f.Effect = Explains }, "InProgress Crash"},
		"a ready member needs no cause":     {func(t *trial) { t.Own = health.Current() }, "Current"},
		"unless a finding blocks it":        {func(t *trial) { t.Own, t.f.Effect = health.Current(), BlocksReady }, "Failed Crash"},
		"a finding excuses":                 {func(t *trial) { *t.f = Finding{Reason: "Unused", Effect: Excuses} }, "Current"},
		"a user's rule has the last word":   {func(t *trial) { t.Own.Basis = health.ByUserRule }, "InProgress Crash"},
		"a cause outlasts an unread moment": {func(t *trial) { t.Findings, t.IsUnread = nil, true; t.wasInProgress() }, "InProgress Crash"},

		"its own failure is young":                 {func(t *trial) { t.reports(10 * second) }, "InProgress Error next=20s failing=10s"},
		"its own failure has lasted":               {func(t *trial) { t.reports(time.Minute) }, "Failed Error failing=1m0s"},
		"its own failure, with never":              {func(t *trial) { t.reports(time.Minute); t.FailAfter = health.Never }, "InProgress Error failing=1m0s"},
		"its own failure is final":                 {func(t *trial) { t.Findings, t.Own = nil, health.Final("Error", "") }, "Failed Error"},
		"but a finding may reprieve it":            {func(t *trial) { t.Own, t.f.Effect = health.Final("Error", ""), Reprieves }, "InProgress Crash"},
		"its own failure waits for a prerequisite": {func(t *trial) { t.reports(time.Minute); t.Prerequisites.IsOnItsWay = true }, "InProgress Error"},
		"which ends no failure": {
			func(t *trial) { t.reports(time.Minute); t.Prerequisites.IsOnItsWay = true; t.wasFailed() }, "Failed Error failing=1m0s"},
		"its grace period begins when that is up": {
			func(t *trial) { t.reports(time.Minute); t.Prerequisites.Changed = ago(10 * second) }, "InProgress Error next=20s failing=10s"},
		"or when what it names is corrected": {
			func(t *trial) { t.reports(time.Minute); t.Corrected = ago(10 * second) }, "InProgress Error next=20s failing=1m0s"},
		"a retry resets no date": {
			func(t *trial) { t.retries(v1alpha1.InProgress, time.Minute); t.reports(second) }, "Failed Error failing=1m0s"},
		"a retry is no recovery":     {func(t *trial) { t.retries(v1alpha1.Failed, time.Minute) }, "Failed Error failing=1m0s"},
		"but a running one may heal": {func(t *trial) { t.retries(v1alpha1.InProgress, time.Hour) }, "InProgress Error failing=1h0m0s"},
		"and so may one that is left": {
			func(t *trial) { t.reports(time.Hour); t.Own.Attempt.HasRetryLeft = true }, "InProgress Error failing=1h0m0s"},
		"a failure must outlast the first retry": {
			func(t *trial) { t.reports(time.Minute); t.Own.Attempt.Patience = 90 * second }, "InProgress Error next=30s failing=1m0s"},
		"a new attempt starts afresh":   {func(t *trial) { t.retries(v1alpha1.Failed, time.Minute); t.Own.Attempt.ID = "generation 2;" }, "InProgress Progressing"},
		"one that got further does too": {func(t *trial) { t.retries(v1alpha1.Failed, time.Minute); t.Own.Attempt.OnlyReason = "Late" }, "InProgress Progressing"},
	} {
		given := newTrial()
		c.change(given)
		if got := describe(Decide(given.Case, given.before, given.Policy, now)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func (t *trial) wasInProgress() { t.before = Memory{Status: v1alpha1.InProgress, Reason: "Crash"} }

func describe(d Decision) string {
	said := text.Join(" ", string(d.Verdict.Status), d.Verdict.Reason)
	if !d.Next.IsZero() {
		said += fmt.Sprint(" next=", d.Next.Sub(now))
	}
	if !d.Failing.Since.IsZero() {
		said += fmt.Sprint(" failing=", now.Sub(d.Failing.Since))
	}
	return said
}

func TestRootDoesNotDependOnOrder(t *testing.T) {
	worstFirst := []Finding{
		{Reason: "HopelessForLong", Outlook: NeedsChange, Since: ago(time.Hour)},
		{Reason: "Hopeless", Outlook: NeedsChange, Since: ago(time.Minute)},
		{Reason: "HighRank", Rank: 1},
		{Reason: "Fault"},
		{Reason: "Starting", Outlook: Progressing},
		{Reason: "JustEnded", Outlook: Ended, Since: ago(time.Minute)},
		{Reason: "Ended", Outlook: Ended, Since: ago(time.Hour), Rank: 2},
	}
	for i, want := range worstFirst {
		reversed := slices.Clone(worstFirst[i:])
		slices.Reverse(reversed)
		if a, b := Root(worstFirst[i:]...), Root(reversed...); a.Reason != want.Reason || b.Reason != want.Reason {
			t.Errorf("got %s and %s, want %s", a, b, want)
		}
	}
}
