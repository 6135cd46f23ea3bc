package health

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
)

// newObjectPatience is how long a controller has to write a first status, when
// nothing but a status subresource suggests that one will.
const newObjectPatience = 10 * time.Second

// subject is an object as the conventions read it.
type subject struct {
	spec, status node.Node
	generation   int64
	created      time.Time
	traits       Traits
}

// convention is one way in which controllers tell how an object is doing. It
// returns the zero Verdict if it does not apply.
type convention struct {
	name  string
	judge func(subject) Verdict
}

// conventions are tried in order. docs/health.md has the same table for users.
// Clear alarms come before Ready, and hints count only where there is no Ready.
func conventions() []convention {
	return []convention{
		{"generation", subject.lagging},
		{"kstatus conditions", subject.stalledOrReconciling},
		{"failure condition", subject.failureCondition},
		{"failed phase", subject.failedPhase},
		{"main condition", subject.mainCondition},
		{"ready", subject.ready},
		{"other conditions", subject.otherConditions},
		{"error field", subject.errorField},
		{"phase", subject.phase},
		{"flag", subject.flag},
		{"replicas", subject.replicas},
		{"nested status", subject.nested},
		{"no status", subject.unreported},
	}
}

func subjectOf(obj *unstructured.Unstructured, traits Traits) subject {
	spec, status := specAndStatus(obj)
	return subject{spec: spec, status: status, generation: obj.GetGeneration(), created: obj.GetCreationTimestamp().Time, traits: traits}
}

func byConvention(obj *unstructured.Unstructured, traits Traits) (verdict Verdict, name string, applies bool) {
	s := subjectOf(obj, traits)
	for _, c := range conventions() {
		if verdict := c.judge(s); verdict.Status != "" {
			return verdict, c.name, true
		}
	}
	return Verdict{}, "", false
}

// behind is the verdict on a status or a condition that is about an older spec.
func (s subject) behind(n node.Node) Verdict {
	if observed, numeric := n.Number("observedGeneration"); numeric && s.generation > 0 && observed < s.generation {
		return New(v1alpha1.InProgress, v1alpha1.ReasonGenerationNotObserved,
			fmt.Sprintf("generation is %d, but its controller has seen only %d", s.generation, observed))
	}
	return Verdict{}
}

func (s subject) lagging() Verdict {
	verdict := s.behind(s.status)
	for _, name := range []string{"Ready", "Available", "Accepted", "Programmed"} {
		// A controller that does not track generations may still write a zero.
		if c := s.status.Condition(name); c.Count("observedGeneration") > 0 {
			verdict = cmp.Or(verdict, s.behind(c))
		}
		if s.status.Condition("Ready") != nil {
			break
		}
	}
	return verdict
}

// nested reads the parts of a status that each have their own: one for each
// parent, listener or controller.
func (s subject) nested() Verdict {
	for _, key := range s.status.Keys() {
		if verdict := s.judgeParts(key); verdict.Status != "" && !isHistory(key) {
			return verdict
		}
	}
	return Verdict{}
}

func (s subject) judgeParts(key string) Verdict {
	parts, perOwner := s.status.List(key), key == "statuses"
	if child := s.status.Child(key); perOwner {
		for _, owner := range child.Keys() {
			parts = append(parts, child.Child(owner))
		}
	} else if child != nil {
		parts = append(parts, child)
	}
	var lag Verdict
	fresh := false
	for _, part := range parts {
		inner := subject{status: node.Node{"conditions": part["conditions"]}, generation: s.generation}
		// A parent that the object has left keeps its entry, at an old generation.
		if behind := inner.lagging(); behind.Status != "" {
			lag = behind
			continue
		}
		fresh, inner.status = true, part
		verdict := cmp.Or(inner.failureCondition(), inner.mainCondition())
		if perOwner {
			verdict = cmp.Or(verdict, inner.phase())
		}
		if verdict.Status != "" {
			return verdict
		}
	}
	if fresh {
		return Verdict{}
	}
	return lag
}

// isHistory tells a field about the past, or about a wish, from one about the present.
func isHistory(key string) bool {
	return slices.ContainsFunc(words(key), func(word string) bool {
		return slices.Contains([]string{"last", "previous", "prev", "old", "history", "deprecated", "desired", "target"}, word)
	})
}

func (s subject) unreported() Verdict {
	switch {
	case s.traits.ReadyColumn && (len(s.status) == 0 || !s.reassures()):
		return noStatus()
	case s.traits.HasStatus && len(s.status) == 0:
		return noStatus().until(s.created.Add(newObjectPatience), v1alpha1.Current)
	default:
		return Verdict{}
	}
}

// reassures reports whether the phase says that all is well.
func (s subject) reassures() bool {
	return slices.ContainsFunc(s.phases(), func(p phase) bool { return p.main && toneOf(p.value) == good })
}
