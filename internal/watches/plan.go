package watches

import (
	"context"
	"errors"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/discovery"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rules"
)

// Plan is all that a kind's records depend on besides the objects. Records hold
// verdicts and not objects, so a new plan means listing the kind again.
type Plan struct {
	Kind kinds.Kind
	// Judge lacks the traits, which only the whole CRD shows. Definition stands for them.
	Judge      health.Judge
	Definition discovery.Definition
	// Traits, if set, saves reading the CRD for each namespace.
	Traits *discovery.TraitsCache
}

// Equal implements informer.Plan.
func (p Plan) Equal(other Plan) bool {
	source := func(rule *health.Rule) health.Source {
		if rule == nil {
			return health.Source{}
		}
		return rule.Source
	}
	return p.Kind == other.Kind && p.Definition == other.Definition && source(p.Judge.Rule) == source(other.Judge.Rule)
}

// Config has an informer list and judge the plan's kind. Whom it tells is left to the caller.
func (p Plan) Config(clients *informer.Clients, namespace string) informer.Config[Record] {
	var prepared atomic.Pointer[health.Judge]
	source := clients.Source(p.Kind.Resource, namespace, p.Judge.NeedsWhole(p.Kind.GroupKind))
	// A rule may read any field.
	if lean, known := clients.Lean(p.Kind.Resource, namespace); known && p.Judge.Rule == nil {
		source = lean
	}
	return informer.Config[Record]{
		Source: source,
		Prepare: func(ctx context.Context) (err error) {
			judge := p.Judge
			if !judge.Plain {
				judge.Traits, err = p.Traits.Get(ctx, clients.Dynamic, p.Kind, p.Definition)
			}
			prepared.Store(&judge)
			return err
		},
		Shrink: func(obj runtime.Object) Record {
			object, judge := obj.(metav1.Object), prepared.Load()
			if unpack := informer.Pack(obj); unpack != nil {
				return lazyRecord(object, func() member.State { return member.Of(unpack(), *judge) })
			}
			return NewRecord(object, member.Of(object, *judge))
		},
	}
}

// Planner says how each kind is to be watched.
type Planner struct {
	Discovery *discovery.Watcher
	// Rules is nil where objects are judged by kstatus alone.
	Rules *rules.Watcher
}

// Plan returns an error while something that a verdict depends on is unknown.
func (p Planner) Plan(groupKind schema.GroupKind) (Plan, error) {
	kind, served := p.Discovery.Catalog().Kind(groupKind)
	if !served {
		return Plan{}, informer.ErrNotServed
	}
	if p.Rules == nil {
		return Plan{Kind: kind, Judge: health.Judge{Plain: true}}, nil
	}
	compiled, err := p.Rules.Rules()
	if err != nil {
		return Plan{}, err
	}
	definition, known := p.Discovery.Definition(kind)
	if !known {
		return Plan{}, errors.New("the listing of CRDs has not finished")
	}
	return Plan{Kind: kind, Judge: health.Judge{Rule: compiled.For(groupKind, kind.Resource.Resource)}, Definition: definition, Traits: &p.Discovery.Traits}, nil
}
