package controllers

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// timeline plays one group's story against the write rules, on a clock of its own.
type timeline struct {
	*testing.T
	now     time.Time
	group   v1alpha1.ResourceGroup
	members []member.Member
	state   groupState
	syncing bool
}

func newTimeline(t *testing.T, withApplier bool) *timeline {
	l := &timeline{T: t, now: time.Unix(1e9, 0), state: groupState{pacer: newPacer(), sizeLimit: rollup.MaxSize}}
	if withApplier {
		l.group.Labels = map[string]string{v1alpha1.LabelInventoryID: "id"}
	}
	l.addMember()
	return l
}

func (l *timeline) touch() { l.group.ResourceVersion += "+" }

func (l *timeline) addMember() {
	name := fmt.Sprint(len(l.members))
	l.group.Spec.Resources = append(l.group.Spec.Resources, v1alpha1.ObjectRef{Name: name})
	l.members = append(l.members, member.Member{Key: resourcemap.GKNN{Name: name}, State: member.Unseen(v1alpha1.Current, "", "")})
	l.group.Generation++
	l.touch()
}

func (l *timeline) member(status v1alpha1.Status, message string) {
	l.members[0].State = member.Unseen(status, "Why", message)
	l.members[0].Waiting = status == v1alpha1.InProgress
}

func (l *timeline) applierWrites(actuation v1alpha1.Actuation) {
	l.group.Status.ResourceStatuses = nil
	for _, ref := range l.group.Spec.Resources {
		l.group.Status.ResourceStatuses = append(l.group.Status.ResourceStatuses,
			v1alpha1.ResourceStatus{ObjectRef: ref, Status: v1alpha1.Unknown, Strategy: v1alpha1.StrategyApply, Actuation: actuation})
	}
	l.touch()
}

// pass is Reconcile without its informers and its client.
func (l *timeline) pass() (wrote bool) {
	record := &groups.Record{ResourceGroup: &l.group}
	seen := observation{members: l.members, waiting: l.members[0].Waiting, syncing: l.syncing}
	status, at := l.state.plan(record, seen, l.now)
	if status == nil {
		if !at.IsZero() && !at.After(l.now) {
			l.Fatal("a write is due, and there is nothing to write")
		}
		return false
	}
	l.state.written(record, l.group.ResourceVersion+"+", *status, l.now)
	l.group.Status = *status
	l.touch()
	return true
}

const tick = 10 * time.Millisecond

// writesBetween expects the next write no sooner than from, and no later than to.
func (l *timeline) writesBetween(from, to time.Duration) {
	l.Helper()
	l.holdsFor(from)
	for end := l.now.Add(to - from); !l.pass(); l.now = l.now.Add(tick) {
		if !l.now.Before(end) {
			l.Fatalf("no write within %s", to)
		}
	}
	l.pass() // The write comes back as an event.
}

func (l *timeline) holdsFor(d time.Duration) {
	l.Helper()
	for end := l.now.Add(d); l.now.Before(end); l.now = l.now.Add(tick) {
		if l.pass() {
			l.Fatalf("wrote %s too soon", end.Sub(l.now))
		}
	}
}

func (l *timeline) writesAtOnce()     { l.Helper(); l.writesBetween(0, 0) }
func (l *timeline) writesAfterQuiet() { l.Helper(); l.writesBetween(2*time.Second, 3*time.Second) }

func TestFirstChangeGoesOutAtOnceAndFurtherOnesAreSpaced(t *testing.T) {
	l := newTimeline(t, false)
	l.writesAtOnce()
	l.member(v1alpha1.InProgress, "a")
	l.writesBetween(time.Second, time.Second+tick)
	l.member(v1alpha1.InProgress, "b")
	l.writesBetween(5*time.Second, 5*time.Second+tick)
	l.holdsFor(time.Minute)
	l.member(v1alpha1.InProgress, "c")
	l.writesAtOnce()
}

func TestLargeGroupsAreSpacedFurther(t *testing.T) {
	l := newTimeline(t, false)
	for range 2499 {
		l.addMember()
	}
	l.writesAtOnce()
	l.member(v1alpha1.Failed, "")
	l.writesBetween(2*time.Second, 2*time.Second)
}

func TestDuringAnApplyWritesWaitForQuietAndAWaitingApplier(t *testing.T) {
	l := newTimeline(t, true)
	l.applierWrites(v1alpha1.ActuationPending)
	l.holdsFor(20 * time.Second)
	l.member(v1alpha1.InProgress, "a")
	l.holdsFor(time.Second)
	l.member(v1alpha1.InProgress, "b")
	l.writesAfterQuiet()

	l.applierWrites(v1alpha1.ActuationSucceeded)
	l.writesAtOnce()
	l.holdsFor(time.Second + tick)
	l.member(v1alpha1.NotFound, "")
	l.writesAtOnce()
}

func TestInterruptedApplyIsReportedAfterAMinute(t *testing.T) {
	l := newTimeline(t, true)
	l.applierWrites(v1alpha1.ActuationPending)
	l.writesBetween(time.Minute, time.Minute)
	l.holdsFor(2 * time.Minute)
}

func TestEndlessChangeHoldsAWriteForAMinuteAtMost(t *testing.T) {
	l := newTimeline(t, true)
	for i := range 60 {
		l.member(v1alpha1.InProgress, fmt.Sprint(i))
		l.holdsFor(time.Second)
	}
	l.writesAtOnce()
}

func TestSilentApplierIsAssumedUntilAQuietSpellWithNothingInProgress(t *testing.T) {
	l := newTimeline(t, true)
	l.member(v1alpha1.InProgress, "")
	l.writesAfterQuiet()
	l.holdsFor(time.Minute)
	l.member(v1alpha1.Current, "")
	l.writesAfterQuiet()

	l.holdsFor(time.Second + tick)
	l.member(v1alpha1.Failed, "")
	l.writesAtOnce()
	l.holdsFor(time.Minute)
	l.member(v1alpha1.NotFound, "") // It may be a prune.
	l.writesAfterQuiet()
}

func TestFinalStatusOfTheApplyBeforeDoesNotCount(t *testing.T) {
	for _, answered := range []bool{true, false} {
		l := newTimeline(t, true)
		l.applierWrites(v1alpha1.ActuationSucceeded)
		if answered {
			l.writesAtOnce()
			l.holdsFor(time.Minute)
		}
		l.addMember()
		l.writesAfterQuiet()
	}
}

func TestFirstListingHoldsAWriteUnlessReadyIsKnownToBeFalse(t *testing.T) {
	l := newTimeline(t, false)
	l.syncing = true
	l.writesBetween(30*time.Second, 30*time.Second)

	l.syncing = false
	l.holdsFor(time.Minute)
	l.syncing = true
	l.member(v1alpha1.Failed, "")
	l.writesBetween(badNewsHold, badNewsHold)
}

func TestFailedWritesBackOffDespiteEvents(t *testing.T) {
	l := newTimeline(t, false)
	for range 20 {
		l.state.pacer.failed(l.now)
	}
	l.writesBetween(lastBackoff, lastBackoff)
}

func TestBusyAndWidelyWokenGroupsYieldToQuietOnes(t *testing.T) {
	var p prioritizer
	now, group := time.Unix(1e9, 0), types.NamespacedName{Name: "a"}
	quiet, shared := p.priority(group, 1, now), p.priority(types.NamespacedName{Name: "b"}, 1000, now)
	busy := p.priority(group, 1, now.Add(600*time.Millisecond))
	if rested := p.priority(group, 1, now.Add(2*time.Second)); quiet <= priorityGroup || priorityGroup <= shared || shared <= busy || rested != quiet {
		t.Errorf("quiet %d, shared %d, busy %d, rested %d", quiet, shared, busy, rested)
	}
}
