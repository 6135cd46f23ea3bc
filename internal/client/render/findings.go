package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/preflight"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// Preflight is the result of `preflight`, which prints an array with one element.
type Preflight struct {
	Target   string                 `json:"target"`
	Result   string                 `json:"result"`
	ExitCode int                    `json:"exitCode"`
	Objects  int                    `json:"objects"`
	Findings []preflight.Diagnostic `json:"findings"`
	// Counts has the number of findings of each severity. It includes those that are left out after the first 200.
	Counts map[preflight.Severity]int `json:"counts"`
}

// NewPreflight sums up a result. With strict, a warning fails it.
func NewPreflight(target string, objects int, result preflight.Result, strict bool) Preflight {
	var code exit.Code
	switch {
	case result.Counts[preflight.Blocks] > 0, strict && result.Counts[preflight.Warns] > 0:
		code = exit.Failed
	case result.Undecided:
		code = exit.Unknown
	}
	return Preflight{target, code.Result(), int(code), objects, result.Findings, result.Counts}
}

var severities = map[preflight.Severity]struct{ label, style string }{
	preflight.Blocks: {"will block", red}, preflight.Warns: {"warning", yellow}, preflight.Unchecked: {"could not check", faint},
}

// Findings draws a preflight. namespace is the one that objects are in unless it is said.
func Findings(format Format, screen Screen, p Preflight, namespace string) (string, error) {
	var out strings.Builder
	if !format.ForPeople() {
		p.Findings = append([]preflight.Diagnostic{}, p.Findings...)
		err := Encode(&out, format, []Preflight{p})
		return out.String(), err
	}
	mark, style := map[int]string{0: "✓", 1: "✗"}[p.ExitCode], map[int]string{0: green, 1: red}[p.ExitCode]
	mark, style = cmp.Or(mark, "?"), cmp.Or(style, yellow)
	if format == Markdown {
		fmt.Fprintf(&out, "### %s %s: %s\n\n", mark, code(p.Target), p.summary())
	}
	for _, f := range p.Findings {
		place, object := f.File, ""
		if f.Name != "" {
			object = report.Name(f.ObjectRef, namespace)
		}
		if f.Line > 0 {
			place += fmt.Sprint(":", f.Line)
		}
		if severity := severities[f.Severity]; format == Markdown {
			fmt.Fprintf(&out, "- **%s:** %s\n", severity.label, text.Join(" ", code(place), code(text.Join(": ", object, f.Message))))
		} else {
			fmt.Fprintln(&out, text.Join(": ", place, screen.paint(severity.style, severity.label), object, f.Message))
		}
	}
	if format != Markdown {
		fmt.Fprintf(&out, "%s %s: %s\n", screen.paint(style, mark), p.Target, p.summary())
	}
	return out.String(), nil
}

func (p Preflight) summary() string {
	var parts []string
	if n := p.Counts[preflight.Blocks]; n > 0 {
		parts = append(parts, text.Count(n, "problem")+" that will block")
	}
	if n := p.Counts[preflight.Warns]; n > 0 {
		parts = append(parts, text.Count(n, "warning"))
	}
	summary := cmp.Or(strings.Join(parts, " and "), "nothing found")
	if p.Objects > 0 {
		summary += " in " + text.Count(p.Objects, "object")
	}
	if p.ExitCode > 1 {
		summary = text.Join(", and ", "could not tell", strings.Join(parts, " and "))
	} else if n := p.Counts[preflight.Unchecked]; n > 0 {
		summary += ", with " + text.Count(n, "check") + " left out"
	}
	if hidden := p.Counts[preflight.Blocks] + p.Counts[preflight.Warns] + p.Counts[preflight.Unchecked] - len(p.Findings); hidden > 0 {
		summary += fmt.Sprintf("; %d are not shown", hidden)
	}
	return summary
}
