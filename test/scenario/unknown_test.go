package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/recording"
)

// These tests change the recordings of healthy releases, as other kubelets, runtimes and controllers might write them.

func healthyRecordings(t *testing.T) []*scenario {
	t.Helper()
	_, all := load(t, "cases/recordings.yaml")
	healthy := slices.DeleteFunc(all, func(s *scenario) bool {
		return !slices.Contains([]string{"healthy", "third-start-works", "slow-init", "migration"}, s.name)
	})
	if len(healthy) == 0 {
		t.Fatal("found no healthy recording")
	}
	return healthy
}

func (p *play) expectNoFailure(t *testing.T, why string) {
	t.Helper()
	if slices.ContainsFunc(p.run().looks, func(l look) bool { return l.status == v1alpha1.Failed }) {
		t.Fatalf("%s, %s: %s", p.name, why, p.phases())
	}
}

func TestNoUnknownReasonFailsAHealthyRelease(t *testing.T) {
	t.Parallel()
	for _, s := range healthyRecordings(t) {
		for i, m := range s.moments {
			for _, change := range m.changes {
				for place, altered := range withUnknownReason(change.Object) {
					change.Object = altered
					p := s.as(operator).again(func(p *play) { p.moments[i].changes = []recording.Change{change} })
					p.expectNoFailure(t, fmt.Sprintf("change %d, place %d", i, place))
					if s.name == "healthy" {
						stays := p.again(func(p *play) { p.moments = slices.Delete(p.moments, i+1, len(p.moments)-1) })
						stays.expectNoFailure(t, fmt.Sprintf("change %d, place %d, where it stays", i, place))
					}
				}
			}
		}
	}
}

// withUnknownReason returns a copy of an object for each place where it has a reason, or could have one.
func withUnknownReason(obj *unstructured.Unstructured) (altered []*unstructured.Unstructured) {
	for i := range placesForReasons(obj) {
		changed := obj.DeepCopy()
		place := placesForReasons(changed)[i]
		if _, isContainer := place["restartCount"]; isContainer {
			place["state"] = map[string]any{"waiting": map[string]any{"reason": "SomethingNew", "message": "it is not found, and is invalid"}}
		} else {
			place["reason"] = "SomethingNew"
		}
		altered = append(altered, changed)
	}
	return altered
}

func placesForReasons(obj *unstructured.Unstructured) []fields.Map {
	return slices.DeleteFunc(mapsIn(obj.Object), func(m fields.Map) bool { return m["restartCount"] == nil && m["reason"] == nil })
}

func mapsIn(tree fields.Map) []fields.Map {
	all := []fields.Map{tree}
	for _, key := range tree.Keys() {
		for _, child := range append(tree.List(key), tree.Child(key)) {
			if child != nil {
				all = append(all, mapsIn(child)...)
			}
		}
	}
	return all
}

func TestMissingTimestampsFailNoHealthyRelease(t *testing.T) {
	t.Parallel()
	for only := range strings.SplitSeq(",startedAt,finishedAt,lastTransitionTime,lastUpdateTime,time,creationTimestamp,firstTimestamp,lastTimestamp", ",") {
		for _, s := range healthyRecordings(t) {
			for _, m := range s.moments {
				for _, change := range m.changes {
					dropTimes(change.Object, only)
				}
			}
			s.as(operator).expectNoFailure(t, "without "+cmp.Or(only, "any time"))
		}
	}
}

// dropTimes removes the times with one name, or all for "".
func dropTimes(obj *unstructured.Unstructured, only string) {
	for _, part := range mapsIn(obj.Object) {
		maps.DeleteFunc(part, func(key string, _ any) bool { return !part.Time(key).IsZero() && cmp.Or(only, key) == key })
	}
}
