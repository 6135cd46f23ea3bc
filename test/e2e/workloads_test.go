package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

func (w *world) replay(scenario string, after time.Duration) {
	w.Helper()
	w.must(w.cluster.Replay(w.Context(), w.ns, scenario, after))
}

// serveLog answers requests for logs, as the node would.
func serveLog(log string) fault {
	return func(rw http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/log") {
			fmt.Fprint(rw, log)
		}
		return strings.HasSuffix(r.URL.Path, "/log")
	}
}

func TestCrashLoopFailsAndOnlyThePluginShowsItsLog(t *testing.T) {
	w := newWorld(t)
	op := w.operator("--fail-after=1s", "--log-level=debug")
	w.replay("init-crash", 90*time.Second)
	w.group("app", "Deployment/web")
	w.await("app", "Stalled=True ComponentFailed 0/1 ready; Deployment/web: CrashLoopBackOff, exit code 9 in init container seed", "FailAfter=True Flag 1s")

	link, through := w.link()
	link.inject(serveLog("starting\n\x1b[31mFATAL\x1b[0m no table\x1b]0;\n"))
	out := w.expectExit(1, "kubectl rg wait -n $NS app"+through, "> FATAL no table ]0;\n", "next: kubectl -n "+w.ns+" logs pod/web-", " -c seed\n")
	if strings.Contains(out, "\x1b") || link.count("/log?", "container=seed", "tailLines=310") != 1 {
		t.Errorf("%d requests for logs, and printed %q", link.count("/log?"), out)
	}
	w.expectExit(0, "kubectl rg status -n $NS app -o json"+through, `"container": "seed"`, `"starting",`)
	if out := w.expectExit(1, "kubectl rg wait -n $NS app -o markdown"+through); strings.Contains(out, "log:") {
		t.Errorf("a log in Markdown, which nobody asked for:\n%s", out)
	}
	w.expectExit(1, "kubectl rg wait -n $NS app -o markdown --tail 3"+through, "log:", "FATAL")
	if out := w.expectExit(1, "kubectl rg wait -n $NS app --tail 0"+through); strings.Contains(out, "FATAL") || op.count("/log?") > 0 {
		t.Errorf("a log was read where none should be:\n%s", out)
	}
	link.inject(serveLog(""))
	w.expectExit(1, "kubectl rg wait -n $NS app"+through, "which is empty", "next: kubectl -n "+w.ns+" describe pod/web-")

	// Someone who may not read Pods gets the operator's word.
	blind := w.user(`{apiGroups: [kpt.dev, apps], resources: ["*"], verbs: [get, list, watch]}`)
	w.expectExit(1, "kubectl rg wait -n $NS app"+blind, "exit code 9", "Relying on the operator for Deployment/web")

	op.expectQuietRestart("app", "/pods", "Deployment/web")
}

func TestApplyingWhatWasMissingEndsTheFailureEvenPastTheDeadline(t *testing.T) {
	w := newWorld(t)
	w.operator()
	w.replay("late-secret", 50*time.Second)
	w.group("app", "Deployment/web")
	w.expectExit(1, "kubectl rg wait -n $NS app --fail-after 1s", `secret "token" not found`)

	w.apply(`{apiVersion: v1, kind: Secret, metadata: {name: token}}`)
	w.expectExit(2, "kubectl rg wait -n $NS app --fail-after 1s --timeout 2s", "AwaitingRetry, Secret token exists now")
	w.await("app", "Stalled=False", "AwaitingRetry")
}

func TestReadyMustLast(t *testing.T) {
	w := newWorld(t)
	w.operator("--min-uptime=1h")
	w.replay("healthy", 2*time.Second)
	group := w.group("app", "Deployment/web")
	w.await("app", "Deployment/web InProgress Reconciling=True JustStarted")
	w.expectExit(2, "kubectl rg wait -n $NS app --timeout 1s", "JustStarted")
	w.patch(group, `{"metadata":{"annotations":{"rgstatus.dev/min-uptime":"1s"}}}`)
	w.await("app", "Ready=True")

	// Restarts that leave no other trace keep --stable-for from passing.
	var pods corev1.PodList
	w.must(w.cluster.Client.List(w.Context(), &pods, client.InNamespace(w.ns)))
	pod := &pods.Items[0]
	output, exit := w.background("kubectl rg wait -n $NS app --stable-for 10s --timeout 12s")
	w.eventually(patience, func() string {
		pod.Status.ContainerStatuses[0].RestartCount++
		w.must(w.cluster.Client.Status().Update(w.Context(), pod))
		return lacks(output(), "Not stable for 10s within 12s")
	})
	if code := exit(); code != 2 {
		t.Errorf("exit %d:\n%s", code, output())
	}
	w.expectExit(0, "kubectl rg wait -n $NS app --stable-for 1s")
}

func TestWarningsLeaveReadyAloneUnlessTheWaitIsStrict(t *testing.T) {
	w := newWorld(t)
	op := w.operator()
	w.apply(`{apiVersion: v1, kind: Service, metadata: {name: front}, spec: {selector: {app: a}, ports: [{port: 80}]}}`)
	w.group("child", "Service/front")
	w.group("app", "Group/child")
	const warning = "Warning=True NoPodsSelected ResourceGroup/child: Service/front: its selector app=a matches no Pod"
	w.await("app", "Ready=True", warning)
	w.expectExit(0, "kubectl rg wait -n $NS app", "app is ready", "warning: its selector app=a matches no Pod", "(NoPodsSelected)")
	w.expectExit(1, "kubectl rg wait -n $NS app --strict", "Ready, but with warnings", "get pods --show-labels")

	op.expectQuietRestart("child", "/pods", "Service/front")

	w.pod("a", nil, "app: a", "{phase: Pending}")
	w.eventually(patience, func() string { return unless(lacks(render(w.get("app")), warning) != "", "still warns") })
	w.expectExit(0, "kubectl rg wait -n $NS app --strict")
}

func TestFailedJobThatItsTTLRemovedStaysFailed(t *testing.T) {
	w := newWorld(t)
	op := w.operator()
	job := w.job("migrate", "ttlSecondsAfterFinished: 0,", jobRunning)
	w.group("app", "Job/migrate")
	w.await("app", "JobRunning")
	w.setStatus(job, localcluster.JobFailed)
	w.delete(job)
	w.await("app", "Job/migrate Failed Stalled=True BackoffLimitExceeded", "FailureExpires=True")
	op.Stop(syscall.SIGKILL)
	w.expectExit(1, "kubectl rg wait -n $NS app", "BackoffLimitExceeded")
}
