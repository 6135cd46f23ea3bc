package health

import (
	"slices"
	"strings"
	"unicode"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// tone is how a name or a value reads.
type tone int

const (
	neutral tone = iota
	good
	// busy is on the way: not good yet, and not known to be bad.
	busy
	bad
)

// maxWords keeps prose from being read as a state.
const maxWords = 6

// words splits CamelCase, snake_case and prose into lower-case words.
func words(s string) []string {
	runes := []rune(s[:min(len(s), 4*MaxReason)])
	var spaced strings.Builder
	for i, r := range runes {
		// A word starts at the last capital of a run, as in "TLSError".
		if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1])) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

func toneOfWord(word string) tone {
	switch word {
	case "failed", "failure", "failures", "failing", "fail", "error", "errors", "errored", "err", "invalid", "degraded",
		"unhealthy", "rejected", "denied", "forbidden", "unauthorized", "aborted", "broken", "crash", "crashed", "stalled",
		"exceeded", "timeout", "timedout", "unreachable", "misconfigured", "faulted", "fatal", "critical", "red":
		return bad
	case "ready", "available", "healthy", "synced", "synchronized", "reconciled", "applied", "deployed", "succeeded", "success",
		"successful", "complete", "completed", "configured", "installed", "provisioned", "established", "accepted", "admitted",
		"programmed", "valid", "bound", "compliant", "running", "serving", "operational", "online", "green", "ok":
		return good
	case "progress", "inprogress", "queued", "scheduled", "submitted", "new", "init", "unknown", "unavailable", "unready",
		"notready", "partial", "partially", "offline", "disconnected", "warn", "yellow":
		return busy
	case "working", "listening", "watching", "monitoring", "streaming", "replicating", "existing", "passing", "leading", "following":
		return neutral // These go on for as long as all is well.
	}
	if len(word) > len("ring") && strings.HasSuffix(word, "ing") {
		return busy
	}
	return neutral
}

// toneOf reads a state or a reason. The worst word decides, and a negation
// turns the word after it: "NotReady" is busy, and "NoErrors" is good.
func toneOf(s string) tone {
	all := words(s)
	all = all[:min(len(all), maxWords)]
	worst := neutral
	for i, word := range all {
		t := toneOfWord(word)
		switch negated := i > 0 && slices.Contains([]string{"no", "not", "non", "without"}, all[i-1]); {
		case negated && t == bad:
			t = good
		case negated && (t == good || word == "found"):
			t = busy
		case negated, t == busy && i > 0 && i < len(all)-1 && word != "progress":
			t = neutral // In the middle, a word such as "routing" names a thing.
		}
		worst = max(worst, t)
	}
	return worst
}

// toneOfType reads what it means for a condition of this type to be true. Its
// last word decides, as in "DatabaseReady", or a bad first, as in "InvalidSpec".
func toneOfType(conditionType string) tone {
	all := words(conditionType)
	switch {
	case len(all) == 0:
		return neutral
	case all[0] == "invalid" || all[0] == "failed" || all[0] == "error":
		return bad
	case len(all) > 1 && slices.Contains([]string{"no", "not", "non"}, all[len(all)-2]):
		return toneOf(strings.Join(all[len(all)-2:], " "))
	default:
		return toneOfWord(all[len(all)-1])
	}
}

// statusFor is Failed if the text reads as a failure, else InProgress.
func statusFor(reason string) v1alpha1.Status {
	if toneOf(reason) == bad {
		return v1alpha1.Failed
	}
	return v1alpha1.InProgress
}
