package argocd

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/redact"
)

// Redact implements health.Reporter.
func (Tool) Redact(obj *unstructured.Unstructured) *unstructured.Unstructured {
	spec, status := fields.SpecAndStatus(obj.Object)
	result := status.Child("operationState").Child("syncResult")
	// A plugin, or a values file behind a scheme such as secrets://, is how secrets get into Argo CD's manifests.
	policy := redact.Policy{Names: []string{obj.GetNamespace(), obj.GetName(), "values.yaml"}}
	policy.FreeText = status.Text("sourceType") == "Plugin" || slices.Contains(redact.Leaves(status["sourceTypes"]), "Plugin")
	// A message may be about an earlier version of the sources.
	for _, source := range slices.Concat(sourcesOf(spec), sourcesOf(status.Child("sync").Child("comparedTo")), sourcesOf(result)) {
		helm, jsonnet := source.Child("helm"), source.Child("directory").Child("jsonnet")
		if source["plugin"] != nil || slices.ContainsFunc(redact.Leaves(helm["valueFiles"]), hasOwnScheme) {
			policy.FreeText = true
		}
		policy.Values = append(policy.Values, redact.Leaves(helm["valuesObject"])...)
		policy.Values = append(policy.Values, scalarsIn(helm.Text("values"))...)
		for _, parameter := range slices.Concat(helm.List("parameters"), jsonnet.List("extVars"), jsonnet.List("tlas")) {
			policy.Values = append(policy.Values, parameter.Text("value"))
		}
	}
	policy.Quotations = len(policy.Values) > 0
	for _, entry := range slices.Concat(status.List("resources"), result.List("resources")) {
		policy.Names = append(policy.Names, entry.Text("group"), entry.Text("kind"), entry.Text("namespace"), entry.Text("name"))
	}
	return policy.Status(obj, func(string) bool { return false })
}

func hasOwnScheme(file string) bool {
	return strings.Contains(file, "://") && !strings.HasPrefix(file, "http")
}

// scalarsIn returns the words of YAML that are not keys. Parsing it would take fifty times its size in memory.
func scalarsIn(yaml string) []string {
	words := strings.FieldsFunc(yaml, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"',{}[]", r) })
	return slices.DeleteFunc(words, func(word string) bool { return strings.HasSuffix(word, ":") })
}
