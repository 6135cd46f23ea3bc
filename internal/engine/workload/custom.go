package workload

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
)

// This file has the workloads that stand for what a custom resource runs with no built-in controller in between.

// podSet is some Pods of one owner that are replicas of each other.
type podSet struct {
	*base
	pods []*Pod
	// changed is when the owner's spec last changed. If a Pod is newer than that, the older ones are of an earlier revision.
	changed time.Time
}

// OfPods makes workloads of the Pods that a custom resource owns: a run of each Pod that is not restarted, and a set of
// each group of the others that have the same containers. changed is when the resource's spec last changed.
func OfPods(pods []*Pod, changed time.Time) (workloads []Workload) {
	sets := map[string]*podSet{}
	for _, pod := range pods {
		containers := pod.containerNames()
		switch {
		case pod.runsOnce() && pod.Deletion == nil:
			workloads = append(workloads, runOf(pod))
		case pod.runsOnce(), pod.HasEnded() && pod.Deletion == nil:
		case sets[containers] == nil:
			sets[containers] = &podSet{base: baseOfPod(pod, LongRunning), changed: changed}
			workloads = append(workloads, sets[containers])
			fallthrough
		default:
			sets[containers].add(pod)
		}
	}
	for _, set := range sets {
		set.progress.LacksPods = set.awaitsReplacement()
		for _, pod := range set.pods {
			if pod.IsLive() && !set.isCurrent(pod) {
				set.progress.OutdatedPods++
			}
		}
	}
	return workloads
}

func baseOfPod(pod *Pod, lifetime Lifetime) *base {
	return &base{
		identity: Identity{Kind: PodKind, Name: pod.Name, UID: pod.UID, Created: pod.Created},
		spec:     Spec{Lifetime: lifetime, Containers: pod.containerNames(), Applied: pod.changed()},
	}
}

func (s *podSet) add(pod *Pod) {
	s.pods = append(s.pods, pod)
	s.identity.Created = instant.Earliest(s.identity.Created, pod.Created)
	s.spec.KeepsOldPods, s.spec.Applied = true, instant.Latest(s.spec.Applied, pod.changed())
	s.progress.Reported = instant.Latest(s.progress.Reported, pod.ReadyChanged)
	if pod.IsLive() {
		s.spec.Replicas++
	}
	if pod.IsLive() && pod.IsReady {
		s.progress.ReadyPods++
	}
}

// awaitsReplacement reports whether the Pod that was deleted last has no successor, unless all that are left are of the present spec.
func (s *podSet) awaitsReplacement() bool {
	var deleted time.Time
	hasOldPod := false
	for _, pod := range s.pods {
		if pod.Deletion != nil {
			deleted = instant.Latest(deleted, pod.Deletion.At)
		} else if pod.changed().Before(s.changed) {
			hasOldPod = true
		}
	}
	hasSuccessor := slices.ContainsFunc(s.pods, func(pod *Pod) bool { return pod.IsLive() && !pod.Created.Before(deleted) })
	return !deleted.IsZero() && !hasSuccessor && (hasOldPod || s.spec.Replicas == 0)
}

func (s *podSet) Pods(_ Cluster, of Revisions) []*Pod {
	return selectPods(slices.Clone(s.pods), of, s.isCurrent)
}

func (s *podSet) isCurrent(p *Pod) bool {
	return s.spec.Applied.Before(s.changed) || !p.changed().Before(s.changed)
}

// runOf treats a Pod like a Job that has one try.
func runOf(pod *Pod) Workload {
	b := baseOfPod(pod, RunsOnce)
	b.spec.Replicas, b.spec.Retries = 1, true
	b.progress.Reported, b.progress.IsFinished = pod.Reported, pod.HasEnded()
	if pod.IsReady {
		b.progress.ReadyPods = 1
	}
	if pod.Phase == corev1.PodFailed {
		b.progress.Failure = &Condition{Reason: v1alpha1.ReasonContainerFailed, Message: "the Pod has failed", Since: pod.Reported}
	}
	return barePod{b, pod}
}

// OfRevisions makes a Deployment of a custom resource whose ReplicaSets are numbered, as those of an Argo Rollout are.
func OfRevisions(owner types.UID, changed time.Time) Workload {
	spec := Spec{Lifetime: LongRunning, RevisionKind: ReplicaSetKind, Applied: changed}
	return deployment{&base{identity: Identity{UID: owner}, spec: spec}}
}

func (p *Pod) runsOnce() bool {
	return slices.ContainsFunc(p.Containers, func(c Container) bool { return !c.IsInit && c.RestartPolicy != corev1.RestartPolicyAlways })
}

// containerNames is Spec.Containers.
func (p *Pod) containerNames() (names string) {
	for _, c := range p.Containers {
		if !c.IsInit && !c.IsSidecar {
			names += c.Name + " "
		}
	}
	return names
}

// changed is when the Pod was created, or given another image.
func (p *Pod) changed() time.Time {
	changed := p.Created
	for _, c := range p.Containers {
		changed = instant.Latest(changed, c.ImageChanged)
	}
	return changed
}
