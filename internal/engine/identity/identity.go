// Package identity has the key by which objects are looked up.
package identity

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// GKNN identifies an object by group, kind, namespace and name.
type GKNN struct {
	schema.GroupKind
	Namespace string
	Name      string
}

// Of is the key of a reference, exactly as it is written.
func Of(ref v1alpha1.ObjectRef) GKNN {
	return GKNN{GroupKind: schema.GroupKind{Group: ref.Group, Kind: ref.Kind}, Namespace: ref.Namespace, Name: ref.Name}
}

// Ref is the inverse of Of.
func (k GKNN) Ref() v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef{Group: k.Group, Kind: k.Kind, Namespace: k.Namespace, Name: k.Name}
}

// String names the object. The embedded kind's own method would name only the kind.
func (k GKNN) String() string { return k.GroupKind.String() + "/" + k.Namespace + "/" + k.Name }

// KindOf reads the kind that one object gives for another, which the API server has not checked.
// The result is zero if no kind can have that name.
func KindOf(apiVersion, kind string) schema.GroupKind {
	if len(content.IsDNS1123Label(strings.ToLower(kind))) > 0 {
		return schema.GroupKind{}
	}
	return schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind()
}
