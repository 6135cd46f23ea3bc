package lookup

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/scheduling"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// Object is the reduced form of an object that may explain the state of another. It is read-only.
type Object struct {
	Namespace, Name string
	UID             types.UID
	Created         time.Time
	// owners has, for an Event, the object that it is about.
	owners []owner
	// extraKey finds it besides the keys that its other fields give.
	extraKey Key

	// At most one of these is set, depending on the kind.
	Pod      *workload.Pod
	Event    *Event
	Node     *scheduling.Node
	Holder   *Holder
	Workload workload.Workload
	Wiring   wiring.Wiring
	// Verdict is what a workload in a feed of Owned says of itself.
	Verdict *health.Verdict
	// writes is set for a ConfigMap or a Secret.
	writes []wiring.Write
}

type owner struct {
	kind schema.GroupKind
	uid  types.UID
}

// Event is the reduced form of an Event.
type Event struct {
	Reason, Message, Container string
	First, Last                time.Time
	Count                      int32
}

// Holder is an object that holds an id which members refer to.
type Holder struct {
	Namespace, Name string
	// Created is in Unix seconds.
	Created int64
}

// GetNamespace returns the object's namespace.
func (o *Object) GetNamespace() string { return o.Namespace }

// GetName returns the object's name.
func (o *Object) GetName() string { return o.Name }

// Owner returns the kind and the UID of its first owner. It panics if there is none.
func (o *Object) Owner() (kind string, uid types.UID) {
	return o.owners[0].kind.String(), o.owners[0].uid
}

// LastChange returns the last write that may have changed a key of a ConfigMap or a Secret, or any key for "".
// A manager that owns no data, such as one that only writes labels, has no say.
func (o *Object) LastChange(key string) wiring.Write {
	last := wiring.Write{At: o.Created}
	for _, write := range o.writes {
		if write.Covers(key) && !write.At.Before(last.At) {
			last = write
		}
	}
	return last
}

// IsNeededFor reports whether a lookup of any key for which isWanted is true would miss the object.
func (o *Object) IsNeededFor(isWanted func(Key) bool) bool {
	if o.extraKey == Unread || slices.ContainsFunc(o.keys(), isWanted) {
		return true
	}
	// Only custom resources are found by the kinds of owners.
	hasCustomOwner := slices.ContainsFunc(o.owners, func(by owner) bool { return apigroup.MayBeCustom(by.kind.Group) })
	return hasCustomOwner && isWanted(OwnerKinds)
}

// IsLeftOut reports whether the object only stands in for one that its feed does not have.
func (o *Object) IsLeftOut() bool { return o.UID == "" && o.extraKey == "" }

func (o *Object) keys() (keys []Key) {
	for _, owner := range o.owners {
		keys = append(keys, ByOwner(owner.uid))
	}
	webhooks, _ := o.Wiring.(wiring.Webhooks)
	for name := range webhooks {
		keys = append(keys, ByWebhook(name))
	}
	if o.Pod != nil {
		keys = append(keys, keysOfPod(o.Pod)...)
	}
	if o.Event == nil {
		keys = append(keys, ByName(o.Name))
	}
	if o.extraKey != "" {
		keys = append(keys, o.extraKey)
	}
	// A controller adds a dash and some letters, or a number, to its own name.
	if at := strings.LastIndex(string(o.extraKey), "-"); at > 0 && o.Event != nil && o.owners[0].kind.Kind == workload.PodKind {
		keys = append(keys, o.extraKey[:at+1])
	}
	return keys
}

func keysOfPod(pod *workload.Pod) (keys []Key) {
	for _, label := range pod.Exposure.Labels {
		keys = append(keys, ByLabel(label))
	}
	// It holds its host ports and claims until it has stopped.
	if pod.Node == "" || pod.HasEnded() {
		return keys
	}
	for _, port := range pod.HostPorts {
		keys = append(keys, ByHostPort(port))
	}
	for _, name := range pod.Claims() {
		keys = append(keys, ByClaim(name))
	}
	return keys
}

// NewUnread stands in for an object that has not been reduced yet. While there is one, no lookup in its namespace is done.
func NewUnread(key types.NamespacedName) *Object {
	return &Object{Namespace: key.Namespace, Name: key.Name, extraKey: Unread}
}

// NewHolder reduces a holder. It is found in the scope in which it is watched, so a lookup in "" covers the whole cluster.
func NewHolder(feed Feed, scope string, obj metav1.Object) *Object {
	id := obj.GetName()
	if feed.Labels != "" {
		id = obj.GetLabels()[feed.Labels]
	}
	holder := &Holder{Namespace: obj.GetNamespace(), Name: obj.GetName(), Created: obj.GetCreationTimestamp().Unix()}
	return &Object{Namespace: scope, Name: holder.Namespace + "/" + holder.Name, extraKey: ByID(id), Holder: holder}
}

// listedKinds have few objects, which All finds.
var listedKinds = []string{
	Nodes.Kind, LimitRanges.Kind, wiring.StorageClassKind, wiring.ServiceKind,
	wiring.AutoscalerKind, wiring.IngressClassKind, wiring.GatewayKind,
}

// NewObject reduces an object, which must have the form that its feed asks for.
func NewObject(feed Feed, obj runtime.Object) *Object {
	metadata := obj.(metav1.Object)
	o := &Object{Namespace: metadata.GetNamespace(), Name: metadata.GetName(), UID: metadata.GetUID()}
	o.Created = metadata.GetCreationTimestamp().Time
	for _, ref := range metadata.GetOwnerReferences() {
		o.owners = append(o.owners, owner{identity.KindOf(ref.APIVersion, ref.Kind), ref.UID})
	}
	if slices.Contains(listedKinds, feed.Kind) || strings.HasSuffix(feed.GroupKind().Kind, "NetworkPolicy") {
		o.extraKey = All
	}
	switch obj := obj.(type) {
	case *corev1.Pod:
		o.Pod = workload.NewPod(obj)
	case *corev1.Event:
		o.readEvent(obj)
	case *corev1.Node:
		o.Node, o.owners = scheduling.NewNode(obj), nil
	case *corev1.PersistentVolume:
		o.Wiring = wiring.VolumeOf(obj)
		if obj.Status.Phase != corev1.VolumeBound && obj.DeletionTimestamp == nil {
			o.extraKey = All
		}
	case *corev1.Secret:
		o.Wiring = wiring.CertificateOf(obj)
	case *corev1.ConfigMap:
		o.Wiring = wiring.SettingsOf(obj.Data)
	case *unstructured.Unstructured:
		o.read(feed, obj)
	}
	switch feed {
	case Of(wiring.ConfigMapKind), Of(wiring.SecretKind):
		o.writes = wiring.WritesOf(metadata)
		o.Wiring = wiring.KeysOf(o.writes)
	case Of(wiring.NamespaceKind):
		o.Wiring = wiring.NamespaceOf(metadata)
	}
	return o
}

func (o *Object) read(feed Feed, obj *unstructured.Unstructured) {
	switch feed.Kind {
	case wiring.ServiceKind, wiring.PolicyKind, wiring.AutoscalerKind, wiring.ClaimKind:
		o.Wiring = wiring.Of(obj)
	case wiring.StorageClassKind:
		o.Wiring = wiring.StorageClassOf(obj.Object)
	case MutatingWebhooks.Kind, ValidatingWebhooks.Kind:
		o.Wiring = wiring.WebhooksOf(obj.Object)
	case EndpointSlices.Kind:
		isReady := func(endpoint fields.Map) bool { return endpoint.Child("conditions").Text("ready") != "false" }
		if slices.ContainsFunc(fields.Map(obj.Object).List("endpoints"), isReady) {
			o.extraKey = ByService(obj.GetLabels()["kubernetes.io/service-name"])
		}
	default:
		o.Workload = workload.WithoutTemplate(obj)
		if feed.IsOwned {
			verdict, _ := health.Judge{}.Verdict(obj)
			o.Verdict, o.Workload.Spec().Containers = &verdict, workload.ContainersOf(obj)
		}
	}
}

const maxEventMessage = 2048

func (o *Object) readEvent(e *corev1.Event) {
	about := e.InvolvedObject
	event := &Event{Reason: e.Reason, Message: text.Line(e.Message, maxEventMessage), Count: e.Count}
	o.Event, o.owners = event, []owner{{schema.GroupKind{Kind: about.Kind}, about.UID}}
	switch about.Kind {
	case "Job":
		o.extraKey = AboutJob(about.Name)
	case workload.PodKind:
		o.extraKey, event.Message = AboutPod(about.Name), workload.WithoutPod(event.Message, about.Name, about.UID)
	}
	// The path reads as "spec.containers{name}".
	_, container, _ := strings.Cut(about.FieldPath, "{")
	event.Container = strings.TrimSuffix(container, "}")
	event.First = cmp.Or(e.FirstTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time)
	event.Last = instant.Latest(event.First, e.LastTimestamp.Time, cmp.Or(e.Series, &corev1.EventSeries{}).LastObservedTime.Time)
}
