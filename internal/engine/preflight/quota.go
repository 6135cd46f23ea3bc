package preflight

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// This file sums up what the manifests take of a quota. A dry run shows that only for one Pod, and only for the quotas that exist.

// demand is what an object, or one claim of a StatefulSet, takes of a quota.
type demand struct {
	object *Object
	// subject begins a sentence about it, such as "its 3 Pods need".
	subject string
	usage   corev1.ResourceList
	// key is the object that takes it. It is zero for Pods.
	key identity.GKNN
	// isBrief is for a Job or a hook, which need not fit beside the others.
	isBrief bool
}

func add(a, b corev1.ResourceList) corev1.ResourceList {
	sum := overlaid(a.DeepCopy())
	for name, amount := range b {
		total := sum[name]
		total.Add(amount)
		sum[name] = total
	}
	return sum
}

func number(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }

// usageOfPod has each amount under every name by which a quota may limit it.
func usageOfPod(pod *corev1.Pod) corev1.ResourceList {
	has, usage := resourcesOf(pod), corev1.ResourceList{corev1.ResourcePods: number(1), "count/pods": number(1)}
	for name, amount := range has.Requests {
		usage[name], usage["requests."+name] = amount, amount
	}
	for name, amount := range has.Limits {
		usage["limits."+name] = amount
	}
	return usage
}

func usageOfClaim(claim *wiring.Claim) corev1.ResourceList {
	usage := corev1.ResourceList{"count/persistentvolumeclaims": number(1)}
	for _, prefix := range []string{"", claim.Class + ".storageclass.storage.k8s.io/"} {
		usage[corev1.ResourceName(prefix)+corev1.ResourcePersistentVolumeClaims] = number(1)
		usage[corev1.ResourceName(prefix)+corev1.ResourceRequestsStorage] = claim.Size
	}
	return usage
}

// demandPods counts a DaemonSet, and a workload that leaves its replicas to an autoscaler, as one Pod.
func (c *checker) demandPods(o *Object, pod *corev1.Pod) {
	spec := o.Workload().Spec()
	d := demand{object: o, subject: "its Pod needs", usage: usageOfPod(pod)}
	d.isBrief = spec.Lifetime == workload.RunsOnce || spec.Lifetime == workload.Scheduled
	if spec.Replicas > 1 && !d.isBrief {
		d.subject = fmt.Sprint("its ", spec.Replicas, " Pods need")
		for name, amount := range d.usage {
			amount = amount.DeepCopy()
			amount.Mul(int64(spec.Replicas))
			d.usage[name] = amount
		}
	}
	c.demand(d)
}

func (c *checker) demandObject(o *Object) {
	if o.Key.Kind == workload.PodKind || o.Key.Kind == wiring.ClaimKind || len(c.admissionIn(o.Key.Namespace).quotas) == 0 {
		return
	}
	guessed, _ := meta.UnsafeGuessKindToResource(o.kind())
	plural := corev1.ResourceName(cmp.Or(o.Resource, guessed).GroupResource().String())
	usage := corev1.ResourceList{plural: number(1), "count/" + plural: number(1)}
	if service, isService := o.Wiring().(*wiring.Service); isService {
		switch corev1.ServiceType(o.spec().Text("type")) {
		case corev1.ServiceTypeLoadBalancer:
			usage[corev1.ResourceServicesLoadBalancers] = number(1)
		case corev1.ServiceTypeNodePort:
			usage[corev1.ResourceServicesNodePorts] = number(len(service.Ports))
		default:
		}
	}
	c.demand(demand{object: o, subject: "it needs", usage: usage, key: o.Key, isBrief: o.Replaced})
}

func (c *checker) demand(d demand) {
	if namespace := d.object.Key.Namespace; len(c.admissionIn(namespace).quotas) > 0 {
		c.demands[namespace] = append(c.demands[namespace], d)
	}
}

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
		for _, q := range c.admissionIn(namespace).quotas {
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
		if !d.isBrief && !taken.IsZero() {
			beside = ", of which " + taken.String() + " is taken"
			total.Add(taken)
		}
		// What runs already goes on running, even over a quota that has been lowered.
		grows := d.isBrief || total.Cmp(before) > 0
		if total.Cmp(q.allowed) > 0 && grows && !c.refused.Has(d.object) {
			c.refused.Insert(d.object)
			c.add(d.object, d.severity(), v1alpha1.ReasonRefused, "resources",
				fmt.Sprintf("%s %s %s, and ResourceQuota %s allows %s%s", d.subject, q.resource, &needed, q.name, &q.allowed, beside))
		}
		if !d.isBrief && !c.refused.Has(d.object) {
			taken = total
		}
	}
}

func (d demand) severity() Severity {
	if d.isForPods() {
		return d.object.severityWithoutPods()
	}
	return Blocks
}

func (d demand) isForPods() bool { return d.key.Name == "" }

// usedNow returns how much of a quota is used, and the least part of that which the deploy leaves alone.
func (c *checker) usedNow(namespace string, q quota, demands []demand) (used, byOthers resource.Quantity) {
	var ours resource.Quantity
	byWorkload := c.admissionIn(namespace).taken
	for _, d := range demands {
		// If its Pods cannot be read, those of a workload are taken to need what the new ones will.
		isCounted := d.isForPods() && byWorkload != nil
		if !isCounted && c.mayExist(cmp.Or(d.key, d.object.Key)) {
			ours.Add(d.usage[q.resource])
		}
	}
	for name, usage := range byWorkload {
		used.Add(usage[q.resource])
		if c.replaced.Has(types.NamespacedName{Namespace: namespace, Name: name}) {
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
