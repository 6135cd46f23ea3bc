package inventory

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

func helmRelease(t *testing.T, fields string) *unstructured.Unstructured {
	t.Helper()
	return objectOf(t, "helm.toolkit.fluxcd.io/v2", "HelmRelease", fields)
}

func TestHelmReleaseThatLooksAgainIsCurrentOnlyWithNothingNew(t *testing.T) {
	for attempt, want := range map[string]v1alpha1.Status{
		"lastAttemptedRevision: 1.0.0, lastAttemptedConfigDigest: a": v1alpha1.Current,
		"lastAttemptedRevision: 2.0.0, lastAttemptedConfigDigest: a": v1alpha1.InProgress,
		"lastAttemptedRevision: 1.0.0, lastAttemptedConfigDigest: b": v1alpha1.InProgress,
	} {
		inv := Of(helmRelease(t, `status: {observedGeneration: 2, conditions: [{type: Ready, status: Unknown}], `+attempt+`,
			history: [{name: it, chartName: shop, chartVersion: 1.0.0, configDigest: a, status: deployed}]}`))
		if inv.State.Status != want || inv.Standing.Current {
			t.Errorf("%s: %s, and %+v stands", attempt, inv.State.Status, inv.Standing)
		}
	}
}

func TestClaims(t *testing.T) {
	long := strings.Repeat("a", 54)
	for fields, want := range map[string]string{
		"spec: {}":                          "[ns/it]",
		"spec: {targetNamespace: prod}":     "[ns/prod-it]",
		"spec: {kubeConfig: {}}":            "[]",
		"spec: {releaseName: " + long + "}": "[ns/" + long[:40] + "-a3f01b693925]",
		"spec: {releaseName: new, storageNamespace: a}, status: {storageNamespace: b, history: [{name: old}]}": "[a/new b/old]",
	} {
		if got := fmt.Sprint(Claims(helmRelease(t, fields))); got != want {
			t.Errorf("%s: got %s, want %s", fields, got, want)
		}
	}
}

func TestNoValueIsQuoted(t *testing.T) {
	const manifest = `{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {a: SU5TRUNSRVQ=}}`
	for description, want := range map[string]string{
		`Upgrade "it" failed: Secret "login" is invalid: Invalid value: "a \"b\" c": too long`: `Upgrade "it" failed: Secret "login" is invalid: Invalid value: "…": too long`,
		`the webhook denied GIVEN, DEFAULT, INSECRET, SU5TRUNSRVQ= and 123456789`:              `the webhook denied …, …, …, … and …`,
		`Invalid value: 12: it can't be 'x', and isn't`:                                        `Invalid value: …: it can't be '…', and isn't`,
		`patch {"data":{"a":"b"}}: refused`:                                                    `patch …: refused`,
		`got map[a:b] and "unended`:                                                            `got …`,
		`login is in the values too`:                                                           `login is in the values too`,
	} {
		obj := storedRelease(t, fmt.Sprintf(`{"info":{"status":"failed","description":%q},"manifest":%q,
			"config":{"a":[{"b":"GIVEN"}],"pin":123456789,"secret":"login"},"chart":{"values":{"c":"DEFAULT"}}}`, description, manifest))
		obj.SetLabels(map[string]string{"name": "it"})
		if got := inventoryOf(obj).State.Message; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	inv := Of(helmRelease(t, `spec: {values: {a: GIVEN}}, status: {observedGeneration: 2,
		conditions: [{type: Ready, status: "False", message: 'Could not determine the state of ns/it: GIVEN is not "valid"'}]}`))
	if want := `Could not determine the state of ns/it: … is not "…"`; inv.State.Message != want {
		t.Errorf("got %s, want %s", inv.State.Message, want)
	}
}
