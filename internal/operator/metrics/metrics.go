// Package metrics defines the operator's Prometheus metrics.
package metrics

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/watchdog"
)

// Result is how a status write ended.
type Result string

// The results.
const (
	Success  Result = "success"
	Conflict Result = "conflict"
	TooLarge Result = "too_large"
	Error    Result = "error"
)

// Group holds the gauge values of one group.
type Group struct {
	Ready, Stalled bool
	// Reason is the reason of Ready, and Cause the reason of the member that Ready blames.
	Reason, Cause string
	// Source is the tool that the group was generated for, if any.
	Source string
	// Since is when Ready or Stalled last changed.
	Since    time.Time
	Warnings int
	Members  map[v1alpha1.Status]int
	Bytes    int
}

// Metrics is a prometheus.Collector. The series of groups and kinds are built at each scrape, so none outlives its group or kind.
type Metrics struct {
	// Held counts the writes that waited for an applier.
	Held prometheus.Counter
	// Throttled counts the requests that the API server has refused because it is overloaded.
	Throttled prometheus.Counter
	// Latency is from a member's event to the write that shows it.
	Latency prometheus.Histogram
	writes  *prometheus.CounterVec

	ready, stalled, members, size, watchState, overrun *prometheus.Desc
	reason, since, warnings, info                      *prometheus.Desc
	phases                                             func() map[schema.GroupKind]informer.Phase
	overruns                                           func() map[watchdog.Work]int

	mu     sync.Mutex // guards groups
	groups map[types.NamespacedName]Group
}

// New returns metrics that ask phases for the state of the watched kinds, and overruns for the work that is overdue.
func New(phases func() map[schema.GroupKind]informer.Phase, overruns func() map[watchdog.Work]int) *Metrics {
	perGroup := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, append([]string{"namespace", "name"}, labels...), nil)
	}
	m := &Metrics{
		ready:   perGroup("resourcegroup_ready", "1 if the group is Ready, else 0. It is current even while the status write is held back."),
		stalled: perGroup("resourcegroup_stalled", "1 if the group is Stalled, else 0."),
		members: perGroup("resourcegroup_members", "Distinct members and subgroups, by status.", "status"),
		reason: perGroup("resourcegroup_reason",
			"Always 1. The labels are Ready's reason, and that of the worst member, which is Other unless it is a common one.", "reason", "cause"),
		since:    perGroup("resourcegroup_last_transition_timestamp_seconds", "When Ready or Stalled last changed."),
		warnings: perGroup("resourcegroup_warnings", "Members of the group that have a warning."),
		info:     perGroup("resourcegroup_info", "Always 1. The label is the tool that the group was generated for: helm, flux, argocd or none.", "source"),
		size:     perGroup("resourcegroup_size_bytes", "Size of the group with its status. etcd refuses more than 1.5 MiB."),
		watchState: prometheus.NewDesc("resourcegroup_watch_state", "1 for the state that a watched kind is in: syncing, ready or failing.",
			[]string{"group", "kind", "state"}, nil),
		overrun: prometheus.NewDesc("resourcegroup_overruns",
			"Tasks that have been running for over 5 s, by the sort of work: decode, walk, source, watch or worker.", []string{"work"}, nil),
		writes: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "resourcegroup_status_writes_total", Help: "Status writes, by result: success, conflict, too_large or error.",
		}, []string{"result"}),
		Held: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "resourcegroup_status_writes_held_total", Help: "Status writes that were held back for an applier.",
		}),
		Throttled: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "resourcegroup_throttled_requests_total", Help: "Requests that the API server refused with 429 because it was overloaded.",
		}),
		Latency: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "resourcegroup_event_to_write_seconds", Help: "Time from a member's event to the status write that shows it.",
			Buckets: []float64{.01, .025, .05, .1, .25, .5, 1, 2, 5, 10, 30, 60},
		}),
		phases: phases, overruns: overruns,
		groups: map[types.NamespacedName]Group{},
	}
	for _, result := range []Result{Success, Conflict, TooLarge, Error} {
		m.writes.WithLabelValues(string(result))
	}
	return m
}

// Wrote counts a status write.
func (m *Metrics) Wrote(result Result) { m.writes.WithLabelValues(string(result)).Inc() }

// Set replaces a group's gauge values.
func (m *Metrics) Set(key types.NamespacedName, group Group) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.groups[key] = group
}

// Forget removes a group's series.
func (m *Metrics) Forget(key types.NamespacedName) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.groups, key)
}

// Describe implements prometheus.Collector.
func (m *Metrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{m.ready, m.stalled, m.members, m.size, m.reason, m.since, m.warnings, m.info, m.watchState, m.overrun, m.Held.Desc(), m.Throttled.Desc(), m.Latency.Desc()} {
		out <- desc
	}
	m.writes.Describe(out)
}

// Collect implements prometheus.Collector.
func (m *Metrics) Collect(out chan<- prometheus.Metric) {
	m.writes.Collect(out)
	out <- m.Held
	out <- m.Throttled
	out <- m.Latency
	m.mu.Lock()
	groups := maps.Clone(m.groups)
	m.mu.Unlock()
	gauges := newGauges(out)
	label := gauges.label
	for key, group := range groups {
		name, namespace := label("name", key.Name), label("namespace", key.Namespace)
		identity := []*dto.LabelPair{name, namespace}
		gauges.send(m.ready, oneIf(group.Ready), identity...)
		gauges.send(m.stalled, oneIf(group.Stalled), identity...)
		gauges.send(m.reason, 1, label("cause", boundedCause(group.Cause)), name, namespace, label("reason", group.Reason))
		gauges.send(m.since, int(group.Since.Unix()), identity...)
		gauges.send(m.warnings, group.Warnings, identity...)
		gauges.send(m.info, 1, name, namespace, label("source", cmp.Or(group.Source, "none")))
		gauges.send(m.size, group.Bytes, identity...)
		for _, status := range []v1alpha1.Status{
			v1alpha1.Current, v1alpha1.InProgress, v1alpha1.Failed, v1alpha1.Terminating, v1alpha1.NotFound, v1alpha1.Unknown,
		} {
			gauges.send(m.members, group.Members[status], name, namespace, label("status", string(status)))
		}
	}
	for work, count := range m.overruns() {
		gauges.send(m.overrun, count, label("work", string(work)))
	}
	for kind, phase := range m.phases() {
		for _, state := range []informer.Phase{informer.Syncing, informer.Ready, informer.Failing} {
			gauges.send(m.watchState, oneIf(phase == state), label("group", kind.Group), label("kind", kind.Kind), label("state", string(state)))
		}
	}
}

// boundedCause maps unknown reasons to "Other". Any controller can invent reasons, which would make the label unbounded.
func boundedCause(reason string) string {
	if reason == "" || check.IsFault(reason) || slices.Contains([]string{
		"ProgressDeadlineExceeded", v1alpha1.ReasonJobRunning, v1alpha1.ReasonNoAddress, v1alpha1.ReasonTerminating,
		v1alpha1.ReasonForbidden, v1alpha1.ReasonWatchFailed, v1alpha1.ReasonAPIUnavailable, v1alpha1.ReasonRuleError, v1alpha1.ReasonComponentFailed,
		v1alpha1.ReasonReleaseFailed, v1alpha1.ReasonReleasePending, v1alpha1.ReasonSyncFailed, v1alpha1.ReasonOtherCluster, v1alpha1.ReasonEmptyInventory,
		v1alpha1.ReasonOverLimit, v1alpha1.ReasonTooSlow,
	}, reason) {
		return reason
	}
	return "Other"
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
