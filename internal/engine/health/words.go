package health

import (
	"slices"
	"strings"
	"unicode"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// tone is what a name or a value suggests about health.
type tone int

const (
	neutral tone = iota
	good
	// busy is in progress: not good yet, and not known to be bad.
	busy
	bad
)

// words is a name, a state or a reason, in lower case.
type words []string

// wordsOf splits CamelCase, snake_case and prose. A phrase such as "up to date" is one word.
func wordsOf(s string) words {
	runes := []rune(s[:min(len(s), 4*MaxReason)])
	var spaced strings.Builder
	for i, r := range runes {
		// A word starts at the last capital of a run, as in "TLSError".
		followsCapital := i > 0 && unicode.IsUpper(runes[i-1])
		precedesSmall := i+1 < len(runes) && unicode.IsLower(runes[i+1])
		mayStartWord := !followsCapital || precedesSmall
		if mayStartWord && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	all := strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
	for i := 0; i+1 < len(all); i++ {
		for length := 2; length <= 3 && i+length <= len(all); length++ {
			if phrase := strings.Join(all[i:i+length], ""); isPhrase(phrase) {
				all = slices.Replace(all, i, i+length, phrase)
			}
		}
	}
	return all
}

// firstWords keeps prose from being read as a state.
func firstWords(s string) words {
	const maxWords = 6
	all := wordsOf(s)
	return all[:min(len(all), maxWords)]
}

// at returns "" beyond either end.
func (w words) at(i int) string {
	if i < 0 || i >= len(w) {
		return ""
	}
	return w[i]
}

func (w words) last() string { return w.at(len(w) - 1) }

// sole returns the only word, or "" if there are several.
func (w words) sole() string {
	if len(w) != 1 {
		return ""
	}
	return w[0]
}

func (w words) has(is func(word string) bool) bool { return slices.ContainsFunc(w, is) }

// hasWord reports whether one of the first words matches, with no negation before it.
func hasWord(s string, is func(word string) bool) bool {
	all := firstWords(s)
	at := slices.IndexFunc(all, is)
	return at >= 0 && !all[:at].has(isNegation)
}

// toneOf reads a state or a reason. The worst word decides, and a negation inverts the next word that has a tone:
// "NoReplicasAvailable" is busy, and "NoErrors" is good.
func toneOf(s string) tone {
	all := firstWords(s)
	if isWaiting(all.at(0)) {
		return busy // The other words only say what is awaited.
	}
	worst, negated := neutral, false
	for i, word := range all {
		t := toneOfWord(word)
		isPositive := t == good || isOneOf(word, "found", "exist", "exists")
		isInMiddle := i > 0 && i < len(all)-1
		switch {
		case isNegation(word):
			negated = true
			continue
		case negated && isPositive:
			t = busy
		case t == neutral || isCompoundNoun(word, all.at(i+1)):
			continue
		case negated && t == bad:
			t = good
		case negated, t == busy && isInMiddle && !isChange(word):
			t = neutral // In the middle, a word such as "routing" names a thing.
		}
		worst, negated = max(worst, t), false
	}
	return worst
}

// toneOfName reads what it means for a condition or a flag to be true. Its last word decides, as in "DatabaseReady",
// unless the first is decisive, as in "InvalidSpec" and "PendingProposal".
func toneOfName(name words) tone {
	switch first := name.at(0); {
	case isOneOf(first, "invalid", "failed", "error") && !isCompoundNoun(first, name.at(1)):
		return bad
	case isWaiting(first):
		return busy
	case isNegation(name.at(len(name) - 2)):
		return toneOf(strings.Join(name[len(name)-2:], " "))
	case name.last() == "scheduled":
		return good // As a phase it means in progress, but as a condition it is a completed step.
	default:
		return toneOfWord(name.last())
	}
}

func (t tone) status() v1alpha1.Status {
	if t == bad {
		return v1alpha1.Failed
	}
	return v1alpha1.InProgress
}
