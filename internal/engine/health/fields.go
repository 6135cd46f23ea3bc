package health

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// The conventions that read errors and flags.

func (s subject) errorField() Verdict {
	if message := s.firstError(); message != "" && !s.hasGoodPhase() {
		return reportedError(message)
	}
	return Verdict{}
}

// firstError reads fields such as errorMessage and validationErrors, and lists whose items have the level of an error.
func (s subject) firstError() string {
	for _, f := range s.fields {
		name := f.name
		if len(name) > 1 && isOneOf(name.last(), "message", "messages", "msg", "reason") {
			name = name[:len(name)-1]
		}
		if isOneOf(name.last(), "error", "errors", "err", "failure", "failures") {
			if message := errorText(s.status[f.key]); message != "" {
				return message
			}
		}
		for _, item := range s.status.List(f.key) {
			if level := cmp.Or(item.Text("level"), item.Text("severity")); strings.EqualFold(level, "error") && f.key != "conditions" {
				return cmp.Or(errorText(map[string]any(item)), f.key+" has an error")
			}
		}
	}
	return ""
}

// errorText returns the text of an error, or of the first in a list. An error count is ignored, since the errors may be old.
func errorText(value any) string {
	switch value := value.(type) {
	case string:
		if _, err := strconv.Atoi(value); err != nil && !isOneOf(strings.ToLower(value), "false", "none", "nil", "<nil>", "null") {
			return value
		}
	case []any:
		if len(value) > 0 {
			return errorText(value[0])
		}
	case map[string]any:
		n := fields.Map(value)
		return text.Join(": ", cmp.Or(n.Text("code"), n.Child("type").Text("code")), detailOf(n))
	}
	return ""
}

// flag finds a boolean such as ready or applied that is false, or a boolean such as failed that is true.
func (s subject) flag() Verdict {
	for _, f := range s.fields {
		switch value := strings.ToLower(s.status.Text(f.key)); {
		case value == "false" && s.mustBeTrue(f):
			return InProgress(v1alpha1.ReasonNotReady, s.describeFlag(f, value))
		case value == "true" && len(f.name) == 1 && toneOfName(f.name) == bad:
			return reportedError(s.describeFlag(f, value))
		}
	}
	return Verdict{}
}

func (s subject) mustBeTrue(flag field) bool {
	switch {
	case toneOfName(flag.name) != good:
		return flag.key == "readyToUse"
	case len(flag.name) == 1:
		return flag.key != "running"
	default:
		// If the object reports healthy, a false flag on a component may only mean that the component is not used.
		return isOneOf(flag.name.last(), "ready", "healthy", "available") && !flag.name.has(isSideJob) && !s.reportsHealthy()
	}
}

func (s subject) describeFlag(flag field, value string) string {
	return text.Join(": ", flag.key+" is "+value, detailOf(s.status))
}

func reportedError(message string) Verdict {
	return New(v1alpha1.Failed, v1alpha1.ReasonErrorReported, message)
}
