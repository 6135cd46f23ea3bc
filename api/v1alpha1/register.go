// Package v1alpha1 holds the kpt.dev/v1alpha1 ResourceGroup API and the names
// that the operator reads and writes on it.
//
// The schema is the one that kpt and Config Sync publish. It gains no field and
// no validation here, so that a group works alike under any of the three CRDs.
//
// +kubebuilder:object:generate=true
// +groupName=kpt.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The coordinates of the ResourceGroup API.
const (
	Group    = "kpt.dev"
	Version  = "v1alpha1"
	Kind     = "ResourceGroup"
	Resource = "resourcegroups"
)

// GroupVersion is the API group and version of this package.
var GroupVersion = schema.GroupVersion{Group: Group, Version: Version}

// AddToScheme registers ResourceGroup and its list.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &ResourceGroup{}, &ResourceGroupList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
