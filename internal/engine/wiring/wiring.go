// Package wiring reduces an object to what it offers to other objects, and what it needs of them.
package wiring

import (
	"regexp"
	"slices"
	"strings"
	"unique"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// Wiring is one of this package's types, by the kind of the object. It is read-only.
type Wiring interface{ isWiring() }

func (*Service) isWiring()      {}
func (*Route) isWiring()        {}
func (*Certificate) isWiring()  {}
func (*Policy) isWiring()       {}
func (*Autoscaler) isWiring()   {}
func (*Budget) isWiring()       {}
func (*Binding) isWiring()      {}
func (*Claim) isWiring()        {}
func (*Namespace) isWiring()    {}
func (*Volume) isWiring()       {}
func (*StorageClass) isWiring() {}
func (Webhooks) isWiring()      {}
func (*Settings) isWiring()     {}
func (Keys) isWiring()          {}
func (*TemplateRef) isWiring()  {}

// Kinds that objects refer to.
const (
	ServiceKind        = "Service"
	SecretKind         = "Secret"
	ConfigMapKind      = "ConfigMap"
	NamespaceKind      = "Namespace"
	ServiceAccountKind = "ServiceAccount"
	StorageClassKind   = "StorageClass.storage.k8s.io"
	VolumeKind         = "PersistentVolume"
	ClaimKind          = "PersistentVolumeClaim"
	PolicyKind         = "NetworkPolicy.networking.k8s.io"
	AutoscalerKind     = "HorizontalPodAutoscaler.autoscaling"
	ScaledObjectKind   = "ScaledObject.keda.sh"

	roleBindingKind        = "RoleBinding.rbac.authorization.k8s.io"
	clusterRoleBindingKind = "ClusterRoleBinding.rbac.authorization.k8s.io"
)

// NeedsFullObject reports whether a kind that has no status has wiring beyond its metadata.
func NeedsFullObject(kind schema.GroupKind) bool {
	return slices.Contains([]string{PolicyKind, roleBindingKind, clusterRoleBindingKind}, kind.String())
}

// Of reads an object of any kind. It returns nil if there is nothing to keep.
func Of(obj *unstructured.Unstructured) Wiring {
	root := fields.Map(obj.Object)
	spec, status := fields.SpecAndStatus(root)
	switch obj.GroupVersionKind().GroupKind().String() {
	case ServiceKind:
		return serviceOf(spec)
	case SecretKind, ConfigMapKind:
		return keysInData(root)
	case NamespaceKind:
		return NamespaceOf(obj)
	case ClaimKind:
		return claimOf(obj)
	case "Ingress.networking.k8s.io":
		return ingressOf(root)
	case "HTTPRoute.gateway.networking.k8s.io", "GRPCRoute.gateway.networking.k8s.io":
		return routeOf(spec, status)
	case GatewayKind:
		return gatewayOf(root)
	case PolicyKind:
		return policyOf(spec, obj.GetNamespace())
	case AutoscalerKind, ScaledObjectKind:
		return autoscalerOf(obj)
	case "Rollout.argoproj.io":
		return templateRefOf(spec, status)
	case "PodDisruptionBudget.policy":
		selector := LabelPairs(spec.Child("selector").Child("matchLabels").Strings())
		return &Budget{Selector: selector, Counted: status.Count("expectedPods") > 0}
	case roleBindingKind, clusterRoleBindingKind:
		return bindingOf(root, obj.GetNamespace())
	default:
		return nil
	}
}

// LabelPairs formats labels, or a selector, as sorted "key=value" pairs.
func LabelPairs(labels map[string]string) []string {
	pairs := make([]string, 0, len(labels))
	for key, value := range labels {
		pairs = append(pairs, unique.Make(key+"="+value).Value())
	}
	slices.Sort(pairs)
	return pairs
}

// controllerLabel matches the labels that Kubernetes' controllers, and those like them, add to the Pods of a template.
var controllerLabel = regexp.MustCompile(`(pod-name|pod-index|-hash|job-name|controller-uid|completion-index|template-generation)$`)

// IsControllerLabel reports whether a Pod may have a label although its template does not.
func IsControllerLabel(key string) bool { return controllerLabel.MatchString(key) }

// LabelSet is the inverse of LabelPairs.
func LabelSet(pairs []string) labels.Set {
	set := make(labels.Set, len(pairs))
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		set[key] = value
	}
	return set
}

// decode reports whether a part of an object has the shape of a type.
func decode[T any](part fields.Map, into *T) bool {
	return runtime.DefaultUnstructuredConverter.FromUnstructured(part, into) == nil
}
