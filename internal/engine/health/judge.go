package health

import (
	"cmp"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// Judge judges the objects of one kind.
type Judge struct {
	// KstatusOnly turns off everything but kstatus.
	KstatusOnly bool
	// Rule is the kind's rule, or nil.
	Rule   *Rule
	Traits Traits
	// Reporter is the tool that owns the kind, or nil.
	Reporter Reporter
}

// Reporter is a deploy tool whose objects need more than the conventions, and whose messages may quote secrets.
type Reporter interface {
	Name() string
	// Handles returns whether a kind belongs to the tool.
	Handles(schema.GroupKind) bool
	// Verdict may be zero, which leaves the object to the conventions.
	Verdict(*unstructured.Unstructured) Verdict
	// Redact returns a copy whose messages are safe to repeat, or the object itself if they all are.
	Redact(*unstructured.Unstructured) *unstructured.Unstructured
}

// NeedsFullObject reports whether a kind's objects must be read in full.
func (j Judge) NeedsFullObject(kind schema.GroupKind) bool {
	switch {
	case !IsStatusless(kind):
		return true
	case j.KstatusOnly:
		return false
	default:
		return j.Rule != nil || wiring.NeedsFullObject(kind)
	}
}

// Verdict judges an object, and names what decided. The first that applies
// wins: deletion, the kind's rule, its tool, a correction for a Kubernetes kind, a
// convention, kstatus.
func (j Judge) Verdict(obj *unstructured.Unstructured) (verdict Verdict, decidedBy string) {
	verdict, decidedBy = j.verdict(obj)
	if j.Reporter == nil || verdict.Status == v1alpha1.Current {
		return verdict, decidedBy
	}
	if safe := j.Reporter.Redact(obj); safe != obj {
		// Take the text from the redacted copy, unless a rule that reads messages gives that copy a different status.
		if worded, _ := j.verdict(safe); worded.Status == verdict.Status {
			worded.Since, worded.IsFinal, worded.Attempt = verdict.Since, verdict.IsFinal, verdict.Attempt
			return worded, decidedBy
		}
		verdict.Message = text.Redacted
	}
	return verdict, decidedBy
}

func (j Judge) verdict(obj *unstructured.Unstructured) (verdict Verdict, decidedBy string) {
	plain := Kstatus(obj)
	if j.KstatusOnly {
		plain.Basis = ByKstatus
		return plain, "kstatus"
	}
	o := objectOf(obj)
	verdict, decidedBy = j.decide(o, plain)
	verdict.BlocksApplier = plain.BlocksApplier
	isFaulty := verdict.Status != v1alpha1.Current && verdict.Status != v1alpha1.Terminating
	if j.Rule != nil && !j.Rule.builtIn {
		verdict.Basis = ByUserRule
	} else if isFaulty && IsAuxiliary(o.kind()) {
		verdict.Since = o.faultSince()
	}
	return verdict, decidedBy
}

func (j Judge) decide(o object, plain Verdict) (Verdict, string) {
	kind := o.kind()
	if plain.Status == v1alpha1.Terminating && !o.isRemovedByTTL() {
		return plain, "deletion"
	}
	if j.Rule != nil {
		// If a built-in rule fails on an unexpected object, fall back to the conventions.
		if verdict := j.Rule.judge(o); !j.Rule.builtIn || verdict.Reason != v1alpha1.ReasonRuleError {
			if j.Rule.builtIn {
				verdict = subjectOf(o, j.Traits).complete(o, verdict)
			}
			return withGrace(o, verdict), j.Rule.String()
		}
	}
	if j.Reporter != nil {
		if verdict := j.Reporter.Verdict(o.Unstructured); verdict.Status != "" {
			return verdict, "built-in: " + j.Reporter.Name()
		}
	}
	if correct := corrections[kind.String()].correct; correct != nil {
		corrected := correct(o, plain)
		if corrected.Status != plain.Status || corrected.Reason != plain.Reason || corrected.Message != plain.Message {
			return corrected, "built-in: " + kind.Kind
		}
		return corrected, "kstatus"
	}
	if kstatus.GetLegacyConditionsFn(o.Unstructured) != nil || IsStatusless(kind) {
		return plain, "kstatus"
	}
	s := subjectOf(o, j.Traits)
	verdict, decidedBy := s.judge(o, plain)
	verdict = s.complete(o, verdict)
	if decidedBy == "kstatus" {
		return verdict, decidedBy
	}
	return withGrace(o, verdict), decidedBy
}

// judge goes by the conventions, or else by kstatus.
func (s subject) judge(o object, plain Verdict) (Verdict, string) {
	if lag := cmp.Or(s.staleStatus(), s.staleCondition()); lag.Status != "" {
		return s.judgeCurrentConditions(lag, func(present subject) Verdict {
			verdict, _ := present.byConvention()
			return verdict
		}), "convention: generation"
	}
	if verdict, name := s.byConvention(); verdict.Status != "" {
		return verdict, "convention: " + name
	}
	if o.status["observedGeneration"] != nil && plain.Status != v1alpha1.Current {
		// observedGeneration is not stale, or the check above would have returned. Remove it, so that kstatus does not fail on it.
		status := maps.Clone(o.status)
		delete(status, "observedGeneration")
		plain = Kstatus(o.with(map[string]any{"status": map[string]any(status)}).Unstructured)
	}
	plain.IsGuess = s.hasMainPhase(phase.isUnrecognized) && !s.reportsHealthy()
	return plain, "kstatus"
}

// complete adds to a custom resource's verdict what holds for all of them, unless a user's rule has decided.
func (s subject) complete(o object, verdict Verdict) Verdict {
	switch {
	case !apigroup.MayBeCustom(o.kind().Group):
		return verdict
	case verdict.Status == v1alpha1.Current:
		verdict.IgnoresChanges = s.spec.Text("paused") == "true"
		return s.awaitingAnswer(o, verdict)
	default:
		return s.withPause(verdict)
	}
}
