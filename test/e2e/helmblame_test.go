package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// This file tests that a verdict is about the right revision, and about what that has changed.

func TestHelmPluginLeavesAReleaseAloneOnceItIsOvertaken(t *testing.T) {
	withEachHelm(t, func(w *world, helm string, major int) {
		w.stage()
		ours, theirs := w.standIn(helm)+"upgrade"+chart+" --rg-fail-after=1h", helm+"upgrade"+chart
		w.succeed(helm + "install" + chart + " --set image=good1")

		// Ours is good, and waits for a Job. Theirs is bad.
		output, exit := w.background(ours + atomicFlag(major) + " --rg-fail-after=0s --set image=good2,job=true,jobImage=slow")
		w.awaitOutput(output, "STATUS: deployed")
		w.succeed(theirs + " --set image=missing")
		w.expectEnd(output, exit, 3, "revision 3 has been deployed over it")
		w.expectHistory("superseded superseded deployed")

		output, exit = w.background(ours + " --set image=missing4")
		w.awaitOutput(output, "STATUS: deployed")
		w.succeed(theirs + " --set image=good5")
		w.expectEnd(output, exit, 3, "revision 5 has been deployed over it")

		output, exit = w.background(ours + " --set image=missing6")
		w.awaitOutput(output, "STATUS: deployed")
		w.succeed(helm + "uninstall shop")
		w.expectEnd(output, exit, 3, "has been uninstalled")
	})
}

func TestHelmPluginDoesNotTakeAnEarlierDeployForItsOwn(t *testing.T) {
	withEachHelm(t, func(w *world, helm string, major int) {
		w.stage()
		w.succeed(helm + "install" + chart + " --set image=good1")
		// Helm is held up until it can read its values.
		values := filepath.Join(w.TempDir(), "values")
		w.succeed("mkfifo " + values)
		output, exit := w.background(w.standIn(helm) + "upgrade" + chart + atomicFlag(major) + " -f " + values)
		pipe, err := os.OpenFile(values, os.O_WRONLY, 0)
		w.must(err)
		w.succeed(helm + "upgrade" + chart + " --wait --set image=good2")
		_, err = pipe.WriteString("image: missing")
		w.must(errors.Join(err, pipe.Close()))
		w.expectEnd(output, exit, 1, "revision 3", "ImagePullBackOff", "rollback shop 2")
	})
}

func TestHelmPluginJudgesOnlyWhatTheRevisionHasTouched(t *testing.T) {
	w := newWorld(t)
	stage, helm := w.stage(), w.helm(3)
	// Helm 3 is satisfied with no Pod at all, if one may be unavailable.
	release := chart + " --set worker=missing,image="
	upgrade := w.standIn(helm) + "upgrade --atomic" + release
	w.succeed(helm + "install" + release + "good1")
	stage.awaitPod("worker", "missing")
	w.expectExit(1, waitShop+" --fail-after 1s")

	const older = "this fault is older than the revision"
	w.expectExit(0, upgrade+"good2", "Deployment/worker", "ImagePullBackOff", older)
	w.expectExit(1, waitShop+" --fail-after 1s", older)
	w.expectExit(1, upgrade+"good3 --rg-strict", older)
	// Trying again changes nothing, and so mends nothing.
	w.expectExit(1, upgrade+"good3", older)
	w.expectHistory("superseded superseded superseded deployed")

	w.expectExit(1, upgrade+"good3,workerSetting=new", "ImagePullBackOff", "Rollback was a success")
}

func TestHelmPluginFailsASecondTryOfAChartThatRendersSomethingNew(t *testing.T) {
	withEachHelm(t, func(w *world, helm string, _ int) {
		stage := w.stage()
		// Each has a folder of its own, as a pipeline's checkout does.
		shop := func(secret string) string {
			return " shop " + w.chartOf(map[string]string{
				"templates/secret.yaml": `{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {` + secret + `: "{{ randAlpha 9 }}"}}`,
				"templates/web.yaml":    strings.Replace(workload("", ""), "image: web", "image: missing", 1),
			})
		}
		w.succeed(helm + "install" + shop("token"))
		stage.awaitPod("web", "missing")
		w.expectExit(1, waitShop+" --fail-after 1s")

		const older = "this fault is older than the revision"
		w.expectExit(1, w.standIn(helm)+"upgrade"+shop("token"), older)
		w.expectExit(0, w.standIn(helm)+"upgrade"+shop("key"), older)
		w.expectExit(0, w.standIn(helm)+"upgrade"+shop("key")+" --set a=b", older)
	})
}

// upgradeBesideStartingWorker starts an upgrade that does not touch a worker which is not ready yet. Once the output has a line,
// it makes that worker ready.
func (w *world) upgradeBesideStartingWorker(flag, line string) (output func() string, exit func() int) {
	w.Helper()
	stage, helm := w.stage(), w.helm(4)
	w.succeed(helm + "install" + chart + " --set worker=slow,image=good1")
	stage.awaitPod("worker", "slow")
	output, exit = w.background(w.standIn(helm) + "upgrade" + chart + " " + flag + " --set worker=slow,image=good2")
	w.awaitOutput(output, line)
	worker := w.awaitObject("apps/v1", "Deployment", "worker")
	w.succeed("kubectl -n $NS delete pods -l app=worker")
	w.setStatus(worker, localcluster.Available(worker.GetGeneration(), 1))
	return output, exit
}

func TestHelmPluginWaitsForAMemberThatAnEarlierDeployIsStillStarting(t *testing.T) {
	w := newWorld(t)
	output, exit := w.upgradeBesideStartingWorker("--rg-strict", "4/5 ready; Deployment/worker")
	w.expectEnd(output, exit, 0, "helm/shop is ready")
}

func TestHelmPluginExcusesNoMemberThatHasRecovered(t *testing.T) {
	w := newWorld(t)
	output, exit := w.upgradeBesideStartingWorker("--rg-stable-for 4m", "STATUS: deployed")
	w.awaitOutput(output, "5/5 ready; it must stay so")
	worker := w.awaitObject("apps/v1", "Deployment", "worker")
	w.setStatus(worker, localcluster.DeadlineExceeded(worker.GetGeneration()))
	w.expectEnd(output, exit, 1, "ProgressDeadlineExceeded")
}

func TestHelmPluginKeepsAReleaseWhoseAutoscalerHasNoMetrics(t *testing.T) {
	w := newWorld(t)
	w.stage()
	output, exit := w.background(w.standIn(w.helm(4)) + "install" + chart + " --rollback-on-failure --set image=good,autoscaler=true")
	w.setStatus(w.awaitObject("autoscaling/v2", "HorizontalPodAutoscaler", "web"), `{currentReplicas: 1, desiredReplicas: 1, conditions: [{type: ScalingActive,
		status: "False", reason: FailedGetResourceMetric, lastTransitionTime: "2026-01-01T00:00:00Z", message: "unable to fetch metrics from resource metrics API"}]}`)
	w.expectEnd(output, exit, 0, "is ready")
	w.expectExit(0, waitShop, "warning:", "HorizontalPodAutoscaler/web")
	w.expectHistory("deployed")
}

func TestRolloutUndoFailsAWait(t *testing.T) {
	w := newWorld(t)
	stage, upgrade := w.stage(), w.helm(4)+"upgrade --install"+chart+" --set image="
	undo := "kubectl -n $NS rollout undo deployment/web && kubectl -n $NS rollout status deployment/web"
	w.succeed(upgrade + "good --wait && " + upgrade + "missing")
	stage.awaitPod("web", "missing")
	w.succeed(undo)
	w.expectExit(2, waitShop+" --timeout 0", "NotApplied", "missing")

	// The image stays the same.
	files := w.file(w.succeed(w.helm(4) + "template" + chart + " --set image=good,mode=new"))
	w.succeed(upgrade + "good,mode=new --wait --force-conflicts && " + waitShop + " -f " + files)
	w.succeed(undo)
	w.expectExit(2, waitShop+" --timeout 0", "NotApplied", "rolled back")
	w.expectExit(2, "kubectl rg wait -n $NS --timeout 0 -f "+files, "NotApplied", "rolled back")
}

func TestHelmPluginNeedsOnlyTheRightsThatHelmDoes(t *testing.T) {
	w := newWorld(t)
	w.stage()
	user := w.user(`{apiGroups: ["", apps], resources: [secrets, deployments], verbs: ["*"]}`)
	rg := w.standIn(w.helm(4)) + strings.Replace(user, "--as", "--kube-as-user", 1)
	w.expectExit(0, rg+" install"+chart+" --set image=good", "helm/shop is ready")
	w.expectExit(0, rg+" uninstall shop", "helm/shop is gone", "You may not list Pods")
}
