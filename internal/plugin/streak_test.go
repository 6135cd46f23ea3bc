package plugin

import (
	"testing"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
)

func TestStreakStartsAgainAfterARestartAFailureOrAnOutage(t *testing.T) {
	for name, disturb := range map[string]func(*streak, *live.Snapshot, *standing){
		"nothing":   func(*streak, *live.Snapshot, *standing) {},
		"a restart": func(_ *streak, _ *live.Snapshot, next *standing) { next.restarts++ },
		"a failure": func(k *streak, s *live.Snapshot, _ *standing) { k.extend(s, &standing{reports: []report.Report{{}}}) },
		"an outage": func(k *streak, _ *live.Snapshot, _ *standing) { k.end() },
	} {
		k, first, later := streak{stableFor: time.Minute}, &live.Snapshot{Now: time.Unix(0, 0)}, &live.Snapshot{Now: time.Unix(60, 0)}
		var next standing
		k.extend(first, &standing{})
		disturb(&k, first, &next)
		k.extend(later, &next)
		if next.unstable != (name != "nothing") {
			t.Errorf("after %s, unstable is %t", name, next.unstable)
		}
	}
}
