package preflight

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// demand is what an object, its Pods or the claims of one template take of a quota.
type demand struct {
	object *Object
	// subject begins a sentence about it, such as "its 3 Pods need".
	subject string
	usage   corev1.ResourceList
	// key is the object that takes it. It is zero for Pods.
	key identity.GKNN
	// isBrief is for a Job or a hook, which leaves its share to the others again.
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

func times(usage corev1.ResourceList, n int) corev1.ResourceList {
	product := corev1.ResourceList{}
	for name, amount := range usage.DeepCopy() {
		amount.Mul(int64(n))
		product[name] = amount
	}
	return product
}

func number(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }

// usageOfPod has each amount under every name by which a quota may limit it.
func usageOfPod(pod *corev1.Pod) corev1.ResourceList {
	has, usage := resourcesOf(pod), corev1.ResourceList{corev1.ResourcePods: number(1), "count/pods": number(1)}
	for name, amount := range has.Requests {
		usage["requests."+name] = amount
		// A quota counts a device only by its requests.
		if !strings.Contains(string(name), "/") {
			usage[name], usage["limits."+name] = amount, has.Limits[name]
		}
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
		d.usage = times(d.usage, spec.Replicas)
	}
	c.demand(d)
}

func (c *checker) demandObject(o *Object) {
	if o.Key.Kind == workload.PodKind || o.Key.Kind == wiring.ClaimKind || len(c.admissionOf(o).quotas) == 0 {
		return
	}
	guessed, _ := meta.UnsafeGuessKindToResource(o.kind())
	plural := corev1.ResourceName(cmp.Or(o.Resource, guessed).GroupResource().String())
	usage := corev1.ResourceList{plural: number(1), "count/" + plural: number(1)}
	if service, isService := o.Wiring().(*wiring.Service); isService {
		spec := o.spec()
		isBalanced := spec.Text("type") == string(corev1.ServiceTypeLoadBalancer)
		if isBalanced {
			usage[corev1.ResourceServicesLoadBalancers] = number(1)
		}
		balancesOverNodes := isBalanced && spec.Text("allocateLoadBalancerNodePorts") != "false"
		if balancesOverNodes || spec.Text("type") == string(corev1.ServiceTypeNodePort) {
			usage[corev1.ResourceServicesNodePorts] = number(len(service.Ports))
		}
	}
	c.demand(demand{object: o, subject: "it needs", usage: usage, key: o.Key, isBrief: o.Replaced || o.IsHook()})
}

// demand leaves out an early hook, for which the dry run holds.
func (c *checker) demand(d demand) {
	if o := d.object; len(c.admissionOf(o).quotas) > 0 && o.step.phase != beforeApply && !o.isRepeated {
		c.demands[o.Key.Namespace] = append(c.demands[o.Key.Namespace], d)
	}
}

func (d demand) severity() Severity {
	if d.isForPods() {
		return d.object.severityWithoutPods()
	}
	return d.object.severity()
}

func (d demand) isForPods() bool { return d.key.Name == "" }
