package text

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"
)

var (
	// GitHub Actions, Azure Pipelines and TeamCity run these logging commands anywhere in a line.
	bracketCommand = regexp.MustCompile(`(?i)##((?:vso|teamcity)?\[)`)
	// GitHub runs this at the start of a line, where YAML's folding can put any word.
	colonCommand = regexp.MustCompile(`(^|\s)::([A-Za-z-]+(?:\s|::|$))`)
)

// hasCommand reports whether a CI system might take some of s for a command.
func hasCommand(s string) bool {
	hasBracket := strings.Contains(s, "##") && bracketCommand.MatchString(s)
	hasColon := strings.Contains(s, "::") && colonCommand.MatchString(s)
	return hasBracket || hasColon
}

// defuse breaks each command with a space.
func defuse(s string) string {
	// Adjacent commands share the space between them, so they need two rounds.
	for hasCommand(s) {
		s = colonCommand.ReplaceAllString(bracketCommand.ReplaceAllString(s, "## $1"), "$1: :$2")
	}
	return s
}

// CISafeJSON escapes CI commands in JSON, without changing the decoded value.
func CISafeJSON(encoded []byte) []byte {
	return bytes.ReplaceAll(encoded, []byte("##"), []byte(`#\u0023`))
}

// CISafeYAML encodes a list so that it has no CI command, and still decodes to the same values. If it would have one,
// each item is written as a line of JSON, which is valid YAML.
func CISafeYAML[T any](items []T) ([]byte, error) {
	encoded, err := yaml.Marshal(items)
	if err != nil || !hasCommand(string(encoded)) {
		return encoded, err
	}
	encoded = nil
	for _, item := range items {
		line, err := json.Marshal(item)
		if err != nil {
			return nil, err
		}
		encoded = fmt.Appendf(encoded, "- %s\n", CISafeJSON(line))
	}
	return encoded, nil
}
