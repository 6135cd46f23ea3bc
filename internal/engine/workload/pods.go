package workload

import (
	"iter"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
)

// Pods are those that a workload is judged by.
type Pods []*Pod

// Containers yields those of the live Pods, other than init containers.
func (pods Pods) Containers() iter.Seq2[*Pod, *Container] {
	return func(yield func(*Pod, *Container) bool) {
		for _, p := range pods {
			for i := range p.Containers {
				if c := &p.Containers[i]; p.IsLive() && !c.IsInit && !yield(p, c) {
					return
				}
			}
		}
	}
}

// Unready returns the live Pods that are not ready, and since when all of them have been so.
func (pods Pods) Unready() (unready Pods, since time.Time) {
	for _, p := range pods {
		if p.IsLive() && !p.IsReady {
			unready, since = append(unready, p), instant.Latest(since, p.Created, p.ReadyChanged)
		}
	}
	return unready, since
}

// Restarts counts those of all containers.
func (pods Pods) Restarts() (restarts int) {
	for _, c := range pods.Containers() {
		restarts += int(c.Restarts)
	}
	return restarts
}

// LongestRunning returns nil if no container runs, other than a sidecar.
func (pods Pods) LongestRunning() (pod *Pod, longest *Container) {
	for p, c := range pods.Containers() {
		isEarliest := longest == nil || c.Started().Before(longest.Started())
		if !c.IsSidecar && c.IsRunning() && isEarliest {
			pod, longest = p, c
		}
	}
	return pod, longest
}
