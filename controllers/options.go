package controllers

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/observe"
)

// Options configure the controllers.
type Options struct {
	// Concurrency is how many groups are reconciled at once.
	Concurrency int
	// AdoptConfigSync takes the groups of Config Sync's own controller too.
	AdoptConfigSync bool
	// Namespaces limits groups and members to those named. Empty means all.
	Namespaces []string
	// Shard picks this operator's groups by label. Nil means all.
	Shard labels.Selector
	// NoCrossNamespaceRefs keeps groups outside TrustedNamespaces to their own namespace.
	NoCrossNamespaceRefs bool
	TrustedNamespaces    []string
	// PlainKstatus turns off every health rule, correction and convention.
	PlainKstatus bool
	// FailAfter is how long a hopeless cause must last before a workload is Failed. Nil means 30 s, and a negative one never.
	FailAfter *time.Duration
	// MinUptime is how long a container with no readiness probe must run before it counts as ready. Nil means 5 s.
	MinUptime *time.Duration
	// AutoGroups has the tools for whose applications groups are generated: helm, flux or argocd.
	AutoGroups []string
	// Lease, if it has a name, must be held in order to write.
	Lease types.NamespacedName
	// Ordinal, if set, makes this one of the shards that divide the namespaces among themselves. It needs a Lease.
	Ordinal *int
	// MaxScopedNamespaces is the most namespaces in which a kind is watched one by one. Nil means DefaultMaxScopedNamespaces.
	MaxScopedNamespaces *int
}

// DefaultMaxScopedNamespaces is explained in docs/performance.md.
const DefaultMaxScopedNamespaces = 100

func (o Options) maxScoped() int {
	return *cmp.Or(o.MaxScopedNamespaces, new(DefaultMaxScopedNamespaces))
}

func (o Options) selection() groups.Selection {
	selection := groups.Selection{Namespaces: o.Namespaces, Shard: o.Shard, AdoptConfigSync: o.AdoptConfigSync}
	if o.Shard == nil {
		selection.Shard = labels.Everything()
	}
	return selection
}

func (o Options) settings() observe.Settings {
	timing := health.DefaultTiming()
	if o.FailAfter != nil {
		timing.FailAfter = max(*o.FailAfter, health.Never)
	}
	if o.MinUptime != nil {
		timing.MinUptime = *o.MinUptime
	}
	return observe.Settings{Timing: timing, Tenancy: observe.Tenancy{Watched: o.Namespaces, Confined: o.NoCrossNamespaceRefs, Trusted: o.TrustedNamespaces}}
}
