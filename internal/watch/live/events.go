package live

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/groupclient"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// Events returns the Events that the operator has sent about a group, oldest first.
func (c *Cluster) Events(ctx context.Context, group types.NamespacedName) ([]corev1.Event, error) {
	about := fields.SelectorFromSet(fields.Set{
		"involvedObject.kind": v1alpha1.Kind,
		"involvedObject.name": group.Name,
		"reportingComponent":  groupclient.FieldManager,
	})
	list, err := informer.Typed(c.clients.Core, "events", group.Namespace, about).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading Events: %w", err)
	}
	events := list.(*corev1.EventList).Items
	slices.SortStableFunc(events, func(a, b corev1.Event) int { return a.EventTime.Compare(b.EventTime.Time) })
	return events, nil
}
