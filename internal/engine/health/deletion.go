package health

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// terminating takes what the deletion waits for, which may be empty.
func terminating(obj metav1.Object, awaited string) Verdict {
	message := "being deleted"
	if finalizers := obj.GetFinalizers(); len(finalizers) > 0 {
		message += "; waiting for finalizers " + strings.Join(finalizers, ", ")
	}
	verdict := New(v1alpha1.Terminating, v1alpha1.ReasonTerminating, text.Join("; ", message, awaited))
	if deleted := obj.GetDeletionTimestamp(); deleted != nil {
		// A Pod's timestamp is the end of its grace period.
		verdict.Since = deleted.UTC()
		if grace := obj.GetDeletionGracePeriodSeconds(); grace != nil {
			verdict.Since = verdict.Since.Add(-time.Duration(*grace) * time.Second)
		}
	}
	return verdict
}

// deletionAwaits is what an object itself says that its deletion waits for, or "".
func (o object) deletionAwaits() (awaited string) {
	const crdCleanup = "customresourcecleanup.apiextensions.k8s.io"
	switch kind := o.kind().String(); {
	case kind == "Namespace":
		if o.status.Condition(string(corev1.NamespaceDeletionContentFailure)).IsTrue() {
			awaited = "some of its objects may not be deleted" // The message names them, and anyone's group may list a namespace.
		}
		for _, conditionType := range []corev1.NamespaceConditionType{
			corev1.NamespaceDeletionDiscoveryFailure, corev1.NamespaceContentRemaining, corev1.NamespaceFinalizersRemaining,
		} {
			if c := o.status.Condition(string(conditionType)); c.IsTrue() {
				awaited = text.Join("; ", awaited, text.Line(c.Text("message"), MaxMessage/2))
			}
		}
	case kind == "CustomResourceDefinition.apiextensions.k8s.io" && slices.Contains(o.GetFinalizers(), crdCleanup):
		awaited = "some of its objects remain: kubectl get -A " + o.GetName()
	case kind == "PersistentVolume" && o.status.Text("phase") == string(corev1.VolumeBound):
		awaited = "it is still bound to a claim"
	case apigroup.MayBeCustom(o.kind().Group):
		deleted := o.GetDeletionTimestamp()
		for _, c := range o.status.List("conditions") {
			// What the controller has said since the deletion is about the deletion.
			if c.IsFalse() && deleted != nil && !transitionTime(c).Before(deleted.Time) {
				awaited = cmp.Or(c.Text("message"), awaited)
			}
		}
	}
	return awaited
}
