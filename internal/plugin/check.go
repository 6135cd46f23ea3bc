package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	rulesv1alpha1 "github.com/resourcegroup-operator/resourcegroup-operator/api/rules/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/manifest"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// checked is one element of check's JSON.
type checked struct {
	v1alpha1.ObjectRef
	Status  v1alpha1.Status `json:"status"`
	Reason  string          `json:"reason"`
	Message string          `json:"message"`
	Rule    string          `json:"rule"`
}

func (a *app) checkCommand() *cobra.Command {
	var (
		input     manifest.Input
		ruleFiles []string
		output    render.Format
	)
	cmd := &cobra.Command{
		Use:   "check -f FILE|DIR|-",
		Short: "Judge objects as the operator would, with no cluster",
		Example: `  kubectl get certificates -o yaml | kubectl rg check -f -
  kubectl rg check -f widget.yaml --rules widget-rule.yaml -o json`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if len(input.Paths) == 0 {
				return errors.New("name what to check with -f FILE, -f DIR or -f -")
			}
			rules, err := readRules(manifest.Input{Paths: ruleFiles, Stdin: a.In})
			if err != nil {
				return err
			}
			results, err := check(input, rules, time.Now())
			if err != nil {
				return err
			}
			return a.printChecked(results, output)
		},
	}
	a.addInputFlags(cmd, &input)
	cmd.Flags().StringArrayVar(&ruleFiles, "rules", nil, "file or directory of HealthRules to judge by; may be repeated")
	addOutputFlag(cmd, &output, render.JSON, render.YAML)
	return cmd
}

// readRules fails on any rule that the operator would not use.
func readRules(input manifest.Input) (*health.Rules, error) {
	objects, err := manifest.Read(input)
	if err != nil {
		return nil, err
	}
	if len(input.Paths) > 0 && len(objects) == 0 {
		return nil, errors.New("--rules holds no HealthRule")
	}
	var all []*rulesv1alpha1.HealthRule
	for _, object := range objects {
		if err := object.Validate(); err != nil {
			return nil, err
		}
		if object.Kind != rulesv1alpha1.Kind || object.Ref().Group != rulesv1alpha1.Group {
			return nil, object.Errorf("--rules takes HealthRules of %s, and this is a %s of %s", rulesv1alpha1.GroupVersion, object.Kind, object.APIVersion)
		}
		obj, err := object.Unstructured()
		if err != nil {
			return nil, err
		}
		rule := &rulesv1alpha1.HealthRule{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(obj.Object, rule, true); err != nil {
			return nil, object.Errorf("%w", err)
		}
		all = append(all, rule)
	}
	rules := health.NewRules(all)
	for _, object := range objects {
		if ready := rules.Ready[object.Name]; ready.Status != metav1.ConditionTrue {
			return nil, object.Errorf("HealthRule/%s: %s", object.Name, ready.Message)
		}
	}
	return rules, nil
}

func check(input manifest.Input, rules *health.Rules, now time.Time) ([]checked, error) {
	objects, err := manifest.Read(input)
	if err != nil {
		return nil, err
	}
	objects = slices.DeleteFunc(objects, func(o manifest.Object) bool { return o.IsLocal() && o.Validate() != nil })
	whole := make([]*unstructured.Unstructured, len(objects))
	// A CRD in the input tells what a cluster would.
	crds := map[schema.GroupKind]*unstructured.Unstructured{}
	for i, object := range objects {
		if err := object.Validate(); err != nil {
			return nil, err
		}
		if whole[i], err = object.Unstructured(); err != nil {
			return nil, err
		}
		if object.Kind == "CustomResourceDefinition" {
			group, _, _ := unstructured.NestedString(whole[i].Object, "spec", "group")
			kind, _, _ := unstructured.NestedString(whole[i].Object, "spec", "names", "kind")
			crds[schema.GroupKind{Group: group, Kind: kind}] = whole[i]
		}
	}

	results := make([]checked, len(objects))
	for i, obj := range whole {
		gvk := obj.GroupVersionKind()
		judge := health.Judge{Rule: rules.For(gvk.GroupKind())}
		if crd := crds[gvk.GroupKind()]; crd != nil {
			judge.Traits = health.TraitsOf(crd, gvk.Version)
		}
		verdict, rule := judge.Verdict(obj)
		verdict = verdict.At(now)
		results[i] = checked{ObjectRef: objects[i].Ref(), Status: verdict.Status, Reason: verdict.Reason, Message: verdict.Message, Rule: rule}
	}
	return results, nil
}

func (a *app) printChecked(results []checked, output render.Format) error {
	if output != "" {
		encoded, err := render.Encode(output, results)
		fmt.Fprint(a.Out, encoded)
		return err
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
