package inventory

import (
	"regexp"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
)

// The tools give an error only as text, which also has names that users chose. So these match whole phrases, and no word such as "timeout".
var (
	invalid = regexp.MustCompile(`is invalid:|\((Invalid|BadRequest)\)|strict decoding error|` +
		`error validating data|cannot unmarshal|cannot be handled as a|failed to create typed patch object|denied (the )?request|` +
		`execution error at \(|parse error (at|on|in) |executing ".*" at <|values don't meet the specifications`)
	unknownField = regexp.MustCompile(`; ([\w.-]*)/v\w+, Kind=.*field not declared in schema`)
	unreachable  = regexp.MustCompile(`(?i)dial tcp|i/o timeout|handshake timeout|timeout (after|exceeded|waiting)|timed out|` +
		`deadline exceeded|connection re(fused|set)|code = Unavailable|service unavailable|too many requests|failed calling webhook|` +
		`the object has been modified|failed to download`)
)

// IsInvalid reports whether an error is about the manifests themselves, so that no retry will mend it.
func IsInvalid(message string) bool {
	// The same commit may upgrade a CRD elsewhere.
	if match := unknownField.FindStringSubmatch(message); match != nil {
		return !apigroup.MayBeCustom(match[1])
	}
	return invalid.MatchString(message)
}

// IsTransient reports whether an error is about a server that did not answer, so that a retry may well mend it.
func IsTransient(message string) bool { return unreachable.MatchString(message) }
