package health

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// node is part of an unstructured object. What is missing, or of another type
// than asked for, reads as empty, so that no odd object can cause a panic.
type node map[string]any

func (n node) child(key string) node {
	child, _ := n[key].(map[string]any)
	return child
}

func (n node) list(key string) []node {
	items, _ := n[key].([]any)
	var nodes []node
	for _, item := range items {
		if child, ok := item.(map[string]any); ok {
			nodes = append(nodes, child)
		}
	}
	return nodes
}

func (n node) text(key string) string {
	switch value := n[key].(type) {
	case string:
		return value
	case bool:
		return strconv.FormatBool(value)
	default:
		return ""
	}
}

// number reads a number, also one that is written as a string.
func (n node) number(key string) (int64, bool) {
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

func (n node) count(key string) int64 {
	count, _ := n.number(key)
	return count
}

func (n node) time(key string) time.Time {
	at, _ := time.Parse(time.RFC3339, n.text(key))
	return at
}

// keys are sorted, so that a verdict never depends on map order.
func (n node) keys() []string { return slices.Sorted(maps.Keys(n)) }

// condition returns the last condition of a type, since some controllers append.
func (n node) condition(conditionType string) node {
	for _, c := range slices.Backward(n.list("conditions")) {
		if c.text("type") == conditionType {
			return c
		}
	}
	return nil
}

func (n node) isTrue() bool  { return strings.EqualFold(n.text("status"), "true") }
func (n node) isFalse() bool { return strings.EqualFold(n.text("status"), "false") }

// explains makes a verdict of a condition.
func (n node) explains(status v1alpha1.Status) Verdict {
	reason := n.text("reason")
	if reason == "" && n.isTrue() {
		reason = n.text("type")
	}
	return New(status, reason, cmp.Or(n.text("message"), n.text("type")+" is "+cmp.Or(n.text("status"), "unset")))
}
