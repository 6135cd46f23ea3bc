package preflight

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// This file sums up what the manifests take of a quota. A dry run shows that only for one Pod, and only for the quotas that exist.

// whyUnspecified says which request or limit a quota wants of every container, and a Pod lacks. It may return "".
func (a *admission) whyUnspecified(pod *corev1.Pod) string {
	for _, q := range a.quotas {
		name, isLimit := strings.CutPrefix(strings.TrimPrefix(string(q.resource), "requests."), "limits.")
		if pod.Spec.Resources != nil || (name != "cpu" && name != "memory") {
			continue
		}
		for c := range wiring.Containers(&pod.Spec) {
			given := c.Resources.Requests
			if isLimit {
				given = c.Resources.Limits
			}
			if _, isGiven := given[corev1.ResourceName(name)]; !isGiven {
				return fmt.Sprintf("ResourceQuota %s refuses container %s: it must specify %s", q.name, c.Name, q.resource)
			}
		}
	}
	return ""
}

func (c *checker) checkQuotas() {
	for _, namespace := range slices.Sorted(maps.Keys(c.demands)) {
		for _, q := range c.admissions[admissionScope{namespace: namespace}].quotas {
			c.checkQuota(namespace, q)
		}
	}
}

// checkQuota blames each object that does not fit beside the earlier ones, and beside all that the manifests leave alone.
func (c *checker) checkQuota(namespace string, q quota) {
	demands := slices.DeleteFunc(slices.Clone(c.demands[namespace]), func(d demand) bool { return d.usage.Name(q.resource, "").IsZero() })
	before, taken := c.usedNow(namespace, q, demands)
	for _, d := range demands {
		needed, beside := d.usage[q.resource], ""
		total := needed.DeepCopy()
		// A late hook must fit beside the workloads.
		if (!d.isBrief || d.object.IsHook()) && !taken.IsZero() {
			beside = ", of which " + taken.String() + " is taken"
			total.Add(taken)
		}
		// What runs already goes on running, even over a quota that has been lowered.
		grows := d.isBrief || total.Cmp(before) > 0
		if total.Cmp(q.allowed) > 0 && grows && !c.refused.Has(d.object) {
			c.refuse(d.object, d.severity(), "resources",
				fmt.Sprintf("%s %s %s, and ResourceQuota %s allows %s%s", d.subject, q.resource, &needed, q.name, &q.allowed, beside))
		}
		if !d.isBrief && !c.refused.Has(d.object) {
			taken = total
		}
	}
}

// usedNow returns how much of a quota is used, and the least part of that which the deploy leaves alone.
func (c *checker) usedNow(namespace string, q quota, demands []demand) (used, byOthers resource.Quantity) {
	var ours resource.Quantity
	byWorkload := c.admissions[admissionScope{namespace: namespace}].taken
	for _, d := range demands {
		// If its Pods cannot be read, those of a workload are taken to need what the new ones will.
		isCounted := d.isForPods() && byWorkload != nil
		if !isCounted && c.mayExist(cmp.Or(d.key, d.object.Key)) {
			ours.Add(d.usage[q.resource])
		}
	}
	for name, usage := range byWorkload {
		used.Add(usage[q.resource])
		if name == passing || c.replaced.Has(types.NamespacedName{Namespace: namespace, Name: name}) {
			ours.Add(usage[q.resource])
		}
	}
	if q.used.Cmp(used) > 0 {
		used = q.used
	}
	if used.Cmp(ours) > 0 {
		byOthers = used.DeepCopy()
		byOthers.Sub(ours)
	}
	return used, byOthers
}

// replacedWorkloads names those whose present Pods will make way: each that the manifests have, or that the upgrade removes.
func (m *Manifests) replacedWorkloads() sets.Set[types.NamespacedName] {
	names := sets.New[types.NamespacedName]()
	for key := range cmp.Or(m.Release, &Release{}).Removed {
		if workload.LifetimeOf(key.GroupKind) != workload.Unknown {
			names.Insert(types.NamespacedName{Namespace: key.Namespace, Name: key.Name})
		}
	}
	for key, o := range m.byKey {
		if o.Workload() != nil {
			names.Insert(types.NamespacedName{Namespace: key.Namespace, Name: key.Name})
		}
	}
	return names
}

func (c *checker) mayExist(key identity.GKNN) bool {
	found, state := c.overlay.cluster.Find(lookup.Of(key.GroupKind.String()), key.Namespace, lookup.ByName(key.Name))
	return len(found) > 0 || state != lookup.Done
}
