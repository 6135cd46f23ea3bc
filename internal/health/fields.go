package health

import (
	"cmp"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// The conventions that read the other fields of a status.

// phase is a word that tells an object's state.
type phase struct {
	path, value, detail string
	// main is whether it speaks for the whole object, as "phase" does and "backupState" may not.
	main bool
}

func isStateWord(word string) bool {
	return word == "phase" || word == "state" || word == "status" || word == "health"
}

// phases finds fields such as state, updateStatus and health.status.
func (s subject) phases() []phase {
	var found []phase
	for _, key := range s.status.Keys() {
		name := words(key)
		if len(name) == 0 || isHistory(key) {
			continue
		}
		named := isStateWord(name[len(name)-1])
		main := len(name) == 1 && named || len(name) == 2 && named && (name[0] == "current" || name[0] == "overall")
		if value := s.status.Text(key); named && value != "" {
			found = append(found, phase{key, value, detailOf(s.status), main})
		}
		inner := s.status.Child(key)
		for _, innerKey := range []string{"health", "phase", "state", "status"} {
			if value := inner.Text(innerKey); value != "" && (named || innerKey == "health") {
				found = append(found, phase{key + "." + innerKey, value, detailOf(inner), main})
			}
		}
	}
	return found
}

// detailOf is the text that commonly goes with a phase.
func detailOf(n node.Node) string {
	return cmp.Or(n.Text("message"), n.Text("errorMessage"), n.Text("error"), n.Text("reason"), n.Text("description"))
}

func (p phase) explains(status v1alpha1.Status) Verdict {
	return New(status, v1alpha1.ReasonPhase, text.Join(": ", p.path+" is "+p.value, p.detail))
}

func (s subject) failedPhase() Verdict {
	for _, p := range s.phases() {
		if p.main && toneOf(p.value) == bad {
			return p.explains(v1alpha1.Failed)
		}
	}
	return Verdict{}
}

// phase finds a main phase that is busy, or, unless a main one is good, any that is busy or bad.
func (s subject) phase() Verdict {
	reassured := s.reassures()
	for _, p := range s.phases() {
		if toneOf(p.value) >= busy && (p.main || !reassured || strings.HasSuffix(p.path, ".health")) {
			return p.explains(statusFor(p.value))
		}
	}
	return Verdict{}
}

func (s subject) errorField() Verdict {
	for _, key := range []string{"failureMessage", "failureReason", "errorMessage", "errMsg", "error"} {
		message := cmp.Or(s.status.Text(key), s.status.Child(key).Text("message"))
		if message != "" && message != "false" && !s.reassures() {
			return New(v1alpha1.Failed, v1alpha1.ReasonErrorReported, message)
		}
	}
	return Verdict{}
}

func (s subject) flag() Verdict {
	for _, key := range []string{"ready", "readyToUse", "available", "healthy"} {
		if strings.EqualFold(s.status.Text(key), "false") {
			return New(v1alpha1.InProgress, v1alpha1.ReasonNotReady, text.Join(": ", key+" is false", detailOf(s.status)))
		}
	}
	return Verdict{}
}

// replicas compares the counts that the status gives with the number wanted.
func (s subject) replicas() Verdict {
	want, known := s.spec.Number("replicas")
	if !known {
		want = cmp.Or(s.status.Count("desiredReplicas"), s.status.Count("desiredNumberScheduled"), s.status.Count("replicas"))
	}
	for _, count := range []struct{ key, what string }{
		{"updatedReplicas", "Updated"}, {"availableReplicas", "Available"}, {"readyReplicas", "Ready"}, {"numberReady", "Ready"},
	} {
		if have, given := s.status.Number(count.key); given && have < want {
			return tooFew(count.what, have, want)
		}
	}
	// A count of zero is usually left out, and then only this one shows it.
	if unavailable := s.status.Count("unavailableReplicas"); unavailable > 0 && s.status["availableReplicas"] == nil {
		return tooFew("Available", max(want-unavailable, 0), want)
	}
	return Verdict{}
}
