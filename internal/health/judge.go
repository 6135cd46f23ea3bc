package health

import (
	"cmp"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
)

// Judge judges the objects of one kind.
type Judge struct {
	// Plain turns off everything but kstatus.
	Plain bool
	// Rule is the kind's rule, or nil.
	Rule   *Rule
	Traits Traits
}

// NeedsWhole reports whether a kind's objects must be read in full.
func (j Judge) NeedsWhole(kind schema.GroupKind) bool {
	return !Statusless(kind) || j.Rule != nil && !j.Plain
}

// Verdict judges an object, and names what decided. The first that applies
// wins: deletion, the kind's rule, a correction for a Kubernetes kind, a
// convention, kstatus.
func (j Judge) Verdict(obj *unstructured.Unstructured) (verdict Verdict, decidedBy string) {
	plain := Kstatus(obj)
	if j.Plain {
		plain.Basis = ByKstatus
		return plain, "kstatus"
	}
	verdict, decidedBy = j.decide(obj, plain)
	verdict.Waiting = plain.Waiting
	if j.Rule != nil && !j.Rule.builtIn {
		verdict.Basis = ByUserRule
	}
	return verdict, decidedBy
}

func (j Judge) decide(obj *unstructured.Unstructured, plain Verdict) (Verdict, string) {
	kind := obj.GroupVersionKind().GroupKind()
	if plain.Status == v1alpha1.Terminating && !removedByTTL(obj) {
		return plain, "deletion"
	}
	if j.Rule != nil {
		// A built-in rule that meets a shape it does not know leaves the object to the conventions.
		if verdict := j.Rule.judge(obj); !j.Rule.builtIn || verdict.Reason != v1alpha1.ReasonRuleError {
			return verdict, j.Rule.String()
		}
	}
	if correct := correctionFor(kind); correct != nil {
		corrected := correct(obj, plain)
		if corrected.Status != plain.Status || corrected.Reason != plain.Reason || corrected.Message != plain.Message {
			return corrected, "built-in: " + kind.Kind
		}
		return corrected, "kstatus"
	}
	if kstatus.GetLegacyConditionsFn(obj) != nil || Statusless(kind) {
		return plain, "kstatus"
	}
	s := subjectOf(obj, j.Traits)
	if lag := cmp.Or(s.lagging(), s.conditionBehind()); lag.Status != "" {
		return s.despite(lag, func(present subject) Verdict {
			verdict, _ := present.byConvention()
			return verdict
		}), "convention: generation"
	}
	if verdict, name := s.byConvention(); verdict.Status != "" {
		return verdict, "convention: " + name
	}
	if status := node.Node(obj.Object).Child("status"); status["observedGeneration"] != nil && plain.Status != v1alpha1.Current {
		// It is not behind, or a convention would have said so. Keep kstatus from tripping on it.
		trimmed := &unstructured.Unstructured{Object: maps.Clone(obj.Object)}
		status = maps.Clone(status)
		delete(status, "observedGeneration")
		trimmed.Object["status"] = map[string]any(status)
		return Kstatus(trimmed), "kstatus"
	}
	return plain, "kstatus"
}
