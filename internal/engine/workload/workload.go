// Package workload reduces whatever runs Pods, and the Pods themselves. Each built-in kind has a file, in which it registers itself.
package workload

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// Workload is an object that runs Pods, or may own something that does. It is read-only.
type Workload interface {
	Identity() *Identity
	Spec() *Spec
	Progress() *Progress
	// Template is nil if there is none, or if only the workload's status has been read.
	Template() *wiring.Template
	Pods(Cluster, Revisions) []*Pod
	// Creator is what creates the Pods of the current revision. It is nil while there is none.
	Creator(Cluster) Workload
}

// Cluster finds what an object owns, in order of name.
type Cluster interface {
	PodsOf(owner types.UID) []*Pod
	WorkloadsOf(kind string, owner types.UID) []Workload
}

// Revisions selects some of a workload's Pods.
type Revisions uint8

const (
	// Current are the Pods that the workload is judged by.
	Current Revisions = iota
	// Old are the live Pods of earlier revisions.
	Old
	// All includes those that are being deleted.
	All
)

// Identity says which object a workload is.
type Identity struct {
	Kind, Name string
	UID        types.UID
	Created    time.Time
	Generation int64
	// Revision numbers the ReplicaSets or ControllerRevisions of one owner. Hash is on the Pods of a ControllerRevision.
	Revision int
	Hash     string
}

// Lifetime is when a workload has Pods.
type Lifetime uint8

const (
	// Unknown is that of a custom resource.
	Unknown Lifetime = iota
	// LongRunning workloads keep their Pods running.
	LongRunning
	// RunsOnce is for a Job, and for a Pod that is not restarted.
	RunsOnce
	// Scheduled workloads run Jobs.
	Scheduled
)

// HasPods reports whether such a workload is judged by Pods of its own.
func (l Lifetime) HasPods() bool { return l == LongRunning || l == RunsOnce }

// Spec is what a workload asks for.
type Spec struct {
	// Applied is when that last changed.
	Applied time.Time
	// Replicas is zero for a manifest that leaves them to the default.
	Replicas int
	// RevisionKind is the kind that holds its revisions, if any. They have the label Label, written as "key=value".
	RevisionKind, Label string
	// Containers names those of its Pods, if a custom resource owns it. Workloads that have the same may replace each other.
	Containers string
	Lifetime   Lifetime
	// RunsTemplate is whether its Pods are its template as it is written.
	RunsTemplate bool
	// IsIdle is whether it is scaled to zero or suspended. IsParked is whether a controller may have done that.
	IsIdle, IsParked bool
	// IsEdited is whether its spec has ever changed, and IsReloaded whether a controller restarts it when its configuration does.
	IsEdited, IsReloaded bool
	// IsScaled is whether its replicas were last set through the scale subresource, which leaves no time. Applied is then too early.
	IsScaled bool
	Strategy
}

// Strategy is how a workload goes from some Pods to the next.
type Strategy struct {
	// KeepsOldPods is for a partition and for OnDelete.
	KeepsOldPods bool
	// StartsFirst is whether no old Pod is stopped until a new one is ready. StopsFirst is the reverse.
	StartsFirst, StopsFirst bool
	// WaitsForBrokenPods is whether no Pod is replaced while another is broken.
	WaitsForBrokenPods bool
	// Retries is whether each Pod is one try, and is followed by another if it fails.
	Retries bool
}

// Progress is what a workload's status says.
type Progress struct {
	// Reported is when the status last changed, as it does whenever a Pod turns ready.
	Reported time.Time
	// RolledOut is when the present rollout was complete, if the status says so.
	RolledOut time.Time
	// UpSince is set if it is serving, and its status has changed since then only because it was scaled.
	UpSince time.Time
	// ReadyPods counts them. OutdatedPods counts those that OnDelete has left on an older template.
	ReadyPods, OutdatedPods int32
	// IsDown is whether it should have ready Pods, and has none. LacksPods is whether some have yet to be created.
	IsDown, LacksPods bool
	// IsFinished is whether a Job has completed or failed, a Pod has succeeded, or a CronJob's last run is known to have.
	IsFinished bool
	// StableRevision is the hash of the last revision at which all Pods were ready.
	StableRevision string
	// Refusal is why it may not create Pods, and Failure why its controller has given up. Each may be nil.
	Refusal, Failure *Condition
}

// Condition is a fault that a status reports.
type Condition struct {
	Reason, Message string
	Since           time.Time
	// Container is the one that has failed a Job, if the Job says so.
	Container string
	// Deadline is how long a Deployment has waited for progress.
	Deadline time.Duration
}

func conditionOf(c fields.Map) *Condition {
	return &Condition{Reason: cmp.Or(c.Text("reason"), c.Text("type")), Message: c.Text("message"), Since: c.Time("lastTransitionTime")}
}

// RunsPods reports whether a workload's own Pods determine its health. It is false for nil.
func RunsPods(w Workload) bool {
	return w != nil && w.Spec().Lifetime.HasPods()
}
