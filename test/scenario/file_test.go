package scenario

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/tenancy"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/recording"
)

// file is one of cases/*.yaml. Its setup applies to each of its scenarios that does not have its own.
type file struct {
	setup
	// Golden keeps all that the scenarios say in testdata/.
	Golden    bool                       `json:"golden"`
	Fixtures  map[string]json.RawMessage `json:"fixtures"`
	Scenarios map[string]json.RawMessage `json:"scenarios"`
}

type setup struct {
	// Members are listed by a plain group. A Source lists its own.
	Members []string `json:"members"`
	Source  string   `json:"source"`
	// Group is the metadata of the group.
	Group metav1.ObjectMeta `json:"group"`
	// OfGroup makes the wants be about the group, as they are with a Source, and not about the first member.
	OfGroup bool `json:"ofGroup"`
	// Given are the objects before the first step.
	Given json.RawMessage `json:"given"`
	// Settle is the time between a step and the look at its result.
	Settle metav1.Duration `json:"settle"`
	// These stand for flags.
	FailAfter string         `json:"failAfter"`
	Revision  string         `json:"revision"`
	Tenancy   tenancy.Policy `json:"tenancy"`
	// Forbidden kinds may not be read, and Pending kinds are still being listed.
	Forbidden []string `json:"forbidden"`
	Pending   []string `json:"pending"`
	// Preflight expects preflight to find the warning in the members' manifests.
	Preflight bool `json:"preflight"`
	// Except says, for each variation that does change the verdicts, why.
	Except map[string]string `json:"except"`
}

// scenario is a recording with the phases that it must have, or steps. One step may be written in the scenario itself.
type scenario struct {
	setup
	step
	Steps     []step   `json:"steps"`
	Recording string   `json:"recording"`
	Phases    []string `json:"phases"`
	// Stored is the first member's entry, as an earlier release has left it.
	Stored json.RawMessage `json:"stored"`
	// Final is whether it fails even with --fail-after=never.
	Final bool `json:"final"`

	name    string
	moments []moment
	stored  []v1alpha1.ResourceStatus
}

type step struct {
	After metav1.Duration `json:"after"`
	Set   json.RawMessage `json:"set"`
	// Want is the operator's verdict, and Wait the plugin's if that differs.
	Want pattern `json:"want"`
	Wait pattern `json:"wait"`
	// Warning is given by both, and WaitWarning by the plugin alone. Without them, there must be none.
	Warning     pattern `json:"warning"`
	WaitWarning pattern `json:"waitWarning"`
	// Reads are the kinds that the operator looks up besides the members and their namespace.
	Reads *[]string `json:"reads"`
}

// pattern is "Status | words | !unwanted words". A warning's has its reason in place of a status.
type pattern string

func (p pattern) matches(said string) bool {
	parts := strings.Split(string(p), " | ")
	if !strings.HasPrefix(said, parts[0]) || p == "" && said != "" {
		return false
	}
	return !slices.ContainsFunc(parts[1:], func(part string) bool {
		words, unwanted := strings.CutPrefix(part, "!")
		return strings.Contains(said, words) == unwanted
	})
}

func readFile(t *testing.T, path string) (f file) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err := errors.Join(err, yaml.UnmarshalStrict(content, &f)); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return f
}

// load returns a file's scenarios by name. They may use the fixtures of fixtures.yaml too.
func load(t *testing.T, path string) (f file, scenarios []*scenario) {
	t.Helper()
	f = readFile(t, path)
	fixtures := readFile(t, "fixtures.yaml").Fixtures
	maps.Copy(fixtures, f.Fixtures)
	defaults, _ := json.Marshal(f.setup) // It was JSON a moment ago.
	for _, name := range slices.Sorted(maps.Keys(f.Scenarios)) {
		s := &scenario{name: name}
		err := errors.Join(json.Unmarshal(defaults, &s.setup), yaml.UnmarshalStrict(f.Scenarios[name], s))
		if err := cmp.Or(err, s.plan(fixtures)); err != nil {
			t.Fatalf("%s: %s: %v", path, name, err)
		}
		scenarios = append(scenarios, s)
	}
	return f, scenarios
}

// moment is a time at which some objects change. step is set if its wants are checked then.
type moment struct {
	at      time.Time
	changes []recording.Change
	step    *step
}

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// recordedFor is how long each recording is played.
const recordedFor = 2 * time.Minute

// plan turns the steps or the recording into moments.
func (s *scenario) plan(fixtures map[string]json.RawMessage) error {
	if s.Recording != "" {
		return s.planRecording(fixtures)
	}
	if s.Want != "" || s.Set != nil {
		s.Steps = slices.Insert(s.Steps, 0, s.step)
	}
	if !slices.ContainsFunc(s.Steps, func(step step) bool { return step.Want != "" }) {
		return errors.New("it wants nothing")
	}
	w := newWriter(fixtures, noon)
	if err := errors.Join(w.set(s.Given), s.readStored(w)); err != nil {
		return err
	}
	for i := range s.Steps {
		step := &s.Steps[i]
		w.now = w.now.Add(step.After.Duration)
		if err := w.set(step.Set); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
		s.moments = append(s.moments, moment{at: w.now, changes: w.flush()})
		w.now = w.now.Add(s.Settle.Duration)
		s.moments = append(s.moments, moment{at: w.now, step: step})
	}
	return nil
}

func (s *scenario) readStored(w *writer) error {
	if s.Stored == nil {
		return nil
	}
	var written map[string]any
	if err := json.Unmarshal(s.Stored, &written); err != nil {
		return err
	}
	s.stored = []v1alpha1.ResourceStatus{{}}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(mapStrings(written, w.resolveTime).(map[string]any), &s.stored[0])
	s.stored[0].ObjectRef = s.refs()[0]
	return err
}

func (s *scenario) planRecording(fixtures map[string]json.RawMessage) error {
	changes, err := recording.Load(s.Recording)
	if err != nil || len(s.Phases) == 0 {
		return cmp.Or(err, errors.New("it has no phases"))
	}
	start := changes[0].At
	w := newWriter(fixtures, start)
	err = w.set(s.Given)
	s.moments = []moment{{at: start, changes: w.flush()}}
	for _, change := range changes {
		change.Object.SetNamespace(home)
		s.moments = append(s.moments, moment{at: change.At, changes: []recording.Change{change}})
	}
	end := instant.Latest(start.Add(recordedFor), changes[len(changes)-1].At)
	s.moments = append(s.moments, moment{at: end})
	return err
}
