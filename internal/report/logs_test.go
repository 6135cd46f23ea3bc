package report

import (
	"cmp"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
)

func blaming(kind, reason string, place cause.Place) []Report {
	return []Report{{ObjectRef: v1alpha1.ObjectRef{Kind: kind}, Status: v1alpha1.Failed, Reason: reason, Next: "logs", nextWithoutLog: "describe", place: place}}
}

func TestLogIsOfWhicheverRunHasOne(t *testing.T) {
	for want, byPrevious := range map[string]map[bool][]string{
		"[a] logs":    {false: {"a"}, true: {"b"}},
		"[b] logs":    {true: {"b"}},
		"[] describe": {},
	} {
		reports := blaming("Deployment", "", cause.Place{Name: "p", Container: "c", InLog: true})
		NewLogs(10, func(_, _ string, o corev1.PodLogOptions) ([]string, error) { return byPrevious[o.Previous], nil }).Add(reports)
		if got := fmt.Sprint(cmp.Or(reports[0].Log, &Log{}).Lines, " ", reports[0].Next); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLogOfAJobOutlastsItsPod(t *testing.T) {
	reads := 0
	logs := NewLogs(10, func(string, string, corev1.PodLogOptions) ([]string, error) {
		reads++
		return []string{"no table"}, nil
	})
	for range 3 {
		logs.Keep(blaming("Job", v1alpha1.ReasonContainerFailed, cause.Place{Name: "p", Container: "c"}))
	}
	removed := blaming("Job", "BackoffLimitExceeded", cause.Place{})
	logs.Add(removed)
	if reads != 1 || removed[0].Log == nil || removed[0].Log.Lines[0] != "no table" {
		t.Errorf("%+v after %d reads", removed[0].Log, reads)
	}
}
