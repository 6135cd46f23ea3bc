package health

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// parse reads "apiVersion Kind fields", where the fields are YAML in flow style.
// It is at generation 2, and was created at noon.
func parse(t *testing.T, short string) *unstructured.Unstructured {
	t.Helper()
	parts := strings.SplitN(short+" ", " ", 3)
	obj := &unstructured.Unstructured{}
	if err := utilyaml.Unmarshal([]byte("{"+expand(parts[2])+"}"), &obj.Object); err != nil {
		t.Fatalf("%s: %v", short, err)
	}
	obj.SetAPIVersion(parts[0])
	obj.SetKind(parts[1])
	obj.SetGeneration(2)
	obj.SetCreationTimestamp(metav1.NewTime(noon))
	return obj
}

// expand turns "Ready=False/Why@2" into a condition. The reason and the generation may be left out.
func expand(root string) string {
	root = regexp.MustCompile(`(\w+)=(\w+)(?:/(\w+))?(?:@(\d))?`).ReplaceAllString(root, `{type: $1, status: "$2", reason: "$3", observedGeneration: $4}`)
	return strings.ReplaceAll(root, ", observedGeneration: }", "}")
}

// expect checks that each object's "Status Reason message (rule)" holds the given words.
func expect(t *testing.T, rules *Rules, traits Traits, cases map[string]string) {
	t.Helper()
	for short, want := range cases {
		obj := parse(t, short)
		verdict, rule := Judge{Rule: rules.For(obj.GroupVersionKind().GroupKind(), strings.ToLower(obj.GetKind())+"s"), Traits: traits}.Verdict(obj)
		got := fmt.Sprintf("%s %s %s (%s)", verdict.Status, verdict.Reason, verdict.Message, rule)
		if status, rest, _ := strings.Cut(want, " "); string(verdict.Status) != status || !strings.Contains(got, rest) {
			t.Errorf("%s\n got %s\nwant %s", short, got, want)
		}
	}
}

const (
	rolledOut = "observedGeneration: 2, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1"
	daemons   = "spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 2, desiredNumberScheduled: 2, currentNumberScheduled: 2"
)

func TestKubernetesKinds(t *testing.T) {
	expect(t, &Rules{}, Traits{}, map[string]string{
		"batch/v1 Job status: {startTime: x, active: 1}":                                                                                 "InProgress JobRunning",
		"batch/v1 Job spec: {suspend: true}":                                                                                             "InProgress Suspended",
		"batch/v1 Job status: {conditions: [Complete=True]}":                                                                             "Current",
		"batch/v1 Job status: {conditions: [Failed=True/DeadlineExceeded]}":                                                              "Failed DeadlineExceeded",
		"v1 Pod status: {phase: Failed}":                                                                                                 "Failed ContainerFailed",
		"v1 Pod status: {phase: Pending, conditions: [PodScheduled=False/Unschedulable]}":                                                "InProgress Unschedulable",
		"autoscaling/v2 HorizontalPodAutoscaler status: {conditions: [ScalingActive=False/FailedGetResourceMetric]}":                     "InProgress FailedGetResourceMetric",
		"autoscaling/v2 HorizontalPodAutoscaler status: {desiredReplicas: 0}":                                                            "InProgress NoStatus",
		"apps/v1 StatefulSet spec: {minReadySeconds: 9}, status: {replicas: 1, readyReplicas: 1, currentReplicas: 1}":                    "InProgress Available: 0/1",
		"v1 Pod status: {phase: Succeeded}":                                                                                              "Current",
		"v1 Pod status: {phase: Running, containerStatuses: [3]}":                                                                        "Unknown UnreadableStatus",
		"apps/v1 StatefulSet spec: {updateStrategy: {type: OnDelete}}":                                                                   "InProgress Ready: 0/1",
		"apps/v1 StatefulSet spec: {replicas: 0, updateStrategy: {type: OnDelete}}":                                                      "Current",
		"apps/v1 DaemonSet " + daemons + ", numberAvailable: 2, numberReady: 2}":                                                         "Current",
		"apps/v1 DaemonSet " + daemons + ", numberAvailable: 1}":                                                                         "InProgress Available: 1/2",
		"apps/v1 Deployment spec: {paused: true}, status: {replicas: 1}":                                                                 "InProgress Paused",
		"v1 Service spec: {type: LoadBalancer, clusterIP: a}":                                                                            "InProgress NoAddress",
		"v1 PersistentVolumeClaim status: {phase: Lost}":                                                                                 "Failed ClaimLost",
		"v1 ReplicationController spec: {replicas: 2}, status: {replicas: 2, fullyLabeledReplicas: 2}":                                   "InProgress Available: 0/2",
		"policy/v1 PodDisruptionBudget status: {conditions: [DisruptionAllowed=False/SyncFailed]}":                                       "InProgress SyncFailed",
		"policy/v1 PodDisruptionBudget status: {conditions: [DisruptionAllowed=False/InsufficientPods]}":                                 "Current",
		"v1 Namespace status: {phase: Active}":                                                                                           "Current",
		"v1 Node status: {conditions: [MemoryPressure=False, Ready=True]}":                                                               "Current",
		"v1 ConfigMap metadata: {deletionTimestamp: '2026-01-01T12:00:00Z'}":                                                             "Terminating (deletion)",
		"autoscaling/v2 HorizontalPodAutoscaler status: {conditions: [ScalingActive=False/ScalingDisabled]}":                             "Current",
		"apiregistration.k8s.io/v1 APIService status: {conditions: [Available=False/FailedDiscoveryCheck]}":                              "InProgress FailedDiscoveryCheck",
		"v1 Service spec: {type: LoadBalancer, clusterIP: a}, status: {loadBalancer: {ingress: [{hostname: h}]}}":                        "Current",
		"apps/v1 Deployment spec: {paused: true, progressDeadlineSeconds: 9}, status: {" + rolledOut + ", conditions: [Available=True]}": "Current",
	})
}

func TestVerdictsThatChangeByTheClock(t *testing.T) {
	for short, c := range map[string]struct {
		after time.Duration
		later v1alpha1.Status
	}{
		"x.test/v1 Widget": {10 * time.Second, v1alpha1.Current},
	} {
		verdict, _ := Judge{Traits: Traits{HasStatus: true}}.Verdict(parse(t, short))
		if before, after := verdict.At(noon.Add(c.after-time.Second)), verdict.At(noon.Add(c.after)); before.Status != v1alpha1.InProgress || after.Status != c.later || after.BlocksApplier {
			t.Errorf("%s: %+v, then %+v", short, before, after)
		}
	}
}

func TestAppliersAndPlainModeGoByKstatus(t *testing.T) {
	job := parse(t, "batch/v1 Job status: {startTime: x}")
	if strict, _ := (Judge{}).Verdict(job); strict.Status != v1alpha1.InProgress || strict.BlocksApplier {
		t.Errorf("an applier does not wait for a running Job: %+v", strict)
	}
	if plain, _ := (Judge{KstatusOnly: true}).Verdict(job); plain.Status != v1alpha1.Current {
		t.Errorf("plain: %+v", plain)
	}
}

func TestJobIsNotTerminatingWhileItsTTLRemovesIt(t *testing.T) {
	job := "batch/v1 Job metadata: {deletionTimestamp: '2026-01-01T12:01:00Z'}, status: {conditions: [Complete=True]}, spec: {ttlSecondsAfterFinished: "
	expect(t, &Rules{}, Traits{}, map[string]string{job + "60}": "Current", job + "3600}": "Terminating"})
}

func TestNoObjectPanicsOrYieldsUnsafeText(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	keys := strings.Fields(`spec status metadata conditions type reason message phase state replicas readyReplicas observedGeneration parents statuses
		containerStatuses name waiting updateStrategy health error ready loadBalancer ingress ttlSecondsAfterFinished listeners deletionTimestamp`)
	leaves := []any{nil, true, int64(-1), int64(3), 1e300, "", "True", "False", "Ready", "Failed", "Running", "Pending", "Complete", "7", "\x1b[2J\xff", strings.Repeat("Éx\n", 500)}
	var value func(depth int) any
	root := func(depth int) map[string]any {
		m := map[string]any{}
		for range random.IntN(7) {
			m[keys[random.IntN(len(keys))]] = value(depth + 1)
		}
		return m
	}
	value = func(depth int) any {
		switch roll := random.IntN(3 + depth*depth); roll {
		case 0:
			return root(depth)
		case 1:
			return []any{root(depth), value(depth + 1)}
		default:
			return leaves[random.IntN(len(leaves))]
		}
	}
	kinds := []string{"v1 Pod", "v1 Service", "v1 PersistentVolumeClaim", "batch/v1 Job", "apps/v1 Deployment", "apps/v1 StatefulSet", "apps/v1 DaemonSet",
		"autoscaling/v2 HorizontalPodAutoscaler", "apiextensions.k8s.io/v1 CustomResourceDefinition", "x.test/v1 Widget", "x.test/v1 Backup",
		"gateway.networking.k8s.io/v1 HTTPRoute", "argoproj.io/v1 Rollout"}

	statuses := sets.New[v1alpha1.Status]()
	for i := range 10_000 {
		apiVersion, kind, _ := strings.Cut(kinds[i%len(kinds)], " ")
		status := root(0)
		if i%2 == 0 {
			status["conditions"] = []any{map[string]any{"type": value(9), "status": value(9), "reason": value(9), "message": value(9)}}
		}
		obj := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind, "metadata": value(0), "spec": value(0), "status": status}}
		judge := Judge{Rule: (&Rules{}).For(obj.GroupVersionKind().GroupKind(), strings.ToLower(obj.GetKind())+"s")}
		verdict, _ := judge.Verdict(obj)
		workload.Of(obj)
		said := verdict.Reason + verdict.Message
		if again, _ := judge.Verdict(obj); again != verdict || len(said) > MaxReason+MaxMessage || !utf8.ValidString(said) ||
			strings.ContainsFunc(said, unicode.IsControl) || (verdict.Reason == "") != (verdict.Status == v1alpha1.Current) {
			t.Fatalf("object %d: %+v for %v", i, verdict, obj.Object)
		}
		statuses.Insert(verdict.Status)
	}
	if len(statuses) != 5 {
		t.Errorf("the objects reached only %v", statuses)
	}
}
