package preflight

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/scheduling"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// startsPods reports whether the object runs its Pod template as it is written, and is neither suspended nor scaled to zero.
func (o *Object) startsPods() bool {
	w := o.Workload()
	return w != nil && w.Spec().RunsTemplate && !w.Spec().IsIdle
}

// severityWithoutPods is the severity of whatever keeps Pods from starting. A CronJob is applied and ready all the same,
// and a controller that changes a template may supply what that lacks.
func (o *Object) severityWithoutPods() Severity {
	if w := o.Workload(); w != nil && w.Spec().RunsTemplate && w.Spec().Lifetime != workload.Scheduled {
		return Blocks
	}
	return Warns
}

// Pod returns a Pod that the object would start, or nil.
func (o *Object) Pod() (*corev1.Pod, error) {
	if !o.startsPods() {
		return nil, nil
	}
	obj, pod := o.Decode(), &corev1.Pod{}
	encoded, _ := json.Marshal(workload.TemplatePart(obj)) // It was JSON a moment ago.
	// This decoder's errors name the field, and not its value.
	if err := utiljson.Unmarshal(encoded, pod); err != nil {
		return nil, fmt.Errorf("its Pod template cannot be read: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	pod.APIVersion, pod.Kind, pod.Namespace, pod.Name, pod.GenerateName = "v1", "Pod", o.Key.Namespace, "", o.Key.Name+"-"
	for _, claim := range fields.Map(obj.Object).Child("spec").List("volumeClaimTemplates") {
		volume := corev1.Volume{Name: claim.Child("metadata").Text("name")}
		volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: o.firstClaim(volume.Name)}
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(other corev1.Volume) bool { return other.Name == volume.Name })
		pod.Spec.Volumes = append(pod.Spec.Volumes, volume)
	}
	return pod, nil
}

// firstClaim names the claim that a StatefulSet makes of a template for its first Pod.
func (o *Object) firstClaim(template string) string { return template + "-" + o.Key.Name + "-0" }

func (c *checker) checkWorkload(o *Object) {
	pod, err := o.Pod()
	if err != nil && o.DryRun == nil {
		c.add(o, Blocks, v1alpha1.ReasonRefused, "", err.Error())
	}
	if pod == nil {
		return
	}
	severity, dryRun := o.severityWithoutPods(), cmp.Or(o.DryRun, &DryRun{})
	if dryRun.PodErr != nil {
		c.checkPodError(o, severity)
	}
	if dryRun.Pod != nil {
		pod = dryRun.Pod
	} else {
		defaultRequests(pod)
	}
	c.checkQuotas(o, severity, pod)
	c.checkNodes(o, severity, pod)
}

func (c *checker) checkPodError(o *Object, severity Severity) {
	err := o.DryRun.PodErr
	quota, lacksAccount := check.QuotaIn(err.Error()), mentions(err, `serviceaccount "default" not found`)
	switch {
	case !isRefusal(err) || dependsOnCreator.MatchString(err.Error()) || lacksAccount:
		c.skip(v1alpha1.ReasonNoDryRun, "whether Pods would be admitted: "+describeError(o, err))
	case c.isMendedByFiles(o, err), quota != nil && o.DryRun.mayFreeUp(quota):
	default:
		message, field := describeRefusal(o, err)
		if quota != nil {
			message = quota.String()
		}
		c.add(o, severity, v1alpha1.ReasonRefused, field, "the API server refuses its Pods: "+message)
	}
}

// mayFreeUp reports whether a workload's own Pods may be what uses a quota, and will make way.
func (d *DryRun) mayFreeUp(quota *check.ExceededQuota) bool {
	if !d.Exists || d.Surges {
		return false
	}
	return !d.Changed || quota.FitsIfEmpty()
}

// defaultRequests does what the API server would.
func defaultRequests(pod *corev1.Pod) {
	for c := range wiring.Containers(&pod.Spec) {
		requests := corev1.ResourceList{}
		maps.Copy(requests, c.Resources.Limits)
		maps.Copy(requests, c.Resources.Requests)
		c.Resources.Requests = requests
	}
}

func (c *checker) checkNodes(o *Object, severity Severity, pod *corev1.Pod) {
	spec := pod.Spec
	hasOtherScheduler := cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName) != corev1.DefaultSchedulerName
	isPlacedOtherwise := spec.NodeName != "" || hasOtherScheduler || len(spec.SchedulingGates) > 0
	// A DaemonSet with no node is ready.
	if c.Catalog == nil || strings.HasSuffix(o.Key.Kind, "DaemonSet") || isPlacedOtherwise {
		return
	}
	found, state := c.overlay.Find(lookup.Nodes, "", lookup.All)
	if len(found) == 0 {
		if state == lookup.Done {
			c.skip(v1alpha1.ReasonUnschedulable, "whether Pods fit a node, since the cluster has none")
		}
		return
	}
	why := scheduling.NewPod(pod).WhyNeverFits(check.Nodes(found), int(o.spec().Count("replicas")))
	if why == "" {
		return
	}
	if c.hasNodeAutoscaler() {
		severity, why = Warns, why+"; an autoscaler may add one"
	}
	var need string
	if match := firstNeed.FindStringSubmatch(why); match != nil {
		need = match[1]
	}
	c.add(o, severity, v1alpha1.ReasonUnschedulable, need, "its Pods fit no node: "+why)
}

// firstNeed matches the resource or the label that no node has.
var firstNeed = regexp.MustCompile(`^needs (?:a node with )?([^ =]+)`)

func (c *checker) hasNodeAutoscaler() bool {
	if c.Catalog.HasGroup("karpenter.sh") || c.Catalog.HasGroup("auto.gke.io") {
		return true
	}
	status, _ := c.Finder.Find(lookup.Of(wiring.ConfigMapKind), metav1.NamespaceSystem, lookup.ByName("cluster-autoscaler-status"))
	return len(status) > 0
}

// checkClaims explains the claims that an object is or has, as if they had just been created.
func (c *checker) checkClaims(o *Object) {
	switch kind := o.Key.GroupKind.String(); {
	case c.Catalog == nil:
	case kind == wiring.ClaimKind:
		c.checkClaim(o, o.Decode().Object, o.Key.Name)
	case kind == workload.StatefulSetKind && o.startsPods():
		for _, template := range o.spec().List("volumeClaimTemplates") {
			c.checkClaim(o, template, o.firstClaim(template.Child("metadata").Text("name")))
		}
	}
}

func (c *checker) checkClaim(o *Object, content fields.Map, name string) {
	forbidden := len(c.overlay.forbidden)
	if existing, _ := c.overlay.Find(lookup.Of(wiring.ClaimKind), o.Key.Namespace, lookup.ByName(name)); len(existing) > 0 {
		return
	}
	obj := &unstructured.Unstructured{Object: content}
	obj.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(wiring.ClaimKind))
	obj.SetNamespace(o.Key.Namespace)
	obj.SetCreationTimestamp(metav1.NewTime(c.Now))
	obj.SetName(name)
	claim := &member.Member{Key: o.Key}
	claim.Status, claim.Facts = v1alpha1.InProgress, &member.Facts{Wiring: wiring.Of(obj)}
	claim.Inquiry = check.Explain(claim, c.env)
	if f := claim.Cause(); f.Found() && f.Effect != finding.Excuses && len(c.overlay.forbidden) == forbidden {
		c.add(o, Blocks, f.Reason, "storageClassName", "the claim "+name+" cannot be bound: "+f.Message)
	}
}
