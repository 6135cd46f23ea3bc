// Package fields reads unstructured objects without ever failing.
package fields

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Map is part of an unstructured object. What is missing, or of another type
// than asked for, reads as empty, so that no odd object can cause a panic.
type Map map[string]any

// Child returns the map at a key.
func (m Map) Child(key string) Map {
	child, _ := m[key].(map[string]any)
	return child
}

// List returns the maps in the list at a key.
func (m Map) List(key string) []Map {
	items, _ := m[key].([]any)
	var children []Map
	for _, item := range items {
		if child, ok := item.(map[string]any); ok {
			children = append(children, child)
		}
	}
	return children
}

// Text returns a string, or a boolean formatted as one.
func (m Map) Text(key string) string {
	switch value := m[key].(type) {
	case string:
		return value
	case bool:
		return strconv.FormatBool(value)
	default:
		return ""
	}
}

// Number reads a number, even one that is written as a string.
func (m Map) Number(key string) (int64, bool) {
	switch value := m[key].(type) {
	case int64:
		return value, true
	case float64:
		return int64(value), true
	case string:
		parsed, err := strconv.ParseInt(value, 10, 64)
		return parsed, err == nil
	default:
		return 0, false
	}
}

// Count is like Number, but returns zero if there is no number.
func (m Map) Count(key string) int64 {
	count, _ := m.Number(key)
	return count
}

// Time reads a time in RFC 3339.
func (m Map) Time(key string) time.Time {
	at, _ := time.Parse(time.RFC3339, m.Text(key))
	return at
}

// Keys are sorted, so that a verdict never depends on map order.
func (m Map) Keys() []string { return slices.Sorted(maps.Keys(m)) }

// Condition returns the last condition of a type, since some controllers append.
func (m Map) Condition(conditionType string) Map {
	for _, c := range slices.Backward(m.List("conditions")) {
		if c.Text("type") == conditionType {
			return c
		}
	}
	return nil
}

// IsTrue reports whether a condition's status is True.
func (m Map) IsTrue() bool { return strings.EqualFold(m.Text("status"), "true") }

// IsFalse reports whether a condition's status is False.
func (m Map) IsFalse() bool { return strings.EqualFold(m.Text("status"), "false") }

// Strings returns the entries of a map of strings, such as labels.
func (m Map) Strings() map[string]string {
	entries := make(map[string]string, len(m))
	for key := range m {
		entries[key] = m.Text(key)
	}
	return entries
}

// SpecAndStatus returns those two fields of an object.
func SpecAndStatus(object Map) (spec, status Map) {
	return object.Child("spec"), object.Child("status")
}

// Walk visits a value and every value within it, with the last two keys that lead there. A list's items have the keys of the list.
func Walk(tree any, visit func(parent, key string, value any)) { walk("", "", tree, visit) }

func walk(parent, key string, value any, visit func(parent, key string, value any)) {
	visit(parent, key, value)
	switch value := value.(type) {
	case map[string]any:
		for name, item := range value {
			walk(key, name, item, visit)
		}
	case []any:
		for _, item := range value {
			walk(parent, key, item, visit)
		}
	}
}
