package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

const widgetCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.bench.test},
  spec: {group: bench.test, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

func widgets() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "bench.test", Version: "v1", Resource: "widgets"}
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func widgetStatus(ready bool, counter int) string {
	status := "False"
	if ready {
		status = "True"
	}
	return fmt.Sprintf(`{"status":{"counter":%d,"conditions":[{"type":"Ready","status":%q,"reason":"Benchmark"}]}}`, counter, status)
}

func widget(namespace, name string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	_ = json.Unmarshal([]byte(widgetStatus(true, 0)), &obj.Object) // It is our own JSON.
	obj.SetGroupVersionKind(widgets().GroupVersion().WithKind("Widget"))
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj
}

func widgetRef(namespace, name string) v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef{Group: widgets().Group, Kind: "Widget", Namespace: namespace, Name: name}
}

func (b *bench) setWidget(ctx context.Context, namespace, name string, ready bool, counter int) error {
	_, err := b.clients.Dynamic.Resource(widgets()).Namespace(namespace).Patch(ctx, name, types.MergePatchType, []byte(widgetStatus(ready, counter)), metav1.PatchOptions{})
	return err
}

// filler makes a ConfigMap or a Secret, alternately.
func filler(i int, meta metav1.ObjectMeta, bytes int) (client.Object, string) {
	data := strings.Repeat("x", bytes)
	if i%2 == 0 {
		return &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"data": data}}, "ConfigMap"
	}
	return &corev1.Secret{ObjectMeta: meta, StringData: map[string]string{"data": data}}, "Secret"
}

// coldMember is the i'th member of a group: a ConfigMap, a Secret, a Deployment
// that is not ready, or a custom resource.
func coldMember(i int, meta metav1.ObjectMeta) (client.Object, v1alpha1.ObjectRef) {
	ref := v1alpha1.ObjectRef{Namespace: meta.Namespace, Name: meta.Name}
	var obj client.Object
	switch i % 4 {
	case 2:
		labels := map[string]string{"app": meta.Name}
		ref.Group, ref.Kind = "apps", "Deployment"
		obj = &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:1"}}},
			},
		}}
	case 3:
		obj, ref = widget(meta.Namespace, meta.Name), widgetRef(meta.Namespace, meta.Name)
	default:
		obj, ref.Kind = filler(i, meta, 2<<10)
	}
	return obj, ref
}

func group(meta metav1.ObjectMeta, members ...v1alpha1.ObjectRef) *v1alpha1.ResourceGroup {
	return &v1alpha1.ResourceGroup{ObjectMeta: meta, Spec: v1alpha1.ResourceGroupSpec{Resources: members}}
}

// each runs do for 0 to n-1, on the given number of workers.
func each(n, workers int, do func(i int) error) error {
	var work errgroup.Group
	work.SetLimit(workers)
	for i := range n {
		work.Go(func() error { return do(i) })
	}
	return work.Wait()
}

// create creates objects, and first their namespaces. A part that is run again finds some there already.
func (b *bench) create(ctx context.Context, objs ...client.Object) error {
	namespaces := sets.New[string]()
	for _, obj := range objs {
		namespaces.Insert(obj.GetNamespace())
	}
	for namespace := range namespaces {
		if err := b.cluster.Client.Create(ctx, &corev1.Namespace{ObjectMeta: named("", namespace)}); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	return each(len(objs), 32, func(i int) error {
		// Decode the reply into a copy, so that this process stays small.
		return client.IgnoreAlreadyExists(b.cluster.Client.Create(ctx, objs[i].DeepCopyObject().(client.Object)))
	})
}

func (b *bench) deleteGroups(ctx context.Context, namespace string) error {
	return b.cluster.Client.DeleteAllOf(ctx, &v1alpha1.ResourceGroup{}, client.InNamespace(namespace))
}

const (
	podReady = `{"phase":"Running","conditions":[{"type":"Ready","status":"True"}],
		"containerStatuses":[{"name":"app","ready":true,"state":{"running":{"startedAt":"2026-01-01T00:00:00Z"}}}]}`
	podWithoutImage = `{"phase":"Pending","conditions":[{"type":"Ready","status":"False"}],
		"containerStatuses":[{"name":"app","state":{"waiting":{"reason":"ErrImagePull","message":"failed to resolve reference \"app:1\": app:1: not found"}}}]}`
)

// createWorkload creates a Deployment with its ReplicaSet and its Pod, which is ready.
func (b *bench) createWorkload(ctx context.Context, meta metav1.ObjectMeta) error {
	obj, _ := coldMember(2, meta)
	deployment := obj.(*appsv1.Deployment)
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
	return errors.Join(b.cluster.Client.Create(ctx, pod), b.cluster.SetStatus(ctx, pod, podReady), b.cluster.SetStatus(ctx, deployment, localcluster.Available(1, 1)))
}

func deploymentRef(name string) v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef{Group: "apps", Kind: "Deployment", Name: name}
}
