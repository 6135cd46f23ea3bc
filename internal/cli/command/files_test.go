package command

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	gocmp "github.com/google/go-cmp/cmp"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/files"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
)

func run(stdin string, args ...string) (stdout, stderr string, code int) {
	var out, errOut strings.Builder
	code = Main(append([]string{"kubectl-rg"}, args...), genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: &out, ErrOut: &errOut})
	return out.String(), errOut.String(), code
}

func succeed(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	out, errOut, code := run(stdin, args...)
	if code != 0 {
		t.Errorf("%v: exit %d: %s", args, code, errOut)
	}
	return out
}

const (
	role    = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: system:reader\n"
	numeric = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: \"0123\"\n  namespace: \"no\"\n"
	clean   = role + "---\n" + numeric

	roleJSON    = `{"apiVersion":"rbac.authorization.k8s.io\/v1","kind":"ClusterRole","metadata":{"name":"system:\u0072eader"}}`
	numericJSON = "{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"ConfigMap\",\n\t\"metadata\": {\"name\": \"0123\", \"namespace\": \"no\"}\n}"

	cleanGroup = `apiVersion: kpt.dev/v1alpha1
kind: ResourceGroup
metadata:
  name: shop
  namespace: "no"
spec:
  descriptor:
    revision: "sha256:069863bf3bf91865"
  resources:
  - group: ""
    kind: ConfigMap
    name: "0123"
    namespace: "no"
  - group: rbac.authorization.k8s.io
    kind: ClusterRole
    name: system:reader
    namespace: ""
`
)

func asUTF16(s string, order binary.AppendByteOrder) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	cleanVerdicts := succeed(t, clean, "check", "-f", "-", "-o", "json")
	for name, input := range map[string]string{
		"clean":              clean,
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"bare CR":            strings.ReplaceAll("---\n"+clean, "\n", "\r"),
		"BOM":                "\ufeff" + clean,
		"a repeated key":     clean + "  namespace: 'no'\n",
		"PowerShell":         asUTF16("\ufeff"+strings.ReplaceAll(clean, "\n", "\r\n"), binary.LittleEndian),
		"UTF-16, big-endian": asUTF16("\ufeff"+clean, binary.BigEndian),
		"empty documents":    "---\n---\n# only this\n---\n" + role + "--- # comment\n" + numeric + "...\n---\n",
		"JSON values":        roleJSON + "\n" + numericJSON,
		"JSON array":         "[" + roleJSON + "," + numericJSON + "]",
		"List":               `{"apiVersion":"v1","kind":"List","items":[` + roleJSON + "," + numericJSON + "]}",
		"typed List":         role + "---\n{apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: '0123', namespace: 'no'}}]}",
		"anchors and merge":  "kind: List\nbase: &m {name: '0123'}\nitems:\n- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: 'system:reader'}}\n- {apiVersion: v1, kind: ConfigMap, metadata: {<<: *m, namespace: 'no'}}",
	} {
		if got := succeed(t, input, "create", "shop", "-f", "-"); got != cleanGroup {
			t.Errorf("%s: create gave:\n%s", name, got)
		}
		if got := succeed(t, input, "check", "-f", "-", "-o", "json"); got != cleanVerdicts || !strings.Contains(got, `"name": "0123"`) {
			t.Errorf("%s: check gave:\n%s", name, got)
		}
		appended := succeed(t, input, "create", "shop", "-f", "-", "--append")
		if again := succeed(t, appended, "create", "shop", "-f", "-", "--append"); again != appended || !strings.HasSuffix(again, "---\n"+cleanGroup) {
			t.Errorf("%s: --append gave:\n%s\nand then:\n%s", name, appended, again)
		}
	}
}

func TestBadInputIsNamedAndNothingIsPrinted(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	for input, want := range map[string]string{
		"apiVersion: v1\nmetadata: {name: a}":                     "document 2: kind is missing",
		"kind: Pod\nmetadata: {name: a}":                          "document 2: apiVersion is missing",
		"apiVersion: v1\nkind: Pod\nmetadata: {generateName: a-}": "document 2: the Pod has generateName",
		"apiVersion: v1\nkind: Pod\nmetadata: text":               "document 2: metadata.name is missing",
		"apiVersion: v1\nkind: Pod\nmetadata: {name: 0123}":       "document 2: metadata.name reads as 83, which is not text; put it in quotes",
		"kind: List\nitems: [{kind: Pod}]":                        "document 2, item 1: apiVersion is missing",
		"Error: release not found":                                "document 2: kind is missing",
		"just words":                                              "document 2: not a Kubernetes object",
		"a: [":                                                    "document 2: yaml:",
		"a:\n\tb: c":                                              "line 7 is indented with a tab",
		"a:\u00a0b\nc: d":                                         "line 6 has a no-break space",
		"```yaml\na: b":                                           "Markdown fence on line 6",
		"apiVersion: v1\nkind: ' Pod'\nmetadata: {name: a}":       `document 2: " Pod" cannot be a kind`,
		"a: &a [*a]":                                              "contains itself",
		asUTF16(clean, binary.LittleEndian):                       "save the file as UTF-8",
		"a: " + strings.Repeat("x", document.MaxObject):           "over the limit of 4 MiB for one object",
		bomb:                                "aliases expand past the limit",
		strings.Repeat(" ", files.MaxInput): "over the limit of 32 MiB",
	} {
		for _, command := range [][]string{{"create", "shop", "--append"}, {"check"}} {
			out, errOut, code := run(role+"---\n"+input, append(command, "-f", "-")...)
			if code != 1 || out != "" || !strings.Contains(errOut, "standard input") || !strings.Contains(errOut, want) {
				t.Errorf("%s of %.40q: exit %d, %q, %q", command[0], input, code, out, errOut)
			}
		}
	}
	if _, errOut, code := run("", "create", "shop", "-f", "-"); code != 1 || !strings.Contains(errOut, "no objects") {
		t.Errorf("an empty pipe must not make an empty group: exit %d, %s", code, errOut)
	}
}

func writeFiles(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestCreateLeavesOutWhatIsNoMember(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"a.yaml":             "# Who may read.\n" + role + "---\n" + role,
		"deep/b.YML":         numeric,
		"kustomization.yaml": "resources: [a.yaml]",
		"kpt.yaml":           "{apiVersion: kpt.dev/v1, kind: Kptfile, metadata: {name: p}}",
		"local.yaml":         "{apiVersion: v1, kind: ConfigMap, metadata: {name: l, annotations: {config.kubernetes.io/local-config: 'true'}}}",
		"self.yaml":          cleanGroup,
		"README.md":          "not YAML: [",
		".git/x.yaml":        "not YAML: [",
	})
	if got := succeed(t, "", "create", "shop", "-R", "-f", dir); got != cleanGroup {
		t.Errorf("got:\n%s", got)
	}
	if got, want := succeed(t, "", "create", "shop", "-R", "-f", dir, "--append"), "# Who may read.\n"+role+"---\n"+clean+"---\n"+cleanGroup; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	const inventory = "---\n{apiVersion: kpt.dev/v1alpha1, kind: ResourceGroup, metadata: {name: a, labels: {cli-utils.sigs.k8s.io/inventory-id: id}}}"
	if got := succeed(t, clean+inventory, "create", "shop", "-f", "-"); got != cleanGroup {
		t.Errorf("with kpt's inventory:\n%s", got)
	}
	got := succeed(t, "", "create", "shop", "-f", dir, "-n", "prod", "--subgroup", "infra/db")
	if strings.Contains(got, "0123") || !strings.Contains(got, "  namespace: prod\n") || !strings.Contains(got, "subgroups:\n  - name: db\n    namespace: infra\n") {
		t.Errorf("without -R:\n%s", got)
	}
}

func TestJSONMayEscapeAnEmoji(t *testing.T) {
	succeed(t, strings.Replace(roleJSON, `"name"`, `"annotations":{"a":"\ud83d\ude00"},"name"`, 1), "create", "shop", "-f", "-", "--append")
}

func TestCreateDoesNotDeadlockASyncOfArgoCD(t *testing.T) {
	object := func(name, annotation string) string {
		return "---\n{apiVersion: batch/v1, kind: Job, metadata: {name: " + name + ", annotations: {argocd.argoproj.io/" + annotation + "}}}\n"
	}
	hook := object("smoke", "hook: PostSync, argocd.argoproj.io/sync-wave: '9'")
	for input, wave := range map[string]string{
		object("a", "sync-wave: '2'") + object("b", "sync-wave: '-1'") + hook: `"2"`,
		object("a", "sync-wave: '-2'") + object("b", "sync-wave: '-1'"):       `"-1"`,
		object("a", "sync-wave: '-2'") + hook + "---\n" + role:                "",
	} {
		got := succeed(t, input, "create", "shop", "-f", "-")
		if found := regexp.MustCompile(`sync-wave: (.*)|$`).FindStringSubmatch(got)[1]; found != wave || strings.Contains(got, "smoke") {
			t.Errorf("want the wave %s and no hook, got:\n%s", wave, got)
		}
	}
}

func TestAppendLeavesEachDocumentAsItWasWritten(t *testing.T) {
	const written = "# A comment\nkind:   'Job'\napiVersion: batch/v1\nmetadata: {name: a}\nspec:\n  ttlSecondsAfterFinished: 30\n  script: >\n    one \\\n      two\n  mode: 0644\n"
	out, errOut, code := run(written+"---\n"+role, "create", "shop", "-f", "-", "--append")
	if code != 0 || !strings.HasPrefix(out, written+"---\n"+role+"---\n") || !strings.Contains(errOut, "warning: short ttlSecondsAfterFinished on Job/a (30s)") {
		t.Errorf("exit %d, %s:\n%s", code, errOut, out)
	}
}

func TestCreateTakesLabelsAndAnnotationsAndCarriesIgnoreOver(t *testing.T) {
	got := succeed(t, role+"  annotations: {rgstatus.dev/ignore: true}", "create", "shop", "-f", "-",
		"--label", "team=a", "--annotation", "note=a=b, c", "--annotation", "rgstatus.dev/ignore-members=Job/x")
	if want := `metadata:
  annotations:
    note: a=b, c
    rgstatus.dev/ignore-members: ClusterRole.rbac.authorization.k8s.io/system:reader,
      Job/x
  labels:
    team: a
`; !strings.Contains(got, want) {
		t.Errorf("got:\n%s", got)
	}
	for flag, want := range map[string]string{
		"--label=team": "use KEY=VALUE", "--label=team=a b": "a valid label", "--annotation=a b=c": "name part", "--annotation=rgstatus.dev/fail-after=5": "use a duration",
	} {
		if out, errOut, code := run(role, "create", "shop", "-f", "-", flag); code != 1 || out != "" || !strings.Contains(errOut, want) {
			t.Errorf("%s: exit %d, %s", flag, code, errOut)
		}
	}
}

func TestFluxKustomizationInAFileOfThatNameIsAMember(t *testing.T) {
	dir := writeFiles(t, map[string]string{"kustomization.yaml": "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}}"})
	if got := succeed(t, "", "create", "shop", "-f", dir); !strings.Contains(got, "name: apps") {
		t.Errorf("got:\n%s", got)
	}
}

func TestCheckGoesByACRDWhereverItIsInTheInput(t *testing.T) {
	const (
		widget = "{apiVersion: x.test/v1, kind: Widget, metadata: {name: a}}\n---\n"
		crd    = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: w}, spec: {group: x.test, names: {kind: Widget},
  versions: [{name: v1, additionalPrinterColumns: [{jsonPath: '.status.conditions[?(@.type=="Ready")].status'}]}]}}` + "\n---\n"
	)
	for input, want := range map[string]bool{widget: false, widget + crd: true, crd + widget: true} {
		if got := succeed(t, input, "check", "-f", "-"); strings.Contains(got, "NoStatus") != want {
			t.Errorf("%s gave:\n%s", input, got)
		}
	}
}

func TestCreatePutsTheGroupWhereItsMembersAre(t *testing.T) {
	const inProd, inDB, inNone = "---\n{apiVersion: v1, kind: Service, metadata: {name: a, namespace: prod}}\n", "---\n{apiVersion: v1, kind: Service, metadata: {name: a, namespace: db}}\n",
		"---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}}\n"
	for _, c := range []struct{ manifests, flag, namespace, advice string }{
		{inProd + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: prod}}", "", "prod", ""},
		{inNone, "", "", ""},
		{inProd + inNone, "", "", "choose the group's with -n"},
		{inProd + inDB, "", "", "choose the group's with -n"},
		{inProd + inDB, "prod", "prod", "kubectl annotate namespace db rgstatus.dev/allow-groups-from=prod"},
	} {
		out, advice, code := run(c.manifests, "create", "shop", "-f", "-", "--namespace="+c.flag)
		var group v1alpha1.ResourceGroup
		if err := yaml.Unmarshal([]byte(out), &group); err != nil || code != 0 || group.Namespace != c.namespace || !strings.Contains(advice, c.advice) || (advice == "") != (c.advice == "") {
			t.Errorf("%s gives exit %d:\n%s%s", c.manifests, code, out, advice)
		}
	}
}

func TestFunctionUpdatesTheGroupThatIsThere(t *testing.T) {
	got := succeed(t, `apiVersion: config.kubernetes.io/v1
kind: ResourceList
functionConfig: {apiVersion: v1, kind: ConfigMap, metadata: {name: fn}, data: {name: shop}}
items:
- {apiVersion: v1, kind: Service, metadata: {name: new}}
- apiVersion: kpt.dev/v1alpha1
  kind: ResourceGroup
  metadata: {name: shop, labels: {team: kept}}
  spec: {resources: [{name: old}]}
`)
	if !strings.Contains(got, "sha256:") || strings.Count(got, "kind: ResourceGroup") != 1 || strings.Count(got, "name: new") != 2 || strings.Contains(got, "old") || !strings.Contains(got, "kept") {
		t.Errorf("got:\n%s", got)
	}
}

func TestCheckTriesARule(t *testing.T) {
	const rule = "{apiVersion: rgstatus.dev/v1alpha1, kind: HealthRule, metadata: {name: mine}, spec: {group: x.test, "
	dir := writeFiles(t, map[string]string{"good": rule + "current: 'false', message: status.why}}", "bad": rule + "current: '('}}", "typo": rule + "healthy: a}}"})
	widget := "{apiVersion: x.test/v1, kind: Widget, metadata: {name: a, namespace: b}, status: {why: cold}}"

	var got []map[string]string
	if err := json.Unmarshal([]byte(succeed(t, widget, "check", "-f", "-", "--rules", dir+"/good", "-o", "json")), &got); err != nil {
		t.Fatal(err)
	}
	if diff := gocmp.Diff([]map[string]string{{
		"group": "x.test", "kind": "Widget", "namespace": "b", "name": "a", "status": "InProgress", "reason": "RuleMatched", "message": "cold", "rule": "HealthRule/mine",
	}}, got); diff != "" {
		t.Error(diff)
	}
	for file, want := range map[string]string{"bad": "bad, document 1: HealthRule/mine: spec.current: 1:2", "typo": `unknown field "spec.healthy"`} {
		if _, errOut, code := run(widget, "check", "-f", "-", "--rules", dir+"/"+file); code != 1 || !strings.Contains(errOut, want) {
			t.Errorf("%s: exit %d, %s", file, code, errOut)
		}
	}
}

func TestCheckExplainsWhatAnObjectShowsByItself(t *testing.T) {
	for object, want := range map[string]string{
		"v1, kind: Pod, status: {phase: Failed, reason: Evicted, message: no disk}":                                       "Failed .*Evicted, no disk",
		"apps/v1, kind: Deployment, status: {conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate}]}": "InProgress .*FailedCreate",
	} {
		if got := succeed(t, "{metadata: {name: a}, apiVersion: "+object+"}", "check", "-f", "-"); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s: %s", object, got)
		}
	}
}

func TestCheckCanGate(t *testing.T) {
	const rule = "{apiVersion: rgstatus.dev/v1alpha1, kind: HealthRule, metadata: {name: mine}, spec: {group: x.test, kind: Policies, current: status.ok, message: status.why}}"
	dir := writeFiles(t, map[string]string{"rule": rule})
	for object, want := range map[string]string{
		"kind: Policy, status: {ok: true}":  "0 .*Current",
		"kind: Policy, status: {ok: false}": "1 .*InProgress.*spec.message: no such key: why",
		"kind: Widget":                      "0 .*warning: no object was judged by HealthRule/mine",
		"kind: List, items: []":             "1 .*holds no objects",
	} {
		out, errOut, code := run("{apiVersion: x.test/v1, metadata: {name: a}, "+object+"}", "check", "-f", "-", "--rules", dir+"/rule", "--exit-code")
		if got := fmt.Sprint(code, " ", out, errOut); !regexp.MustCompile("(?s)^" + want).MatchString(got) {
			t.Errorf("%s: %s", object, got)
		}
	}
}

func TestStampFollowsTheManifestsButNotTheDataOfSecrets(t *testing.T) {
	stamp := func(kind, value string) string {
		out, _, _ := run("{apiVersion: v1, kind: "+kind+", metadata: {name: a}, data: {key: "+value+"}}", "create", "shop", "-f", "-")
		return regexp.MustCompile(`revision: "sha256:\w+"`).FindString(out)
	}
	if a := stamp("ConfigMap", "a"); a == "" || a == stamp("ConfigMap", "b") || stamp("Secret", "a") != stamp("Secret", "b") {
		t.Errorf("got %q", a)
	}
	if got := succeed(t, clean, "create", "shop", "-f", "-", "--stamp=false"); strings.Contains(got, "descriptor") {
		t.Errorf("got:\n%s", got)
	}
}
