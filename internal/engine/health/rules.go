package health

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	rulesv1alpha1 "github.com/resourcegroup-operator/resourcegroup-operator/api/rules/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

//go:embed rules.yaml
var builtInRules []byte

// target is what a rule is for. The kind is its name or its plural, in lower case, and "" for a whole group.
type target struct{ group, kind string }

// Rules finds the rule for a kind. Its zero value has the built-in rules only.
type Rules struct {
	own map[target]*Rule
	// Ready says, by name, whether each HealthRule can be used, and if not, why. It does not check that the kind is served.
	Ready map[string]metav1.Condition
}

// NewRules compiles users' rules. Of two for the same objects, the older is used.
func NewRules(all []*rulesv1alpha1.HealthRule) *Rules {
	rules := &Rules{own: map[target]*Rule{}, Ready: map[string]metav1.Condition{}}
	byAge := func(a, b *rulesv1alpha1.HealthRule) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	}
	for _, rule := range slices.SortedFunc(slices.Values(all), byAge) {
		reason, err := rules.add(RuleSource{Name: rule.Name, Spec: rule.Spec})
		ready := metav1.Condition{Type: rulesv1alpha1.ConditionReady, Reason: reason, ObservedGeneration: rule.Generation}
		ready.Status, ready.Message = metav1.ConditionTrue, "in use"
		if err != nil {
			ready.Status, ready.Message = metav1.ConditionFalse, text.Line(err.Error(), MaxMessage)
		}
		rules.Ready[rule.Name] = ready
	}
	return rules
}

func (r *Rules) add(source RuleSource) (reason string, err error) {
	at, err := targetOf(source.Spec)
	if err != nil {
		return rulesv1alpha1.ReasonInvalidTarget, err
	}
	rule, err := compile(source)
	if err != nil {
		return rulesv1alpha1.ReasonCompileError, err
	}
	if other := r.own[at]; other != nil {
		return rulesv1alpha1.ReasonDuplicate, errors.New(other.DuplicateMessage())
	}
	r.own[at], rule.rank = rule, len(r.own)
	return rulesv1alpha1.ReasonCompiled, nil
}

func targetOf(spec rulesv1alpha1.HealthRuleSpec) (target, error) {
	at := target{group: apigroup.Of(cmp.Or(spec.Group, spec.APIVersion)), kind: strings.ToLower(strings.TrimSpace(spec.Kind))}
	switch {
	case spec.Group == "" && spec.APIVersion == "" && at.kind == "":
		return at, errors.New("the rule names no objects; set spec.group or spec.apiVersion")
	case spec.APIVersion != "" && apigroup.Of(spec.APIVersion) != at.group:
		return at, errors.New("spec.group and spec.apiVersion name different groups; keep one")
	case at.group == "" && isOneOf(at.kind, "secret", "secrets"):
		return at, errors.New("no rule may read Secrets")
	default:
		return at, nil
	}
}

// For returns the rule for a kind, or nil. A user's rule beats a built-in rule,
// and a rule for the kind beats a rule for its group. Secrets never have a rule.
func (r *Rules) For(kind schema.GroupKind, plural string) *Rule {
	if kind == (schema.GroupKind{Kind: "Secret"}) {
		return nil
	}
	exact, wholeGroup := target{kind.Group, strings.ToLower(kind.Kind)}, target{group: kind.Group}
	byName, byPlural := r.own[exact], r.own[target{kind.Group, plural}]
	if byName != nil && byPlural != nil && byPlural.rank < byName.rank {
		byName = byPlural
	}
	if rule := cmp.Or(byName, byPlural, r.own[wholeGroup]); rule != nil || kind.Group == "" {
		return rule
	}
	for _, at := range []target{exact, wholeGroup} {
		if compiled := builtIn()[at]; compiled != nil {
			return compiled()
		}
	}
	return nil
}

// builtIn compiles each rule when it is first needed. An error panics, since the rules are part of the program,
// and a test compiles them all.
var builtIn = sync.OnceValue(func() map[target]func() *Rule {
	var list rulesv1alpha1.HealthRuleList
	// Merge keys are resolved first: strict YAML rejects them as duplicates.
	merged, err := yaml.YAMLToJSON(builtInRules)
	must(err)
	must(yaml.UnmarshalStrict(merged, &list))
	rules := map[target]func() *Rule{}
	for _, item := range list.Items {
		at, err := targetOf(item.Spec)
		must(err)
		rules[at] = sync.OnceValue(func() *Rule {
			rule, err := compile(RuleSource{Name: item.Name, Spec: item.Spec})
			must(err)
			rule.builtIn = true
			return rule
		})
	}
	return rules
})

func must(err error) {
	if err != nil {
		panic(fmt.Errorf("a built-in health rule is broken: %w", err))
	}
}
