package text

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxCompared bounds the work of comparing two names, which grows with the product of their lengths.
const maxCompared = 317

// ByLikeness returns the distinct candidates, the most like a name first.
func ByLikeness(name string, candidates []string) []string {
	distances := make(map[string]int, len(candidates))
	for _, candidate := range candidates {
		if _, known := distances[candidate]; !known {
			distances[candidate] = distance(name, candidate)
		}
	}
	return slices.SortedFunc(maps.Keys(distances), func(a, b string) int { return cmp.Or(distances[a]-distances[b], cmp.Compare(a, b)) })
}

// Near returns the candidate that a name is probably a typo of, or "".
func Near(name string, candidates []string) string {
	typos := slices.DeleteFunc(slices.Clone(candidates), func(candidate string) bool { return !IsTypo(name, candidate) })
	if len(typos) == 0 {
		return ""
	}
	return ByLikeness(name, typos)[0]
}

// IsTypo reports whether two names differ by no more than a slip of the keys.
func IsTypo(a, b string) bool {
	apart := distance(a, b)
	// Two letters that have changed places are one slip, even in a short name.
	letters := func(s string) []byte { return slices.Sorted(slices.Values([]byte(s))) }
	isSwap := apart == 2 && slices.Equal(letters(a), letters(b))
	return isSwap || apart <= min(len(a)/2, len(b)/2, 2)
}

func distance(a, b string) int {
	return levenshtein.ComputeDistance(strings.ToLower(a[:min(len(a), maxCompared)]), strings.ToLower(b[:min(len(b), maxCompared)]))
}
