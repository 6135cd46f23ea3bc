//go:build !race

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// action runs action.yml's step as a runner would, and returns its log and outputs, the job's summary and its exit code.
func (w *world) action(inputs map[string]string) (log, summary string, code int) {
	w.Helper()
	script, file := w.actionStep(inputs)
	log, code = w.shell(script)
	return log + w.succeed("cat "+file+".output || true"), w.succeed("cat " + file), code
}

// actionStep returns the step's script, and the file of the job's summary. Its outputs go to a file beside that.
func (w *world) actionStep(inputs map[string]string) (_, summaryFile string) {
	w.Helper()
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	w.must(yaml.Unmarshal([]byte(w.succeed("cat action.yml")), &action))
	step, file := action.Runs.Steps[len(action.Runs.Steps)-1], filepath.Join(w.TempDir(), "summary")
	if strings.Contains(step.Run, "${{") {
		w.Fatal("an input would become shell")
	}
	script := []string{"touch", file, "&& export GITHUB_ACTION_PATH=$PWD GITHUB_STEP_SUMMARY=" + file, "GITHUB_OUTPUT=" + file + ".output", "RUNNER_TEMP=" + filepath.Dir(file)}
	for variable, expression := range step.Env {
		name := strings.TrimSuffix(strings.TrimPrefix(expression, "${{ inputs."), " }}")
		script = append(script, variable+"="+report.Quote(cmp.Or(inputs[name], action.Inputs[name].Default)))
	}
	return strings.Join(append(script, `HELM_BIN="$(hack/tool.sh helm-4)" HELM_CACHE_HOME=`+w.TempDir()+` HELM_CONFIG_HOME=`+w.TempDir()+` HELM_DATA_HOME=`+w.TempDir()+` &&`, step.Run), " "), file
}

func TestActionWritesTheSummaryAndKeepsInputsText(t *testing.T) {
	w := newWorld(t)
	w.configMap("a")
	w.job("migrate", "", localcluster.JobFailed)
	file := filepath.Join(w.TempDir(), "my app.yaml")
	w.must(os.WriteFile(file, []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"), 0o600))
	if log, summary, code := w.action(map[string]string{"namespace": w.ns, "targets": "configmap/a", "files": file + "\r\n"}); code != 0 || strings.Count(summary, "### ✓") != 2 {
		t.Errorf("exit %d:\n%s", code, log)
	}
	if log, summary, code := w.action(map[string]string{"namespace": w.ns, "targets": "configmap/a\njob/migrate"}); code != 1 || !strings.Contains(summary, "BackoffLimitExceeded") ||
		!strings.Contains(log, "exit-code=1\nresult=Failed\nverdict<<") {
		t.Errorf("exit %d:\n%s", code, log)
	}
	w.must(os.WriteFile(file, []byte("{apiVersion: v1, kind: Gadget, metadata: {name: a}}"), 0o600))
	if log, summary, code := w.action(map[string]string{"command": "preflight", "files": file}); code != 1 || !strings.Contains(summary, "**will block:** `"+file+":1`") {
		t.Errorf("exit %d:\n%s", code, log)
	}
	marker := filepath.Join(w.TempDir(), "ran")
	for _, input := range []string{"command", "args", "offline", "targets", "files", "kustomize", "namespace", "timeout", "stable-for", "strict", "tail"} {
		inputs := map[string]string{"namespace": w.ns, "targets": "configmap/a", "timeout": "0"}
		inputs[input] = fmt.Sprintf("--help \"; touch %[1]s; `touch %[1]s` $(touch %[1]s) '", marker)
		log, _, code := w.action(inputs)
		if _, err := os.Stat(marker); err == nil || code == 0 {
			t.Fatalf("%s: exit %d, and %v:\n%s", input, code, err, log)
		}
	}
}

func TestActionRunsHelm(t *testing.T) {
	w := newWorld(t)
	stage, marker := w.stage(), filepath.Join(w.TempDir(), "ran")
	inputs := func(image string) map[string]string {
		return map[string]string{"command": "helm", "namespace": w.ns, "args": "upgrade --install" + chart + " --rollback-on-failure \\\r\n" +
			"  --description 'one $(touch " + marker + ") word'\n--set image=" + image}
	}
	check := map[string]string{"command": "preflight", "namespace": w.ns, "args": "shop " + w.chartOf(shopChart()) + " --set hook=pre-install"}
	if log, summary, code := w.action(check); code != 1 || !strings.Contains(summary, "**will block:** `shop/templates/migrate.yaml`") {
		t.Errorf("exit %d:\n%s", code, log)
	}
	if log, summary, code := w.action(inputs("good")); code != 0 || !strings.HasPrefix(summary, "### ✓ `helm/shop`") || !strings.Contains(log, "result=Passed") {
		t.Errorf("exit %d:\n%s", code, log)
	}
	w.expectExit(0, w.helm(4)+"history shop", "one $(touch "+marker+") word")

	// A runner cancels a job with a signal to the step's own process.
	script, summary := w.actionStep(inputs("slow"))
	pid := filepath.Join(w.TempDir(), "pid")
	output, exit := w.background("bash -c " + report.Quote("echo $$ >"+pid+" && "+script))
	stage.awaitPod("web", "slow")
	w.succeed("kill -TERM $(cat " + pid + ")")
	w.expectEnd(output, exit, 143, "Rollback was a success")
	w.contains(w.succeed("cat "+summary+" "+summary+".output"), "It has been undone", "result=Interrupted")

	for args, want := range map[string]string{" ": "needs args", "install 'shop": "not closed"} {
		if log, _, code := w.action(map[string]string{"command": "helm", "args": args}); code != 3 || !strings.Contains(log, want) {
			t.Errorf("%q: exit %d:\n%s", args, code, log)
		}
	}
}
