package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

const shardCount, shardedNamespaces = 4, 16

// shards compares a shard that has a quarter of the namespaces with one operator for all.
func (b *bench) shards(ctx context.Context) error {
	namespaces := localcluster.EvenNamespaces(shardedNamespaces, shardCount)
	var groups, members, updated []client.Object
	for g := range b.sharded * len(namespaces) {
		owner := group(named(namespaces[g%len(namespaces)], fmt.Sprint("group-", g)))
		owner.Labels = map[string]string{"shard": strconv.Itoa(g % shardCount)}
		for m := range b.shardedMembers {
			obj, ref := coldMember(m, named(owner.Namespace, fmt.Sprintf("member-%d-%d", g, m)))
			members, owner.Spec.Resources = append(members, obj), append(owner.Spec.Resources, ref)
			if m%4 >= 2 {
				updated = append(updated, obj)
			}
		}
		groups = append(groups, owner)
	}
	if err := b.create(ctx, members...); err != nil {
		return err
	}
	// run starts operators that between them manage every group, and returns the highest usage of any.
	run := func(count int, flags func(i int) []string) (most usage, err error) {
		err = b.create(ctx, groups...)
		var operators []*process
		for i := range count {
			operator, startErr := b.start(flags(i)...)
			if startErr != nil {
				return most, startErr
			}
			defer operator.stop()
			operators = append(operators, operator)
		}
		for _, namespace := range namespaces {
			err = errors.Join(err, b.awaitReady(ctx, namespace, ""))
		}
		err = errors.Join(err, atRate(len(updated), 250, func(i int) error { return b.touch(ctx, updated[i]) }))
		for _, operator := range operators {
			used, usageErr := operator.usage()
			most.cpuSeconds, most.receivedMiB, err = max(most.cpuSeconds, used.cpuSeconds), max(most.receivedMiB, used.receivedMiB), errors.Join(err, usageErr)
		}
		for _, namespace := range namespaces {
			err = errors.Join(err, b.deleteGroups(ctx, namespace))
		}
		return most, err
	}
	one, err := run(1, func(int) []string { return nil })
	compare := func(workload string, flags func(int) []string) {
		shard, runErr := run(shardCount, flags)
		err = errors.Join(err, runErr)
		b.reportShare(workload+": CPU time", "%.1f s", shard.cpuSeconds, one.cpuSeconds)
		b.reportShare("… bytes received", "%.0f MiB", shard.receivedMiB, one.receivedMiB)
	}
	compare("The busiest of four shards by label, compared with one operator", func(i int) []string { return []string{fmt.Sprint("--watch-label-selector=shard=", i)} })
	if !b.inBaseline {
		compare("The same, sharded by namespace hash", func(i int) []string { return []string{fmt.Sprint("--shard=", i), leaseNamespaceFlag} })
	}
	return err
}

func (b *bench) reportShare(workload, format string, part, total float64) {
	percent := 100 * part / total
	b.row(workload, fmt.Sprintf("%.0f%% ("+format+" of "+format+")", percent, part, total), "", "≤ 45%", percent, 45)
}

// touch changes an object, and not its health.
func (b *bench) touch(ctx context.Context, obj client.Object) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"touched":"%d"}}}`, time.Now().UnixNano())
	return b.cluster.Client.Patch(ctx, obj.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, patch))
}

// scope measures what a watch costs, where watching by namespace leaves nothing out.
func (b *bench) scope(ctx context.Context) error {
	const kinds = 2
	var objs []client.Object
	for i := range b.scattered {
		owner := group(named(fmt.Sprint("scattered-", i), "app"))
		for k := range kinds {
			obj, kind := filler(k, named(owner.Namespace, "a"), 1)
			objs, owner.Spec.Resources = append(objs, obj), append(owner.Spec.Resources, v1alpha1.ObjectRef{Kind: kind, Name: "a"})
		}
		// Add as many namespaces without members, or the whole cluster would be watched anyway.
		objs = append(objs, owner, widget(fmt.Sprint("empty-", i), "a"))
	}
	err := b.create(ctx, objs...)
	var used [3]usage
	// The first run writes the statuses.
	for i, limit := range []int{0, 0, b.scattered} {
		var runErr error
		used[i], _, runErr = b.runUntilReady(ctx, b.scattered, fmt.Sprint("--max-scoped-namespaces=", limit))
		err = errors.Join(err, runErr)
	}
	watches := float64(kinds * b.scattered)
	b.report("A watch of one kind in one namespace: memory", "%.0f KiB", (used[2].peakMiB-used[1].peakMiB)*1024/watches, noTarget)
	b.report("… CPU time to open it", "%.2f ms", (used[2].cpuSeconds-used[1].cpuSeconds)*1000/watches, noTarget)
	return errors.Join(err, each(b.scattered, 8, func(i int) error { return b.deleteGroups(ctx, fmt.Sprint("scattered-", i)) }))
}
