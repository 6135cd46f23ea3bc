package observe

import (
	"fmt"
	"strings"
	"testing"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

func TestWhatDoesNotStopTheApplicationOnlyWarns(t *testing.T) {
	autoscaler := func(metric, status string) string {
		created := map[bool]string{true: "$1sago", false: "$1hago"}[status == ""]
		return object("autoscaling/v2", "HorizontalPodAutoscaler", "it, creationTimestamp: "+created,
			fmt.Sprintf("spec: {scaleTargetRef: {kind: ReplicaSet, name: web}, metrics: [{type: %s}]}, status: {%s}", metric, status))
	}
	scaledObject := func(age, conditions string) string {
		return object("keda.sh/v1alpha1", "ScaledObject", "it, creationTimestamp: "+age,
			"spec: {scaleTargetRef: {kind: ReplicaSet, name: web}}, status: {conditions: ["+conditions+"]}")
	}
	const (
		blind     = `conditions: [{type: ScalingActive, status: "False", reason: FailedGetResourceMetric, lastTransitionTime: %s}]`
		noMetrics = `{type: Ready, status: "False", reason: HPAMetricsUnavailable}`
	)
	for name, c := range map[string]struct{ object, warning string }{
		"metrics have yet to arrive":       {autoscaler("Resource", fmt.Sprintf(blind, "$299sago")), ""},
		"they have not come for 5 minutes": {autoscaler("Resource", fmt.Sprintf(blind, "$5mago")), "AutoscalerInactive|FailedGetResourceMetric"},
		"its controller has not seen it":   {autoscaler("Resource", ""), ""},
		"the cluster has no such API":      {autoscaler("External", ""), "AutoscalerInactive|external.metrics.k8s.io"},
		"another of its metrics works":     {autoscaler("Pods", `conditions: [{type: ScalingActive, status: "True"}]`), ""},
		"a missing target says more":       {strings.Replace(autoscaler("Pods", ""), "name: web", "name: wbe", 1), "TargetNotFound"},
		"KEDA has no metrics yet":          {scaledObject("$40sago", noMetrics), ""},
		"nor after 5 minutes":              {scaledObject("$5mago", noMetrics), "AutoscalerInactive|HPAMetricsUnavailable"},
		"KEDA refuses the spec":            {scaledObject("$1sago", `{type: Ready, status: "False", reason: ScaledObjectCheckFailed}`), "AutoscalerInactive|CheckFailed"},
		"a budget cannot be computed": {object("policy/v1", "PodDisruptionBudget", "it",
			`status: {conditions: [{type: DisruptionAllowed, status: "False", reason: SyncFailed, message: no scale}]}`), "BudgetNotComputed|no scale"},
	} {
		cluster, group := warningCase{members: of(c.object, server("web", "", ""))}.setUp(t)
		if m := Group(group, cluster, defaults(), noon).Members[0]; m.Status != v1alpha1.Current {
			t.Errorf("%s: it is %s", name, m.Status)
		}
		if got := warningOf(cluster, group, defaults()); (got == "") != (c.warning == "") || !names(got, c.warning) {
			t.Errorf("%s: got the warning %q, want %q", name, got, c.warning)
		}
	}
}
