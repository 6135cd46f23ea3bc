// Package v1alpha1 holds the rgstatus.dev/v1alpha1 HealthRule API.
//
// +kubebuilder:object:generate=true
// +groupName=rgstatus.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The coordinates of the HealthRule API.
const (
	Group    = "rgstatus.dev"
	Version  = "v1alpha1"
	Kind     = "HealthRule"
	Resource = "healthrules"
)

// The condition of a HealthRule.
const (
	// ConditionReady, with the reason ReasonCompiled, is true on a rule that is in use.
	ConditionReady = "Ready"
	ReasonCompiled = "Compiled"
	// ReasonCompileError, ReasonInvalidTarget, ReasonKindNotFound and ReasonDuplicate say why a rule is not used: it does not compile,
	// it names no objects that a rule may judge, the cluster does not serve its kind, or an older rule is for the same objects.
	ReasonCompileError  = "CompileError"
	ReasonInvalidTarget = "InvalidTarget"
	ReasonKindNotFound  = "KindNotFound"
	ReasonDuplicate     = "Duplicate"
)

// GroupVersion is the API group and version of this package.
var GroupVersion = schema.GroupVersion{Group: Group, Version: Version}

// AddToScheme registers HealthRule and its list.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &HealthRule{}, &HealthRuleList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// HealthRule says how to judge the objects of a kind, or of a whole API group.
//
// +kubebuilder:object:root=true
// +kubebuilder:metadata:annotations={"rgstatus.dev/crd-revision=1","helm.sh/resource-policy=keep","kustomize.toolkit.fluxcd.io/prune=disabled","argocd.argoproj.io/sync-options=Prune=false,Delete=false","cli-utils.sigs.k8s.io/on-remove=keep"}
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type HealthRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the rule. An entry of Flux's healthCheckExprs fits as it is.
	Spec HealthRuleSpec `json:"spec"`
	// Status says whether the rule is in use.
	// +optional
	Status HealthRuleStatus `json:"status,omitzero"`
}

// HealthRuleSpec names some objects, and judges them by CEL expressions whose
// variables are the object's top-level fields.
type HealthRuleSpec struct {
	// Group is the API group of the objects. It is "" for the core group.
	Group string `json:"group,omitempty"`
	// APIVersion names the group in another way. Its version is not used.
	APIVersion string `json:"apiVersion,omitempty"`
	// Kind narrows the rule to one kind. Such a rule beats one for the whole group.
	Kind string `json:"kind,omitempty"`
	// InProgress is tried first.
	InProgress string `json:"inProgress,omitempty"`
	// Failed is tried second.
	Failed string `json:"failed,omitempty"`
	// Current is tried last. If it is false too, the object is InProgress.
	Current string `json:"current"`
	// Message gives the text that explains an object that is not Current.
	Message string `json:"message,omitempty"`
}

// HealthRuleStatus says whether a rule is in use.
type HealthRuleStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions holds Ready.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// HealthRuleList is a list of rules.
//
// +kubebuilder:object:root=true
type HealthRuleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []HealthRule `json:"items"`
}
