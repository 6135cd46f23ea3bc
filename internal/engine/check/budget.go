package check

import "github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"

// Most checks compare each of some things with each of some others, and whoever writes the objects chooses how many there are.
// So an Application has budgets that grow with its members. A check that cannot be paid for gives no warning.
const (
	// A step is one comparison, such as that of a selector with a workload's labels.
	baseSteps, stepsPerMember = 100_000, 200
	// "Did you mean" compares each letter of a name with each letter of each candidate.
	baseLetters, lettersPerMember = 300_000, 3_000
	// maxSearches bounds the names that are compared with one list of candidates.
	maxSearches = 25
)

type budget struct {
	left int
	// refused is whether something could not be paid for.
	refused bool
}

// pay takes a cost from the budget, if that much is left. What is refused costs nothing, so smaller work goes on.
func (b *budget) pay(cost int) bool {
	if cost > b.left {
		b.refused = true
		return false
	}
	b.left -= cost
	return true
}

// Incomplete reports whether a check was left out because there was too much to compare.
func (a *Application) Incomplete() bool { return a.steps.refused }

// mayCompare reports whether a name may be compared with some candidates.
func (a *Application) mayCompare(name string, candidates *nameList) bool {
	candidates.searches++
	return candidates.searches <= maxSearches && a.letters.pay((len(name)+1)*candidates.letters)
}

// nameList is some names, and their total length.
type nameList struct {
	names   []string
	letters int
	// searches counts the names that have been compared with them, and near has the results.
	searches int
	near     map[string]string
}

func newNameList(names []string) *nameList {
	list := &nameList{}
	for _, name := range names {
		list.add(name)
	}
	return list
}

func (l *nameList) add(name string) {
	l.names, l.letters = append(l.names, name), l.letters+len(name)+1
}

// near returns the candidate that a name is probably a typo of, or "".
func (a *Application) near(name string, candidates *nameList) string {
	if candidates == nil {
		return ""
	}
	return cached(&candidates.near, name, func() string {
		if !a.mayCompare(name, candidates) {
			return ""
		}
		return text.Near(name, candidates.names)
	})
}

// cached computes the value of a key once.
func cached[K comparable, V any](cache *map[K]V, key K, compute func() V) V {
	value, known := (*cache)[key]
	if !known {
		value = compute()
		if *cache == nil {
			*cache = map[K]V{}
		}
		(*cache)[key] = value
	}
	return value
}
