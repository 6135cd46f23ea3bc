package text

import (
	"regexp"
	"slices"
	"sync"
)

// Patterns are alternatives. Most begin with plain text, which a regexp finds many times faster than it tries one long alternation.
type Patterns func() []*regexp.Regexp

// AnyOf compiles Patterns when they are first used, which in a healthy cluster is never.
func AnyOf(alternatives ...string) Patterns {
	return sync.OnceValue(func() (all []*regexp.Regexp) {
		for _, pattern := range alternatives {
			all = append(all, regexp.MustCompile(pattern))
		}
		return all
	})
}

// Match reports whether any pattern matches.
func (all Patterns) Match(s string) bool {
	return slices.ContainsFunc(all(), func(pattern *regexp.Regexp) bool { return pattern.MatchString(s) })
}

// Remove cuts out each pattern in turn.
func (all Patterns) Remove(s string) string {
	for _, pattern := range all() {
		if pattern.MatchString(s) {
			s = pattern.ReplaceAllString(s, "")
		}
	}
	return s
}
