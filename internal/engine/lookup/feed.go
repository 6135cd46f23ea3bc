// Package lookup finds the objects that explain a member, such as its Pods and their Events.
package lookup

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// Feed is the objects of a kind that one watch delivers.
type Feed struct {
	// Kind is written "Kind.group".
	Kind string
	// Fields and Labels are selectors, which may be empty.
	Fields, Labels string
	// OfHolders is whether the objects stand only for an id that they hold.
	OfHolders bool
	// IsOwned is whether it has only the objects that may belong to a custom resource.
	IsOwned bool
	// HasNoNamespace is whether such a feed is of a cluster-scoped kind.
	HasNoNamespace bool
	// HasData is whether its ConfigMaps come with their data.
	HasData bool
}

// Owned returns the feed of the objects of a kind that may belong to a custom resource. A workload comes with its own verdict.
func Owned(kind string) Feed { return Feed{Kind: kind, IsOwned: true} }

// Of returns the feed of all objects of a kind.
func Of(kind string) Feed { return Feed{Kind: kind} }

// The feeds that have a name.
var (
	Pods     = Of(workload.PodKind)
	Nodes    = Of("Node")
	Warnings = Feed{Kind: "Event", Fields: "type=Warning"}
	// JobEvents outlive their Job by an hour.
	JobEvents = Feed{Kind: "Event", Fields: "involvedObject.kind=Job"}
	// WaitingClaimEvents say that a claim waits for its first Pod.
	WaitingClaimEvents = Feed{Kind: "Event", Fields: "reason=" + wiring.WaitForFirstConsumer}
	// AutoscalerEvents leave out those of a routine start, since a selector cannot ask for one of several reasons.
	AutoscalerEvents = Feed{Kind: "Event", Fields: "type=Normal,involvedObject.kind=Pod," +
		"reason!=Scheduled,reason!=Pulling,reason!=Pulled,reason!=Created,reason!=Started,reason!=Killing,reason!=BackOff"}
	// Certificates are the only Secrets whose data is read.
	Certificates = Feed{Kind: wiring.SecretKind, Fields: "type=" + string(corev1.SecretTypeTLS)}
	// Settings are read only while a container that uses one keeps crashing.
	Settings           = Feed{Kind: wiring.ConfigMapKind, HasData: true}
	LimitRanges        = Of("LimitRange")
	EndpointSlices     = Of("EndpointSlice.discovery.k8s.io")
	MutatingWebhooks   = Of("MutatingWebhookConfiguration.admissionregistration.k8s.io")
	ValidatingWebhooks = Of("ValidatingWebhookConfiguration.admissionregistration.k8s.io")
	// InventoryHolders are groups by their inventory id, and ApplicationHolders Argo CD's Applications by their name.
	InventoryHolders   = Feed{Kind: "ResourceGroup.kpt.dev", Labels: v1alpha1.LabelInventoryID, OfHolders: true}
	ApplicationHolders = Feed{Kind: "Application.argoproj.io", OfHolders: true}
)

// GroupKind parses its kind.
func (f Feed) GroupKind() schema.GroupKind { return schema.ParseGroupKind(f.Kind) }

// Typed returns an empty object of the type that NewObject needs, or nil if it needs none.
func (f Feed) Typed() runtime.Object {
	switch {
	case f == Pods:
		return &corev1.Pod{}
	case f == Nodes:
		return &corev1.Node{}
	case f == Certificates:
		return &corev1.Secret{}
	case f == Settings:
		return &corev1.ConfigMap{}
	case f.Kind == "Event":
		return &corev1.Event{}
	case f.Kind == wiring.VolumeKind:
		return &corev1.PersistentVolume{}
	default:
		return nil
	}
}

// NeedsFullObject reports whether NewObject needs more than the metadata of an object that is not typed.
func (f Feed) NeedsFullObject() bool {
	return workload.LifetimeOf(f.GroupKind()) != workload.Unknown || slices.Contains([]string{
		wiring.ClaimKind, wiring.ServiceKind, wiring.StorageClassKind, wiring.PolicyKind, wiring.AutoscalerKind,
		workload.ControllerRevisionKind, EndpointSlices.Kind, MutatingWebhooks.Kind, ValidatingWebhooks.Kind,
	}, f.Kind)
}

// IsEssential reports whether a verdict needs the feed. Any other only adds detail, and is left out if it cannot be read.
func (f Feed) IsEssential() bool {
	isOwnedWorkload := f.IsOwned && workload.LifetimeOf(f.GroupKind()) != workload.Unknown
	return f == Pods || f.Kind == workload.ReplicaSetKind || f.OfHolders || isOwnedWorkload
}

// scopeFor returns where to look for what belongs to a namespace.
func (f Feed) scopeFor(namespace string) string {
	if f.IsClusterScoped() {
		return ""
	}
	return namespace
}

// IsClusterScoped knows the kinds that checks look up.
func (f Feed) IsClusterScoped() bool {
	return f.HasNoNamespace || slices.Contains([]string{
		Nodes.Kind, wiring.VolumeKind, wiring.StorageClassKind, MutatingWebhooks.Kind, ValidatingWebhooks.Kind,
		"PriorityClass.scheduling.k8s.io", "RuntimeClass.node.k8s.io",
	}, f.Kind)
}
