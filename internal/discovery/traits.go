package discovery

import (
	"cmp"
	"context"
	"fmt"
	"sync"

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
		return health.Traits{HasStatus: kind.HasStatus, Statusless: !kind.HasStatus}, nil
	case err != nil:
		return health.Traits{}, fmt.Errorf("reading the CRD: %w", err)
	default:
		return health.TraitsOf(crd, kind.Resource.Version), nil
	}
}

// TraitsCache reads each CRD once, for however many namespaces. Its zero value is ready, and a nil one keeps nothing.
type TraitsCache struct {
	mu     sync.Mutex // guards byKind
	byKind map[schema.GroupKind]*cachedTraits
}

type cachedTraits struct {
	mu         sync.Mutex // guards the rest, and is held while they are read
	kind       kinds.Kind
	definition Definition
	traits     health.Traits
}

// Get is Traits for a kind whose CRD has a definition. Without one there is no telling when the CRD changes.
func (c *TraitsCache) Get(ctx context.Context, client dynamic.Interface, kind kinds.Kind, definition Definition) (health.Traits, error) {
	if c == nil || definition == (Definition{}) {
		return Traits(ctx, client, kind)
	}
	c.mu.Lock()
	if c.byKind == nil {
		c.byKind = map[schema.GroupKind]*cachedTraits{}
	}
	cached := cmp.Or(c.byKind[kind.GroupKind], &cachedTraits{})
	c.byKind[kind.GroupKind] = cached
	c.mu.Unlock()

	cached.mu.Lock()
	defer cached.mu.Unlock()
	if cached.kind != kind || cached.definition != definition {
		traits, err := Traits(ctx, client, kind)
		if err != nil {
			return traits, err
		}
		cached.kind, cached.definition, cached.traits = kind, definition, traits
	}
	return cached.traits, nil
}
