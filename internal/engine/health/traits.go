package health

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// firstStatusGrace is how long a controller has to write a first status, when
// nothing but a status subresource suggests that one will.
const firstStatusGrace = 10 * time.Second

// Traits are what a custom resource's CRD declares about its status.
type Traits struct {
	// HasStatus is whether there is a status subresource, and Statusless whether there is no sign that a status will come.
	HasStatus, Statusless bool
	// PrintedCondition is the type of the condition that a printer column shows as the object's health.
	PrintedCondition string
	// StateField is the path, within the status, of the field that a column shows as its state.
	StateField string
	// HasGoodState is whether the schema lists that field's values, and one of them reads as good.
	HasGoodState bool
	// CountsReady is whether the status has a count of ready replicas, which may be left out when it is zero.
	CountsReady bool
	// HasCompletionTime is whether the status has a time of completion.
	HasCompletionTime bool
}

var conditionPath = regexp.MustCompile(`^\.status\.conditions\[\?\(@\.type=="([^"]+)"\)\]`)

// TraitsOf reads the traits of one version from a CRD.
func TraitsOf(crd *unstructured.Unstructured, version string) (traits Traits) {
	for _, v := range objectOf(crd).spec.List("versions") {
		if v.Text("name") != version {
			continue
		}
		schema := v.Child("schema").Child("openAPIV3Schema")
		status := schema.Child("properties").Child("status")
		traits.HasStatus = v.Child("subresources").Child("status") != nil
		isPruned := schema != nil && schema.Text("x-kubernetes-preserve-unknown-fields") != "true"
		traits.Statusless = isPruned && status == nil && !traits.HasStatus
		declared := status.Child("properties")
		traits.CountsReady = declared["readyReplicas"] != nil || declared["availableReplicas"] != nil
		traits.HasCompletionTime = slices.ContainsFunc(declared.Keys(), isEndTime)
		for _, column := range v.List("additionalPrinterColumns") {
			traits.readColumn(column)
		}
		for key := range strings.SplitSeq(traits.StateField, ".") {
			status = status.Child("properties").Child(key)
		}
		states, _, _ := unstructured.NestedStringSlice(status, "enum")
		traits.HasGoodState = slices.ContainsFunc(states, func(state string) bool { return toneOf(state) == good })
	}
	return traits
}

func (t *Traits) readColumn(column fields.Map) {
	path := strings.NewReplacer(" ", "", "'", `"`, `\`, "").Replace(column.Text("jsonPath"))
	if match := conditionPath.FindStringSubmatch(path); match != nil {
		isFirstMain := t.PrintedCondition == "" && condition{name: wordsOf(match[1])}.isMain()
		if isFirstMain || match[1] == "Ready" {
			t.PrintedCondition = match[1]
		}
		return
	}
	field, inStatus := strings.CutPrefix(path, ".status.")
	isTitledAsState := column.Text("type") == "string" && isStateWord(wordsOf(column.Text("name")).sole())
	isPlainField := inStatus && strings.Count(field, ".") <= 1 && !strings.Contains(field, "[")
	mayBeState := isPlainField && !hasWord(field, isHistory) && !hasWord(field, isProse)
	if t.StateField == "" && isTitledAsState && mayBeState {
		t.StateField = field
	}
}

var isProse = anyOf("message reason description")

// unreported detects that a status, condition or state field which the controller should write is missing.
func (s subject) unreported() Verdict {
	awaited := s.traits.PrintedCondition
	if s.status["atProvider"] != nil {
		awaited = "Ready" // Crossplane's providers report Synced before Ready.
	}
	state, _, _ := unstructured.NestedFieldNoCopy(s.status, strings.Split(s.traits.StateField, ".")...)
	lacksState := s.traits.StateField != "" && state == nil && len(s.conditions) == 0
	lacksCondition := awaited != "" && s.status.Condition(awaited) == nil
	switch {
	case lacksCondition && awaited != "Ready" && len(s.status) == 0:
		// A column for another condition may be one that its controller never fills.
	case lacksCondition && !s.hasGoodPhase(), lacksState && !s.reportsHealthy():
		return noStatus()
	case !s.traits.HasStatus || len(s.status) > 0:
		return Verdict{}
	}
	return noStatus().until(s.created.Add(firstStatusGrace), v1alpha1.Current)
}
