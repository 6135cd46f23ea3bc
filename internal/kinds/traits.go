package kinds

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	clientscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
)

// CRDResource is where CustomResourceDefinitions are served.
func CRDResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
}

// MayBeCustom is false for the kinds that are built into Kubernetes.
func (k Kind) MayBeCustom() bool { return MayBeCustom(k.Group) }

// MayBeCustom is false for the API groups that are built into Kubernetes.
func MayBeCustom(group string) bool {
	return !clientscheme.Scheme.IsGroupRegistered(group) && group != CRDResource().Group && group != "apiregistration.k8s.io"
}

// Traits reads a kind's CRD. Without the right to, it goes by what discovery said.
func (k Kind) Traits(ctx context.Context, client dynamic.Interface) (health.Traits, error) {
	if !k.MayBeCustom() {
		return health.Traits{}, nil
	}
	crd, err := client.Resource(CRDResource()).Get(ctx, k.Resource.GroupResource().String(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err): // An aggregated API serves it.
		return health.Traits{}, nil
	case apierrors.IsForbidden(err):
		return health.Traits{HasStatus: k.HasStatus}, nil
	case err != nil:
		return health.Traits{}, fmt.Errorf("reading the CRD: %w", err)
	default:
		return health.TraitsOf(crd, k.Resource.Version), nil
	}
}
