package scenario

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/golden"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

func TestScenarios(t *testing.T) {
	paths, err := filepath.Glob("cases/*.yaml")
	if len(paths) == 0 {
		t.Fatal("found no scenarios", err)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, scenarios := load(t, path)
			var wording strings.Builder
			for _, s := range scenarios {
				t.Run(s.name, func(t *testing.T) { s.test(t) })
				s.writeWording(&wording)
			}
			if f.Golden {
				golden.Assert(t, wording.String(), name+".golden")
			}
		})
	}
}

func (s *scenario) test(t *testing.T) {
	byOperator, byWait := s.as(operator).run(), s.as(wait).run()
	byOperator.check(t)
	byWait.check(t)
	byOperator.checkStoredTimes(t)
	if t.Failed() {
		return
	}
	s.testVariations(t, byOperator, byWait)
	if s.Preflight {
		found, err := s.as(wait).run().preflight()
		if want := cmp.Or(s.WaitWarning, s.Warning); err != nil || !want.matches(strings.Join(found, "\n")) {
			t.Errorf("preflight:\n got %q, %v\nwant %s", found, err, want)
		}
	}
}

func (s *scenario) as(who observer) *play { return &play{scenario: *s, observer: who} }

func (p *play) check(t *testing.T) {
	t.Helper()
	if p.Recording != "" && !p.hasPhases() {
		t.Errorf("%s: want %q, and got %s", p.observer, p.Phases, p.phases())
	}
	for _, l := range p.looks {
		if l.step == nil || l.step.Want == "" {
			continue
		}
		want, warning := l.step.Want, l.step.Warning
		if p.observer == wait {
			want, warning = cmp.Or(l.step.Wait, want), cmp.Or(l.step.WaitWarning, warning)
		}
		where := fmt.Sprintf("%s, at %s", p.observer, l.at.Sub(noon))
		if !want.matches(l.verdict) {
			t.Errorf("%s:\n got %s\nwant %s", where, l.verdict, want)
		}
		if warning == "none" {
			warning = ""
		}
		if !warning.matches(l.warning) {
			t.Errorf("%s:\n got the warning %q\nwant %q", where, l.warning, warning)
		}
		if p.observer == operator && l.step.Reads != nil && !slices.Equal(l.reads, *l.step.Reads) {
			t.Errorf("%s: it reads %v, and should read %v", where, l.reads, *l.step.Reads)
		}
	}
}

// checkStoredTimes requires that an upgrade resets no "since".
func (p *play) checkStoredTimes(t *testing.T) {
	t.Helper()
	for _, entry := range p.stored {
		for _, was := range entry.Conditions {
			is := v1alpha1.FindCondition(p.status.ResourceStatuses[0].Conditions, was.Type)
			if !is.LastTransitionTime.Equal(&was.LastTransitionTime) {
				t.Errorf("the stored condition %+v has become %+v", was, is)
			}
		}
	}
}

// maxWrites bounds the messages of a phase, however long that lasts.
const maxWrites = 10

// window is when a phase may begin, in seconds, as in "Failed 45-55s".
var window = regexp.MustCompile(` (\d+)-(\d+)s\b`)

func (p *play) hasPhases() bool {
	return slices.EqualFunc(p.phases(), p.Phases, func(got phase, want string) bool {
		if bounds := window.FindStringSubmatch(want); bounds != nil {
			earliest, _ := time.ParseDuration(bounds[1] + "s")
			latest, _ := time.ParseDuration(bounds[2] + "s")
			if got.from < earliest || got.from > latest {
				return false
			}
			want = strings.Replace(want, bounds[0], "", 1)
		}
		return len(got.said) <= maxWrites && slices.ContainsFunc(got.said, pattern(want).matches)
	})
}

// writeWording writes all that a wait says.
func (s *scenario) writeWording(out io.Writer) {
	played := s.as(wait).run()
	fmt.Fprintln(out, s.name)
	for _, phase := range played.phases() {
		for _, said := range phase.said {
			fmt.Fprintln(out, " ", said)
		}
	}
	for _, line := range played.looks[len(played.looks)-1].details {
		fmt.Fprintln(out, "   ", line)
	}
}
