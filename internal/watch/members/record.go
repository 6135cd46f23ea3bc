package members

import (
	"reflect"
	"sync"
	"sync/atomic"
	"time"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// Record is an object as an informer stores it. Most objects are in the same
// state as many others, so states are shared.
type Record struct {
	namespace, name string
	judged
	// lazy, if set, is used instead of judged.
	lazy *lazyVerdict
}

type lazyVerdict struct {
	get   func() judged
	known atomic.Bool
}

type judged struct {
	// state lacks its Unshared parts, which are in the other fields.
	state   unique.Handle[member.State]
	facts   *member.Facts
	custom  *member.Custom
	changed int64
}

func judgedAs(state member.State) judged {
	j := judged{facts: state.Facts, custom: state.Custom, changed: state.Changed.Unix()}
	state.Unshared = member.Unshared{}
	j.state = unique.Make(state)
	return j
}

// newRecord keeps nothing of an object but its name and its state.
func newRecord(obj metav1.Object, state member.State) Record {
	return Record{namespace: unique.Make(obj.GetNamespace()).Value(), name: obj.GetName(), judged: judgedAs(state)}
}

// lazyRecord judges an object only when a group first asks, which for most is never.
func lazyRecord(obj metav1.Object, judge func() member.State) Record {
	lazy := &lazyVerdict{}
	lazy.get = sync.OnceValue(func() judged {
		defer lazy.known.Store(true)
		return judgedAs(judge())
	})
	return Record{namespace: unique.Make(obj.GetNamespace()).Value(), name: obj.GetName(), lazy: lazy}
}

// lateRecord stands in for an object that has not been judged yet. err is nil until that is overdue.
func lateRecord(key types.NamespacedName, err error) Record {
	state := member.Placeholder(v1alpha1.Unknown, v1alpha1.ReasonSyncing, "it has not been judged yet")
	if err != nil {
		state = member.Placeholder(v1alpha1.Unknown, v1alpha1.ReasonTooSlow, "cannot judge it: "+err.Error())
	}
	return Record{namespace: key.Namespace, name: key.Name, judged: judgedAs(state)}
}

func (r Record) isJudged() bool { return r.lazy == nil || r.lazy.known.Load() }

func (r Record) verdict() judged {
	if r.lazy != nil {
		return r.lazy.get()
	}
	return r.judged
}

// GetNamespace returns the object's namespace.
func (r Record) GetNamespace() string { return r.namespace }

// GetName returns the object's name.
func (r Record) GetName() string { return r.name }

// State returns what was kept of the object.
func (r Record) State() member.State {
	j := r.verdict()
	state := j.state.Value()
	state.Facts, state.Custom, state.Changed = j.facts, j.custom, time.Unix(j.changed, 0)
	return state
}

// SameVerdict implements handler.Judged. It judges nothing, since it runs in the watch's own goroutine.
func (r Record) SameVerdict(other handler.Member) bool {
	record, ok := other.(Record)
	if !ok || !r.isJudged() || !record.isJudged() {
		return false
	}
	a, b := r.verdict(), record.verdict()
	return a.state == b.state && reflect.DeepEqual(a.facts, b.facts) && reflect.DeepEqual(a.custom, b.custom)
}
