package member

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// Member is one item of a group's spec, as a walk has judged it.
type Member struct {
	// Key is the item's canonical form, as far as it could be resolved.
	Key identity.GKNN
	State
	// IsSource is whether it is the source that applied the other members.
	IsSource bool
	// IsWarningPending is whether the checks for warnings cannot read all that they need yet.
	IsWarningPending bool

	// Each of these may be nil. Excused is what an autoscaler or a budget says of itself, which does not keep it from being Current.
	Excused *health.Verdict
	Absence *Absence
	Inquiry *Inquiry
	Warning *finding.Finding
	// Remember is a condition that its entry must keep for the next walk.
	Remember *v1alpha1.Condition
}

// Absence is what a source knows of a member that does not exist.
type Absence struct {
	// UnattendedSince is set if nothing will create it again. Otherwise it is a Job that has ended.
	UnattendedSince time.Time
	// HasExpired is whether its TTL has removed it. Stored is then its last verdict, if that is about the group's present spec.
	HasExpired bool
	Stored     finding.Memory
}

// Inquiry is the result of the checks for causes.
type Inquiry struct {
	Findings []finding.Finding
	Lookup   lookup.State
	// Pods are those that a workload, or a custom resource, is judged by.
	Pods workload.Pods
	Owned
}

// Owned is what the checks have learnt of the workloads that a custom resource owns.
type Owned struct {
	// Namespace is where they are.
	Namespace string
	// Coming sums up those that are starting, or have come up. The resource and its other workloads may be waiting for them.
	Coming finding.Input
	// Subject is the one that the resource's cause is about, or nil.
	Subject workload.Workload
	// Cause is what is wrong with them, or was before their Pods were removed.
	Cause finding.Cause
	// Runs are its Jobs, its CronJobs and its Pods that run once.
	Runs []workload.Workload
	// HasServers is whether any other keeps Pods running.
	HasServers bool
	// OutdatedPods counts those that OnDelete has left on an older template.
	OutdatedPods int
}

var noInquiry Inquiry

// PodNamespace returns the namespace of its Pods. A cluster-scoped resource has one once its workloads have been found.
func (m *Member) PodNamespace() string {
	return cmp.Or(m.Key.Namespace, cmp.Or(m.Inquiry, &noInquiry).Namespace)
}

// Cause returns the finding that explains most, or the zero Finding.
func (m *Member) Cause() finding.Finding {
	return finding.Root(cmp.Or(m.Inquiry, &noInquiry).Findings...)
}

// CausePending reports whether the objects that would show its cause cannot be read yet.
func (m *Member) CausePending() bool { return cmp.Or(m.Inquiry, &noInquiry).Lookup == lookup.Pending }

// Pods returns those that it was judged by.
func (m *Member) Pods() workload.Pods { return cmp.Or(m.Inquiry, &noInquiry).Pods }

// Owned is zero unless it is a custom resource.
func (m *Member) Owned() Owned { return cmp.Or(m.Inquiry, &noInquiry).Owned }

// MayRunPods reports whether Pods may decide its verdict: its own, or those of what a custom resource owns.
func (m *Member) MayRunPods() bool { return workload.RunsPods(m.Workload()) || m.Custom != nil }

// Subject returns the workload that its cause is about: itself, one that it owns, or nil.
func (m *Member) Subject() workload.Workload {
	if workload.RunsPods(m.Workload()) {
		return m.Workload()
	}
	return m.Owned().Subject
}

// Running returns the container of a Job or a bare Pod that has run for longest, or nil.
func (m *Member) Running() (*workload.Pod, *workload.Container) {
	if m.Key.Kind != "Job" && m.Key.Kind != workload.PodKind {
		return nil, nil
	}
	return m.Pods().LongestRunning()
}

// HowToShow tells the owner of a group what would show a hidden Job.
func (m *Member) HowToShow() string {
	return "to see how it ended, annotate the namespace " + m.Key.Namespace + " with " + v1alpha1.AnnotationAllowGroupsFrom
}

var downstreamGroups = []string{
	"autoscaling", "autoscaling.k8s.io", "keda.sh", "policy",
	"networking.k8s.io", "gateway.networking.k8s.io", "route.openshift.io", "apiregistration.k8s.io",
}

// IsDownstream reports whether it waits for workloads, so that its problems are a symptom of theirs.
func (m *Member) IsDownstream() bool {
	return m.IsSource || slices.Contains(downstreamGroups, m.Key.Group) || m.Key.GroupKind == schema.GroupKind{Kind: wiring.ServiceKind}
}

// MayBeDependedOn reports whether a workload may crash until this member is up.
func (m *Member) MayBeDependedOn() bool {
	mayServe := workload.LifetimeOf(m.Key.GroupKind).HasPods() || apigroup.MayBeCustom(m.Key.Group)
	return mayServe && !m.IsDownstream()
}

// UpSince is set for a workload that is serving, and has at most been scaled since then.
func (m *Member) UpSince() time.Time {
	if m.Workload() == nil || m.Reason == v1alpha1.ReasonGenerationNotObserved {
		return time.Time{}
	}
	return m.Workload().Progress().UpSince
}

// CameUp is when a member that is ready last became so.
func (m *Member) CameUp() time.Time { return cmp.Or(m.UpSince(), m.Changed) }
