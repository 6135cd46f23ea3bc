package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const leaseNamespaceFlag = "--leader-election-namespace=resourcegroup-system"

// handOver stops a leader and changes a member of a group, and returns how long a standby takes to write the status.
func (b *bench) handOver(ctx context.Context, group int) (time.Duration, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var replicas []*process
	for range 2 {
		replica, err := b.start("--leader-elect", leaseNamespaceFlag)
		if err != nil {
			return 0, err
		}
		defer replica.stop()
		if err := replica.awaitIdle(ctx); err != nil {
			return 0, err
		}
		replicas = append(replicas, replica)
	}
	namespace, member := coldNamespace(group), fmt.Sprintf("member-%d-3", group)
	changes, err := b.watchGroups(ctx, namespace)
	if err != nil {
		return 0, err
	}
	start := time.Now()
	replicas[0].stop()
	if err := b.setWidget(ctx, namespace, member, false, 0); err != nil {
		return 0, err
	}
	for timeout := time.After(patience); ; {
		select {
		case <-timeout:
			return 0, errors.New("the standby has not taken over")
		case seen := <-changes:
			if seen.name == fmt.Sprint("group-", group) {
				replicas[1].stop()
				return seen.at.Sub(start), b.setWidget(ctx, namespace, member, true, 0)
			}
		}
	}
}
