package health

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
)

// Traits are what a custom resource's CRD promises about its status.
type Traits struct {
	// ReadyColumn is whether a printer column shows a Ready condition.
	ReadyColumn bool
	// HasStatus is whether there is a status subresource.
	HasStatus bool
}

// TraitsOf reads the traits of one version from a CRD.
func TraitsOf(crd *unstructured.Unstructured, version string) Traits {
	for _, v := range node.Node(crd.Object).Child("spec").List("versions") {
		if v.Text("name") == version {
			return Traits{
				HasStatus: v.Child("subresources").Child("status") != nil,
				ReadyColumn: slices.ContainsFunc(v.List("additionalPrinterColumns"), func(column node.Node) bool {
					path := strings.NewReplacer(" ", "", "'", `"`, `\`, "").Replace(column.Text("jsonPath"))
					return strings.HasPrefix(path, ".status.conditions") && strings.Contains(path, `type=="Ready"`)
				}),
			}
		}
	}
	return Traits{}
}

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
		return j.Rule.evaluate(obj), j.Rule.String()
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
	if verdict, name, applies := byConvention(obj, j.Traits); applies {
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
