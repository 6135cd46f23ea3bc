package pacing

import (
	"fmt"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/observe"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
)

// timeline plays one group's story against the write rules, on a clock of its own.
type timeline struct {
	*testing.T
	now        time.Time
	group      v1alpha1.ResourceGroup
	members    []member.Member
	syncing    bool
	state      State
	ownVersion string
}

const (
	dice  = 0.5
	quiet = 2500 * time.Millisecond
)

func newTimeline(t *testing.T, labels map[string]string) *timeline {
	l := &timeline{T: t, now: time.Unix(1e9, 0)}
	l.group.Labels = labels
	l.addMember()
	return l
}

func kpt() map[string]string { return map[string]string{v1alpha1.LabelInventoryID: "id"} }

func (l *timeline) touch() { l.group.ResourceVersion += "+" }

func (l *timeline) addMember() {
	name := fmt.Sprint(len(l.members))
	l.group.Spec.Resources = append(l.group.Spec.Resources, v1alpha1.ObjectRef{Name: name})
	l.members = append(l.members, member.Member{Key: identity.GKNN{Name: name}, State: member.Placeholder(v1alpha1.Current, "", "")})
	l.group.Generation++
	l.touch()
}

func (l *timeline) member(status v1alpha1.Status, message string) {
	l.members[0].State = member.Placeholder(status, "Why", message)
	l.members[0].BlocksApplier = status == v1alpha1.InProgress
}

func (l *timeline) applierWrites(actuation v1alpha1.Actuation) {
	l.group.Status.ResourceStatuses = nil
	for _, ref := range l.group.Spec.Resources {
		l.group.Status.ResourceStatuses = append(l.group.Status.ResourceStatuses,
			v1alpha1.ResourceStatus{ObjectRef: ref, Status: v1alpha1.Unknown, Strategy: v1alpha1.StrategyApply, Actuation: actuation})
	}
	l.touch()
}

func (l *timeline) desired() *v1alpha1.ResourceGroupStatus {
	return new(rollup.Compute(&l.group, l.members, l.now).Status)
}

// expect makes one pass, and checks the whole decision.
func (l *timeline) expect(want Decision) {
	l.Helper()
	var got Decision
	l.state, got = Decide(l.state, Input{
		Group: &l.group, OwnVersion: l.ownVersion, Desired: l.desired, Jitter: dice,
		Observation: observe.Observation{Members: l.members, Syncing: l.syncing},
	}, l.now)
	if diff := gocmp.Diff(want, got); diff != "" {
		l.Fatalf("(-want +got)\n%s", diff)
	}
}

func (l *timeline) holds(why Reason, d time.Duration) {
	l.Helper()
	l.expect(Decision{Reason: why, Until: l.now.Add(d)})
}

func (l *timeline) after(d time.Duration) *timeline {
	l.now = l.now.Add(d)
	return l
}

func (l *timeline) rests() { l.Helper(); l.expect(Decision{Reason: Unchanged}) }

func (l *timeline) writes() {
	l.Helper()
	status := l.desired()
	l.expect(Decision{Write: status, Reason: Due})
	l.group.Status, l.state = *status, l.state.Wrote(l.now)
	l.touch()
	l.ownVersion = l.group.ResourceVersion
	if !l.syncing {
		l.rests() // The write's own event leaves no timer behind.
	}
}

func (l *timeline) rollsUpNothing() {
	l.Helper()
	rollUp := func() *v1alpha1.ResourceGroupStatus {
		l.Fatal("rolled up, though no write could follow")
		return nil
	}
	Decide(l.state, Input{Group: &l.group, Desired: rollUp, Observation: observe.Observation{Syncing: l.syncing}}, l.now)
}

// writesAfter expects a hold that an event just before its end does not change, and then the write.
func (l *timeline) writesAfter(why Reason, d time.Duration) {
	l.Helper()
	l.holds(why, d)
	l.after(d-time.Millisecond).holds(why, time.Millisecond)
	l.after(time.Millisecond).writes()
}

func TestFirstChangeGoesOutAtOnceAndFurtherOnesAreSpaced(t *testing.T) {
	const spacing = time.Second + time.Second/2500
	l := newTimeline(t, nil)
	l.writes()
	l.member(v1alpha1.InProgress, "a")
	l.writesAfter(Spacing, spacing)
	l.member(v1alpha1.InProgress, "b")
	l.holds(Spacing, spacing)
	l.after(spacing).writesAfter(OnlyMessages, 4*time.Second)
	l.after(time.Minute).rests()
	l.member(v1alpha1.InProgress, "c")
	l.writes()
}

func TestLargeGroupsAreSpacedFurtherAndNotRolledUpMeanwhile(t *testing.T) {
	l := newTimeline(t, nil)
	for range 2499 {
		l.addMember()
	}
	l.writes()
	l.member(v1alpha1.Failed, "")
	l.rollsUpNothing()
	l.writesAfter(Spacing, 2*time.Second)
}

func TestGroupThatIsNotReadyIsNotRolledUpDuringAListing(t *testing.T) {
	l := newTimeline(t, nil)
	l.syncing = true
	l.rollsUpNothing()
	l.writesAfter(Listing, 30*time.Second)
}

func TestListingHoldsNoWritePastTheLongestHold(t *testing.T) {
	l := newTimeline(t, nil)
	l.syncing, l.state.wantedSince = true, l.now.Add(-50*time.Second)
	l.writesAfter(Listing, 10*time.Second)
}

func TestChangeRightAfterAWriteIsSpacedToo(t *testing.T) {
	l := newTimeline(t, nil)
	l.state = l.state.Wrote(l.now)
	l.writesAfter(Spacing, time.Second+time.Second/2500)
}

func TestDuringAnApplyWritesWaitForQuietAndAWaitingApplier(t *testing.T) {
	l := newTimeline(t, kpt())
	l.applierWrites(v1alpha1.ActuationPending)
	l.holds(Applier, time.Minute)
	l.member(v1alpha1.InProgress, "a")
	l.after(20*time.Second).holds(Applier, quiet)
	l.member(v1alpha1.InProgress, "b")
	l.after(time.Second).writesAfter(Applier, quiet)

	l.applierWrites(v1alpha1.ActuationSucceeded)
	l.writes()
	l.after(2 * time.Second).rests()
	l.member(v1alpha1.NotFound, "")
	l.writes()
}

func TestInterruptedApplyIsReportedAfterAMinute(t *testing.T) {
	l := newTimeline(t, kpt())
	l.applierWrites(v1alpha1.ActuationPending)
	l.writesAfter(Applier, time.Minute)
	l.after(2 * time.Minute).rests()
}

func TestEndlessChangeHoldsAWriteForAMinuteAtMost(t *testing.T) {
	l := newTimeline(t, kpt())
	for left := time.Minute; left > 0; left -= time.Second {
		l.member(v1alpha1.InProgress, left.String())
		l.holds(Applier, min(quiet, left))
		l.after(time.Second)
	}
	l.writes()
}

func TestSilentApplierIsAssumedUntilAQuietPeriodWithNothingInProgress(t *testing.T) {
	l := newTimeline(t, kpt())
	l.member(v1alpha1.InProgress, "")
	l.writesAfter(Applier, quiet)
	l.after(time.Minute).rests()
	l.member(v1alpha1.Current, "")
	l.writesAfter(Applier, quiet)

	l.member(v1alpha1.Failed, "")
	l.after(2 * time.Second).writes()
	l.after(time.Minute).rests()
	l.member(v1alpha1.NotFound, "") // It may be a prune.
	l.writesAfter(Applier, quiet)
}

func TestFinalStatusOfTheApplyBeforeDoesNotCount(t *testing.T) {
	for _, answered := range []bool{true, false} {
		l := newTimeline(t, kpt())
		l.applierWrites(v1alpha1.ActuationSucceeded)
		if answered {
			l.writes()
			l.after(time.Minute).rests()
		}
		l.addMember()
		l.writesAfter(Applier, quiet)
	}
}

func TestConfigSyncsGroupsAreNotHeld(t *testing.T) {
	labels := kpt()
	labels[v1alpha1.LabelManagedBy] = v1alpha1.ManagedByConfigSync
	l := newTimeline(t, labels)
	l.writes()
	l.addMember()
	l.applierWrites(v1alpha1.ActuationPending)
	l.after(time.Minute).writes()
}

func TestListingHoldsAWriteUnlessReadyIsKnownToBeFalse(t *testing.T) {
	l := newTimeline(t, nil)
	l.syncing = true
	l.writesAfter(Listing, 30*time.Second)

	l.syncing = false
	l.after(time.Minute).rests()
	l.syncing = true
	l.member(v1alpha1.Failed, "")
	l.writesAfter(Listing, 2*time.Second)
}

func TestFailedWritesBackOffDespiteEvents(t *testing.T) {
	l := newTimeline(t, nil)
	for _, milliseconds := range []time.Duration{250, 500, 1000, 2000, 4000, 5000, 5000} {
		var retry Decision
		l.state, retry = l.state.Failed(l.now)
		if retry != (Decision{Reason: Backoff, Until: l.now.Add(milliseconds * time.Millisecond)}) {
			t.Fatalf("got %+v, want %d ms", retry, milliseconds)
		}
	}
	l.writesAfter(Backoff, 5*time.Second)
}

func TestLearntSizeLimitDoesNotLast(t *testing.T) {
	now := time.Unix(1e9, 0)
	limit := LowerSizeLimit(100, 1000, now)
	bytes, until := limit.At(now)
	if bytes != 600 || !until.Equal(now.Add(10*time.Minute)) {
		t.Errorf("at first: %d until %s", bytes, until)
	}
	if bytes, until := limit.At(until); bytes != rollup.MaxSize || !until.IsZero() {
		t.Errorf("later: %d until %s", bytes, until)
	}
}
