package preflight

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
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
		return o.severity()
	}
	return Warns
}

// severity is that of whatever keeps the object from being applied.
func (o *Object) severity() Severity {
	if o.step.mayNotRun {
		return Warns
	}
	return Blocks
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
		volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: o.claimPrefix(claim) + "0"}
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(other corev1.Volume) bool { return other.Name == volume.Name })
		pod.Spec.Volumes = append(pod.Spec.Volumes, volume)
	}
	return pod, nil
}

// claimPrefix is how a StatefulSet begins the names of the claims that it makes of a template. The Pod's ordinal follows.
func (o *Object) claimPrefix(template fields.Map) string {
	return template.Child("metadata").Text("name") + "-" + o.Key.Name + "-"
}

func (c *checker) checkWorkload(o *Object) {
	pod, err := o.Pod()
	if err != nil && (o.DryRun == nil || IsNotAllowed(o.DryRun.Err)) {
		c.add(o, Blocks, v1alpha1.ReasonRefused, "", err.Error())
	}
	if pod == nil {
		return
	}
	dryRun, a := cmp.Or(o.DryRun, &DryRun{}), c.admissionOf(o)
	if dryRun.PodErr != nil {
		c.checkPodError(o)
	}
	if dryRun.Pod != nil && !a.changed.Has(limitRangeKind) {
		pod = dryRun.Pod
	} else {
		a.setDefaults(pod)
	}
	// The API server's word holds, unless the files change its rules.
	isAdmitted := dryRun.Pod != nil && !a.changed.HasAny(limitRangeKind, quotaKind)
	if why := cmp.Or(a.whyOutsideLimits(pod), a.whyUnspecified(pod)); why != "" && !isAdmitted && !c.refused.Has(o) {
		severity := o.severityWithoutPods()
		if dryRun.Exists && !dryRun.Changed {
			severity = Warns // Its Pods run on, and only the next one is refused.
		}
		c.refuse(o, severity, "resources", why)
	}
	c.demandPods(o, pod)
	c.checkNodes(o, cmp.Or(dryRun.Pod, pod))
}

func (c *checker) checkPodError(o *Object) {
	err := o.DryRun.PodErr
	quota, lacksAccount := check.QuotaIn(err.Error()), mentions(err, `serviceaccount "default" not found`)
	switch {
	case IsNotAllowed(err):
		c.unwritable.Insert(workload.PodKind)
	case !isRefusal(err) || dependsOnCreator.MatchString(err.Error()) || lacksAccount:
		c.skip(v1alpha1.ReasonNoDryRun, "whether Pods would be admitted: "+describeError(o, err))
	case c.isMendedByFiles(o, err):
		c.skip(v1alpha1.ReasonNoDryRun, "whether some Pods would be admitted, since the files change what refuses them now")
	case quota != nil && o.DryRun.mayFreeUp(quota):
	default:
		message, field := describeRefusal(o, err)
		if quota != nil {
			message = quota.String()
		}
		c.refuse(o, o.severityWithoutPods(), field, "the API server refuses its Pods: "+message)
	}
}

// mayFreeUp reports whether a workload's own Pods may be what uses a quota, and will make way.
func (d *DryRun) mayFreeUp(quota *check.ExceededQuota) bool {
	if !d.Exists || d.Surges {
		return false
	}
	return !d.Changed || quota.FitsIfEmpty()
}
