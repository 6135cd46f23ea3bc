package live

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/members"
)

// memberScope is what one table of members covers. Its records hold verdicts, so another rule needs another table.
type memberScope struct {
	kind        kinds.Kind
	namespace   string
	kstatusOnly bool
	rule        health.RuleSource
}

func (at memberScope) inAllNamespaces() memberScope {
	at.namespace = metav1.NamespaceAll
	return at
}

// readMember returns what is known of an object.
func (s *Snapshot) readMember(kind kinds.Kind, key identity.GKNN, kstatusOnly bool) (members.Record, bool, informer.State) {
	c := s.cluster
	c.memberEvents.Map.Add(types.NamespacedName{}, key)
	s.membersRead = append(s.membersRead, key)
	rule := c.rules.compiled.For(kind.GroupKind, kind.Resource.Resource)
	at := c.chooseScope(memberScope{kind, key.Namespace, kstatusOnly, cmp.Or(rule, &health.Rule{}).Source})
	objects := c.tables.members.getOrAdd(at, at.namespace, c.changed, func() informer.Config[members.Record] {
		plan := members.Plan{Kind: kind, Judge: health.Judge{KstatusOnly: kstatusOnly, Rule: rule}, Specs: true}
		config := plan.Config(c.clients, at.namespace)
		events := c.memberEvents
		events.Kind = kind.GroupKind
		config.Transform = members.JudgingListed(config.Transform, events)
		config.Handler = c.memory.removals.Handler(events)
		return config
	})
	if at.namespace != key.Namespace {
		return objects.getFromAll(types.NamespacedName{Namespace: key.Namespace, Name: key.Name})
	}
	return objects.get(key.Name)
}

// Exists reports whether an object exists, as far as that can be read.
func (s *Snapshot) Exists(kind kinds.Kind, key identity.GKNN) (bool, error) {
	_, found, state := s.readMember(kind, key, false)
	return found, s.requireFresh(state)
}

// chooseScope widens a scope to the whole cluster if its kind is needed in too many namespaces. When that first happens, it
// closes the tables of the single namespaces.
func (c *Cluster) chooseScope(at memberScope) memberScope {
	open, wide := c.tables.members, at.inAllNamespaces()
	if open[wide] != nil {
		return wide
	}
	if open[at] != nil || c.options.ClusterWideFrom == 0 {
		return at
	}
	var narrow []memberScope
	for other := range open {
		if other.inAllNamespaces() == wide {
			narrow = append(narrow, other)
		}
	}
	if len(narrow)+1 < c.options.ClusterWideFrom {
		return at
	}
	for _, other := range narrow {
		c.tables.members.close(other)
	}
	return wide
}
