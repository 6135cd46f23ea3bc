// Package text makes text from the cluster safe to store and to print.
package text

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const ellipsis = "…"

// escapes matches the sequences with which programs colour their output, move the cursor and set titles.
var escapes = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(?:\a|\x1b\\)|\([0-Z])`)

// Line returns s as one line of valid UTF-8 of at most limit bytes, with no recognizable credentials, and nothing that a terminal
// or a CI system would run as a command. Each run of spaces and unprintable characters becomes one space, and a cut ends in "…".
func Line(s string, limit int) string {
	if s == "" {
		return "" // Most annotations are absent.
	}
	line := defuse(printable(maskCredentials(withoutEscapes(s)), limit))
	if len(line) > limit {
		return cut(line, limit)
	}
	return line
}

func withoutEscapes(s string) string {
	if !strings.Contains(s, "\x1b") {
		return s
	}
	return escapes.ReplaceAllString(s, "")
}

// printable stops at the first character past limit.
func printable(s string, limit int) string {
	var line strings.Builder
	line.Grow(min(len(s), max(limit, 0)))
	gap := false
	for _, r := range s {
		if r == ' ' || !unicode.IsPrint(r) {
			gap = line.Len() > 0
			continue
		}
		if gap {
			line.WriteByte(' ')
			gap = false
		}
		line.WriteRune(r)
		if line.Len() > limit {
			break
		}
	}
	return line.String()
}

func cut(s string, limit int) string {
	end := limit - len(ellipsis)
	if end <= 0 {
		return ""
	}
	for !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis
}

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	kept := append(make([]string, 0, 8), parts...) // So few stay on the stack.
	return strings.Join(slices.DeleteFunc(kept, func(part string) bool { return part == "" }), separator)
}

// List names up to limit things, and counts the rest.
func List(names []string, limit int) string {
	if more := len(names) - limit; more > 0 {
		return fmt.Sprintf("%s, and %d more", strings.Join(names[:limit], ", "), more)
	}
	return strings.Join(names, ", ")
}

// Lines splits text into lines, each as Line returns it, but with its indent. Empty ones are left out.
func Lines(s string, limit int) (lines []string) {
	for raw := range strings.Lines(withoutEscapes(s)) {
		indent := raw[:len(raw)-len(strings.TrimLeft(raw, " \t"))]
		if line := Line(raw, limit); line != "" {
			lines = append(lines, strings.ReplaceAll(indent[:min(len(indent), 16)], "\t", "  ")+line)
		}
	}
	return lines
}

// Count puts a number before a noun whose plural ends in s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
