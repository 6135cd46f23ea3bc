package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/throttle"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// brokenApp is a group of one Deployment, whose Pod cannot mount a Secret that is named after the namespace.
func (w *world) brokenApp() *unstructured.Unstructured {
	w.Helper()
	web := w.deployment("web", localcluster.Unavailable(1))
	pod := w.pod("web-1-aaaaa", w.replicaSet("web-1", web, 1), "", waiting("ContainerCreating", ""))
	w.warn(pod, "FailedMount", fmt.Sprintf("secret %q not found", w.ns))
	w.group("app", "Deployment/web")
	return web
}

func TestCausesInManyNamespacesNeedFewWatches(t *testing.T) {
	w := newWorld(t)
	op := w.operator("--max-scoped-namespaces=4", "--fail-after=never")
	apps, causes := map[*world]*unstructured.Unstructured{}, []string{}
	for range 12 {
		in := w.in(w.namespace())
		apps[in], causes = in.brokenApp(), append(causes, fmt.Sprintf("secret %q not found", in.ns))
		in.await("app", "FailedMount", causes[len(causes)-1])
	}
	expectWatches := func(all, wide int) {
		t.Helper()
		w.eventually(patience, func() (complaint string) {
			for _, resource := range []string{"/replicasets", "/pods", "/events"} {
				complaint += unless(op.watches(resource) == all && op.watches("v1"+resource) == wide, "%d watches on %s\n", op.watches(resource), resource)
			}
			return complaint
		})
	}
	expectWatches(1, 1)

	link, viaLink := w.link()
	w.expectExit(0, "kubectl rg status -A --problems --tail 0 -l test="+w.label+viaLink, causes...)
	// Members are all asked for in one snapshot. A related kind is asked for once another has been listed, which may
	// be halfway through a snapshot, so it is watched in a few namespaces until the next one.
	for resource, namespaces := range link.watchedNamespaces() {
		if n := len(namespaces); n >= 10 || resource == "deployments" {
			t.Errorf("the plugin watched %s in %d single namespaces", resource, n)
		}
	}

	// The one that stays broken keeps its cause while the watches narrow again.
	last := slices.Collect(maps.Keys(apps))[0]
	writes := op.count("PUT", last.ns+"/resourcegroups/")
	for in, web := range apps {
		if in != last {
			in.setStatus(web, localcluster.Available(1, 1))
			in.delete(in.get("app"))
		}
	}
	expectWatches(1, 0)
	if n := op.count("PUT", last.ns+"/resourcegroups/") - writes; n > 0 {
		t.Errorf("%d writes to a group that has not changed", n)
	}
	last.pod("web-1-aaaaa", last.replicaSet("web-1", apps[last], 1), "", waiting("ErrImagePull", "manifest unknown"))
	last.await("app", "ImagePullBackOff")
	op.expectNoErrors()
}

func TestOverloadIsLoggedOnceAndFalseReadiesAreEndedFirst(t *testing.T) {
	t.Parallel()
	// Another test's HealthRule would have its status written, and so use up a write that is counted here.
	w := ownCluster(t, localcluster.Options{})
	w.install("config/default")
	op := w.operator("--concurrency=1")
	const each = 20
	for i := range each {
		w.group(fmt.Sprint("breaks-", i), "ConfigMap/a")
		w.group(fmt.Sprint("heals-", i), "ConfigMap/b")
	}
	a := w.configMap("a")
	for i := range each {
		w.await(fmt.Sprint("breaks-", i), "Ready=True")
		w.await(fmt.Sprint("heals-", i), "Ready=False")
	}

	logged, failedWrites := len(op.Log()), `resourcegroup_status_writes_total{result="error"}`
	op.inject(refuse("", apierrors.NewTooManyRequests("slow down", 30)))
	op.cut("/healthrules")
	w.configMap("b")
	w.delete(a)
	w.eventually(patience, func() string { return unless(op.metric(failedWrites) > 3*each, "some groups have not tried to write") })
	if log := op.Log()[logged:]; strings.Count(log, "\n") > 2 || !strings.Contains(log, "429") || op.metric("resourcegroup_throttled_requests_total") == 0 {
		t.Errorf("no metric shows it, or the log has:\n%s", log)
	}

	// The server takes only as many writes as there are false Readies.
	var accepted atomic.Int32
	op.inject(func(rw http.ResponseWriter, r *http.Request) bool {
		return r.Method == http.MethodPut && accepted.Add(1) > each && refuse("", apierrors.NewTooManyRequests("slow down", 30))(rw, r)
	})
	for i := range each {
		w.awaitWithin(recovery+throttle.MaxRetryAfter, fmt.Sprint("breaks-", i), "Ready=False")
	}
	op.inject(nil)
	for i := range each {
		w.awaitWithin(recovery+throttle.MaxRetryAfter, fmt.Sprint("heals-", i), "Ready=True")
	}
}

func TestLeaseHasThePriorityOfLeaderElection(t *testing.T) {
	w := newWorld(t)
	link, election := w.operatorProxy(), w.succeed("kubectl get prioritylevelconfiguration leader-election -o jsonpath={.metadata.uid}")
	isElection := func(path string) bool {
		response, err := http.Get(link.server.URL + path)
		w.must(err)
		w.must(response.Body.Close())
		return response.Header.Get(flowcontrolv1.ResponseHeaderMatchedPriorityLevelConfigurationUID) == election
	}
	const leases = "/apis/coordination.k8s.io/v1/namespaces/resourcegroup-system/leases"
	w.eventually(patience, func() string { return unless(isElection(leases+"/any"), "the lease has another priority") })
	if isElection("/api/v1/namespaces/resourcegroup-system/pods") {
		t.Error("so has every other request")
	}
}

func TestStatusWatchFollowsRulesAndClosesWhatItNoLongerNeeds(t *testing.T) {
	w := newWorld(t)
	w.crd("Widget", "v1", "Namespaced", "")
	w.widget("v1", "a", readyStatus)
	w.brokenApp()
	w.patch(w.get("app"), fmt.Sprintf(`{"spec":{"resources":[{"group":"apps","kind":"Deployment","name":"web","namespace":""},{"group":"%s.test","kind":"Widget","name":"a","namespace":""}]}}`, w.ns))
	link, viaLink := w.link()
	output, _ := w.background("kubectl-rg status -n $NS app -w" + viaLink)
	w.eventually(patience, func() string { return lacks(output(), "1/2 ready", "FailedMount") })

	w.rule("strict", `group: $NS.test, current: "false", message: "'says the new rule'"`)
	w.eventually(patience, func() string {
		return cmp.Or(lacks(output(), "says the new rule"), unless(link.watches("/widgets") == 1, "the old rule's watch is open"))
	})
	w.patch(w.get("app"), `{"spec":{"resources":[{"group":"","kind":"ConfigMap","name":"late","namespace":""}]}}`)
	w.eventually(patience, func() string {
		return unless(link.watches("") == 3 && link.watches("/configmaps") == 1, "%d watches for the group, the rules and one member", link.watches(""))
	})
	w.configMap("late")
	w.eventually(patience, func() string { return lacks(output(), "1/1 ready") })
}
