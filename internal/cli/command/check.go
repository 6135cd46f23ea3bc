package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	rulesv1alpha1 "github.com/resourcegroup-operator/resourcegroup-operator/api/rules/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/files"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// checked is the verdict on one object. `check` prints an array of them, in the order of its input.
type checked struct {
	v1alpha1.ObjectRef
	Status  v1alpha1.Status `json:"status"`
	Reason  string          `json:"reason"`
	Message string          `json:"message"`
	Rule    string          `json:"rule"`
}

func (a *app) checkCommand() *cobra.Command {
	var (
		input     files.Input
		ruleFiles []string
		output    render.Format
		exitCode  bool
	)
	cmd := &cobra.Command{
		Use:   "check -f FILE|DIR|-",
		Short: "Judge objects as the operator would, with no cluster",
		Long: `Judge objects by their own status, as the operator would, and name the rule that decided. It needs no cluster.

It does not look at what an object runs, and allows no grace period. It uses a CRD's schema and printer
columns only if the CRD is in the input. It exits 0 whatever the verdicts are, unless you pass --exit-code.`,
		Example: `  kubectl get certificates -o yaml | kubectl rg check -f -
  kubectl rg check -f widget.yaml --rules widget-rule.yaml -o json`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if !input.Given() {
				return errors.New("name what to check with -f FILE, -f DIR, -f - or -k DIR")
			}
			rules, err := readRules(files.Input{Paths: ruleFiles, Stdin: a.In})
			if err != nil {
				return err
			}
			results, err := checkAll(input, rules, time.Now())
			if err != nil {
				return err
			}
			unused := unusedRules(rules, results)
			if len(unused) > 0 {
				fmt.Fprintf(a.ErrOut, "warning: no object was judged by %s; check the group and the kind\n", text.Line(text.List(unused, 5), health.MaxMessage))
			}
			if err := a.printChecked(results, output); err != nil || !exitCode {
				return err
			}
			// Empty input must not pass.
			if len(results) == 0 || slices.ContainsFunc(results, func(r checked) bool { return r.Status != v1alpha1.Current }) {
				return exit.Failed
			}
			return nil
		},
	}
	a.addInputFlags(cmd, &input)
	cmd.Flags().StringArrayVar(&ruleFiles, "rules", nil, "file or directory of HealthRules to judge by; may be repeated")
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit 1 unless there are objects and each is Current")
	addOutputFlag(cmd, &output, render.JSON, render.YAML)
	return cmd
}

// readRules fails on any rule that the operator would not use.
func readRules(input files.Input) (*health.Rules, error) {
	var all []*rulesv1alpha1.HealthRule
	var locations []string
	err := input.Objects(func(o *document.Object) error {
		if err := o.Validate(); err != nil {
			return err
		}
		if o.GetKind() != rulesv1alpha1.Kind || o.Ref().Group != rulesv1alpha1.Group {
			return o.Errorf("--rules takes HealthRules of %s, and this is a %s of %s", rulesv1alpha1.GroupVersion, o.GetKind(), o.GetAPIVersion())
		}
		rule := &rulesv1alpha1.HealthRule{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(o.Object, rule, true); err != nil {
			return o.Errorf("%w", err)
		}
		all, locations = append(all, rule), append(locations, o.Where)
		return nil
	})
	if err == nil && input.Given() && len(all) == 0 {
		err = errors.New("--rules holds no HealthRule")
	}
	if err != nil {
		return nil, err
	}
	rules := health.NewRules(all)
	for i, rule := range all {
		if ready := rules.Ready[rule.Name]; ready.Status != metav1.ConditionTrue {
			return nil, fmt.Errorf("%s: HealthRule/%s: %s", locations[i], rule.Name, ready.Message)
		}
	}
	return rules, nil
}

func unusedRules(rules *health.Rules, results []checked) []string {
	unused := sets.New[string]()
	for name := range rules.Ready {
		unused.Insert(rulesv1alpha1.Kind + "/" + name)
	}
	for _, r := range results {
		unused.Delete(r.Rule)
	}
	return sets.List(unused)
}

// checker judges objects as they are read, and keeps none.
type checker struct {
	rules   *health.Rules
	now     time.Time
	results []checked
	// traits and plurals come from the CRDs in the input, as they would from a cluster.
	traits  map[schema.GroupVersionKind]health.Traits
	plurals map[schema.GroupVersionKind]string
	// early holds the custom resources whose CRD may come later in the input, by their index in results.
	early map[int]earlyObject
}

type earlyObject struct {
	kind schema.GroupVersionKind
	json []byte
}

func checkAll(input files.Input, rules *health.Rules, now time.Time) ([]checked, error) {
	c := &checker{rules: rules, now: now, traits: map[schema.GroupVersionKind]health.Traits{}, plurals: map[schema.GroupVersionKind]string{}, early: map[int]earlyObject{}}
	if err := input.Objects(c.add); err != nil {
		return nil, err
	}
	for i, early := range c.early {
		if _, defined := c.traits[early.kind]; defined {
			o := &document.Object{}
			if err := o.UnmarshalJSON(early.json); err != nil {
				return nil, err
			}
			c.results[i] = c.judge(o)
		}
	}
	return c.results, nil
}

func (c *checker) add(o *document.Object) (err error) {
	if err := o.Validate(); err != nil {
		if o.IsLocal() {
			return nil
		}
		return err
	}
	kind := o.GroupVersionKind()
	if spec := fields.Map(o.Object).Child("spec"); kind.Kind == "CustomResourceDefinition" {
		for _, version := range spec.List("versions") {
			defined := schema.GroupVersionKind{Group: spec.Text("group"), Version: version.Text("name"), Kind: spec.Child("names").Text("kind")}
			c.traits[defined], c.plurals[defined] = health.TraitsOf(&o.Unstructured, defined.Version), spec.Child("names").Text("plural")
		}
	}
	if _, defined := c.traits[kind]; !defined && apigroup.MayBeCustom(kind.Group) {
		early := earlyObject{kind: kind}
		early.json, err = o.MarshalJSON()
		c.early[len(c.results)] = early
	}
	c.results = append(c.results, c.judge(o))
	return err
}

func (c *checker) judge(o *document.Object) checked {
	if verdict, refused := health.OverLimit(&o.Unstructured); refused {
		return checked{ObjectRef: o.Ref(), Status: verdict.Status, Reason: verdict.Reason, Message: verdict.Message, Rule: "limit"}
	}
	kind := o.GroupVersionKind()
	guessed, _ := meta.UnsafeGuessKindToResource(kind)
	judge := health.Judge{Traits: c.traits[kind], Reporter: tools.Reporter(kind.GroupKind())}
	judge.Rule = c.rules.For(kind.GroupKind(), cmp.Or(c.plurals[kind], guessed.Resource))
	verdict, rule := judge.Verdict(&o.Unstructured)
	m := &member.Member{Key: identity.Of(o.Ref()), State: member.State{Verdict: verdict.At(c.now)}}
	if m.IsUnready() && m.Basis == health.ByDefault {
		m.Key.Namespace, m.Facts = cmp.Or(m.Key.Namespace, metav1.NamespaceDefault), &member.Facts{Workload: workload.Of(&o.Unstructured)}
	}
	if check.MayExplain(m) {
		m.Inquiry = check.Explain(m, check.Env{Finder: lookup.NoCluster{}, Clock: &instant.Clock{Now: c.now}})
	}
	if cause := m.Cause(); cause.Found() {
		m.Reason, m.Message = cause.Reason, cause.Message
	}
	return checked{ObjectRef: o.Ref(), Status: m.Status, Reason: m.Reason, Message: m.Message, Rule: rule}
}

func (a *app) printChecked(results []checked, output render.Format) error {
	if output != "" {
		return render.Encode(a.Out, output, results)
	}
	if len(results) == 0 {
		fmt.Fprintln(a.ErrOut, "The input holds no objects.")
		return nil
	}
	table := tabwriter.NewWriter(a.Out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "OBJECT\tSTATUS\tRULE\tCAUSE")
	for _, r := range results {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", report.Name(r.ObjectRef, ""), r.Status, text.Line(r.Rule, health.MaxMessage), cmp.Or(text.Join(", ", r.Reason, r.Message), "-"))
	}
	return table.Flush()
}
