// Package render draws reports, for terminals, logs and programs.
package render

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// Format is the value of -o. Empty means text for people.
type Format string

// The formats.
const (
	JSON     Format = "json"
	YAML     Format = "yaml"
	Markdown Format = "markdown"
)

// ForPeople is false for the formats that programs read.
func (f Format) ForPeople() bool { return f != JSON && f != YAML }

// Options say how to draw reports for people.
type Options struct {
	// All lists healthy members, in place of their count.
	All bool
	// FoldHint is printed after that count.
	FoldHint string
	// Heading comes first, and Tally last. With a tally, a healthy group takes one line.
	Heading, Tally string
	// Passed is set for a wait that succeeded: each group gets one line, unless it has a warning.
	Passed bool
	Now    time.Time
}

// Reports draws reports in a format. Only plain text adapts to the screen.
func Reports(format Format, screen Screen, reports []report.Report, options Options) (string, error) {
	switch format {
	case JSON, YAML:
		var encoded strings.Builder
		err := Encode(&encoded, format, reports)
		return encoded.String(), err
	case Markdown:
		return (&markdown{Options: options}).draw(reports), nil
	default:
		return (&tree{Screen: screen, Options: options}).draw(reports), nil
	}
}

// Encode writes items as one array, an item at a time, since there may be very many.
func Encode[T any](w io.Writer, format Format, items []T) error {
	encode := func(item T) ([]byte, error) {
		encoded, err := json.MarshalIndent(item, "  ", "  ")
		return text.CISafeJSON(encoded), err
	}
	before, between, after := "[\n  ", ",\n  ", "\n]\n"
	if format == YAML {
		encode = func(item T) ([]byte, error) { return text.CISafeYAML([]T{item}) }
		before, between, after = "", "", ""
	}
	if len(items) == 0 {
		after = "[]\n"
	}
	out := bufio.NewWriter(w)
	for _, item := range items {
		encoded, err := encode(item)
		if err != nil {
			return err
		}
		fmt.Fprint(out, before, string(encoded))
		before = between
	}
	fmt.Fprint(out, after)
	return out.Flush()
}
