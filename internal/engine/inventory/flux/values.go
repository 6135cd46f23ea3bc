package flux

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// valuesRef is an item of valuesFrom or substituteFrom.
type valuesRef struct {
	v1alpha1.ObjectRef
	isOptional bool
}

func (s status) valuesFrom() []fields.Map {
	return append(s.spec.List("valuesFrom"), s.spec.Child("postBuild").List("substituteFrom")...)
}

// valuesObject is the body of a ConfigMap or a Secret, of which only the metadata is read.
type valuesObject struct {
	inventory.Inventory
	created, changed time.Time
	// isWatched is whether it has the label that makes Flux run at each change.
	isWatched bool
}

func decodeValues(obj metav1.Object) *inventory.Record {
	// The metadata does not say which kind it is of, so the reader fills that in.
	ref := v1alpha1.ObjectRef{Namespace: obj.GetNamespace(), Name: obj.GetName()}
	v := &valuesObject{created: obj.GetCreationTimestamp().Time, isWatched: obj.GetLabels()["reconcile.fluxcd.io/watch"] == "Enabled"}
	v.changed, v.Wanted.Appliers = v.created, inventory.AppliersOf(obj, ref, argoNamespace)
	for _, write := range wiring.WritesOf(obj) {
		v.changed = instant.Latest(v.changed, write.At)
	}
	return inventory.NewRecord(ref, obj, v)
}

// readValues adds the objects that a source takes values from. One that is missing is left to Flux, which fails or goes without.
func (c *chain) readValues(l *link) {
	for _, ref := range l.values {
		body, err := c.find(ref.ObjectRef)
		if err != nil {
			l.Wanted.Values = append(l.Wanted.Values, inventory.Values{Ref: ref.ObjectRef})
		}
		v, exists := body.(*valuesObject)
		if !exists {
			continue
		}
		// Without it the run would have failed, and been retried.
		wasAwaited := v.changed.Equal(v.created) && !ref.isOptional
		l.Wanted.Values = append(l.Wanted.Values, inventory.Values{
			Ref: ref.ObjectRef, Changed: v.changed, PromptsRun: v.isWatched || wasAwaited || !v.changed.After(l.prompted),
		})
		for _, applier := range v.Wanted.Appliers {
			l.Wanted.Appliers = append(slices.Clip(l.Wanted.Appliers), inventory.Applier{Source: applier.Source, Object: ref.ObjectRef})
		}
	}
}
