// Package node reads unstructured objects without ever failing.
package node

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Node is part of an unstructured object. What is missing, or of another type
// than asked for, reads as empty, so that no odd object can cause a panic.
type Node map[string]any

// Child returns the map at a key.
func (n Node) Child(key string) Node {
	child, _ := n[key].(map[string]any)
	return child
}

// List returns the maps in the list at a key.
func (n Node) List(key string) []Node {
	items, _ := n[key].([]any)
	var nodes []Node
	for _, item := range items {
		if child, ok := item.(map[string]any); ok {
			nodes = append(nodes, child)
		}
	}
	return nodes
}

// Text reads a string, or spells a boolean.
func (n Node) Text(key string) string {
	switch value := n[key].(type) {
	case string:
		return value
	case bool:
		return strconv.FormatBool(value)
	default:
		return ""
	}
}

// Number reads a number, also one that is written as a string.
func (n Node) Number(key string) (int64, bool) {
	switch value := n[key].(type) {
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

// Count is Number, with zero for none.
func (n Node) Count(key string) int64 {
	count, _ := n.Number(key)
	return count
}

// Time reads a time in RFC 3339.
func (n Node) Time(key string) time.Time {
	at, _ := time.Parse(time.RFC3339, n.Text(key))
	return at
}

// Keys are sorted, so that a verdict never depends on map order.
func (n Node) Keys() []string { return slices.Sorted(maps.Keys(n)) }

// Condition returns the last condition of a type, since some controllers append.
func (n Node) Condition(conditionType string) Node {
	for _, c := range slices.Backward(n.List("conditions")) {
		if c.Text("type") == conditionType {
			return c
		}
	}
	return nil
}

// IsTrue reports whether a condition's status is True.
func (n Node) IsTrue() bool { return strings.EqualFold(n.Text("status"), "true") }

// IsFalse reports whether a condition's status is False.
func (n Node) IsFalse() bool { return strings.EqualFold(n.Text("status"), "false") }

// Strings returns the entries of a map of strings, such as labels.
func (n Node) Strings() map[string]string {
	entries := make(map[string]string, len(n))
	for key := range n {
		entries[key] = n.Text(key)
	}
	return entries
}
