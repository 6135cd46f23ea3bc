package health

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// The conventions that read errors and flags.

func (s subject) errorField() Verdict {
	if message := s.firstError(); message != "" && !s.hasGoodPhase() {
		return New(v1alpha1.Failed, v1alpha1.ReasonErrorReported, message)
	}
	return Verdict{}
}

// firstError reads fields such as errorMessage and validationErrors, and lists whose items have the level of an error.
func (s subject) firstError() string {
	for _, f := range s.fields {
		name := f.name
		if len(name) > 1 && slices.Contains([]string{"message", "messages", "msg", "reason"}, last(name)) {
			name = name[:len(name)-1]
		}
		if slices.Contains([]string{"error", "errors", "err", "failure", "failures"}, last(name)) {
			if message := describe(s.status[f.key]); message != "" {
				return message
			}
		}
		for _, item := range s.status.List(f.key) {
			if level := cmp.Or(item.Text("level"), item.Text("severity")); strings.EqualFold(level, "error") && f.key != "conditions" {
				return cmp.Or(describe(map[string]any(item)), f.key+" has an error")
			}
		}
	}
	return ""
}

// describe returns the text of an error, or of the first in a list. An error count is ignored, since the errors may be old.
func describe(value any) string {
	switch value := value.(type) {
	case string:
		if _, err := strconv.Atoi(value); err != nil && !slices.Contains([]string{"false", "none", "nil", "<nil>", "null"}, strings.ToLower(value)) {
			return value
		}
	case []any:
		if len(value) > 0 {
			return describe(value[0])
		}
	case map[string]any:
		n := fields.Map(value)
		return text.Join(": ", cmp.Or(n.Text("code"), n.Child("type").Text("code")), detailOf(n))
	}
	return ""
}

// flag finds a boolean such as ready or applied that is false, or one such as failed that is true.
func (s subject) flag() Verdict {
	for _, f := range s.fields {
		value, t := strings.ToLower(s.status.Text(f.key)), toneOfName(f.name)
		ofWhole := len(f.name) == 1 && f.key != "running" || f.key == "readyToUse"
		ofPart := !isSideJob(f.name) && slices.Contains([]string{"ready", "healthy", "available"}, last(f.name))
		// If the object reports healthy, a false flag on a component may only mean that the component is not used.
		counts := ofWhole || ofPart && !s.reportsHealthy()
		switch message := text.Join(": ", f.key+" is "+value, detailOf(s.status)); {
		case counts && value == "false" && (t == good || f.key == "readyToUse"):
			return InProgress(v1alpha1.ReasonNotReady, message)
		case len(f.name) == 1 && value == "true" && t == bad:
			return New(v1alpha1.Failed, v1alpha1.ReasonErrorReported, message)
		}
	}
	return Verdict{}
}
