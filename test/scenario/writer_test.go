package scenario

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/recording"
)

// writer applies the steps of a scenario to its objects, which it holds as they are written, with their shorthands.
type writer struct {
	fixtures map[string]json.RawMessage
	now      time.Time
	written  map[string]fields.Map
	// changed has the objects that have been set since the last flush, each as it last existed.
	changed map[string]fields.Map
}

func newWriter(fixtures map[string]json.RawMessage, now time.Time) *writer {
	return &writer{fixtures: fixtures, now: now, written: map[string]fields.Map{}, changed: map[string]fields.Map{}}
}

func (w *writer) set(encoded json.RawMessage) error {
	var value any
	if len(encoded) == 0 {
		return nil
	}
	if err := utiljson.Unmarshal(encoded, &value); err != nil {
		return err
	}
	return w.apply(value)
}

// apply takes the call of a fixture, patches by the names of their objects, or a list of those.
func (w *writer) apply(value any) (err error) {
	switch value := value.(type) {
	case string:
		return w.call(value)
	case []any:
		for _, item := range value {
			err = errors.Join(err, w.apply(item))
		}
	case map[string]any:
		for _, name := range fields.Map(value).Keys() {
			err = errors.Join(err, w.patch(name, fields.Map(value).Child(name)))
		}
	}
	return err
}

var parameter = regexp.MustCompile(`\$\d`)

// call applies a fixture. Its last parameter takes the rest of the line.
func (w *writer) call(line string) error {
	name, rest, _ := strings.Cut(line, " ")
	var fixture any
	if err := utiljson.Unmarshal(w.fixtures[name], &fixture); err != nil {
		return fmt.Errorf("there is no fixture %q", name)
	}
	parameters := sets.New(parameter.FindAllString(string(w.fixtures[name]), -1)...)
	arguments := strings.SplitN(rest, " ", len(parameters))
	if len(arguments) != len(parameters) || (rest == "") != (len(parameters) == 0) {
		return fmt.Errorf("%q needs %d arguments", line, len(parameters))
	}
	return w.apply(mapStrings(fixture, func(s string) any {
		filled := parameter.ReplaceAllStringFunc(s, func(p string) string { return arguments[p[1]-'1'] })
		if number, err := strconv.ParseInt(filled, 10, 64); err == nil && filled != s {
			return number
		}
		return filled
	}))
}

// mapStrings returns a copy of a tree in which each string, and each key, has been replaced.
func mapStrings(tree any, replace func(string) any) any {
	switch tree := tree.(type) {
	case string:
		return replace(tree)
	case []any:
		items := make([]any, len(tree))
		for i, item := range tree {
			items[i] = mapStrings(item, replace)
		}
		return items
	case map[string]any:
		entries := map[string]any{}
		for key, item := range tree {
			entries[fmt.Sprint(replace(key))] = mapStrings(item, replace)
		}
		return entries
	default:
		return tree
	}
}

// patch merges a patch into an object, or with nil deletes the object.
func (w *writer) patch(name string, patch fields.Map) error {
	ref, err := refOf(name)
	old := w.written[name]
	if err != nil || patch == nil && old == nil {
		return cmp.Or(err, fmt.Errorf("%s does not exist", name))
	}
	if patch == nil {
		w.changed[name] = old
		delete(w.written, name)
		return nil
	}
	patch = mapStrings(map[string]any(patch), w.resolveTime).(map[string]any)
	generation := cmp.Or(patch.Count("generation"), old.Count("generation"), 1)
	if _, justSet := w.changed[name]; old != nil && !justSet && patch["spec"] != nil {
		generation++
	}
	patch["generation"] = generation
	for conditionType, line := range patch.Child("conditions") {
		if line != nil {
			patch.Child("conditions")[conditionType] = w.condition(conditionType, fmt.Sprint(line), generation, ref.Group)
		}
	}
	w.written[name] = merge(old, patch)
	w.changed[name] = w.written[name]
	return nil
}

// resolveTime turns "now" and "90s ago" into times.
func (w *writer) resolveTime(s string) any {
	written, isPast := strings.CutSuffix(s, " ago")
	if ago, err := time.ParseDuration(written); s == "now" || isPast && err == nil {
		return w.now.Add(-ago).Format(time.RFC3339)
	}
	return s
}

// condition reads "Status [Reason [message]] [since 90s ago]".
func (w *writer) condition(conditionType, line string, generation int64, group string) map[string]any {
	line, since, _ := strings.Cut(line, " since ")
	words := append(strings.SplitN(line, " ", 3), "", "")
	condition := map[string]any{
		"type":               conditionType,
		"status":             strings.ToUpper(words[0][:1]) + words[0][1:],
		"reason":             words[1],
		"message":            words[2],
		"lastTransitionTime": w.resolveTime(cmp.Or(since, "now")),
	}
	if group == "apps" {
		condition["lastUpdateTime"] = condition["lastTransitionTime"]
	} else if apigroup.MayBeCustom(group) {
		condition["observedGeneration"] = generation
	}
	return condition
}

// merge is a JSON merge patch, except that a container's state is replaced, since it has only one.
func merge(old, patch fields.Map) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, old)
	for key, value := range patch {
		switch child := patch.Child(key); {
		case value == nil:
			delete(merged, key)
		case child != nil && key != "state":
			merged[key] = merge(old.Child(key), child)
		default:
			merged[key] = value
		}
	}
	return merged
}

// flush returns the changes since it was last called.
func (w *writer) flush() (changes []recording.Change) {
	for _, name := range slices.Sorted(maps.Keys(w.changed)) {
		changes = append(changes, recording.Change{At: w.now, Object: expand(name, w.changed[name]), Deleted: w.written[name] == nil})
	}
	clear(w.changed)
	return changes
}
