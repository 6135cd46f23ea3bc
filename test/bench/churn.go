package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// deployment has a typical size: about 5 KiB as JSON, with its field managers.
const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s, labels: {app: %[1]s, team: shop}, annotations: {deployment.kubernetes.io/revision: "1"}},
  spec: {replicas: %[2]d, selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {
    volumes: [{name: config, configMap: {name: config}}],
    containers: [{name: app, image: "app:1", args: [serve, --port=8080], ports: [{name: http, containerPort: 8080}],
      env: [{name: A, value: a}, {name: B, value: b}, {name: C, value: c}, {name: D, valueFrom: {secretKeyRef: {name: login, key: d}}}],
      resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}, volumeMounts: [{name: config, mountPath: /config}],
      readinessProbe: {httpGet: {path: /ready, port: http}}, livenessProbe: {httpGet: {path: /alive, port: http}}}]}}}, status: %[3]s}`

func (b *bench) apply(ctx context.Context, namespace, format string, args ...any) (*unstructured.Unstructured, error) {
	objs, err := b.cluster.Apply(ctx, namespace, fmt.Sprintf(format, args...))
	if err != nil {
		return nil, err
	}
	return objs[0], nil
}

func deploymentRef(name string) v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef{Group: "apps", Kind: "Deployment", Name: name}
}

// unlisted updates a Deployment that no group lists, in a member's namespace, so that no scoped watch can exclude it.
func (b *bench) unlisted(ctx context.Context) error {
	const namespace, rate = "unlisted", 200
	err := b.create(ctx, group(named(namespace, "app"), deploymentRef("listed")))
	_, listedErr := b.apply(ctx, namespace, deployment, "listed", 1, localcluster.Available(1, 1))
	other, otherErr := b.apply(ctx, namespace, deployment, "other", 1, localcluster.Available(1, 1))
	if err := errors.Join(err, listedErr, otherErr); err != nil {
		return err
	}
	operator, err := b.start()
	if err != nil {
		return err
	}
	defer operator.stop()
	update := func(n int) error {
		pace := time.NewTicker(time.Second / rate)
		defer pace.Stop()
		return each(n, 1, func(int) error {
			<-pace.C
			return b.touch(ctx, other)
		})
	}
	// A burst is small enough for the connection to buffer while the operator is stopped.
	const burst = 300
	bursts := max(int(b.steady.Seconds())*rate/burst, 1)
	for _, c := range []struct {
		workload string
		act      func() error
	}{
		{"CPU time for an update to a Deployment that no group lists, at 200 a second", func() error { return update(burst) }},
		{"… when updates arrive faster than they are processed", func() error {
			defer time.Sleep(calm / 3)
			return errors.Join(syscall.Kill(operator.PID(), syscall.SIGSTOP), update(burst), syscall.Kill(operator.PID(), syscall.SIGCONT))
		}},
	} {
		seconds, err := operator.costOf(ctx, func() error { return each(bursts, 1, func(int) error { return c.act() }) })
		if err != nil {
			return err
		}
		cost := seconds * 1000 / float64(bursts*burst)
		b.report(c.workload, "%.2f ms", cost, noTarget)
	}
	return b.deleteGroups(ctx, namespace)
}

// nestedGroups changes the one member at the bottom of a chain of groups.
func (b *bench) nestedGroups(ctx context.Context) error {
	const namespace = "nested"
	objs := []client.Object{widget(namespace, "foot"), group(named(namespace, "0"), widgetRef(namespace, "foot"))}
	for i := 1; i < b.nested; i++ {
		objs = append(objs, group(named(namespace, strconv.Itoa(i)), v1alpha1.GroupRef{Name: strconv.Itoa(i - 1)}.ObjectRef()))
	}
	if err := errors.Join(b.create(ctx, objs...), b.setWidget(ctx, namespace, "foot", true, 0)); err != nil {
		return err
	}
	operator, err := b.start()
	if err != nil {
		return err
	}
	defer operator.stop()
	if err := b.awaitReady(ctx, namespace, "1/1"); err != nil {
		return err
	}
	seconds, err := operator.costOf(ctx, func() error {
		return errors.Join(b.setWidget(ctx, namespace, "foot", false, 0), b.awaitReady(ctx, namespace, "0/1"))
	})
	b.report(fmt.Sprintf("CPU time for a change at the bottom of %d nested groups", b.nested), "%.1f s", seconds, noTarget)
	return errors.Join(err, b.deleteGroups(ctx, namespace))
}

// crashLoops measures a quiet group while the Pods of many workloads keep restarting, each in a group of its own.
func (b *bench) crashLoops(ctx context.Context) error {
	const namespace, replicas, rate = "crashes", 6, 100
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var groups []client.Object
	for i := range b.crashing {
		groups = append(groups, group(named(namespace, fmt.Sprint("app-", i)), deploymentRef(fmt.Sprint("app-", i))))
	}
	if err := errors.Join(b.create(ctx, groups...), each(b.crashing, 16, func(i int) error { return b.createCrashing(ctx, groups[i], replicas) })); err != nil {
		return err
	}
	operator, err := b.start()
	if err != nil {
		return err
	}
	defer operator.stop()
	if err := b.awaitReady(ctx, namespace, "0/1 ready; Deployment/"); err != nil {
		return err
	}
	p, err := b.newProbe(ctx, "beside-crashes")
	if err != nil {
		return err
	}
	quiet, _, err := p.samples(ctx, b.steady/2)
	if err != nil {
		return err
	}
	var restarts errgroup.Group
	restarts.Go(func() error {
		return atRate(int(b.steady.Seconds())*rate, rate, func(i int) error {
			pod := &corev1.Pod{ObjectMeta: named(namespace, fmt.Sprint("app-", i%b.crashing, "-", i/b.crashing%replicas))}
			return b.cluster.SetStatus(ctx, pod, crashed(5+i))
		})
	})
	ours, floor, err := p.samples(ctx, b.steady)
	if err := errors.Join(err, restarts.Wait()); err != nil {
		return err
	}
	b.reportRatio(fmt.Sprintf("Latency beside %d workloads that crash in a loop, with %d Pods", b.crashing, b.crashing*replicas), quantile(ours, 0.5), quantile(floor, 0.5), 1.5)
	b.reportRatio("… the median, compared with the same groups before the restarts", quantile(ours, 0.5), quantile(quiet, 0.5), 2)
	b.reportRatio("… the slowest", slices.Max(ours), slices.Max(floor), 2)
	return errors.Join(b.deleteGroups(ctx, namespace), p.remove(ctx))
}

func crashed(restarts int) string {
	now := time.Now().UTC().Format(time.RFC3339)
	return fmt.Sprintf(`{"phase":"Running","containerStatuses":[{"name":"app","restartCount":%d,"state":{"waiting":{"reason":"CrashLoopBackOff"}},
  "lastState":{"terminated":{"exitCode":1,"startedAt":%q,"finishedAt":%[2]q}}}]}`, restarts, now)
}

func (b *bench) createCrashing(ctx context.Context, like client.Object, replicas int) error {
	const pod = `{containers: [{name: app, image: "app:1"}]}`
	namespace, name := like.GetNamespace(), like.GetName()
	owner, err := b.apply(ctx, namespace, deployment, name, replicas, localcluster.Unavailable(1))
	if err != nil {
		return err
	}
	owner, err = b.apply(ctx, namespace, `{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: %s, annotations: {deployment.kubernetes.io/revision: "1"}, ownerReferences: %s},
  spec: {selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: %[3]s}}}`, name, localcluster.OwnedBy(owner), pod)
	for i := 0; i < replicas && err == nil; i++ {
		_, err = b.apply(ctx, namespace, `{apiVersion: v1, kind: Pod, metadata: {name: %s-%d, labels: {app: %[1]s}, ownerReferences: %[3]s}, spec: %s, status: %s}`,
			name, i, localcluster.OwnedBy(owner), pod, crashed(4))
	}
	return err
}
