package change

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/scheduling"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

const maxLines, maxLine = 5, 300

// difference is one field that differs. before or after is nil if the field is absent there.
type difference struct {
	// container is empty for a field of the Pod.
	container     string
	path          []string
	before, after any
}

// describe returns at most maxLines, starting with the fields that a cause points to.
func describe(before, after fields.Map, why finding.Finding) (lines []string) {
	all := compareFields(nil, before.Child("spec"), after.Child("spec"))
	all = append(all, compareFields(nil, before.Child("metadata"), after.Child("metadata"))...)
	all = slices.DeleteFunc(all, func(d difference) bool {
		return strings.HasSuffix(d.path[len(d.path)-1], "pod-template-hash") || d.path[0] == "creationTimestamp"
	})
	for i, d := range all {
		isOfContainer := d.path[0] == "containers" || d.path[0] == "initContainers"
		if isOfContainer && len(d.path) > 2 {
			all[i].container, all[i].path = d.path[1], d.path[2:]
		}
	}
	slices.SortStableFunc(all, func(a, b difference) int { return b.relevance(why) - a.relevance(why) })
	for i, d := range all {
		if i == maxLines-1 && len(all) > maxLines {
			return append(lines, fmt.Sprintf("%d more fields", len(all)-i))
		}
		lines = append(lines, text.Line(d.String(), maxLine))
	}
	return lines
}

func compare(path []string, before, after any) []difference {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	oldFields, newFields := fieldsOf(before), fieldsOf(after)
	haveNoFields := oldFields == nil && newFields == nil
	if haveNoFields || differsAsWhole(path, before, after) {
		return []difference{{path: path, before: before, after: after}}
	}
	return compareFields(path, oldFields, newFields)
}

func compareFields(path []string, before, after map[string]any) (differences []difference) {
	for _, key := range keysOfBoth(before, after) {
		differences = append(differences, compare(append(slices.Clip(path), key), before[key], after[key])...)
	}
	return differences
}

// differsAsWhole reports whether a field is one difference, and not one for each of its own fields.
// That holds for a list whose items have no names, and for a list's item or a probe that comes or goes.
func differsAsWhole(path []string, before, after any) bool {
	_, wasList := before.([]any)
	_, isList := after.([]any)
	last := len(path) - 1
	hasItems := wasList || isList
	if hasItems && !slices.Contains(namedLists, path[last]) {
		return true
	}
	comesOrGoes := before == nil || after == nil
	if !comesOrGoes || len(path) < 2 {
		return false
	}
	return slices.Contains(namedLists, path[last-1]) || strings.HasSuffix(path[last], "Probe")
}

func keysOfBoth[V any](a, b map[string]V) []string {
	return sets.List(sets.KeySet(a).Union(sets.KeySet(b)))
}

// namedLists are compared item by item.
var namedLists = []string{
	"containers", "initContainers", "env", "volumes", "volumeMounts", "ports", "imagePullSecrets",
	"tolerations", "envFrom", "topologySpreadConstraints",
}

// fieldsOf returns a map's fields, or a list's items by their names. It returns nil for any other value.
func fieldsOf(value any) map[string]any {
	list, isList := value.([]any)
	if !isList {
		object, _ := value.(map[string]any)
		return object
	}
	items := map[string]any{}
	for i, item := range list {
		m := fields.Map(fieldsOf(item))
		source := cmp.Or(m.Child("configMapRef").Text("name"), m.Child("secretRef").Text("name"))
		items[cmp.Or(m.Text("mountPath"), m.Text("name"), m.Text("key"), m.Text("topologyKey"), source, fmt.Sprint(i))] = item
	}
	return items
}

// isUnder reports whether the field's path has any of some names.
func (d difference) isUnder(names ...string) bool {
	return slices.ContainsFunc(d.path, func(name string) bool { return slices.Contains(names, name) })
}

func (d difference) isEnvValue() bool { return d.path[0] == "env" && d.path[len(d.path)-1] == "value" }

// isHidden reports whether a field is free text, in which people put credentials.
func (d difference) isHidden() bool {
	return d.isEnvValue() || d.isUnder("command", "args", "annotations", "httpHeaders", "options", "volumeAttributes", "gitRepo")
}

func (d difference) String() string {
	field := strings.Join(d.path, ".")
	if d.path[0] == "env" && len(d.path) > 1 {
		field = "env " + strings.TrimSuffix(strings.Join(d.path[1:], "."), ".value")
	}
	if d.container != "" {
		field += " of container " + d.container
	}
	before, after := d.show(d.before), d.show(d.after)
	switch {
	case d.isEnvValue() && len(d.path) > 2:
		return field + " has changed"
	case d.before == nil:
		return text.Join(": ", field+" was added", after)
	case d.after == nil:
		return field + " was removed"
	case before == after || before == "" || after == "":
		return text.Join(", in ", field+" has changed", text.List(changedFlags(d.before, d.after), 3))
	default:
		return fmt.Sprintf("%s: %s → %s", field, before, after)
	}
}

// show returns "" for a value that is hidden, or is a map or a list.
func (d difference) show(value any) string {
	if d.isHidden() || value == nil {
		return ""
	}
	if d.isUnder("nodeSelectorTerms") {
		var selector corev1.NodeSelector
		if runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"nodeSelectorTerms": value}, &selector) == nil {
			return scheduling.DescribeSelector(&selector)
		}
	}
	if fieldsOf(value) != nil {
		return ""
	}
	// A probe's path may have a token in its query.
	shown, _, _ := strings.Cut(fmt.Sprint(value), "?")
	return shown
}

var longFlag = regexp.MustCompile(`^(--[a-z][a-z0-9._-]*)(=|$)`)

// changedFlags names the flags that differ between two command lines.
func changedFlags(before, after any) []string {
	values := func(list any) map[string]string {
		args, _ := list.([]any)
		flags, last := map[string]string{}, ""
		for _, arg := range args {
			if match := longFlag.FindStringSubmatch(fmt.Sprint(arg)); match != nil {
				last = match[1]
			}
			flags[last] += fmt.Sprint(arg, " ")
		}
		return flags
	}
	oldFlags, newFlags := values(before), values(after)
	isSame := func(name string) bool { return name == "" || oldFlags[name] == newFlags[name] }
	return slices.DeleteFunc(keysOfBoth(oldFlags, newFlags), isSame)
}

// suspects has the fields that may explain a cause, by a word in its reason or message.
var suspects = map[string][]string{
	"Image":     {"image", "imagePullSecrets", "imagePullPolicy"},
	"OOMKilled": {"memory"},
	"exit code": {"env", "envFrom", "command", "args", "image"},
	"readiness": {"readinessProbe"},
	"liveness":  {"livenessProbe"},
	"startup":   {"startupProbe"},
	"quota":     {"resources"},

	"Unschedulable": {"nodeSelector", "affinity", "tolerations", "requests", "topologySpreadConstraints", "hostPort"},
	"FailedMount":   {"volumes"},
	"PodSecurity":   {"securityContext"},

	"RunContainerError":          {"command", "workingDir"},
	"CreateContainerConfigError": {"env", "envFrom", "securityContext"},
}

// relevance ranks a difference by the signs that it explains a cause. Each sign outweighs all the later signs.
func (d difference) relevance(why finding.Finding) (rank int) {
	said, after := why.String(), d.show(d.after)
	words := strings.FieldsFunc(said, func(r rune) bool { return strings.ContainsRune(` ,;"()=`, r) })
	isQuoted := slices.Contains(words, after) || slices.Contains(words, after+":")
	if isQuoted && len(after) > 1 {
		rank += 8
	}
	for word, names := range suspects {
		if strings.Contains(said, word) && d.isUnder(names...) {
			rank += 4
			break
		}
	}
	if d.container != "" && strings.Contains(said, "container "+d.container) {
		rank += 2
	}
	if d.path[0] != "labels" && d.path[0] != "annotations" {
		rank++
	}
	return rank
}
