package observe

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/recording"
)

// These tests are about states that other kubelets, runtimes and controllers write.

func healthyRecordings() map[string][]string {
	return map[string][]string{
		"healthy": {"Deployment/web"}, "third-start-works": {"Deployment/web"}, "slow-init": {"Deployment/web"}, "migration": {"Deployment/web", "Job/migrate"},
	}
}

func expectNoFailure(t *testing.T, why string, changes []recording.Change, members []string) {
	t.Helper()
	phases := replayChanges(t, changes, newCluster(), groupOf(members...), defaults())
	if slices.ContainsFunc(phases, func(p phase) bool { return p.status == v1alpha1.Failed }) {
		t.Fatalf("%s:\n%s", why, phases)
	}
}

func TestNoUnknownReasonFailsAHealthyRelease(t *testing.T) {
	for scenario, members := range healthyRecordings() {
		changes := load(t, scenario)
		for i, change := range changes {
			for n, altered := range withUnknownReason(change.Object) {
				change.Object = altered
				why := fmt.Sprintf("%s, change %d, place %d", scenario, i, n)
				expectNoFailure(t, why, slices.Concat(changes[:i], []recording.Change{change}, changes[i+1:]), members)
				if scenario == "healthy" {
					expectNoFailure(t, why+", where it stays", append(slices.Clone(changes[:i]), change), members)
				}
			}
		}
	}
}

// withUnknownReason returns a copy of an object for each place where it has a reason, or could have one.
func withUnknownReason(obj *unstructured.Unstructured) (altered []*unstructured.Unstructured) {
	for target := 0; ; target++ {
		changed, place := obj.DeepCopy(), 0
		eachMap(changed.Object, func(m map[string]any) {
			_, isContainer := m["restartCount"]
			if _, hasReason := m["reason"]; !isContainer && !hasReason {
				return
			}
			if place++; place-1 == target && isContainer {
				m["state"] = map[string]any{"waiting": map[string]any{"reason": "SomethingNew", "message": "it is not found, and is invalid"}}
			} else if place-1 == target {
				m["reason"] = "SomethingNew"
			}
		})
		if target >= place {
			return altered
		}
		altered = append(altered, changed)
	}
}

func eachMap(value any, visit func(map[string]any)) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range fields.Map(value).Keys() {
			eachMap(value[key], visit)
		}
		visit(value)
	case []any:
		for _, item := range value {
			eachMap(item, visit)
		}
	}
}

func TestMissingTimestampsFailNoHealthyRelease(t *testing.T) {
	for scenario, members := range healthyRecordings() {
		for _, only := range []string{"", "startedAt", "finishedAt", "lastTransitionTime", "lastUpdateTime", "time", "creationTimestamp", "firstTimestamp", "lastTimestamp"} {
			changes := load(t, scenario)
			for _, change := range changes {
				eachMap(change.Object.Object, func(m map[string]any) {
					maps.DeleteFunc(m, func(key string, _ any) bool { return !fields.Map(m).Time(key).IsZero() && cmp.Or(only, key) == key })
				})
			}
			expectNoFailure(t, scenario+" without "+cmp.Or(only, "any time"), changes, members)
		}
	}
}

func workloadOf(kind, spec, status string) string {
	return fmt.Sprintf(`{apiVersion: %s/v1, kind: %s, metadata: {name: db, generation: 1, annotations: {deprecated.daemonset.template.generation: "3"}}, spec: {%s}, status: {observedGeneration: 1, %s}}`,
		apiGroupOf(kind), kind, spec, status)
}

// podWith is a Pod of the workload db. Its fields are added to the metadata, the spec and the status.
func podWith(name, metadata, spec, status string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, %s, %s}, spec: {%s}, status: {%s}}`, name, ownedBy("apps/v1", "Any", "db"), metadata, spec, status)
}

func containerEvent(reason, message, times string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: e}, involvedObject: {uid: a, fieldPath: "spec.containers{app}"}, reason: %s, message: %q, %s}`, reason, message, times)
}

const (
	young       = "creationTimestamp: $5mago"
	oneApp      = "containers: [{name: app, image: 'web:2'}]"
	readyNow    = `phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: $8sago}], containerStatuses: [{name: app, image: "web:1", ready: true, state: {running: {startedAt: $10sago}}}]`
	rejectedPod = `containerStatuses: [{name: app, state: {terminated: {reason: ContainerStatusUnknown}}}], phase: Failed, reason: SysctlForbidden, message: "Pod was rejected: forbidden sysctl"`
)

func app(state string) string {
	return "phase: Running, containerStatuses: [{name: app, " + state + "}]"
}

func podOfJob(spec, status string) string {
	return strings.Replace(podWith("a", young, spec, status), ownedBy("apps/v1", "Any", "db"), ownedBy("batch/v1", "Job", "db"), 1)
}

func TestVerdictsOnAnyCluster(t *testing.T) {
	var (
		serving    = workloadOf("StatefulSet", "replicas: 1", "replicas: 1, readyReplicas: 1, currentReplicas: 1, updatedReplicas: 1")
		crashLoop  = app(crashed("40s", "exitCode: 1"))
		noCommand  = app(`state: {waiting: {reason: CreateContainerError, message: no command specified}}`)
		usesStore  = "containers: [{name: app, env: [{name: URL, value: 'postgres://me@store:5432/shop'}]}]"
		store      = `{apiVersion: v1, kind: Service, metadata: {name: store}, spec: {selector: {app: store}}}`
		storePod   = `{apiVersion: v1, kind: Pod, metadata: {name: s, labels: {app: store}, creationTimestamp: %s}, spec: {containers: [{name: app}]}, status: {%s}}`
		revisionOf = `{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: %s, labels: {controller-revision-hash: %[1]s}, ` + ownedBy("apps/v1", "DaemonSet", "db") + `}, revision: %d}`
		probed     = "containers: [{name: app, ports: [{containerPort: 80}], readinessProbe: {}, livenessProbe: {tcpSocket: {port: %d}, initialDelaySeconds: %d}}]"
		runningJob = workloadOf("Job", "", "active: 1")
		unready    = `phase: Running, startTime: $1hago, conditions: [{type: Ready, status: "False", lastTransitionTime: %s}], containerStatuses: [{name: app, state: {running: {startedAt: $1hago}}}]`
	)
	for name, c := range map[string]struct {
		objects []string
		want    string
	}{
		"a slow pull leaves the whole grace period": {[]string{database, podWith("a", young, oneApp, noCommand), containerEvent("Failed", "Error: no command", "firstTimestamp: $5sago")}, "InProgress CreateContainerError"},
		"which then ends":                     {[]string{database, podWith("a", young, oneApp, noCommand), containerEvent("Failed", "Error: no command", "firstTimestamp: $31sago")}, "Failed"},
		"a reboot under CRI-O":                {[]string{database, podWith("a", young, oneApp, app("restartCount: 4, state: {waiting: {}}, lastState: {terminated: {reason: ContainerStatusUnknown, exitCode: 137}}"))}, "InProgress Less"},
		"a Service that it names is starting": {[]string{database, podWith("a", young, usesStore, crashLoop), store, fmt.Sprintf(storePod, "$1mago", "")}, "InProgress CrashLoopBackOff|Service store"},
		"or has just come up":                 {[]string{database, podWith("a", young, usesStore, crashLoop), store, fmt.Sprintf(storePod, "$1mago", readyNow)}, "InProgress"},
		"but not if it is hopeless too":       {[]string{database, podWith("a", young, usesStore, crashLoop), store, fmt.Sprintf(storePod, "$1mago", app(pullFails("manifest unknown")))}, "Failed"},
		"or has been starting for an hour":    {[]string{database, podWith("a", young, usesStore, crashLoop), store, fmt.Sprintf(storePod, "$1hago", "")}, "Failed"},
		"or is not named":                     {[]string{database, podWith("a", young, oneApp, crashLoop), store, fmt.Sprintf(storePod, "$1mago", "")}, "Failed"},

		"a liveness probe on an unknown port has yet to run": {[]string{serving, podWith("a", young, fmt.Sprintf(probed, 81, 20), readyNow)}, "InProgress|liveness|81"},
		"one on a declared port delays nothing":              {[]string{serving, podWith("a", young, fmt.Sprintf(probed, 80, 20), readyNow)}, "Current"},
		"unless it fails":                                    {[]string{serving, podWith("a", young, fmt.Sprintf(probed, 80, 0), readyNow), containerEvent("Unhealthy", "Liveness probe failed: 404", "firstTimestamp: $3sago")}, "InProgress Unhealthy|404"},
		"a Pod still runs its old image":                     {[]string{podWith("db", young+", generation: 2, managedFields: [{time: $2sago}]", oneApp, readyNow)}, "InProgress|web:2"},
		"and has just stopped it": {[]string{podWith("db", young+", generation: 2, managedFields: [{time: $2sago}]", oneApp,
			strings.Replace(readyNow, "running: {", "terminated: {exitCode: 137, finishedAt: $1sago, ", 1))}, "InProgress|web:2"},
		"a Pod is seen to be unready before its workload is": {[]string{serving, podWith("a", young, oneApp, fmt.Sprintf(unready, "$1sago"))}, "InProgress"},
		"its image has two tags":                             {[]string{podWith("db", young+", generation: 1, managedFields: [{time: $2sago}]", oneApp, readyNow)}, "Current"},
		"a DaemonSet has been rolled back": {[]string{workloadOf("DaemonSet", "", "desiredNumberScheduled: 1, currentNumberScheduled: 1"), fmt.Sprintf(revisionOf, "good", 3), fmt.Sprintf(revisionOf, "bad", 2),
			podWith("a", young+", labels: {pod-template-generation: '1', controller-revision-hash: good}", oneApp, crashLoop)}, "Failed CrashLoopBackOff"},

		"a canary has no image": {[]string{workloadOf("StatefulSet", "replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}", "updateRevision: new, readyReplicas: 1"),
			podWith("a", young+", labels: {controller-revision-hash: new}", oneApp, app(pullFails("manifest unknown"))), podWith("b", young+", labels: {controller-revision-hash: old}", oneApp, readyNow)}, "Failed ImagePullBackOff"},
		"a proxy outlives a Job's failure": {[]string{workloadOf("Job", "", "active: 1"), podWith("a", young, "restartPolicy: Never, containers: [{name: app}, {name: proxy}]",
			"phase: Running, containerStatuses: [{name: app, state: {terminated: {exitCode: 3, finishedAt: $1mago}}}, {name: proxy, state: {running: {startedAt: $2mago}}}]")}, "Failed ContainerFailed|exit code 3|proxy"},
		"a Job restarts its container in place": {[]string{runningJob, podOfJob("restartPolicy: OnFailure, "+oneApp, crashLoop)}, "InProgress CrashLoopBackOff"},
		"which cannot mend its image":           {[]string{runningJob, podOfJob("restartPolicy: OnFailure, "+oneApp, app(pullFails("manifest unknown")))}, "Failed"},
		"its limit counts no restart under Never": {[]string{runningJob, podOfJob("restartPolicy: Never, initContainers: [{name: app, restartPolicy: Always}]",
			strings.Replace(crashLoop, "containerStatuses", "initContainerStatuses", 1))}, "Failed CrashLoopBackOff"},
		"a bare Pod has no limit":               {[]string{podWith("db", young, "restartPolicy: OnFailure, "+oneApp, crashLoop)}, "Failed CrashLoopBackOff"},
		"a container may end by its own policy": {[]string{serving, podWith("a", young, "containers: [{name: app, restartPolicy: OnFailure}]", app("restartCount: 4, state: {terminated: {exitCode: 0, finishedAt: $1mago}}"))}, "Current"},
		"the kubelet rejects each Pod":          {[]string{database, podWith("a", young, oneApp, rejectedPod), podWith("b", "creationTimestamp: $1sago", oneApp, "phase: Pending")}, "Failed SysctlForbidden"},
		"but has accepted the last":             {[]string{database, podWith("a", young, oneApp, rejectedPod), podWith("b", "creationTimestamp: $1mago", oneApp, app("state: {waiting: {reason: ContainerCreating}}"))}, "InProgress"},
		"a node was only full":                  {[]string{database, podWith("a", young, oneApp, `phase: Failed, reason: OutOfcpu, message: "requested: 500, used: 1800, capacity: 2000"`)}, "InProgress OutOfcpu"},
		"its only Pod has stopped being ready":  {[]string{database, podWith("a", "creationTimestamp: $1hago", oneApp, fmt.Sprintf(unready, "$6mago"))}, "Failed"},
		"a minute ago":                          {[]string{database, podWith("a", "creationTimestamp: $1hago", oneApp, fmt.Sprintf(unready, "$1mago"))}, "InProgress"},
		"or has never been":                     {[]string{database, podWith("a", "creationTimestamp: $1hago", oneApp, fmt.Sprintf(unready, "$1hago"))}, "InProgress"},
		"the image of a volume": {[]string{database, podWith("a", young, "volumes: [{name: model, image: {reference: 'weights:9'}}], containers: [{name: app, image: 'web:2', volumeMounts: [{name: model}]}]",
			app(pullFails("failed to resolve image: weights:9: not found")))}, "Failed|weights:9 for volume model"},
		"a budget over a Job": {[]string{`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: db},
			status: {conditions: [{type: DisruptionAllowed, status: "False", reason: SyncFailed, message: jobs.batch does not implement the scale subresource}]}}`}, "Current"},
		"a custom resource has just failed": {[]string{`{apiVersion: x.test/v1, kind: Widget, metadata: {name: db}, status: {conditions: [{type: Stalled, status: "True", lastTransitionTime: $2sago}]}}`}, "InProgress"},
		"and has stayed so":                 {[]string{`{apiVersion: x.test/v1, kind: Widget, metadata: {name: db}, status: {conditions: [{type: Stalled, status: "True", lastTransitionTime: $31sago}]}}`}, "Failed"},
		"a run has ended":                   {[]string{`{apiVersion: x.test/v1, kind: Backup, metadata: {name: db, creationTimestamp: $2sago}, status: {phase: Failed, completionTime: $1sago}}`}, "Failed"},
	} {
		kind, settings := kindIn.FindStringSubmatch(c.objects[0])[1], defaults()
		settings.Thorough = true
		m := Group(groupOf(kind+"/db"), newCluster().apply(t, c.objects...), settings, noon).Members[0]
		if got := fmt.Sprintf("%s %s, %s", m.Status, m.Reason, m.Message); statusIn(got) != statusIn(c.want) || !names(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

var kindIn = regexp.MustCompile(`kind: (\w+)`)

// follow plays steps for a plain group, and checks the status of its first member as the operator stores it.
func follow(t *testing.T, members []string, steps ...step) {
	t.Helper()
	d, group := newDeployment(t, settingsMap), groupOf(members...)
	for n, s := range steps {
		d.now = d.now.Add(s.after)
		for _, other := range s.others {
			d.add(other)
		}
		group.Status = rollup.Compute(group, Group(group, d.cluster, defaults(), d.now).Members, d.now).Status
		entry := group.Status.ResourceStatuses[0]
		if got := string(entry.Status) + " " + rollup.Cause(rollup.Explanation(entry)); statusIn(got) != statusIn(s.want) || !names(got, s.want) {
			t.Errorf("step %d: got %s, want %s", n, got, s.want)
		}
	}
}

func then(after time.Duration, want string, others ...string) step {
	return step{after: after, want: want, others: others}
}

func TestShortBackOffHidesNoCrashLoop(t *testing.T) {
	crash := podOf("a", "", crashed("2s", "exitCode: 1"))
	follow(t, []string{"StatefulSet/db"}, then(0, "InProgress", database, crash), then(time.Minute, "InProgress", crash), then(time.Minute, "Failed", crash))
}

func TestRejectionsAreRememberedFromPodToPod(t *testing.T) {
	rejected := podWith("a", "creationTimestamp: $now", oneApp, rejectedPod)
	follow(t, []string{"StatefulSet/db"}, then(0, "InProgress SysctlForbidden", database, rejected), then(20*time.Second, "InProgress SysctlForbidden", "delete "+rejected),
		then(15*time.Second, "Failed SysctlForbidden", rejected), then(0, "Failed", "delete "+rejected), then(0, "InProgress", podWith("a", young, oneApp, readyNow)))
}

func TestNeighboursNeitherEndAFailureNorDelayItForEver(t *testing.T) {
	const neighbour = `{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: api, managedFields: [{time: $1hago}, {subresource: %s, time: $now}]}, spec: {replicas: 2}, status: {readyReplicas: 1}}`
	members, crash := []string{"StatefulSet/db", "ReplicaSet/api"}, podOf("a", "", crashed("40s", "exitCode: 1"))
	follow(t, members, then(0, "Failed", database, crash), then(time.Second, "Failed", fmt.Sprintf(neighbour, "status")),
		then(time.Second, "InProgress", strings.Replace(database, "name: db", "name: db, managedFields: [{time: $now}]", 1)))
	follow(t, members, then(0, "InProgress", database, crash, fmt.Sprintf(neighbour, "status")), then(0, "Failed", fmt.Sprintf(neighbour, "scale")))
}

func TestCustomResourceThatFlickersStillFails(t *testing.T) {
	const widget = `{apiVersion: x.test/v1, kind: Widget, metadata: {name: a}, status: {conditions: [{type: %s, status: "True", lastTransitionTime: $now}]}}`
	stalled, trying := fmt.Sprintf(widget, "Stalled"), fmt.Sprintf(widget, "Reconciling")
	follow(t, []string{"Widget/a"}, then(0, "InProgress", stalled), then(20*time.Second, "InProgress", trying), then(time.Second, "InProgress", stalled),
		then(10*time.Second, "Failed"), then(0, "Failed", trying), then(5*time.Second, "InProgress"), then(0, "InProgress", stalled))
}

func TestStoredUnknownDoesNotSkipThePods(t *testing.T) {
	c, group := newCluster().apply(t,
		`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, managedFields: [{subresource: status, time: $30sago}]}, status: {replicas: 1, readyReplicas: 1, currentReplicas: 1}}`,
		podOf("a", "", "ready: true, restartCount: 2, state: {running: {startedAt: $30sago}}, lastState: {terminated: {exitCode: 1, startedAt: $100sago, finishedAt: $40sago}}"),
	), groupOf("StatefulSet/db")
	group.Status.ResourceStatuses = []v1alpha1.ResourceStatus{{ObjectRef: group.Spec.Resources[0], Status: v1alpha1.Unknown}}
	if m := Group(group, c, defaults(), noon).Members[0]; m.Reason != v1alpha1.ReasonCrashLoopBackOff {
		t.Errorf("got %+v", m.Verdict)
	}
}

func TestRollbackCannotHelpIfTheOldPodsCrashToo(t *testing.T) {
	crashing := func(name, revision, created string, restarts int) string {
		return podWith(name, "creationTimestamp: "+created+", labels: {controller-revision-hash: "+revision+"}", oneApp,
			app(strings.Replace(crashed("5m0s", "exitCode: 1"), "40,", fmt.Sprint(restarts, ","), 1)))
	}
	for oldRestarts, want := range map[int]v1alpha1.Status{3: v1alpha1.InProgress, 9: v1alpha1.Failed} {
		c := newCluster().apply(t, workloadOf("StatefulSet", "replicas: 2", "updateRevision: new"), crashing("a", "new", "$70sago", 3), crashing("b", "old", "$1hago", oldRestarts))
		gating := defaults()
		gating.Gating = true
		stored, waited := Group(groupOf("StatefulSet/db"), c, defaults(), noon).Members[0], Group(groupOf("StatefulSet/db"), c, gating, noon).Members[0]
		if stored.Status != v1alpha1.Failed || waited.Status != want || strings.Contains(waited.Message, "rollback") != (want == v1alpha1.InProgress) {
			t.Errorf("with %d restarts of the old Pod: %+v and %+v", oldRestarts, stored.Verdict, waited.Verdict)
		}
	}
}
