// Package render draws reports, for terminals, logs and programs.
package render

import (
	"encoding/json"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
)

// Format is the value of -o. Empty means text for people.
type Format string

// The formats.
const (
	JSON     Format = "json"
	YAML     Format = "yaml"
	Markdown Format = "markdown"
)

// Options say how to draw reports for people.
type Options struct {
	// All lists healthy members, in place of their count.
	All bool
	// FoldHint follows that count.
	FoldHint string
	// Heading comes first, and Tally last. With a tally, a group that is well takes one line.
	Heading, Tally string
	// Passed ends a wait: each group gets one line, unless it has a warning.
	Passed bool
	Now    time.Time
}

// Reports draws reports in a format. Only plain text suits itself to the screen.
func Reports(format Format, screen Screen, reports []report.Report, options Options) (string, error) {
	switch format {
	case JSON, YAML:
		return Encode(format, reports)
	case Markdown:
		return (&markdown{Options: options}).draw(reports), nil
	default:
		return (&tree{Screen: screen, Options: options}).draw(reports), nil
	}
}

// Encode writes items as one array.
func Encode[T any](format Format, items []T) (string, error) {
	items = append([]T{}, items...) // None is [], and not null.
	if format == YAML {
		encoded, err := yaml.Marshal(items)
		return string(encoded), err
	}
	encoded, err := json.MarshalIndent(items, "", "  ")
	return string(encoded) + "\n", err
}
