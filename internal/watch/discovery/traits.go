package discovery

import (
	"context"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
)

func crdResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
}

// readTraits reads a kind's CRD. Without permission for that, it falls back to discovery.
func readTraits(ctx context.Context, client dynamic.Interface, kind kinds.Kind) (health.Traits, error) {
	if !apigroup.MayBeCustom(kind.Group) {
		return health.Traits{}, nil
	}
	crd, err := client.Resource(crdResource()).Get(ctx, kind.Resource.GroupResource().String(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err): // An aggregated API serves it.
		return health.Traits{}, nil
	case apierrors.IsForbidden(err):
		return health.Traits{HasStatus: kind.HasStatus, Statusless: !kind.HasStatus}, nil
	case err != nil:
		return health.Traits{}, fmt.Errorf("reading the CRD: %w", err)
	default:
		return health.TraitsOf(crd, kind.Resource.Version), nil
	}
}

// TraitsCache reads each CRD once for all namespaces. Its zero value is ready to use, and a nil TraitsCache caches nothing.
type TraitsCache struct{ byKind sync.Map }

type cachedTraits struct {
	mu         sync.Mutex // guards the other fields, and is held during the request
	kind       kinds.Kind
	definition Definition
	traits     health.Traits
}

// Get returns a kind's traits. It caches them only if the CRD is watched, since otherwise a change would go unnoticed.
func (c *TraitsCache) Get(ctx context.Context, client dynamic.Interface, kind kinds.Kind, definition Definition) (health.Traits, error) {
	if c == nil || definition == (Definition{}) {
		return readTraits(ctx, client, kind)
	}
	entry, _ := c.byKind.LoadOrStore(kind.GroupKind, &cachedTraits{})
	cached := entry.(*cachedTraits)
	cached.mu.Lock()
	defer cached.mu.Unlock()
	if cached.kind != kind || cached.definition != definition {
		traits, err := readTraits(ctx, client, kind)
		if err != nil {
			return traits, err
		}
		cached.kind, cached.definition, cached.traits = kind, definition, traits
	}
	return cached.traits, nil
}
