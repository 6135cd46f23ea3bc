package report

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
)

func blaming(kind, reason string, location finding.Location) []Report {
	return []Report{{ObjectRef: v1alpha1.ObjectRef{Kind: kind}, Status: v1alpha1.Failed, Reason: reason, Next: "logs", nextWithoutLog: "describe", location: location,
		run: containerRun{pod: location.Name, container: location.Container}}}
}

func TestLogIsOfWhicheverRunHasOne(t *testing.T) {
	for want, byPrevious := range map[string]map[bool][]string{
		"[a] logs":    {false: {"a"}, true: {"b"}},
		"[b] logs":    {true: {"b"}},
		"[] describe": {},
	} {
		reports := blaming("Deployment", "", finding.Location{Name: "p", Container: "c", OnlyInLog: true})
		NewLogs(10, func(_, _ string, o corev1.PodLogOptions) ([]string, error) { return byPrevious[o.Previous], nil }).Add(reports)
		if got := fmt.Sprint(cmp.Or(reports[0].Log, &Log{}).Lines, " ", reports[0].Next); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLogKeepsTheErrorThatItsTailLacks(t *testing.T) {
	written := []string{"starting", "write wal: no space left on device", "  at a", "  at b", "  at c"}
	reports := blaming("Deployment", "", finding.Location{Name: "p", Container: "c", OnlyInLog: true})
	reports[0].cause.Storage = "it mounts the claim data"
	NewLogs(2, func(_, _ string, o corev1.PodLogOptions) ([]string, error) {
		return written[max(len(written)-int(*o.TailLines), 0):], nil
	}).Add(reports)
	if got := reports[0]; got.Log.Earlier != written[1] || len(got.Log.Lines) != 2 || !strings.Contains(fmt.Sprint(got.Details), "claim data") {
		t.Errorf("got %+v, with %q", got.Log, got.Details)
	}
}

func TestLogThatIsEmptyIsToldFromOneThatCannotBeRead(t *testing.T) {
	for _, err := range []error{nil, errors.New("gone")} {
		reports := blaming("Deployment", "", finding.Location{Name: "p", Container: "c", OnlyInLog: true})
		NewLogs(10, func(string, string, corev1.PodLogOptions) ([]string, error) { return nil, err }).Add(reports)
		if log := reports[0].Log; log.Empty != (err == nil) || log.Empty != (log.Error == "") {
			t.Errorf("with the error %v, got %+v", err, log)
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
		logs.Capture(blaming("Job", v1alpha1.ReasonContainerFailed, finding.Location{Name: "p", Container: "c"}))
	}
	removed := blaming("Job", "BackoffLimitExceeded", finding.Location{})
	logs.Add(removed)
	if reads != 1 || removed[0].Log == nil || removed[0].Log.Lines[0] != "no table" {
		t.Errorf("%+v after %d reads", removed[0].Log, reads)
	}
}

func TestEachRunOfAHookIsFollowedOnce(t *testing.T) {
	written := make(chan []string, 3)
	var echoed []string
	logs := NewLogs(2, nil)
	logs.Follow = func(_, _, _ string, _ int64, each func(string)) {
		for _, line := range <-written {
			each(line)
		}
	}
	logs.Echo = func(_ v1alpha1.ObjectRef, line string) { echoed = append(echoed, line) }
	// The Job's controller removes the Pod before the log of its last run can be read.
	for started, lines := range [][]string{{"first"}, {"a", "b", "c"}, nil} {
		written <- lines
		hook := blaming("Job", v1alpha1.ReasonJobRunning, finding.Location{Name: "p", Container: "c"})
		hook[0].isHook, hook[0].run.started = true, int64(started)
		logs.Capture(hook)
		logs.Capture(hook)
		<-logs.kept[hook[0].ObjectRef].complete
	}
	removed := blaming("Job", "BackoffLimitExceeded", finding.Location{})
	logs.Add(removed)
	if got := fmt.Sprint(echoed, removed[0].Log.Lines); got != "[first a b c] [b c]" {
		t.Errorf("got %s", got)
	}
}

func TestLogOfAJobNamesTheContainerThatWroteIt(t *testing.T) {
	logs := NewLogs(10, func(_, _ string, o corev1.PodLogOptions) ([]string, error) { return []string{o.Container}, nil })
	job := blaming("Job", v1alpha1.ReasonContainerFailed, finding.Location{Name: "p", Container: "migrate"})
	job[0].run.container = "proxy"
	logs.Capture(job)
	logs.Add(job)
	if got := fmt.Sprint(job[0].Log.Container, job[0].Log.Lines); got != "migrate[migrate]" {
		t.Errorf("got %s", got)
	}
}
