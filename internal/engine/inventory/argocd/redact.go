package argocd

import (
	"maps"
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
	policy.Values = scalarsIn(spec.Text("templatePatch"))
	// A message may be about an earlier version of the sources, or about the template of an ApplicationSet.
	compared, template := status.Child("sync").Child("comparedTo"), spec.Child("template").Child("spec")
	for _, source := range slices.Concat(sourcesOf(spec), sourcesOf(compared), sourcesOf(result), sourcesOf(template)) {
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
	safe := policy.Status(obj, func(string) bool { return false })
	if refusal := syncOf(obj.Object).refusal(); refusal != nil && safe != obj {
		safe.Object["status"] = withRefusal(fields.Map(safe.Object).Child("status"), policy.Apply(refusal.Text("message")))
	}
	return safe
}

// withRefusal returns a copy of a status in which each refused task of the sync has one message.
func withRefusal(status fields.Map, message string) map[string]any {
	status = maps.Clone(status)
	state := maps.Clone(status.Child("operationState"))
	result := maps.Clone(state.Child("syncResult"))
	var tasks []any
	for _, task := range result.List("resources") {
		if wasRefused(task) {
			task = maps.Clone(task)
			task["message"] = message
		}
		tasks = append(tasks, map[string]any(task))
	}
	result["resources"], state["syncResult"], status["operationState"] = tasks, map[string]any(result), map[string]any(state)
	return status
}

func hasOwnScheme(file string) bool {
	return strings.Contains(file, "://") && !strings.HasPrefix(file, "http")
}

// scalarsIn returns the words of YAML that are not keys. Parsing it would take fifty times its size in memory.
func scalarsIn(yaml string) []string {
	words := strings.FieldsFunc(yaml, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"',{}[]", r) })
	return slices.DeleteFunc(words, func(word string) bool { return strings.HasSuffix(word, ":") })
}
