package pacing

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

const (
	// A group may have eventBurst Events in a row, and then one each eventEvery.
	eventBurst = 10
	eventEvery = 15 * time.Second
	// causePatience is how long a cause must last to be news. A healthy rollout passes through many.
	causePatience = 30 * time.Second
)

// News is what a group's Events are about.
type News struct {
	Ready   metav1.ConditionStatus
	Stalled bool
	// Cause is the reason of the member that is most to blame.
	Cause string
}

// NewsOf reads a status, whose cause only its roll-up knows.
func NewsOf(status *v1alpha1.ResourceGroupStatus, cause string) News {
	return News{Ready: rollup.Ready(status).Status, Stalled: rollup.Stalled(status).IsTrue(), Cause: cause}
}

func (n News) sameState(other News) bool { return n.Ready == other.Ready && n.Stalled == other.Stalled }

// Announcer decides when a group gets an Event.
type Announcer struct {
	// told is what the last Event said, and warned whether it was a Warning.
	told   News
	warned bool
	// present has held since presentSince, and its state since stateSince.
	present                  News
	presentSince, stateSince time.Time
	// paidAt is when the Events so far would have been sent at the steady rate.
	paidAt time.Time
}

// Announcement is to send an Event now, or to ask again at a time, or neither.
type Announcement struct {
	// At is the time of the Event to send, or zero. A change of state that had to wait keeps its own time.
	At      time.Time
	Warning bool
	Until   time.Time
}

// Told returns an Announcer that takes some news for known, as after a restart.
func Told(news News) Announcer { return Announcer{told: news, warned: true, present: news} }

// Announce takes in the news of a status that is stored.
func (a Announcer) Announce(news News, now time.Time) (Announcer, Announcement) {
	if !news.sameState(a.present) {
		a.stateSince = now
	}
	if news != a.present {
		a.present, a.presentSince = news, now
	}
	settled := a.presentSince.Add(causePatience)
	warning := news.Stalled || news.Ready == metav1.ConditionUnknown || rollup.IsFault(news.Cause) && !now.Before(settled)
	due, at := now, a.stateSince
	switch {
	case !news.sameState(a.told):
	case news.Cause != a.told.Cause || rollup.IsFault(news.Cause) && !a.warned:
		due, at = settled, now
	default:
		return a, Announcement{}
	}
	due = instant.Latest(due, a.paidAt.Add(-(eventBurst-1)*eventEvery))
	if due.After(now) {
		return a, Announcement{Until: due}
	}
	a.told, a.warned, a.paidAt = news, warning, instant.Latest(a.paidAt, now).Add(eventEvery)
	announcement := Announcement{At: at, Warning: warning}
	if rollup.IsFault(news.Cause) && !warning {
		announcement.Until = settled
	}
	return a, announcement
}
