package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// stage stands in for the controllers, the garbage collector and the kubelet of a namespace. How an image's name starts
// says what its Pod does:
//
//	good     is ready, or completes
//	missing  cannot be pulled
//	slow     runs, and is not ready
//	failing  fails its Job
type stage struct {
	*world
	// revision numbers the ReplicaSets.
	revision int
	// besideHook counts the rollouts that began while a Job was running.
	besideHook atomic.Int32
}

const (
	runningPod = `{phase: Running, containerStatuses: [{name: app, state: {running: {startedAt: "2026-01-01T00:00:00Z"}}}]}`
	activeJob  = `{"startTime": "2026-01-01T00:00:00Z", "active": 1}`
)

func (w *world) stage() *stage {
	w.Helper()
	s, clients := &stage{world: w}, kubernetes.NewForConfigOrDie(w.cluster.Config)
	// From any version, since the server's cache of an idle kind may never reach the latest.
	from := metav1.ListOptions{ResourceVersion: "0"}
	deployments, deploymentsErr := clients.AppsV1().Deployments(w.ns).Watch(w.Context(), from)
	jobs, jobsErr := clients.BatchV1().Jobs(w.ns).Watch(w.Context(), from)
	w.must(errors.Join(deploymentsErr, jobsErr))
	var playing sync.WaitGroup
	w.Cleanup(playing.Wait)
	for _, events := range []watch.Interface{deployments, jobs} {
		playing.Go(func() {
			for event := range events.ResultChan() {
				// An object that has changed again has a further event.
				if err := s.play(w.Context(), event); err != nil && w.Context().Err() == nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
					w.Errorf("playing a controller: %v", err)
				}
			}
		})
	}
	return s
}

func (s *stage) play(ctx context.Context, event watch.Event) error {
	switch obj := event.Object.(type) {
	case *appsv1.Deployment:
		if event.Type == watch.Deleted {
			return errors.Join(s.deleteAll(ctx, &appsv1.ReplicaSet{}, obj), s.deleteAll(ctx, &corev1.Pod{}, obj))
		}
		if obj.Status.ObservedGeneration != obj.Generation {
			return s.rollOut(ctx, obj)
		}
	case *batchv1.Job:
		if event.Type == watch.Deleted {
			return s.deleteAll(ctx, &corev1.Pod{}, obj)
		}
		if event.Type == watch.Added {
			return s.run(ctx, obj)
		}
	}
	return nil
}

// deleteAll deletes the objects of a kind that the stage has made for a workload.
func (s *stage) deleteAll(ctx context.Context, kind, workload client.Object) error {
	return s.cluster.Client.DeleteAllOf(ctx, kind, client.InNamespace(s.ns), client.MatchingLabels{"workload": string(workload.GetUID())})
}

func (s *stage) rollOut(ctx context.Context, d *appsv1.Deployment) error {
	var jobs batchv1.JobList
	if err := s.cluster.Client.List(ctx, &jobs, client.InNamespace(s.ns)); err != nil {
		return err
	}
	for _, job := range jobs.Items {
		s.besideHook.Add(job.Status.Active)
	}
	// The revision's annotation is a new generation too.
	template, _ := json.Marshal(d.Spec.Template)
	name := fmt.Sprintf("%s-%x", d.Name, crc32.ChecksumIEEE(template))
	if d.Annotations["replica-set"] != name {
		s.revision++
		annotate := fmt.Sprintf(`{"metadata":{"resourceVersion":%q,"annotations":{"deployment.kubernetes.io/revision":"%d","replica-set":%q}}}`, d.ResourceVersion, s.revision, name)
		return s.cluster.Client.Patch(ctx, d, client.RawPatch(types.MergePatchType, []byte(annotate)))
	}
	made, err := s.cluster.Apply(ctx, s.ns, fmt.Sprintf(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: %s, labels: {app: %s, workload: %q}, ownerReferences: %s, `+
		`annotations: {deployment.kubernetes.io/revision: %q}}, spec: {selector: {matchLabels: {app: %[2]s}}, template: %[6]s}}`,
		name, d.Name, d.UID, ownedBy(d, "apps/v1", "Deployment"), d.Annotations["deployment.kubernetes.io/revision"], template))
	if err != nil {
		return err
	}
	if err := s.deleteAll(ctx, &corev1.Pod{}, d); err != nil {
		return err
	}
	if image := d.Spec.Template.Spec.Containers[0].Image; !strings.HasPrefix(image, "good") {
		return errors.Join(s.cluster.SetStatus(ctx, made[0], `{"observedGeneration":1,"replicas":1}`),
			s.startPod(ctx, d, localcluster.OwnedBy(made[0]), image), s.cluster.SetStatus(ctx, d, localcluster.Unavailable(d.Generation)))
	}
	return errors.Join(s.cluster.SetStatus(ctx, made[0], `{"observedGeneration":1,"replicas":1,"readyReplicas":1,"availableReplicas":1}`),
		s.cluster.SetStatus(ctx, d, localcluster.Available(d.Generation, 1)))
}

func (s *stage) run(ctx context.Context, job *batchv1.Job) error {
	switch image := job.Spec.Template.Spec.Containers[0].Image; {
	case strings.HasPrefix(image, "good"):
		return s.cluster.SetStatus(ctx, job, localcluster.JobComplete)
	case strings.HasPrefix(image, "failing"):
		return s.cluster.SetStatus(ctx, job, localcluster.JobFailed)
	default:
		return errors.Join(s.startPod(ctx, job, ownedBy(job, "batch/v1", "Job"), image), s.cluster.SetStatus(ctx, job, activeJob))
	}
}

func (s *stage) startPod(ctx context.Context, workload client.Object, owners, image string) error {
	status := runningPod
	if strings.HasPrefix(image, "missing") {
		status = waiting("ErrImagePull", "manifest unknown")
	}
	_, err := s.cluster.Apply(ctx, s.ns, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s-%s, labels: {app: %[1]s, workload: %[3]q}, ownerReferences: %s}, `+
		`spec: {containers: [{name: app, image: %q}]}, status: %s}`, workload.GetName(), workload.GetResourceVersion(), workload.GetUID(), owners, image, status))
	return err
}

func ownedBy(owner client.Object, apiVersion, kind string) string {
	return fmt.Sprintf(`[{apiVersion: %s, kind: %s, name: %s, uid: %q, controller: true}]`, apiVersion, kind, owner.GetName(), owner.GetUID())
}

// awaitPod returns once a workload has a Pod with an image.
func (s *stage) awaitPod(workload, image string) {
	s.Helper()
	s.eventually(patience, func() string {
		var pods corev1.PodList
		s.must(s.cluster.Client.List(s.Context(), &pods, client.InNamespace(s.ns), client.MatchingLabels{"app": workload}))
		isThere := len(pods.Items) > 0 && pods.Items[0].Spec.Containers[0].Image == image && len(pods.Items[0].Status.ContainerStatuses) > 0
		return unless(isThere, "%s has no Pod with the image %s", workload, image)
	})
}

// endJob gives the chart's Job its last status.
func (s *stage) endJob(status string) {
	s.Helper()
	s.eventually(patience, func() string {
		active, _, _ := unstructured.NestedInt64(s.awaitObject("batch/v1", "Job", "migrate").Object, "status", "active")
		return unless(active > 0, "the Job has not started")
	})
	job := s.awaitObject("batch/v1", "Job", "migrate")
	s.must(s.deleteAll(s.Context(), &corev1.Pod{}, job))
	s.setStatus(job, status)
}

// history returns the statuses of the release shop, oldest first.
func (w *world) history() string {
	w.Helper()
	var records corev1.SecretList
	w.must(w.cluster.Client.List(w.Context(), &records, client.InNamespace(w.ns), client.MatchingLabels{"owner": "helm", "name": "shop"}))
	statuses := make([]string, len(records.Items))
	for _, record := range records.Items {
		number, err := strconv.Atoi(record.Labels["version"])
		w.must(err)
		statuses[number-1] = record.Labels["status"]
	}
	return strings.Join(statuses, " ")
}

func (w *world) expectHistory(want string) {
	w.Helper()
	if got := w.history(); got != want {
		w.Errorf("the history is %q, want %q", got, want)
	}
}
