package flux

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/redact"
)

// safeReasons are the reasons that Flux gives before it has read any value, or with a fixed message.
var safeReasons = []string{
	"Progressing", "DependencyNotReady", "SourceNotReady", "ArtifactFailed", "AccessDenied", "RetriesExceeded", "AwaitingTests",
	"HealthCheckCanceled",
}

// Redact implements health.Reporter.
func (Tool) Redact(obj *unstructured.Unstructured) *unstructured.Unstructured {
	spec, status := fields.SpecAndStatus(obj.Object)
	hasSecret := func(refs []fields.Map) bool {
		return slices.ContainsFunc(refs, func(ref fields.Map) bool { return ref.Text("kind") != "ConfigMap" })
	}
	build := spec.Child("postBuild")
	policy := redact.Policy{Values: redact.Leaves(build["substitute"])}
	policy.FreeText = hasSecret(build.List("substituteFrom")) || spec["decryption"] != nil
	if obj.GetKind() == helmReleaseKind {
		policy = redact.Policy{Values: redact.Leaves(spec["values"]), Quotations: true, FreeText: hasSecret(spec.List("valuesFrom"))}
	}
	policy.Names = []string{obj.GetNamespace(), obj.GetName(), "values.yaml"}
	policy.Names = append(policy.Names, status.Text("helmChart"), status.Text("lastAttemptedRevision"))
	references := append(slices.Concat(spec.List("valuesFrom"), spec.List("dependsOn")), spec.Child("chartRef"))
	for _, named := range slices.Concat(status.Child("inventory").List("entries"), status.List("history"), references) {
		for _, key := range []string{"id", "kind", "namespace", "name", "chartName", "valuesKey"} {
			if name := named.Text(key); name != "" {
				policy.Names = append(policy.Names, name)
			}
		}
	}
	return policy.Status(obj, func(reason string) bool {
		return slices.Contains(safeReasons, reason) || strings.HasSuffix(reason, "Succeeded")
	})
}
