package check

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// ReasonPodTerminating is the reason of a member that waits for a Pod to stop.
const ReasonPodTerminating = "PodTerminating"

func init() {
	register(Check{
		Reason: ReasonPodTerminating,
		Doc:    "A workload waits for a Pod to stop. One that is being deleted says so too, and a claim names the Pods that use it.",
		Effect: finding.Explains,
		Run:    checkTerminating,
	})
}

func checkTerminating(p *Pass) {
	var f Finding
	isDeleted := p.Member.Status == v1alpha1.Terminating
	if claim, isClaim := p.Wiring.(*wiring.Claim); isClaim && isDeleted {
		if users := p.PodsBy(lookup.ByClaim(claim.Name)); len(users) > 0 {
			f.Message, f.Location = describeUsers(users), location{Kind: "pod", Name: users[0].Name}
		}
	} else if p.awaitsStoppedPod() {
		f = p.longestTerminating()
	}
	if isDeleted && f.Message != "" {
		f.Reason, f.Message = p.Member.Reason, p.Member.Message+"; "+f.Message
	}
	p.Report(f)
}

func (p *Pass) awaitsStoppedPod() bool {
	if !workload.RunsPods(p.Workload) {
		return false
	}
	unready, _ := p.Pods.Unready()
	isReplacing := p.Workload.Spec().StopsFirst && len(unready) == 0 && !p.Cause().IsLive()
	return isReplacing || p.Member.Status == v1alpha1.Terminating
}

// longestTerminating is zero until the deletion of a Pod is worth a mention.
func (p *Pass) longestTerminating() Finding {
	pods := slices.DeleteFunc(p.Workload.Pods(p, workload.All), func(pod *workload.Pod) bool { return pod.Deletion == nil })
	if len(pods) == 0 {
		return Finding{}
	}
	pod := slices.MinFunc(pods, func(a, b *workload.Pod) int { return a.Deletion.At.Compare(b.Deletion.At) })
	deletion, isBare := pod.Deletion, pod.UID == p.Workload.Identity().UID
	subject := "Pod " + pod.Name + " is still terminating, and "
	if isBare {
		subject = "it "
	}
	f := Finding{Outlook: finding.Progressing, Since: deletion.At}
	f.Location = location{Kind: "pod", Name: pod.Name}
	if p.Before(deletion.At.Add(kubeletLag / 2)) {
		return Finding{}
	}
	if p.Before(deletion.At.Add(deletion.Grace + kubeletLag)) {
		return f.WithMessage(subject + "may take " + duration.HumanDuration(deletion.Grace) + " to stop")
	}
	awaitsKubelet := len(deletion.Finalizers) == 0 || pod.Phase == corev1.PodRunning
	if pod.Node != "" && awaitsKubelet {
		if down := p.nodeDown(pod); down.Found() {
			return down.WithMessage(subject + "cannot be stopped, since " + down.Message)
		}
	}
	switch {
	case len(deletion.Finalizers) == 0:
		return f.WithMessage(subject + "is past its grace period")
	case isBare:
		return Finding{} // Its verdict names them.
	default:
		return f.WithMessage(subject + "is held by the finalizer " + strings.Join(deletion.Finalizers, ", "))
	}
}
