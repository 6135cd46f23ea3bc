// Package lease elects the one replica that writes.
//
// controller-runtime's own election ends the process when the lease is lost, as
// it is in any API outage over ten seconds, and the kubelet's back-off would
// then prolong the outage. Here a replica that loses the lease stands by.
package lease

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const (
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	// retryPeriod, with client-go's jitter, hands a released lease over within 2.2 s.
	retryPeriod = time.Second
	// requestTimeout keeps a hanging server from holding up a shutdown.
	requestTimeout = 3 * time.Second
)

// Lease is one replica's part in an election. A nil Lease is always held.
type Lease struct {
	lock resourcelock.Interface
	// term is closed when the latest term as leader has ended.
	term atomic.Pointer[<-chan struct{}]
	// changed is called when the lease is won or lost.
	changed func()
}

// New returns a lease that is not held.
func New(config *rest.Config, name types.NamespacedName, changed func()) (*Lease, error) {
	config = rest.CopyConfig(config)
	config.Timeout = requestTimeout
	leases, err := coordinationclient.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("creating a client for the lease: %w", err)
	}
	host, _ := os.Hostname() // It only helps people; the UUID is what differs.
	return &Lease{changed: changed, lock: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name},
		Client:     leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}}, nil
}

// Held reports whether this replica may write.
func (l *Lease) Held() bool {
	if l == nil {
		return true
	}
	term := l.term.Load()
	if term == nil {
		return false
	}
	select {
	case <-*term:
		return false
	default:
		return true
	}
}

// Start stands for election until ctx ends, and then releases the lease.
func (l *Lease) Start(ctx context.Context) error {
	for ctx.Err() == nil {
		elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
			Name: l.lock.Describe(), Lock: l.lock, ReleaseOnCancel: true,
			LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(term context.Context) {
					l.term.Store(new(term.Done()))
					l.changed()
				},
				OnStoppedLeading: l.changed,
			},
		})
		if err != nil {
			return fmt.Errorf("standing for election: %w", err)
		}
		elector.Run(ctx)
	}
	return nil
}
