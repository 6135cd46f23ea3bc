package preflight

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// checkClaims explains the claims that an object is or has, as if they had just been created.
func (c *checker) checkClaims(o *Object) {
	switch kind := o.Key.GroupKind.String(); {
	case kind == wiring.ClaimKind:
		c.checkClaim(o, o.Decode().Object, o.Key.Name, 1)
	case kind == workload.StatefulSetKind && o.startsPods():
		for _, template := range o.spec().List("volumeClaimTemplates") {
			c.checkClaim(o, template, o.claimPrefix(template)+"0", max(o.Workload().Spec().Replicas, 1))
		}
	}
}

// checkClaim takes the name of the first of some claims that are alike.
func (c *checker) checkClaim(o *Object, content fields.Map, name string, count int) {
	obj, namespace := &unstructured.Unstructured{Object: content}, o.Key.Namespace
	obj.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(wiring.ClaimKind))
	obj.SetNamespace(namespace)
	obj.SetCreationTimestamp(metav1.NewTime(c.Now))
	obj.SetName(name)
	claim, isReadable := wiring.Of(obj).(*wiring.Claim)
	if !isReadable {
		return
	}
	subject := "the claim " + name + " needs"
	if count > 1 {
		subject = fmt.Sprintf("the %d claims like %s need", count, name)
	}
	c.demand(demand{object: o, subject: subject, usage: times(usageOfClaim(claim), count), key: coreKey(wiring.ClaimKind, namespace, name)})
	forbidden := len(c.overlay.forbidden)
	if existing, _ := c.overlay.Find(lookup.Of(wiring.ClaimKind), namespace, lookup.ByName(name)); len(existing) > 0 {
		return
	}
	size := corev1.ResourceList{corev1.ResourceStorage: claim.Size}
	for limitRange, item := range c.admissionOf(o).limitsOn(corev1.LimitTypePersistentVolumeClaim) {
		if why := whyOutside(item, corev1.ResourceRequirements{Requests: size, Limits: size}); why != "" && !c.refused.Has(o) {
			c.add(o, Blocks, v1alpha1.ReasonRefused, "storage", "LimitRange "+limitRange+" refuses the claim "+name+": "+why)
		}
	}
	if c.Catalog == nil {
		return
	}
	created := &member.Member{Key: o.Key}
	created.Status, created.Facts = v1alpha1.InProgress, &member.Facts{Wiring: claim}
	created.Inquiry = check.Explain(created, c.envOf(c.overlay))
	if f := created.Cause(); f.Found() && f.Effect != finding.Excuses && len(c.overlay.forbidden) == forbidden {
		c.add(o, Blocks, f.Reason, "storageClassName", "the claim "+name+" cannot be bound: "+f.Message)
	}
}
