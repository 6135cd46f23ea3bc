package cause

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// Rollout is what a workload's new revision changes, and what the old ones still do.
type Rollout struct {
	// From and To are the images that differ, or the revisions if none does.
	From string `json:"from"`
	To   string `json:"to"`
	// OldReady counts the Pods of older revisions that are ready.
	OldReady int `json:"oldReady"`
}

// Rollout returns nil unless a workload has Pods of an older revision.
func (s *Subject) Rollout(question Question) *Rollout {
	q := &inquiry{Question: question}
	creator, current, old := q.revisions(s)
	rollout := &Rollout{To: s.revision}
	if s.kind == deploymentKind {
		for _, owned := range q.about(ReplicaSetKind, s.uid) {
			if owned.subject.idle || owned.subject == creator {
				continue
			}
			for _, clue := range q.about(PodKind, owned.uid) {
				old, rollout.From = append(old, clue.pod), owned.subject.revision
			}
		}
	}
	old = slices.DeleteFunc(old, func(p *pod) bool { return !p.live() })
	if len(old) == 0 {
		return nil
	}
	for _, p := range old {
		if p.ready {
			rollout.OldReady++
		}
	}
	before, after := imagesOf(old), imagesOf(current)
	if dropped, added := before.Difference(after), after.Difference(before); len(dropped) > 0 && len(added) > 0 {
		rollout.From, rollout.To = strings.Join(sets.List(dropped), " "), strings.Join(sets.List(added), " ")
	} else {
		rollout.From, rollout.To = "revision "+cmp.Or(rollout.From, old[0].revision), "revision "+rollout.To
	}
	if rollout.From == rollout.To {
		rollout.To = "a new revision"
	}
	rollout.From, rollout.To = text.Line(rollout.From, maxMessage), text.Line(rollout.To, maxMessage)
	return rollout
}

func imagesOf(pods []*pod) sets.Set[string] {
	images := sets.New[string]()
	for _, p := range pods {
		for _, c := range p.containers {
			images.Insert(c.image)
		}
	}
	return images
}
