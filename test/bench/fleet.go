package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/groupclient"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// fleet is a cluster with one application in each namespace: a group of one Deployment with one Pod.
// Beside each are the healthy Pods of applications that have no group.
type fleet struct {
	*bench

	mu sync.Mutex // guards ready
	// ready has the Ready condition of each group, by namespace.
	ready map[string]v1alpha1.Condition
}

// otherPods is the number of those in each namespace.
const otherPods = 3

func fleetNamespace(i int) string { return fmt.Sprint("team-", i) }

// onFleet runs a part on a new fleet, with the operator's manifests installed.
func (b *bench) onFleet(ctx context.Context, part func(*fleet) error) error {
	return b.onOwnCluster(ctx, func() error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		f := &fleet{bench: b, ready: map[string]v1alpha1.Condition{}}
		go new(informer.Informer[*v1alpha1.ResourceGroup]).Run(ctx, informer.Config[*v1alpha1.ResourceGroup]{
			Source:    groupclient.NewClient(b.clients).Source(metav1.NamespaceAll),
			Transform: func(obj runtime.Object) *v1alpha1.ResourceGroup { return obj.(*v1alpha1.ResourceGroup) },
			OnState:   func() {}, NotifyInitialList: true,
			Handler: informer.OnReplace(func(_, group *v1alpha1.ResourceGroup) {
				f.mu.Lock()
				defer f.mu.Unlock()
				f.ready[group.Namespace] = rollup.Ready(&group.Status)
			}),
		})
		if err := f.rollOut(ctx); err != nil {
			return err
		}
		return part(f)
	})
}

func (f *fleet) rollOut(ctx context.Context) error {
	if err := each(f.fleet, 32, func(i int) error {
		namespace := fleetNamespace(i)
		err := errors.Join(f.create(ctx, group(named(namespace, "app"), deploymentRef("app"))), f.createWorkload(ctx, named(namespace, "app")))
		for other := range otherPods {
			pod := &corev1.Pod{ObjectMeta: named(namespace, fmt.Sprint("other-", other)), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:1"}}}}
			err = errors.Join(err, f.cluster.Client.Create(ctx, pod), f.cluster.SetStatus(ctx, pod, podReady))
		}
		return err
	}); err != nil {
		return err
	}
	return f.heal(ctx)
}

func (f *fleet) setStatus(ctx context.Context, i int, pod, deployment string) error {
	return errors.Join(
		f.cluster.SetStatus(ctx, &corev1.Pod{ObjectMeta: named(fleetNamespace(i), "app-x-x")}, pod),
		f.cluster.SetStatus(ctx, &appsv1.Deployment{ObjectMeta: named(fleetNamespace(i), "app")}, deployment))
}

// heal leaves every application as a rollout that has just ended would.
func (f *fleet) heal(ctx context.Context) error {
	const reason = `"reason":"NewReplicaSetAvailable"`
	rolledOut := strings.Replace(localcluster.Available(1, 1), reason, fmt.Sprintf(`%s,"lastUpdateTime":%q`, reason, time.Now().Format(time.RFC3339)), 1)
	return each(f.fleet, 32, func(i int) error { return f.setStatus(ctx, i, podReady, rolledOut) })
}

// breakApps keeps the applications from pulling their image, and sends the Event that a kubelet would.
func (f *fleet) breakApps(ctx context.Context) error {
	return each(f.fleet, 8, func(i int) error {
		pod, now := &corev1.Pod{}, metav1.Now()
		if err := f.cluster.Client.Get(ctx, client.ObjectKey{Namespace: fleetNamespace(i), Name: "app-x-x"}, pod); err != nil {
			return err
		}
		return errors.Join(f.cluster.Client.Create(ctx, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: pod.Namespace, GenerateName: pod.Name},
			InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, FieldPath: "spec.containers{app}"},
			Type:           corev1.EventTypeWarning, Reason: "Failed", Message: `Failed to pull image "app:1": not found`, FirstTimestamp: now, LastTimestamp: now,
		}), f.setStatus(ctx, i, podWithoutImage, localcluster.Unavailable(1)))
	})
}

func isReady(ready v1alpha1.Condition) bool  { return ready.IsTrue() }
func isFailed(ready v1alpha1.Condition) bool { return ready.Reason == v1alpha1.ReasonComponentFailed }
func namesCause(ready v1alpha1.Condition) bool {
	return strings.Contains(ready.Message, v1alpha1.ReasonImagePullBackOff)
}

// await returns how long it takes until something holds for every group.
func (f *fleet) await(ctx context.Context, holds func(v1alpha1.Condition) bool) (time.Duration, error) {
	began, last := time.Now(), v1alpha1.Condition{}
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		for i := range f.fleet {
			if last = f.ready[fleetNamespace(i)]; !holds(last) {
				return false, nil
			}
		}
		return true, nil
	})
	if err != nil {
		return 0, fmt.Errorf("a group still says %s, %q: %w", last.Reason, last.Message, err)
	}
	return time.Since(began), nil
}

// serverMetric sums up the series of the API server that match a pattern.
func (b *bench) serverMetric(ctx context.Context, series string) (float64, error) {
	page, err := b.clients.Core.Get().AbsPath("/metrics").DoRaw(ctx)
	return sumOf(page, series), err
}

func sumOf(page []byte, series string) (sum float64) {
	name, _, _ := strings.Cut(series, "{")
	pattern := regexp.MustCompile("^" + series + `.* (\S+)\n`)
	for line := range bytes.Lines(page) {
		if !bytes.HasPrefix(line, []byte(name)) {
			continue
		}
		if match := pattern.FindSubmatch(line); match != nil {
			value, _ := strconv.ParseFloat(string(match[1]), 64)
			sum += value
		}
	}
	return sum
}
