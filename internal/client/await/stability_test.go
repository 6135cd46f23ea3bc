package await

import (
	"testing"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

func TestStabilityWindowStartsAgainAfterARestartAFailureOrAnOutage(t *testing.T) {
	for name, disturb := range map[string]func(*stabilityWindow, *live.Snapshot, *State){
		"nothing":   func(*stabilityWindow, *live.Snapshot, *State) {},
		"a restart": func(_ *stabilityWindow, _ *live.Snapshot, next *State) { next.Restarts++ },
		"a failure": func(k *stabilityWindow, s *live.Snapshot, _ *State) {
			k.extend(s, &State{Reports: []report.Report{{}}})
		},
		"an outage": func(k *stabilityWindow, _ *live.Snapshot, _ *State) { k.end() },
	} {
		k, first, later := stabilityWindow{stableFor: time.Minute}, &live.Snapshot{Now: time.Unix(0, 0)}, &live.Snapshot{Now: time.Unix(60, 0)}
		var next State
		k.extend(first, &State{})
		disturb(&k, first, &next)
		k.extend(later, &next)
		if next.unstable != (name != "nothing") {
			t.Errorf("after %s, unstable is %t", name, next.unstable)
		}
	}
}
