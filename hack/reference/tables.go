package main

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	rulesv1alpha1 "github.com/resourcegroup-operator/resourcegroup-operator/api/rules/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/operator/metrics"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/watchdog"
)

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |" }

func table(rows []string, heads ...string) string {
	return strings.Join(append([]string{row(heads...), row(slices.Repeat([]string{"---"}, len(heads))...)}, rows...), "\n")
}

func quoted(words ...string) string {
	if len(words) == 0 {
		return ""
	}
	return "`" + strings.Join(words, "`, `") + "`"
}

func causes() string {
	all, _ := check.All()
	return checksTable(all)
}

func warnings() string {
	_, all := check.All()
	return checksTable(all)
}

func checksTable(checks []*check.Check) string {
	var rows []string
	for _, c := range checks {
		doc := c.Doc
		if !check.AtRest.Has(c.Needs) {
			doc += " Only the plugin checks this."
		}
		rows = append(rows, row(cmp.Or(quoted(c.Reasons()...), "any"), doc, c.Except))
	}
	slices.Sort(rows)
	return table(rows, "Reason", "What is wrong", "Left out")
}

func conventions() string { return topicsTable(health.Conventions(), "Convention", "When it applies") }

func corrections() string { return topicsTable(health.Corrections(), "Kind", "Unlike in kstatus") }

func topicsTable(topics []health.Topic, heads ...string) string {
	var rows []string
	for _, topic := range topics {
		rows = append(rows, row(topic.Name, topic.Doc))
	}
	return table(rows, heads...)
}

func readYAML[T any](path string) (content T, _ error) {
	text, err := os.ReadFile(path)
	return content, cmp.Or(err, yaml.Unmarshal(text, &content))
}

func builtInRules() (string, error) {
	list, err := readYAML[rulesv1alpha1.HealthRuleList]("internal/engine/health/rules.yaml")
	kinds := map[string][]string{}
	for _, rule := range list.Items {
		kinds[rule.Spec.Group] = append(kinds[rule.Spec.Group], cmp.Or(rule.Spec.Kind, "all"))
	}
	var rows []string
	for _, group := range slices.Sorted(maps.Keys(kinds)) {
		rows = append(rows, row(quoted(group), strings.Join(kinds[group], ", ")))
	}
	return table(rows, "API group", "Kinds"), err
}

// metricsTable scrapes the metrics with one of everything, since a description does not show its fields.
func metricsTable() (string, error) {
	collector, registry := metrics.New(
		func() map[schema.GroupKind]informer.Phase {
			return map[schema.GroupKind]informer.Phase{{}: informer.Ready}
		},
		func() map[watchdog.Work]int { return map[watchdog.Work]int{watchdog.Source: 0} },
	), prometheus.NewRegistry()
	collector.Set(types.NamespacedName{}, metrics.Group{})
	registry.MustRegister(collector)
	families, err := registry.Gather()
	var rows []string
	for _, family := range families {
		var labels []string
		for _, label := range family.GetMetric()[0].GetLabel() {
			labels = append(labels, label.GetName())
		}
		rows = append(rows, row(quoted(family.GetName()), strings.ToLower(family.GetType().String()), quoted(labels...), family.GetHelp()))
	}
	return table(rows, "Metric", "Type", "Labels", "Meaning"), err
}

type prometheusRule struct {
	Spec struct {
		Groups []struct {
			Rules []struct{ Alert, Expr, For string }
		}
	}
}

func alerts() (string, error) {
	manifest, err := readYAML[prometheusRule]("config/prometheus/alerts.yaml")
	var rows []string
	for _, group := range manifest.Spec.Groups {
		for _, rule := range group.Rules {
			rows = append(rows, row(quoted(rule.Alert), quoted(rule.Expr), rule.For))
		}
	}
	return table(rows, "Alert", "Fires when", "For"), err
}
