package change

import (
	"cmp"
	"fmt"
	"maps"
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

// describe returns at most maxLines, those that a cause points to first.
func describe(before, after fields.Map, why finding.Finding) (lines []string) {
	all := slices.Concat(compare(nil, before["spec"], after["spec"]), compare(nil, before["metadata"], after["metadata"]))
	all = slices.DeleteFunc(all, func(d difference) bool {
		return slices.Contains(d.path, "pod-template-hash") || d.path[0] == "creationTimestamp"
	})
	for i, d := range all {
		if len(d.path) > 2 && (d.path[0] == "containers" || d.path[0] == "initContainers") {
			all[i].container, all[i].path = d.path[1], d.path[2:]
		}
	}
	slices.SortStableFunc(all, func(a, b difference) int { return slices.Compare(b.relevance(why), a.relevance(why)) })
	for i, d := range all {
		if i == maxLines-1 && len(all) > maxLines {
			return append(lines, fmt.Sprintf("%d more fields", len(all)-i))
		}
		lines = append(lines, text.Line(d.String(), maxLine))
	}
	return lines
}

func compare(path []string, before, after any) (differences []difference) {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	oldFields, newFields := fieldsOf(before), fieldsOf(after)
	_, wasList := before.([]any)
	_, isList := after.([]any)
	// A list's item or a probe that comes or goes is one difference, and not one for each of its fields.
	whole := len(path) > 1 && (slices.Contains(namedLists, path[len(path)-2]) || strings.HasSuffix(path[len(path)-1], "Probe")) && (before == nil || after == nil)
	if whole || oldFields == nil && newFields == nil || (wasList || isList) && !slices.Contains(namedLists, path[len(path)-1]) {
		return []difference{{path: path, before: before, after: after}}
	}
	for _, key := range sets.List(sets.KeySet(oldFields).Union(sets.KeySet(newFields))) {
		differences = append(differences, compare(append(slices.Clip(path), key), oldFields[key], newFields[key])...)
	}
	return differences
}

// namedLists are compared item by item.
var namedLists = []string{"containers", "initContainers", "env", "volumes", "volumeMounts", "ports", "imagePullSecrets", "tolerations", "envFrom", "topologySpreadConstraints"}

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

// hidden reports whether a field is free text, in which people put credentials.
func (d difference) hidden() bool {
	return d.path[0] == "env" && d.path[len(d.path)-1] == "value" || slices.ContainsFunc(d.path, func(name string) bool {
		return slices.Contains([]string{"command", "args", "annotations", "httpHeaders", "options", "volumeAttributes", "gitRepo"}, name)
	})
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
	case d.path[0] == "env" && d.path[len(d.path)-1] == "value" && len(d.path) > 2:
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

// show returns "" for a value that is hidden, or is no plain one.
func (d difference) show(value any) string {
	if d.hidden() || value == nil {
		return ""
	}
	if slices.Contains(d.path, "nodeSelectorTerms") {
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
	names := slices.AppendSeq(slices.Collect(maps.Keys(oldFlags)), maps.Keys(newFlags))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" || oldFlags[name] == newFlags[name] })
}

// suspects has the fields that may explain a cause, by a word in its reason or message.
var suspects = map[string][]string{
	"Image": {"image", "imagePullSecrets", "imagePullPolicy"}, "OOMKilled": {"memory"}, "exit code": {"env", "envFrom", "command", "args", "image"},
	"readiness": {"readinessProbe"}, "liveness": {"livenessProbe"}, "startup": {"startupProbe"}, "RunContainerError": {"command", "workingDir"},
	"Unschedulable": {"nodeSelector", "affinity", "tolerations", "requests", "topologySpreadConstraints", "hostPort"}, "quota": {"resources"},
	"FailedMount": {"volumes"}, "CreateContainerConfigError": {"env", "envFrom", "securityContext"}, "PodSecurity": {"securityContext"},
}

// relevance is whether the cause quotes the new value, suspects the field, and names the container, and whether it is more than metadata.
func (d difference) relevance(why finding.Finding) []int {
	said, after := why.String(), d.show(d.after)
	suspected := false
	for word, names := range suspects {
		suspected = suspected || strings.Contains(said, word) && slices.ContainsFunc(d.path, func(name string) bool { return slices.Contains(names, name) })
	}
	words := strings.FieldsFunc(said, func(r rune) bool { return strings.ContainsRune(` ,;"()=`, r) })
	quoted := len(after) > 1 && (slices.Contains(words, after) || slices.Contains(words, after+":"))
	scores := make([]int, 4)
	for i, holds := range []bool{quoted, suspected, d.container != "" && strings.Contains(said, "container "+d.container), d.path[0] != "labels" && d.path[0] != "annotations"} {
		if holds {
			scores[i] = 1
		}
	}
	return scores
}
