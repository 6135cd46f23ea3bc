package cause

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// The kinds that clues come from, besides whatever owns a workload or is needed by one.
const (
	PodKind          = "Pod"
	ReplicaSetKind   = "ReplicaSet.apps"
	ClaimKind        = "PersistentVolumeClaim"
	ServiceKind      = "Service"
	StorageClassKind = "StorageClass.storage.k8s.io"
	// WarningKind stands for Warning Events.
	WarningKind = "Event"
	// WaitingClaimKind stands for the Events that say that a claim waits for its first Pod.
	WaitingClaimKind = "WaitForFirstConsumer"

	deploymentKind  = "Deployment.apps"
	statefulSetKind = "StatefulSet.apps"
	daemonSetKind   = "DaemonSet.apps"
	jobKind         = "Job.batch"
	cronJobKind     = "CronJob.batch"
	configMapKind   = "ConfigMap"
	secretKind      = "Secret"
)

// NeedsWhole reports whether clues of a kind need more than its metadata.
func NeedsWhole(kind schema.GroupKind) bool {
	return isWorkload(kind.String()) || slices.Contains([]string{ClaimKind, ServiceKind, StorageClassKind}, kind.String())
}

// Clue is what is kept of an object that may explain another. It must not be changed.
type Clue struct {
	namespace, name string
	uid             types.UID
	// owners has, for an Event, the object that it is about.
	owners  []owner
	created time.Time
	// changed is when its spec or its data last was.
	changed time.Time

	// One of these at most is set, by the kind.
	pod     *pod
	event   *event
	subject *Subject
	// Ports has each port of a Service, by number and by name.
	Ports []string
	// waitsForConsumer is a StorageClass's binding mode.
	waitsForConsumer bool
}

type owner struct {
	kind schema.GroupKind
	uid  types.UID
}

type event struct {
	reason, message, container string
	first, last                time.Time
}

// GetNamespace returns the object's namespace.
func (c *Clue) GetNamespace() string { return c.namespace }

// GetName returns the object's name.
func (c *Clue) GetName() string { return c.name }

// Shape returns a live Pod's labels and ports.
func (c *Clue) Shape() Shape {
	if c.pod == nil {
		return Shape{}
	}
	return c.pod.shape
}

func (c *Clue) keys() (keys []Key) {
	for _, o := range c.owners {
		keys = append(keys, About(o.uid))
	}
	for _, label := range c.Shape().Labels {
		keys = append(keys, Labelled(label))
	}
	if c.event == nil {
		keys = append(keys, Named(c.name))
	}
	return keys
}

// Shrink reduces an object to a clue. Pods and Events must be typed, the kinds
// of NeedsWhole unstructured, and any other may be just its metadata.
func Shrink(obj runtime.Object) *Clue {
	object := obj.(metav1.Object)
	clue := &Clue{namespace: object.GetNamespace(), name: object.GetName(), uid: object.GetUID(), created: object.GetCreationTimestamp().Time}
	clue.changed = instant.Latest(clue.created, LastWrite(object, ""))
	for _, ref := range object.GetOwnerReferences() {
		clue.owners = append(clue.owners, owner{schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), ref.UID})
	}
	switch obj := obj.(type) {
	case *corev1.Pod:
		clue.pod = shrinkPod(obj)
	case *corev1.Event:
		clue.owners, clue.event, clue.changed = []owner{{uid: obj.InvolvedObject.UID}}, shrinkEvent(obj), time.Time{}
	case *unstructured.Unstructured:
		fields := node.Node(obj.Object)
		clue.subject, clue.waitsForConsumer = SubjectOf(obj), fields.Text("volumeBindingMode") == WaitingClaimKind
		clue.Ports = PortsOf(fields.Child("spec"))
	}
	return clue
}

// LastWrite is when a subresource, or the object itself for "", was last changed. It is zero if that is not known.
func LastWrite(obj metav1.Object, subresource string) (last time.Time) {
	if whole, ok := obj.(*unstructured.Unstructured); ok {
		// Its accessor would decode every field's owner.
		for _, entry := range node.Node(whole.Object).Child("metadata").List("managedFields") {
			if entry.Text("subresource") == subresource {
				last = instant.Latest(last, entry.Time("time"))
			}
		}
		return last
	}
	for _, entry := range obj.GetManagedFields() {
		if entry.Subresource == subresource && entry.Time != nil {
			last = instant.Latest(last, entry.Time.Time)
		}
	}
	return last
}

func shrinkEvent(e *corev1.Event) *event {
	about := e.InvolvedObject
	shrunk := &event{reason: e.Reason, message: text.Line(e.Message, 4*maxMessage)}
	if about.Kind == PodKind {
		shrunk.message = withoutPod(shrunk.message, about.Name, about.UID)
	}
	// The path reads as "spec.containers{name}".
	_, container, _ := strings.Cut(about.FieldPath, "{")
	shrunk.container = strings.TrimSuffix(container, "}")
	shrunk.first = cmp.Or(e.FirstTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time)
	shrunk.last = instant.Latest(shrunk.first, e.LastTimestamp.Time)
	if e.Series != nil {
		shrunk.last = instant.Latest(shrunk.last, e.Series.LastObservedTime.Time)
	}
	return shrunk
}

// Shape is what a Service sees of a Pod, or of a template for Pods.
type Shape struct {
	// Labels are each "key=value", and sorted.
	Labels []string
	// Ports are the names of the containers' ports.
	Ports []string
}

// Pairs spells labels, or a selector, as Shape does.
func Pairs(labels map[string]string) []string {
	pairs := make([]string, 0, len(labels))
	for key, value := range labels {
		pairs = append(pairs, unique.Make(key+"="+value).Value())
	}
	slices.Sort(pairs)
	return pairs
}

// PortsOf returns the ports of a Service's spec, by number and by name.
func PortsOf(spec node.Node) (ports []string) {
	for _, port := range spec.List("ports") {
		ports = append(ports, fmt.Sprint(port.Count("port")), port.Text("name"))
	}
	return ports
}
