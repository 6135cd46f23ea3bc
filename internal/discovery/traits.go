package discovery

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
)

func crdResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
}

// Traits reads a kind's CRD. Without the right to, it goes by what discovery said.
func Traits(ctx context.Context, client dynamic.Interface, kind kinds.Kind) (health.Traits, error) {
	if !apigroup.MayBeCustom(kind.Group) {
		return health.Traits{}, nil
	}
	crd, err := client.Resource(crdResource()).Get(ctx, kind.Resource.GroupResource().String(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err): // An aggregated API serves it.
		return health.Traits{}, nil
	case apierrors.IsForbidden(err):
		return health.Traits{HasStatus: kind.HasStatus}, nil
	case err != nil:
		return health.Traits{}, fmt.Errorf("reading the CRD: %w", err)
	default:
		return health.TraitsOf(crd, kind.Resource.Version), nil
	}
}
