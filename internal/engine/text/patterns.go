package text

import (
	"regexp"
	"slices"
)

// Patterns are alternatives. Most begin with plain text, which a regexp finds many times faster than it tries one long alternation.
type Patterns []*regexp.Regexp

// AnyOf compiles Patterns.
func AnyOf(alternatives ...string) (all Patterns) {
	for _, pattern := range alternatives {
		all = append(all, regexp.MustCompile(pattern))
	}
	return all
}

// Match reports whether any pattern matches.
func (all Patterns) Match(s string) bool {
	return slices.ContainsFunc(all, func(pattern *regexp.Regexp) bool { return pattern.MatchString(s) })
}

// Remove cuts out each pattern in turn.
func (all Patterns) Remove(s string) string {
	for _, pattern := range all {
		if pattern.MatchString(s) {
			s = pattern.ReplaceAllString(s, "")
		}
	}
	return s
}
