package inventory

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

const (
	// maxRedacted bounds the part of a message that is kept, and maxSearched the part in which values are looked for.
	maxRedacted, maxSearched = 2 * health.MaxMessage, 8 * health.MaxMessage
	// minValue is the length below which a value is found in any sentence.
	minValue = 4
)

// quotation matches the ways in which Helm, the API server and webhooks repeat what they were given.
var quotation = regexp.MustCompile(`(?s)"((?:\\.|[^"\\])*)(?:"|$)|\B'([^']*)'\B|\{.*\}|\{.*|map\[.*|value: ([^"\s:]+)`)

// redact takes out of one of Helm's errors all that it quotes, and any of values.
// What is part of names stays, since a group shows those anyway.
func redact(message string, names, values []string) string {
	message = message[:min(len(message), maxSearched)]
	public, hidden := strings.Join(names, "\n"), make([]bool, len(message))
	hide := func(from, to int) {
		if !strings.Contains(public, message[from:to]) {
			for i := from; i < to; i++ {
				hidden[i] = true
			}
		}
	}
	for _, match := range quotation.FindAllStringSubmatchIndex(message, -1) {
		// The last group that took part, or else the whole match.
		match = slices.DeleteFunc(match, func(at int) bool { return at < 0 })
		hide(match[len(match)-2], match[len(match)-1])
	}
	for _, value := range values {
		for from := 0; len(value) >= minValue && strings.Contains(message[from:], value); from += len(value) {
			from += strings.Index(message[from:], value)
			hide(from, from+len(value))
		}
	}
	var out strings.Builder
	for i := range min(len(message), maxRedacted) {
		if !hidden[i] {
			out.WriteByte(message[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString("…")
		}
	}
	return text.Line(out.String(), health.MaxMessage)
}

// leaves returns the strings and numbers in a tree of values.
func leaves(value any) (found []string) {
	switch value := value.(type) {
	case map[string]any:
		for _, item := range value {
			found = append(found, leaves(item)...)
		}
	case []any:
		for _, item := range value {
			found = append(found, leaves(item)...)
		}
	case string:
		return []string{strings.TrimSpace(value)}
	case int64, float64:
		return []string{fmt.Sprint(value)}
	}
	return found
}

// secretValues returns what a Secret holds, both as it is written and decoded.
func secretValues(o *document.Object) []string {
	if o.GetKind() != "Secret" {
		return nil
	}
	values := leaves(o.Object["stringData"])
	for _, encoded := range leaves(o.Object["data"]) {
		decoded, _ := base64.StdEncoding.DecodeString(encoded)
		values = append(values, encoded, string(decoded))
	}
	return values
}

func namesIn(refs ...v1alpha1.ObjectRef) []string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.Group + "/" + ref.Kind + "/" + ref.Namespace + "/" + ref.Name
	}
	return names
}
