package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/scheduling"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// withPools gives a cluster a real scheduler, and Nodes of three pools in three zones. They have no kubelet.
func (w *world) withPools() (nodes []*scheduling.Node) {
	w.Helper()
	w.must(w.cluster.StartScheduler())
	for pool, details := range map[string][2]string{
		"general": {"cpu: 4, memory: 16Gi", ""},
		"memory":  {"cpu: 2, memory: 64Gi", `{"key":"spot","effect":"PreferNoSchedule"}`},
		"gpu":     {"cpu: 16, memory: 32Gi, example.com/gpu: 2", `{"key":"dedicated","value":"gpu","effect":"NoSchedule"}`},
	} {
		for i, zone := range []string{"a", "b", "c"} {
			obj := w.apply(`{apiVersion: v1, kind: Node, metadata: {name: %s-%s, labels: {kubernetes.io/hostname: %[1]s-%[2]s, pool: %[1]s, zone: %[2]s, rack: "%d"}},
				status: {allocatable: {pods: 110, %s}, conditions: [{type: Ready, status: "True"}]}}`, pool, zone, i, details[0])
			// This also removes the taint that every new Node gets.
			w.patch(obj, fmt.Sprintf(`{"spec":{"taints":[%s],"unschedulable":%t}}`, details[1], pool == "memory" && zone == "c"))
			node := &corev1.Node{}
			w.must(w.cluster.Client.Get(w.Context(), client.ObjectKey{Name: obj.GetName()}, node))
			nodes = append(nodes, scheduling.NewNode(node))
		}
	}
	return nodes
}

// schedule creates a Pod, and returns it once the scheduler has decided.
func (w *world) schedule(name, spec, container string) (pod *corev1.Pod) {
	w.Helper()
	key := client.ObjectKeyFromObject(w.apply(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {app: web}}, spec: {containers: [{name: app, image: web, %s}], %s}}`, name, container, spec))
	w.eventually(patience, func() string {
		pod = &corev1.Pod{}
		w.must(w.cluster.Client.Get(w.Context(), key, pod))
		return unless(len(pod.Status.Conditions) > 0, "the scheduler has not looked at %s", name)
	})
	return pod
}

func randomPodSpec(random *rand.Rand) (spec, container string) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	term := func() string {
		return "{matchExpressions: [" + pick("{key: zone, operator: In, values: [c, d]}", "{key: pool, operator: NotIn, values: [general]}", "{key: disk, operator: Exists}",
			"{key: disk, operator: DoesNotExist}", `{key: rack, operator: Gt, values: ["1"]}`) + "]" + pick("", "", ", matchFields: [{key: metadata.name, operator: In, values: [gpu-c]}]") + "}"
	}
	spec = text.Join(", ",
		pick("", "", "nodeSelector: {pool: gpu}", "nodeSelector: {pool: memory, zone: c}", "nodeSelector: {zone: a}"),
		pick("", "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: ["+term()+pick("", ", "+term())+"]}}}"),
		pick("", "tolerations: [{operator: Exists}]", "tolerations: [{key: dedicated, value: gpu}]", "tolerations: [{key: dedicated, operator: Exists, effect: NoExecute}]"),
		pick("", "", "initContainers: [{name: setup, image: setup, resources: {requests: {cpu: 3}}, "+pick("", "restartPolicy: Always")+"}]"))
	return spec, fmt.Sprintf("resources: {limits: {cpu: %s, memory: %s, %s}}", pick("100m", "2", "4", "4001m"), pick("1Gi", "1Gi", "16Gi", "40Gi"), pick("", "", "", "example.com/gpu: 1"))
}

func TestWeRuleOutWhatTheRealSchedulerDoes(t *testing.T) {
	t.Parallel()
	w := ownCluster(t, localcluster.Options{})
	nodes, random := w.withPools(), rand.New(rand.NewPCG(1, 2))
	remove := func(pod *corev1.Pod) { w.must(w.cluster.Client.Delete(w.Context(), pod, client.GracePeriodSeconds(0))) }
	placed := 0
	const pods = 120
	for i := range pods {
		spec, container := randomPodSpec(random)
		pod := w.schedule(fmt.Sprint("random", i), spec, container)
		if misfit := scheduling.NewPod(pod).WhyNeverFits(nodes, 1); (misfit == "") != (pod.Spec.NodeName != "") {
			t.Errorf("%s, %s:\nthe scheduler says %q%s, and we say %q", spec, container, pod.Spec.NodeName, pod.Status.Conditions[0].Message, misfit)
		} else if misfit == "" {
			placed++
		}
		remove(pod)
	}
	if placed < pods/5 || placed > pods*4/5 {
		t.Errorf("%d of %d Pods were placed, which tries too little of one side", placed, pods)
	}

	w.install("config/default")
	op, tenant := w.operator(), w.in(w.namespace())
	const onA, port = "nodeSelector: {pool: general, zone: a}", "ports: [{containerPort: 80, hostPort: 8443}]"
	tenant.schedule("payroll", onA, port+", resources: {requests: {cpu: 3500m}}")
	const apart = "nodeSelector: {zone: b}, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: web}}}]}}"
	w.schedule("first", apart, "")
	w.schedule("second", apart, "")
	w.schedule("port", onA, port)
	w.schedule("hungry", onA, "resources: {requests: {cpu: 1}}")
	w.schedule("device", "", "resources: {limits: {example.com/gpu: 1}}")
	w.group("app", "Pod/second", "Pod/port", "Pod/hungry", "Pod/device")
	stored := render(w.await("app", "one Pod for each zone", "host port 8443, and it is taken", "cpu 1, and no eligible node has that much free", "taint dedicated=gpu"))
	if strings.Contains(stored, "payroll") || strings.Contains(stored, "500m") {
		t.Errorf("the status tells of another tenant's Pod, or of a figure that moves:\n%s", stored)
	}
	w.expectExit(0, "kubectl rg status -n $NS app", "held by Pod "+tenant.ns+"/payroll on node general-a", "is 500m, on general-a", "3 nodes ruled out by the taint dedicated=gpu")
	w.expectExit(0, "kubectl rg status -n $NS pod/hungry"+w.user(`{apiGroups: [""], resources: [pods, events], verbs: [list, watch]}`), "needs cpu 1 ", "Insufficient cpu")

	op.settle()
	writes := op.writes("app")
	w.apply(`{apiVersion: v1, kind: Node, metadata: {name: spare}}`)
	w.succeed(`kubectl label node general-b seen=true`)
	op.expectWrites("app", writes)

	w.succeed("kubectl delete rg app -n $NS")
	w.eventually(patience, func() string { return unless(op.watches("/nodes") == 0, "still watching Nodes") })
}
