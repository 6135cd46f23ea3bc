package main

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/scheduling"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// node has the labels of a cloud's node, and goes through protobuf so that it shares no memory with the others.
func node(i int) (*corev1.Node, error) {
	name := fmt.Sprintf("ip-10-%d-%d-7.eu-west-1.compute.internal", i/256, i%256)
	obj := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(fmt.Sprintf("%036d", i)), Labels: map[string]string{
		"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": fmt.Sprint("zone-", i%3), "pool": fmt.Sprint("pool-", i%20),
	}}}
	for label := range 30 {
		obj.Labels[fmt.Sprint("cloud.example.com/feature-", label)] = fmt.Sprint(i % (label + 1))
	}
	if i%20 < 5 {
		obj.Spec.Taints = []corev1.Taint{{Key: "dedicated", Value: obj.Labels["pool"], Effect: corev1.TaintEffectNoSchedule}}
	}
	obj.Status.Allocatable = corev1.ResourceList{
		"cpu": resource.MustParse("7910m"), "memory": resource.MustParse("31482348Ki"), "ephemeral-storage": resource.MustParse("76224326324"), "pods": resource.MustParse("58"),
	}
	encoded, err := obj.Marshal()
	obj = &corev1.Node{}
	return obj, errors.Join(err, obj.Unmarshal(encoded))
}

func heapMiB() float64 {
	var stats goruntime.MemStats
	goruntime.GC()
	goruntime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// manyNodes measures the engine alone, in this process.
func (b *bench) manyNodes(context.Context) error {
	var index lookup.Index
	before := heapMiB()
	for i := range b.nodes {
		obj, err := node(i)
		if err != nil {
			return err
		}
		index.Replace(nil, lookup.NewObject(lookup.Nodes, obj))
	}
	b.report(fmt.Sprintf("%d Nodes of 33 labels, heap", b.nodes), "%.1f MiB", heapMiB()-before, 20)

	var slowest time.Duration
	for _, spec := range []corev1.PodSpec{
		{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("64")}}}}},
		{NodeSelector: map[string]string{"kubernetes.io/hostname": "ip-10-3-700-7.eu-west-1.compute.internal"}},
		{NodeSelector: map[string]string{"topology.kubernetes.io/zone": "zone-1", "poll": "pool-7"}},
		{TopologySpreadConstraints: []corev1.TopologySpreadConstraint{{TopologyKey: "kubernetes.io/hostname", MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule}}},
	} {
		var took []time.Duration
		for range 5 {
			began := time.Now()
			var nodes []*scheduling.Node
			for _, related := range index.Find(lookup.All) {
				nodes = append(nodes, related.Node)
			}
			scheduling.NewPod(&corev1.Pod{Spec: spec}).Explain(nodes, "node(s) didn't match pod topology spread constraints", 1)
			took = append(took, time.Since(began))
		}
		slowest = max(slowest, quantile(took, 0.5))
	}
	b.report("… explaining a Pod that fits none, the slowest of 4 kinds", "%.1f ms", slowest.Seconds()*1000, 50)
	return nil
}

const (
	podReady = `{"phase":"Running","conditions":[{"type":"Ready","status":"True"}],
		"containerStatuses":[{"name":"app","ready":true,"state":{"running":{"startedAt":"2026-01-01T00:00:00Z"}}}]}`
	podWithoutImage = `{"phase":"Pending","conditions":[{"type":"Ready","status":"False"}],
		"containerStatuses":[{"name":"app","state":{"waiting":{"reason":"ErrImagePull","message":"failed to resolve reference \"app:1\": app:1: not found"}}}]}`
)

// createWorkload creates a Deployment with its ReplicaSet and its Pod, which is either ready or cannot pull its image.
func (b *bench) createWorkload(ctx context.Context, meta metav1.ObjectMeta, broken bool) error {
	obj, _ := coldMember(2, meta)
	deployment := obj.(*appsv1.Deployment)
	status, podStatus := localcluster.Available(1, 1), podReady
	if broken {
		status, podStatus = localcluster.Unavailable(1), podWithoutImage
	}
	child := func(parent client.Object, kind string) metav1.ObjectMeta {
		owner := metav1.NewControllerRef(parent, appsv1.SchemeGroupVersion.WithKind(kind))
		return metav1.ObjectMeta{Namespace: meta.Namespace, Name: parent.GetName() + "-x", Labels: deployment.Spec.Template.Labels, OwnerReferences: []metav1.OwnerReference{*owner}}
	}
	if err := b.cluster.Client.Create(ctx, deployment); err != nil {
		return err
	}
	replicaSet := &appsv1.ReplicaSet{ObjectMeta: child(deployment, "Deployment"), Spec: appsv1.ReplicaSetSpec{Selector: deployment.Spec.Selector, Template: deployment.Spec.Template}}
	if err := b.cluster.Client.Create(ctx, replicaSet); err != nil {
		return err
	}
	pod := &corev1.Pod{ObjectMeta: child(replicaSet, "ReplicaSet"), Spec: deployment.Spec.Template.Spec}
	return errors.Join(b.cluster.Client.Create(ctx, pod), b.cluster.SetStatus(ctx, pod, podStatus), b.cluster.SetStatus(ctx, deployment, status))
}

// triage compares `status --workloads -A` with the listing that it replaces, with 25 workloads in each namespace.
func (b *bench) triage(ctx context.Context) error {
	return b.onOwnCluster(ctx, func() error {
		broken := max(b.nodes/100, 1)
		namespace := func(i int) string { return fmt.Sprint("team-", i%max(b.nodes/25, 1)) }
		if err := each(b.nodes+broken, 32, func(i int) error {
			created := client.IgnoreAlreadyExists(b.cluster.Client.Create(ctx, &corev1.Namespace{ObjectMeta: named("", namespace(i))}))
			return errors.Join(created, b.createWorkload(ctx, named(namespace(i), fmt.Sprint("app-", i)), i >= b.nodes))
		}); err != nil {
			return err
		}
		// The Service kubernetes counts too, and so does the operator's Deployment, which has no Pod here.
		ours := fmt.Sprintf("kubectl-rg status --workloads -A | grep -c ' %d/%d ready$' >/dev/null", b.nodes+1, b.nodes+broken+2)
		took := map[string][]time.Duration{}
		const theirs = "kubectl get deploy,pods -A -o json >/dev/null"
		for range b.runs {
			for _, script := range []string{theirs, ours} {
				began := time.Now()
				if err := b.runShell(ctx, script); err != nil {
					return fmt.Errorf("%s: %w", script, err)
				}
				took[script] = append(took[script], time.Since(began))
			}
		}
		b.reportRatio(fmt.Sprintf("`status --workloads -A` on %d healthy workloads and %d broken ones", b.nodes, broken), quantile(took[ours], 0.5), quantile(took[theirs], 0.5), 2)
		return nil
	})
}
