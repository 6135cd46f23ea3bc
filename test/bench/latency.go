package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
)

const (
	quietMembers = 50
	// calm is how long a group is left alone so that it is quiet again.
	calm = 1500 * time.Millisecond
)

// probe measures latency on quiet groups. The odd-numbered ones are left to the floor, which is the lower bound: a bare
// client that turns a member's event into one status update.
type probe struct {
	*bench
	namespace string
	groups    []probeGroup
}

type probeGroup struct {
	mu       sync.Mutex // held while the group is sampled
	notReady bool
	changed  chan time.Time
}

func isFloors(group *v1alpha1.ResourceGroup) bool {
	return group.Labels[v1alpha1.LabelManagedBy] == v1alpha1.ManagedByConfigSync
}

// newProbe needs the operator to be running. It works until ctx ends.
func (b *bench) newProbe(ctx context.Context, namespace string) (*probe, error) {
	p := &probe{bench: b, namespace: namespace, groups: make([]probeGroup, 2*b.quiet)}
	var members, groups []client.Object
	for i := range p.groups {
		p.groups[i].changed = make(chan time.Time, 16)
		g := group(named(namespace, strconv.Itoa(i)))
		for m := range quietMembers {
			name := fmt.Sprint(i, "-", m)
			members, g.Spec.Resources = append(members, widget(namespace, name)), append(g.Spec.Resources, widgetRef(namespace, name))
		}
		if i%2 == 1 {
			g.Labels = map[string]string{v1alpha1.LabelManagedBy: v1alpha1.ManagedByConfigSync}
		}
		groups = append(groups, g)
	}
	if err := errors.Join(b.create(ctx, members...), b.create(ctx, groups...)); err != nil {
		return nil, err
	}
	if err := errors.Join(b.awaitReady(ctx, namespace, "50/50"), p.relay(ctx)); err != nil {
		return nil, err
	}
	time.Sleep(calm)
	return p, b.follow(ctx, b.clients.Source(kinds.ResourceGroupResource(), namespace, false), func(obj runtime.Object) {
		i, _ := strconv.Atoi(obj.(metav1.Object).GetName())
		p.groups[i].changed <- time.Now()
	})
}

func (p *probe) remove(ctx context.Context) error {
	return errors.Join(p.deleteGroups(ctx, p.namespace), p.cluster.Client.DeleteAllOf(ctx, widget("", ""), client.InNamespace(p.namespace)))
}

// relay is the floor. It writes a status of the same size as the operator's.
func (p *probe) relay(ctx context.Context) error {
	var list v1alpha1.ResourceGroupList
	if err := p.cluster.Client.List(ctx, &list, client.InNamespace(p.namespace)); err != nil {
		return err
	}
	byMember := map[string]*v1alpha1.ResourceGroup{}
	for i := range list.Items {
		if g := &list.Items[i]; isFloors(g) {
			g.Status, byMember[g.Name+"-0"] = *list.Items[0].Status.DeepCopy(), g
		}
	}
	return p.follow(ctx, p.clients.Source(widgets(), p.namespace, true), func(obj runtime.Object) {
		if g := byMember[obj.(metav1.Object).GetName()]; g != nil {
			g.Status.Conditions[2].Message = obj.(metav1.Object).GetResourceVersion()
			if err := p.cluster.Client.Status().Update(ctx, g); err != nil && ctx.Err() == nil {
				fmt.Fprintln(os.Stderr, "the floor's write failed:", err)
			}
		}
	})
}

// sample changes one member of a group, and returns how soon a watcher saw the group change.
func (p *probe) sample(ctx context.Context, n int) (time.Duration, error) {
	i := n % len(p.groups)
	g := &p.groups[i]
	g.mu.Lock()
	defer g.mu.Unlock()
	g.notReady = !g.notReady
	start := time.Now()
	if err := p.setWidget(ctx, p.namespace, fmt.Sprint(i, "-0"), !g.notReady, 0); err != nil {
		return 0, err
	}
	select {
	case at := <-g.changed:
		return at.Sub(start), nil
	case <-time.After(patience):
		return 0, fmt.Errorf("group %d did not change", i)
	}
}

// samples alternates between the operator and the floor, at the highest rate that keeps groups quiet.
func (p *probe) samples(ctx context.Context, span time.Duration) (operator, floor []time.Duration, err error) {
	rate := max(len(p.groups)/2, 1)
	took := make([]time.Duration, max(int(span.Seconds())*rate, 2))
	err = atRate(len(took), rate, func(n int) (err error) {
		took[n], err = p.sample(ctx, n)
		return err
	})
	for n, sample := range took {
		if n%2 == 0 {
			operator = append(operator, sample)
		} else {
			floor = append(floor, sample)
		}
	}
	time.Sleep(calm)
	return operator, floor, err
}

// latency measures a quiet cluster, and then the cost of updates that change no verdict.
func (b *bench) latency(ctx context.Context) error {
	const namespace, rate = "latency", 200
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	operator, err := b.start()
	if err != nil {
		return err
	}
	defer operator.stop()
	p, err := b.newProbe(ctx, namespace)
	if err != nil {
		return err
	}
	ours, floor, err := p.samples(ctx, b.steady/2)
	if err != nil {
		return err
	}
	b.reportRatio("From a member's change to its group's status", quantile(ours, 0.5), quantile(floor, 0.5))

	noisy := group(named("noise", "all"))
	objs := []client.Object{noisy}
	for i := range 100 {
		objs, noisy.Spec.Resources = append(objs, widget("noise", strconv.Itoa(i))), append(noisy.Spec.Resources, widgetRef("", strconv.Itoa(i)))
	}
	if err := b.create(ctx, objs...); err != nil {
		return err
	}
	updates := int(b.steady.Seconds()) * rate
	seconds, err := operator.costOf(ctx, func() error {
		return atRate(updates, rate, func(i int) error { return b.setWidget(ctx, "noise", strconv.Itoa(i%100), true, i+1) })
	})
	b.report(fmt.Sprintf("CPU time for an event, at %d a second", rate), "%.2f ms", seconds*1000/float64(updates))
	return errors.Join(err, p.remove(ctx), b.deleteGroups(ctx, "noise"))
}

// crowd measures a quiet group while a member of many others flaps.
func (b *bench) crowd(ctx context.Context) error {
	const namespace = "crowd"
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	objs := []client.Object{widget(namespace, "shared")}
	for i := range b.sharing {
		objs = append(objs, group(named(namespace, strconv.Itoa(i)), widgetRef(namespace, "shared")))
	}
	if err := b.create(ctx, objs...); err != nil {
		return err
	}
	operator, err := b.start()
	if err != nil {
		return err
	}
	defer operator.stop()
	if err := b.awaitReady(ctx, namespace, ""); err != nil {
		return err
	}
	p, err := b.newProbe(ctx, "beside-crowd")
	if err != nil {
		return err
	}
	var flaps errgroup.Group
	flaps.Go(func() error {
		return atRate(int(b.steady.Seconds()), 1, func(i int) error { return b.setWidget(ctx, namespace, "shared", i%2 == 1, i) })
	})
	ours, floor, err := p.samples(ctx, b.steady)
	if err := errors.Join(err, flaps.Wait()); err != nil {
		return err
	}
	b.reportRatio(fmt.Sprintf("The slowest status while %d other groups flap", b.sharing), slices.Max(ours), slices.Max(floor))
	return errors.Join(b.deleteGroups(ctx, namespace), p.remove(ctx))
}
