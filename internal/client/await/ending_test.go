package await

import (
	"errors"
	"testing"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
)

func TestExitCodesOfWait(t *testing.T) {
	ready, busy, failed := report.Report{Status: v1alpha1.Current, Done: true}, report.Report{Status: v1alpha1.InProgress}, report.Report{Status: v1alpha1.Failed}
	warned := ready
	warned.Warning = &report.Warning{}
	of := func(reports ...report.Report) []report.Report { return reports }
	for name, c := range map[string]struct {
		state          State
		strict, waitOn bool
		// early is whether the wait ends before its timeout.
		early bool
		code  int
	}{
		"ready":                          {state: State{Reports: of(ready)}, early: true},
		"one of two is not":              {state: State{Reports: of(ready, busy)}, code: 2},
		"failed":                         {state: State{Reports: of(busy, failed)}, early: true, code: 1},
		"failed, with --fail-fast=false": {state: State{Reports: of(failed)}, waitOn: true, code: 1},
		"a warning":                      {state: State{Reports: of(warned)}, early: true},
		"a warning, with --strict":       {state: State{Reports: of(warned)}, strict: true, early: true, code: 1},
		"not stable for long enough":     {state: State{Reports: of(ready), unstable: true}, code: 2},
		"the operator has yet to agree":  {state: State{Reports: of(ready), Provisional: true}},
		"an operator may yet tell":       {state: State{Reports: of(busy), Unreadable: true}, code: 3},
		"nobody can tell":                {state: State{Reports: of(busy), Unreadable: true, Undecidable: true}, early: true, code: 3},
		"a failure beats that":           {state: State{Reports: of(failed), Unreadable: true, Undecidable: true}, early: true, code: 1},
	} {
		w := Wait{Strict: c.strict, FailFast: !c.waitOn}
		end, early := w.outcome(c.state)
		if !early {
			end, _ = w.timedOut(c.state, nil)
		}
		code := end.Code
		if early != c.early || int(code) != c.code {
			t.Errorf("%s: exit %d, early: %t", name, code, early)
		}
	}
}

func TestLostConnectionIsNoPass(t *testing.T) {
	down := errors.New("down")
	if _, err := new(Wait).timedOut(State{Reports: []report.Report{{Done: true}}}, down); !errors.Is(err, down) {
		t.Errorf("got %v", err)
	}
}
