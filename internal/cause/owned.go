package cause

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// maxOwnerKinds bounds the watches that one custom resource can start.
const maxOwnerKinds = 16

// ownerKinds returns the kinds that may lie between an object and its Pods. Nothing
// says what an object owns, so they are found from below: whatever owns a Pod, and so on up.
func (q *inquiry) ownerKinds(s *Subject) []string {
	// The last two may be in trouble while they have no Pod.
	found := []string{PodKind, ReplicaSetKind, statefulSetKind}
	for i := 0; i < len(found); i++ {
		owners, _ := q.find(found[i], OwnerKinds)
		for _, owned := range owners {
			if kind := owned.owners[0].kind.String(); kind != s.kind && !slices.Contains(found, kind) && len(found) < maxOwnerKinds {
				found = append(found, kind)
			}
		}
	}
	return found
}

// ofOwned is the deepest cause below an object, with the workload that it is in.
func (q *inquiry) ofOwned(uid types.UID, kinds []string, visited sets.Set[types.UID]) (found Cause) {
	for _, kind := range kinds {
		for _, owned := range q.about(kind, uid) {
			var c Cause
			switch {
			case visited.Has(owned.uid):
			case owned.pod != nil && !owned.pod.deleted:
				c = q.ofPod(owned.pod)
			case owned.subject != nil && owned.subject.IsWorkload():
				c, _ = q.ofWorkload(owned.subject)
				if c.Found() && !owned.subject.IsJob() {
					c.Message = text.Line(fmt.Sprintf("%s/%s: %s", schema.ParseGroupKind(kind).Kind, owned.name, c.Message), maxMessage)
				}
			default:
				c = q.ofOwned(owned.uid, kinds, visited.Insert(owned.uid))
			}
			found = deeper(found, c)
		}
	}
	return found
}

// ofLastRun is why a CronJob's last finished run failed, if it did.
func (q *inquiry) ofLastRun(s *Subject) Cause {
	var last *Clue
	for _, job := range q.about(jobKind, s.uid) {
		if job.subject.finished && (last == nil || !job.created.Before(last.created)) {
			last = job
		}
	}
	if last == nil || last.subject.failure == nil {
		return Cause{}
	}
	found, _ := q.ofWorkload(last.subject)
	return found
}
