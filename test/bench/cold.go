package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

const (
	coldMembers    = 100
	coldNamespaces = 10
)

// coldStart is the median figures of some cold starts.
type coldStart struct {
	took, floor, handover time.Duration
	peakMiB               float64
}

func coldNamespace(group int) string { return fmt.Sprint("cold-", group%coldNamespaces) }

// populate adds members until there are enough for n groups, and returns those groups.
func (b *bench) populate(ctx context.Context, n int) ([]client.Object, error) {
	var objs, groups []client.Object
	if b.populated == 0 {
		for i := range b.unrelated {
			obj, _ := filler(i, named("unrelated", strconv.Itoa(i)), 16<<10)
			objs = append(objs, obj)
		}
	}
	for g := range n {
		owner := group(named(coldNamespace(g), fmt.Sprint("group-", g)))
		for m := range coldMembers {
			obj, ref := coldMember(m, named(owner.Namespace, fmt.Sprintf("member-%d-%d", g, m)))
			owner.Spec.Resources = append(owner.Spec.Resources, ref)
			if g >= b.populated {
				objs = append(objs, obj)
			}
		}
		groups = append(groups, owner)
	}
	b.populated = max(b.populated, n)
	return groups, b.create(ctx, objs...)
}

func (b *bench) coldSmall(ctx context.Context) error { return b.reportCold(ctx, b.groups, b.runs) }

func (b *bench) coldLarge(ctx context.Context) error { return b.reportCold(ctx, 10*b.groups, 1) }

func (b *bench) reportCold(ctx context.Context, groups, runs int) error {
	c, err := b.cold(ctx, groups, runs)
	if err != nil {
		return err
	}
	members := fmt.Sprint(groups*coldMembers, " members")
	b.reportRatio("Cold start with "+members, c.took, c.floor)
	b.report("Memory with "+members, "%.0f MiB", c.peakMiB)
	b.report("Handover with "+members, "%s", short(c.handover))
	return nil
}

func (b *bench) cold(ctx context.Context, n, runs int) (median coldStart, err error) {
	groups, err := b.populate(ctx, n)
	if err != nil {
		return median, err
	}
	var all []coldStart
	var handover time.Duration
	for run := range runs {
		var c coldStart
		var written []v1alpha1.ResourceGroup
		if c.took, written, err = b.timeGroups(ctx, groups, func() (func() error, error) { return b.coldOperator(&c) }); err != nil {
			return median, err
		}
		// The floor leaves each group with the right status, as a leader would.
		thenHandOver := func() (err error) {
			if run == 0 {
				handover, err = b.handOver(ctx, n-1)
			}
			return err
		}
		if c.floor, _, err = b.timeGroups(ctx, groups, func() (func() error, error) { return thenHandOver, b.coldFloor(ctx, written) }); err != nil {
			return median, err
		}
		all = append(all, c)
	}
	of := func(figure func(coldStart) float64) float64 {
		values := make([]float64, len(all))
		for i, c := range all {
			values[i] = figure(c)
		}
		return quantile(values, 0.5)
	}
	return coldStart{
		handover: handover,
		took:     time.Duration(of(func(c coldStart) float64 { return float64(c.took) })),
		floor:    time.Duration(of(func(c coldStart) float64 { return float64(c.floor) })),
		peakMiB:  of(func(c coldStart) float64 { return c.peakMiB }),
	}, nil
}

// timeGroups creates groups with no status, and times a writer until each has the
// right one. It calls what the writer returns, and then deletes the groups.
func (b *bench) timeGroups(ctx context.Context, groups []client.Object, writer func() (finish func() error, err error)) (time.Duration, []v1alpha1.ResourceGroup, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := b.create(ctx, groups...); err != nil {
		return 0, nil, err
	}
	changes, err := b.watchGroups(ctx, metav1.NamespaceAll)
	if err != nil {
		return 0, nil, err
	}
	start := time.Now()
	finish, err := writer()
	if err != nil {
		return 0, nil, err
	}
	end, err := awaitGroups(changes, len(groups))
	var list v1alpha1.ResourceGroupList
	err = errors.Join(err, b.cluster.Client.List(ctx, &list), finish())
	for _, g := range list.Items {
		if !says(&g, "75/100 ready; Deployment/") || len(g.Status.ResourceStatuses) != coldMembers {
			return 0, nil, errors.Join(err, fmt.Errorf("the status of %s is wrong: %+v", g.Name, g.Status.Conditions))
		}
	}
	for i := range coldNamespaces {
		err = errors.Join(err, b.deleteGroups(ctx, coldNamespace(i)))
	}
	return end.Sub(start), list.Items, err
}

func (b *bench) coldOperator(into *coldStart) (finish func() error, err error) {
	operator, err := b.start()
	if err != nil {
		return nil, err
	}
	var profiling errgroup.Group
	profiling.Go(func() error { return operator.saveProfile("profile?seconds=5", "") })
	return func() error {
		defer operator.stop()
		// What follows the last write counts too: its watch event, for one.
		time.Sleep(calm)
		used, err := operator.usage()
		into.peakMiB = used.peakMiB
		return errors.Join(err, operator.saveHeap(), profiling.Wait())
	}, nil
}

func (b *bench) coldSources() []informer.Source {
	return []informer.Source{
		b.clients.Source(corev1.SchemeGroupVersion.WithResource("configmaps"), "", false),
		b.clients.Source(corev1.SchemeGroupVersion.WithResource("secrets"), "", false),
		b.clients.Source(appsv1.SchemeGroupVersion.WithResource("deployments"), "", true),
		b.clients.Source(widgets(), "", true),
	}
}

// warm waits until discovery and the watch caches serve every kind, which takes a
// while after a CRD is installed.
func (b *bench) warm(ctx context.Context) error {
	return wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		_, err := b.cluster.Client.IsObjectNamespaced(widget("", ""))
		for _, source := range append(b.coldSources(), b.clients.Source(kinds.ResourceGroupResource(), "", false)) {
			_, listErr := source.WithName("none").List(ctx, metav1.ListOptions{ResourceVersion: "0"})
			err = errors.Join(err, listErr)
		}
		return err == nil, nil
	})
}

// coldFloor lists each kind once, and writes each status once with four workers.
// It judges nothing: the statuses are those that the operator wrote.
func (b *bench) coldFloor(ctx context.Context, written []v1alpha1.ResourceGroup) error {
	var list v1alpha1.ResourceGroupList
	if err := b.cluster.Client.List(ctx, &list); err != nil {
		return err
	}
	for _, source := range b.coldSources() {
		if _, err := source.List(ctx, metav1.ListOptions{}); err != nil {
			return err
		}
	}
	return each(len(list.Items), 4, func(i int) error {
		list.Items[i].Status = written[i].Status
		return b.cluster.Client.Status().Update(ctx, &list.Items[i])
	})
}
