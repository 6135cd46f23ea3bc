package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// helmPlugin installs the plugin under test for a Helm, and returns the command `helm rg`.
func (w *world) helmPlugin(helm string) string {
	w.Helper()
	plugins := w.TempDir()
	w.succeed(fmt.Sprintf("mkdir %[1]s/rg && cp plugin.yaml %[1]s/rg && ln -s %[2]q %[1]s/rg/bin", plugins, bin))
	return "env HELM_PLUGINS=" + plugins + " " + helm + "rg --rg-fail-after=1s "
}

// standIn returns a command in which helm-rg stands in for a Helm.
func (w *world) standIn(helm string) string {
	w.Helper()
	words, link := strings.Fields(helm), filepath.Join(w.TempDir(), "helm-rg")
	w.must(os.Symlink(filepath.Join(bin, "kubectl-rg"), link))
	return strings.Replace(helm, words[4], "HELM_BIN="+words[4]+" "+link, 1) + "--rg-fail-after=1s "
}

func atomicFlag(major int) string {
	return map[int]string{3: " --atomic", 4: " --rollback-on-failure"}[major]
}

// expectEnd waits for a command in the background, and checks its exit code and its output.
func (w *world) expectEnd(output func() string, exit func() int, code int, want ...string) {
	w.Helper()
	if got := exit(); got != code {
		w.Fatalf("exit %d, want %d:\n%s", got, code, output())
	}
	w.contains(output(), want...)
}

func (w *world) awaitOutput(output func() string, want ...string) {
	w.Helper()
	w.eventually(patience, func() string { return lacks(output(), want...) })
}

// chartOf writes a chart with some files, and returns its folder.
func (w *world) chartOf(files map[string]string) string {
	w.Helper()
	dir := w.TempDir()
	files["Chart.yaml"] = "{apiVersion: v2, name: shop, version: 1.0.0}"
	for name, content := range files {
		w.must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		w.must(os.WriteFile(filepath.Join(dir, name), []byte(strings.NewReplacer("$NS", w.ns, "\t", " ").Replace(content)), 0o600))
	}
	return dir
}

func TestHelmPluginEndsAHopelessRolloutAndKeepsTheHistoryRight(t *testing.T) {
	withEachHelm(t, func(w *world, helm string, major int) {
		w.stage()
		rg := w.helmPlugin(helm)
		upgrade, atomic := rg+"upgrade --install"+chart+" --timeout 10m --set image=", atomicFlag(major)
		const cause = "ImagePullBackOff"

		w.expectExit(1, upgrade+"missing1"+atomic, cause, "uninstalled")
		w.expectHistory("")
		if output := w.expectExit(1, upgrade+"missing2 --wait", cause); strings.Contains(output, "pending-") {
			w.Errorf("a cancelled Helm is not pending:\n%s", output)
		}
		// Helm refuses the name, and the release that has it is not this command's to undo.
		w.expectExit(1, rg+"install"+chart+atomic, "still in use")
		w.expectHistory("failed")
		w.expectExit(1, upgrade+"missing3"+atomic, cause, "nothing to roll back to")
		w.expectExit(0, upgrade+"good1"+atomic, "helm/shop is ready")
		w.expectExit(1, upgrade+"missing4 --wait", cause)
		// It must not go back to the revision before, which has failed too.
		w.expectExit(1, upgrade+"missing5"+atomic, cause, "rollback shop 3", "Rollback was a success")
		w.expectHistory("failed superseded superseded failed failed deployed")
		w.expectExit(1, upgrade+"missing6", cause, "STATUS: deployed")
		w.expectExit(0, rg+"rollback shop 6 --wait", "is ready")
	})
}

func TestHelmPluginShowsWhatAHookDoes(t *testing.T) {
	withEachHelm(t, func(w *world, helm string, _ int) {
		stage := w.stage()
		link, through := w.link()
		link.inject(serveLog("no such column\n::error::is text\n"))
		install := w.helmPlugin(helm) + "upgrade --install" + chart + through + " --timeout 10m --set fillers=9,image=good,hookPolicy=hook-failed,hook=pre-install,jobImage=slow"

		output, exit := w.background(install)
		w.awaitOutput(output, "Job/migrate > no such column\n")
		stage.endJob(localcluster.JobFailed)
		w.expectEnd(output, exit, 1, "Job/migrate", "  > no such column")
		if strings.Contains(output(), "\n::") || strings.Count(output(), "NotApplied") > 1 {
			w.Errorf("a log must stay text, and what was not applied is no news:\n%s", output())
		}
	})
}

func TestHelmPluginKeepsHelmsWait(t *testing.T) {
	withEachHelm(t, func(w *world, helm string, major int) {
		noWait := map[int]string{3: " --wait=false", 4: " --wait=hookOnly"}[major]
		output, exit := w.background(w.helmPlugin(helm) + "install" + chart + atomicFlag(major) + noWait + " --set hook=post-install,image=good")
		w.awaitOutput(output, "helm/shop: 1/3 ready; Deployment/web")
		w.expectExit(1, "kubectl -n $NS get job migrate", "NotFound")
		w.stage()
		w.expectEnd(output, exit, 0, "is ready")
	})
}

func TestHelmPluginRollsBackAWorkloadThatIsDownAtItsTimeout(t *testing.T) {
	w := newWorld(t)
	w.stage()
	// Helm 3 is satisfied with no Pod at all, if one may be unavailable.
	upgrade := w.standIn(w.helm(3)) + "upgrade --install" + chart + " --atomic --set maxUnavailable=1,image="
	w.succeed(upgrade + "good")
	w.expectExit(1, upgrade+"slow --timeout 10s", "STATUS: deployed", "has no ready Pod after 10s", "Rollback was a success")
	w.expectHistory("superseded superseded deployed")
}

func TestHelmPluginLetsAJobEndBeforeItRollsBack(t *testing.T) {
	t.Parallel()
	// Helm 3 is satisfied with no Pod at all, if one may be unavailable.
	for name, values := range map[string]string{"while Helm waits": "maxUnavailable=0", "after Helm": "maxUnavailable=1"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			stage, helm := w.stage(), w.helm(3)
			w.succeed(helm + "install" + chart + " --set image=good")
			output, exit := w.background(w.standIn(helm) + "upgrade" + chart + " --atomic --rg-fail-after=10s --set image=missing,job=true,jobImage=slow," + values)
			w.awaitOutput(output, "letting Job/migrate end first")
			stage.endJob(localcluster.JobComplete)
			w.expectEnd(output, exit, 1, "Rollback was a success")
		})
	}
}

func TestHelmPluginLeavesAHookRunningAtASecondSignal(t *testing.T) {
	w := newWorld(t)
	stage, helm, pid := w.stage(), w.helm(4), filepath.Join(w.TempDir(), "pid")
	w.succeed(helm + "install" + chart + " --set image=good")
	output, exit := w.background("bash -c 'echo $$ >" + pid + " && exec " + w.standIn(helm) + "upgrade" + chart + " --rollback-on-failure --set image=good,hook=post-upgrade,jobImage=slow'")
	stage.awaitPod("migrate", "slow")
	interrupt := "kill -INT $(cat " + pid + ")"
	w.succeed(interrupt)
	w.awaitOutput(output, "for the hook Job/migrate to end")
	w.succeed(interrupt)
	w.expectEnd(output, exit, 4, "It has not been undone", "rollback shop 1")
	w.expectHistory("deployed failed")
	w.succeed("kubectl -n $NS get job migrate")
}

func TestHelmPluginIsInterruptedWithTheHelmThatStartedIt(t *testing.T) {
	withEachHelm(t, func(w *world, helm string, _ int) {
		w.stage()
		rg := w.helmPlugin(helm)
		w.succeed(rg + "install" + chart + " --set image=good")
		// A CI system may signal only the helm that has started the plugin.
		output, _ := w.background(`bash -c '` + rg + "upgrade" + chart + ` --atomic --set image=slow &
			until kubectl -n $NS get deploy web -o yaml | grep -q "image: slow"; do sleep 0.1; done; kill -TERM $!'`)
		w.awaitOutput(output, "Interrupted:", "Rollback was a success")
		w.expectHistory("superseded failed deployed")
	})
}

func TestHelmPluginLeavesTheRestToHelm(t *testing.T) {
	withEachHelm(t, func(w *world, helm string, _ int) {
		w.stage()
		rg := w.helmPlugin(helm)
		for _, args := range []string{"version", "template" + chart, "list", "show chart test/e2e/testdata/chart"} {
			if ours, theirs := w.succeed(rg+args), w.succeed(helm+args); ours != theirs {
				w.Errorf("%s: got %s, want %s", args, ours, theirs)
			}
		}
		w.expectExit(0, rg+"--help", "--rg-stable-for", "4 failed and so did its rollback")
		w.expectExit(0, rg+"upgrade --help", "--reuse-values", "--rg-stable-for")
		w.expectExit(0, rg+"install --dry-run"+chart, "kind: Deployment")
		w.expectExit(1, rg+"upgrade --install --atomic shop ./none", "none")
		w.expectExit(2, rg+"--description install upgrade --install"+chart+" --timeout 1s", "… Deployment/web")
		w.succeed(helm + "uninstall shop --keep-history")
		w.expectExit(2, rg+"install --replace"+chart+" --timeout 1s", "revision 2")
		w.expectExit(3, rg+"install"+chart+" --kube-context none", "nothing was deployed")

		// It must not run itself, and so looks for helm on the PATH.
		w.expectExit(3, "env HELM_BIN=helm-rg PATH=/none "+bin+"/kubectl-rg helm version", `"helm": executable file not found`)

		// As helmfile's helmBinary, it gets Helm's global flags too.
		out := filepath.Join(w.TempDir(), "out")
		w.expectExit(0, `echo "image: good" | `+w.standIn(helm)+"--kube-context local upgrade -f - -o json --install"+chart+" >"+out, "is ready")
		var release struct{ Name string }
		if err := json.Unmarshal([]byte(w.succeed("cat "+out)), &release); err != nil || release.Name != "shop" {
			w.Errorf("the output is not Helm's: %v", err)
		}
	})
}

func TestHelmPluginTakesAnyChartAndAnyName(t *testing.T) {
	withEachHelm(t, func(w *world, helm string, _ int) {
		w.stage()
		rg := w.standIn(helm)
		hooks := w.chartOf(map[string]string{"templates/job.yaml": `{apiVersion: batch/v1, kind: Job, metadata: {name: seed, annotations: {helm.sh/hook: post-install}},
			spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: good}]}}}}`})
		crds := w.chartOf(map[string]string{"crds/widget.yaml": `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.$NS.test},
			spec: {group: $NS.test, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, ` + anySchema + `}]}}`})
		w.expectExit(0, rg+"install hooks "+hooks, "helm/hooks is ready")
		w.expectExit(0, rg+"install crds "+crds, "helm/crds is ready")
		w.expectExit(0, rg+"install --generate-name "+w.chartOf(map[string]string{}), "it lists no objects")
		named := rg + "install test/e2e/testdata/chart --atomic --name-template '{{ lower \"SHOP\" }}' --set image="
		w.expectExit(1, named+"missing", "ImagePullBackOff", `release "shop" uninstalled`)
		w.expectExit(0, named+"good", "helm/shop is ready")
	})
}

func TestHelmPluginWritesItsVerdictToFiles(t *testing.T) {
	w := newWorld(t)
	w.stage()
	dir := w.TempDir()
	upgrade := w.standIn(w.helm(4)) + "upgrade --install" + chart + fmt.Sprintf(" --rollback-on-failure --rg-json %[1]s/v.json --rg-markdown=%[1]s/v.md --set image=", dir)
	expect := func(want string) {
		w.Helper()
		var verdicts []report.Report
		w.must(json.Unmarshal([]byte(w.succeed("cat "+dir+"/v.json")), &verdicts))
		if v := verdicts[0]; fmt.Sprint(v.Target, " ", v.Result, " ", *v.ExitCode, " ", v.Undone) != want {
			w.Errorf("got %+v, want %s", v, want)
		}
	}
	w.expectExit(3, upgrade+"good --rg-json "+dir+"/none/v.json", "Helm was not run")
	w.expectExit(3, upgrade+"good --rg-stable-for 5m", "must be shorter than the timeout")
	w.expectHistory("")
	expect(" Unknown 3 false")
	w.expectExit(0, upgrade+"good --rg-stable-for 1s")
	expect("helm/shop Passed 0 false")
	w.expectExit(1, upgrade+"missing")
	expect("helm/shop Failed 1 true")
	w.contains(w.succeed("cat "+dir+"/v.md"), "### ✓ `helm/shop`", "### ✗ `helm/shop`", "ImagePullBackOff", "It has been undone")
}

func TestHelmPluginWaitsForStability(t *testing.T) {
	w := newWorld(t)
	w.stage()
	output, exit := w.background(w.standIn(w.helm(4)) + "install" + chart + " --wait --rg-stable-for 4m --set image=good")
	w.awaitOutput(output, "STATUS: deployed", "helm/shop: 3/3 ready; it must stay so for 4m0s")
	web := w.awaitObject("apps/v1", "Deployment", "web")
	w.setStatus(web, localcluster.DeadlineExceeded(web.GetGeneration()))
	w.expectEnd(output, exit, 1, "ProgressDeadlineExceeded")
}

func TestHelmPluginExplainsARollbackThatFails(t *testing.T) {
	withEachHelm(t, func(w *world, helm string, major int) {
		w.stage()
		upgrade := w.standIn(helm) + "upgrade --install" + chart + atomicFlag(major)
		w.succeed(upgrade + " --set image=good,hook=pre-rollback,jobImage=failing")
		output := w.expectExit(4, upgrade+" --set image=missing", "ImagePullBackOff", "The rollback has failed too:", "Job/migrate", "BackoffLimitExceeded", "is pending-rollback")
		// The next deploy names the same way out, and that works.
		w.expectExit(1, upgrade+" --set image=good", "another operation", "free the release with: ")
		_, free, _ := strings.Cut(output, "free the release with: helm ")
		w.succeed(helm + strings.Split(free, "\n")[0])
		w.expectExit(0, upgrade+" --set image=good")
	})
}

func TestHelmPluginUninstallWaitsUntilTheMembersAreGone(t *testing.T) {
	withEachHelm(t, func(w *world, helm string, _ int) {
		w.stage()
		rg := w.standIn(helm)
		w.succeed(helm + "install" + chart + " --set image=good,extra=held")
		held := w.awaitObject("v1", "ConfigMap", "held")
		w.patch(held, `{"metadata":{"finalizers":["example.com/hold"]}}`)
		output, exit := w.background(rg + "delete shop")
		w.awaitOutput(output, `release "shop" uninstalled`, "ConfigMap/held is left")
		w.patch(held, `{"metadata":{"finalizers":null}}`)
		w.expectEnd(output, exit, 0, "helm/shop is gone")

		w.expectExit(1, rg+"uninstall shop", "not found")
		w.expectExit(0, rg+"uninstall shop --ignore-not-found")
		w.succeed(helm + "install" + chart + " --set image=good,hook=pre-delete,jobImage=failing")
		w.expectExit(1, rg+"uninstall shop", "✗ Job/migrate", "BackoffLimitExceeded")
	})
}

// Helm before 3.13 cannot label a revision, so the wrapper only watches.
func TestOldestHelm(t *testing.T) {
	w := newWorld(t)
	w.stage()
	helm := w.helm(localcluster.OldestHelm)
	rg := w.helmPlugin(helm)
	w.expectExit(0, strings.Replace(rg, "rg --rg-fail-after=1s", "plugin list", 1), `Put "rg" before`)
	w.expectExit(0, rg+"install"+chart+" --set image=good", "helm/shop is ready")
	w.expectExit(1, rg+"upgrade"+chart+" --atomic --timeout 10s --set image=missing", "ImagePullBackOff", "has been rolled back")
	w.expectHistory("superseded failed deployed")
	w.expectExit(0, waitShop)
	w.expectExit(1, rg+"upgrade"+chart+" --set image=missing", "ImagePullBackOff")
	w.expectExit(0, rg+"uninstall shop", "helm/shop is gone")
}
