package members

import (
	"context"
	"errors"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/discovery"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/healthrules"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// Plan is all that a kind's records depend on besides the objects. Records hold
// verdicts and not objects, so a new plan means listing the kind again.
type Plan struct {
	Kind kinds.Kind
	// Judge lacks the traits, which need the full CRD. Definition changes whenever they might.
	Judge      health.Judge
	Definition discovery.Definition
	// Traits, if set, saves reading the CRD for each namespace.
	Traits *discovery.TraitsCache
	// Specs keeps what is needed to compare objects with manifests. Only the plugin has those.
	Specs bool
}

// Equal implements informer.Plan.
func (p Plan) Equal(other Plan) bool {
	source := func(rule *health.Rule) health.RuleSource {
		if rule == nil {
			return health.RuleSource{}
		}
		return rule.Source
	}
	return p.Kind == other.Kind && p.Definition == other.Definition && source(p.Judge.Rule) == source(other.Judge.Rule)
}

// Config returns an informer config that lists and judges the plan's kind. The caller sets the handlers.
func (p Plan) Config(clients *informer.Clients, namespace string) informer.Config[Record] {
	var prepared atomic.Pointer[health.Judge]
	specs := p.Specs // So that a lazy record does not hold the plan.
	source := clients.Source(p.Kind.Resource, namespace, p.Judge.NeedsFullObject(p.Kind.GroupKind))
	// A rule may read any field.
	if protobuf, known := clients.ProtobufSource(p.Kind.Resource, namespace); known && p.Judge.Rule == nil {
		source = protobuf
	}
	return informer.Config[Record]{
		Source: source, Watchdog: clients.Watchdog, Placeholder: lateRecord,
		Prepare: func(ctx context.Context) (err error) {
			judge := p.Judge
			judge.Reporter = tools.Reporter(p.Kind.GroupKind)
			if !judge.KstatusOnly {
				judge.Traits, err = p.Traits.Get(ctx, clients.Dynamic, p.Kind, p.Definition)
			}
			prepared.Store(&judge)
			return err
		},
		Transform: func(obj runtime.Object) Record {
			object, judge := obj.(metav1.Object), prepared.Load()
			if unpack := informer.Pack(obj); unpack != nil {
				return lazyRecord(object, func() member.State { return stateOf(unpack(), *judge, specs) })
			}
			return newRecord(object, stateOf(object, *judge, specs))
		},
	}
}

func stateOf(obj metav1.Object, judge health.Judge, withSpec bool) member.State {
	state := member.Of(obj, judge)
	if full, isFull := obj.(*unstructured.Unstructured); isFull && withSpec {
		return state.WithSpecOf(full)
	}
	return state
}

// StateOf judges an object that was read without a watch, as a watch would.
func StateOf(obj *unstructured.Unstructured, rules *health.Rules) member.State {
	kind := obj.GroupVersionKind().GroupKind()
	judge := health.Judge{Rule: rules.For(kind, ""), Reporter: tools.Reporter(kind)}
	if judge.Rule != nil {
		return member.Of(obj, judge)
	}
	watched := informer.AsWatched(obj, judge.NeedsFullObject(kind))
	if unpack := informer.Pack(watched); unpack != nil {
		watched = unpack()
	}
	return member.Of(watched.(metav1.Object), judge)
}

// Planner says how each kind is to be watched.
type Planner struct {
	Discovery *discovery.Watcher
	// Rules is nil if objects are judged by kstatus alone.
	Rules *healthrules.Watcher
}

// Plan returns an error while something that a verdict depends on is unknown.
func (p Planner) Plan(groupKind schema.GroupKind) (Plan, error) {
	kind, served := p.Discovery.Catalog().Kind(groupKind)
	if !served {
		return Plan{}, informer.ErrNotServed
	}
	if p.Rules == nil {
		return Plan{Kind: kind, Judge: health.Judge{KstatusOnly: true}}, nil
	}
	compiled, err := p.Rules.Rules()
	if err != nil {
		return Plan{}, err
	}
	definition, known := p.Discovery.Definition(kind)
	if !known {
		return Plan{}, errors.New("the listing of CRDs has not finished")
	}
	judge := health.Judge{Rule: compiled.For(groupKind, kind.Resource.Resource)}
	return Plan{Kind: kind, Judge: judge, Definition: definition, Traits: &p.Discovery.Traits}, nil
}
