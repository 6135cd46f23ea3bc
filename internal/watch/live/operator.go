package live

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/groupclient"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// An operator renews its lease every second, and loses it after 15 s.
const renewedLately, leaseDuration = 3*time.Second + maxSkew, 15 * time.Second

// lease is the reduced form of a Lease.
type lease struct {
	namespace, name, version string
	// renewed is by the server's clock. It is zero if the lease has been released.
	renewed time.Time
}

func (l lease) GetNamespace() string { return l.namespace }
func (l lease) GetName() string      { return l.name }

func newLease(obj runtime.Object) lease {
	full := obj.(*unstructured.Unstructured)
	l := lease{namespace: full.GetNamespace(), name: full.GetName(), version: full.GetResourceVersion()}
	if fields.Map(full.Object).Child("spec").Text("holderIdentity") != "" {
		l.renewed = wiring.LastChange(full)
	}
	return l
}

func (s *Snapshot) operatorLeases() ([]lease, error) {
	c, namespace := s.cluster, s.cluster.options.OperatorNamespace
	leases, state := c.tables.leases.getOrAdd(namespace, namespace, c.changed, func() informer.Config[lease] {
		return informer.Config[lease]{
			Source:    c.clients.Source(coordinationv1.SchemeGroupVersion.WithResource("leases"), namespace, true),
			Transform: newLease,
		}
	}).all()
	if err := s.requireFresh(state); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(leases, func(l lease) bool { return !strings.HasPrefix(l.name, groupclient.FieldManager) }), nil
}

// OperatorRenewed reports whether an operator has renewed its lease since this was first asked.
func (s *Snapshot) OperatorRenewed() bool {
	versions, renewed := s.cluster.memory.leaseVersions, false
	leases, _ := s.operatorLeases() // Without the leases, there is no sign of a renewal.
	for _, l := range leases {
		versions[l.name] = cmp.Or(versions[l.name], l.version)
		renewed = renewed || versions[l.name] != l.version
	}
	return renewed
}

// MayTrustOperator reports whether every operator has renewed its lease in the last seconds. A shard that has stopped does not count,
// since the others take over its namespaces. It is true while the leases are being read, since another snapshot follows then.
func (s *Snapshot) MayTrustOperator() bool {
	leases, err := s.operatorLeases()
	running := s.isBeingRead(err)
	for _, l := range leases {
		if s.isRenewedWithin(l, renewedLately) {
			running = true
		} else if !strings.Contains(l.name, "-shard-") {
			return false
		}
	}
	return running
}

// OperatorHoldsLease reports whether some operator is known to be running. It is true while the leases are being read.
func (s *Snapshot) OperatorHoldsLease() bool {
	leases, err := s.operatorLeases()
	return s.isBeingRead(err) || slices.ContainsFunc(leases, func(l lease) bool { return s.isRenewedWithin(l, leaseDuration) })
}

func (s *Snapshot) isBeingRead(err error) bool {
	return errors.Is(err, ErrNotRead) && s.TransientErr == nil
}

func (s *Snapshot) isRenewedWithin(l lease, period time.Duration) bool {
	until := l.renewed.Add(period)
	if !s.Now.Before(until) {
		return false
	}
	s.RecheckAt(until)
	return true
}
