package check

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// This file finds a custom resource whose status is ahead of its workloads, or behind its Pod template.

// betweenPods is how long a controller that replaces Pods itself may pause between one and the next.
const betweenPods = 20 * time.Second

func waitFor(reason, message string) Finding {
	return Finding{Reason: reason, Message: message, Outlook: finding.Progressing, Effect: finding.BlocksReady}
}

// awaitNextPod holds back a member while a ready part has old Pods, and has just moved. If they stay, they were meant to.
func (p *Pass) awaitNextPod(w *part) []Finding {
	outdated, moved := int(w.Progress().OutdatedPods), instant.Latest(w.Spec().Applied, w.Progress().Reported)
	if outdated == 0 || !p.Before(moved.Add(betweenPods)) {
		return nil
	}
	return []Finding{waitFor(reasonInitializing, text.Count(outdated, "Pod")+" from before the last change may be about to be replaced")}
}

// awaitRollout holds back a member whose spec has just changed, and none of whose workloads has. Its controller may report before
// it acts, or the watch on its workloads may be behind.
func (p *Pass) awaitRollout(parts []*part) {
	applied := p.Member.Applied()
	hasMoved := func(w *part) bool { return w.isServer() && !w.Spec().Applied.Before(applied) }
	if !slices.ContainsFunc(parts, (*part).isServer) || slices.ContainsFunc(parts, hasMoved) {
		return
	}
	answered := applied
	if p.Last.Status != v1alpha1.Current && p.Member.Changed.Before(applied.Add(health.AnswerPeriod)) {
		answered = instant.Latest(applied, p.Member.Changed)
	}
	if p.Before(answered.Add(watchLag + truncation)) {
		p.add(waitFor(reasonInitializing, "its spec has just changed, and its workloads may be about to"))
	}
}

// WasReplacing reports whether a custom resource was waiting for its Pods to stop, or for their successors.
func WasReplacing(last finding.Memory) bool {
	return last.Reason == ReasonPodTerminating || last.Cause.Reason == ReasonPodTerminating
}

// awaitSuccessors holds back a member whose Pods have just gone. Only its entry shows that it had them.
func (p *Pass) awaitSuccessors() {
	gone := p.Now
	if p.Last.Cause.Reason == ReasonPodTerminating {
		gone = p.Last.Cause.Since
	}
	if WasReplacing(p.Last) && p.Before(gone.Add(watchLag)) {
		p.owned.Cause = finding.Cause{Reason: ReasonPodTerminating, Message: "its Pods have stopped, and may be about to be replaced"}
		p.add(waitFor(ReasonPodTerminating, p.owned.Cause.Message))
	}
}

// awaitsTemplate reports a member whose status is about an earlier version of the workload that has its Pod template.
func (p *Pass) awaitsTemplate() bool {
	ref, hasRef := p.Wiring.(*wiring.TemplateRef)
	if !hasRef || workload.LifetimeOf(schema.ParseGroupKind(ref.Kind)) == workload.Unknown {
		return false
	}
	holder := p.Named(ref.Kind, ref.Name)
	if holder == nil || holder.Workload == nil || holder.Workload.Identity().Generation <= ref.Observed {
		return false
	}
	id := holder.Workload.Identity()
	message := fmt.Sprintf("its Pod template is in %s/%s, whose generation is %d, but its controller has seen only %d",
		schema.ParseGroupKind(ref.Kind).Kind, ref.Name, id.Generation, ref.Observed)
	f := waitFor(v1alpha1.ReasonGenerationNotObserved, message)
	if p.Member.Status == v1alpha1.Failed {
		f.Effect = finding.Reprieves
	}
	p.Report(f)
	return true
}
