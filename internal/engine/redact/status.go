package redact

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// maxMessages bounds the messages of one status in which each value is looked for. Any others are hidden whole.
const maxMessages = 16

// Status returns a copy of an object with the messages of its status redacted, except for those whose reason is safe.
// It returns obj itself if the policy hides nothing.
func (p Policy) Status(obj *unstructured.Unstructured, safe func(reason string) bool) *unstructured.Unstructured {
	status := maps.Clone(fields.Map(obj.Object).Child("status"))
	hidesAny := len(p.Values) > 0 || p.Quotations || p.FreeText
	if !hidesAny || status == nil {
		return obj
	}
	searched := 0
	redacted := func(part fields.Map) map[string]any {
		part = maps.Clone(part)
		switch {
		case part.Text("message") == "" || safe(part.Text("reason")):
		case searched < maxMessages:
			searched++
			part["message"] = p.Apply(part.Text("message"))
		default:
			part["message"] = text.Redacted
		}
		return part
	}
	var conditions []any
	for _, condition := range status.List("conditions") {
		conditions = append(conditions, redacted(condition))
		status["conditions"] = conditions
	}
	for _, key := range status.Keys() {
		if part := status.Child(key); part["message"] != nil {
			status[key] = redacted(part)
		}
	}
	copied := &unstructured.Unstructured{Object: maps.Clone(obj.Object)}
	copied.Object["status"] = map[string]any(status)
	return copied
}
