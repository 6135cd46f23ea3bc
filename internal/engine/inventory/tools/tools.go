// Package tools is the registry of the deploy tools whose records we read.
package tools

import (
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/argocd"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/flux"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
)

// all has every tool. To add one, add it here.
var all = []inventory.Tool{helm.Tool{}, flux.Tool{}, argocd.Tool{}}

// Storage returns the storages of all tools.
var Storage = sync.OnceValue(func() (storages []inventory.Storage) {
	for _, tool := range all {
		storages = append(storages, tool.Storage()...)
	}
	return storages
})

// Names returns the name of every tool.
func Names() (names []string) {
	for _, tool := range all {
		names = append(names, tool.Name())
	}
	return names
}

// StorageOf returns the first storage for a kind of source. Its Tool is nil if the kind is not a source.
func StorageOf(kind schema.GroupKind) inventory.Storage {
	for _, storage := range Storage() {
		if storage.Source == kind {
			return storage
		}
	}
	return inventory.Storage{}
}

// NameOf returns the name of a source's tool, or "" for an object that is not a source.
func NameOf(source v1alpha1.ObjectRef) string {
	if tool := StorageOf(identity.Of(source).GroupKind).Tool; tool != nil {
		return tool.Name()
	}
	return ""
}

// IsSourceObject reports whether the API objects of a kind are sources.
func IsSourceObject(kind schema.GroupKind) bool {
	return kind.Kind != "" && StorageOf(kind).Kind == kind
}

// Reporter returns the tool that judges the objects of a kind, or nil.
func Reporter(kind schema.GroupKind) health.Reporter {
	for _, tool := range all {
		if reporter, ok := tool.(health.Reporter); ok && reporter.Handles(kind) {
			return reporter
		}
	}
	return nil
}

// Listed returns the other sources that an inventory lists.
func Listed(inv *inventory.Inventory) (sources []v1alpha1.ObjectRef) {
	for _, ref := range inv.Members {
		if ref != inv.Source && IsSourceObject(identity.Of(ref).GroupKind) {
			sources = append(sources, ref)
		}
	}
	return sources
}

// Nested returns the listed sources that are to be judged by their own members, as subgroups. A source is judged as a plain
// object instead if read returns nil for it, if it deploys to another cluster, or if it would make a cycle.
// Nested goes on after an ErrNotRead, which it returns, so that all sources can be fetched in parallel.
func Nested(
	parent *inventory.Inventory, read func(v1alpha1.ObjectRef) (*inventory.Inventory, error),
) (nested []*inventory.Inventory, failure error) {
	// Each source is read once, however many others list it.
	inventories := map[v1alpha1.ObjectRef]*inventory.Inventory{parent.Source: parent}
	listedBy := map[v1alpha1.ObjectRef][]v1alpha1.ObjectRef{}
	for queue := []*inventory.Inventory{parent}; len(queue) > 0; queue = queue[1:] {
		for _, ref := range Listed(queue[0]) {
			listedBy[ref] = append(listedBy[ref], queue[0].Source)
			if _, known := inventories[ref]; known {
				continue
			}
			inv, err := read(ref)
			inventories[ref] = inv
			if inv != nil {
				queue = append(queue, inv)
			} else if errors.Is(err, inventory.ErrNotRead) {
				failure = err // Any other failure shows in the entry of the plain member.
			}
		}
	}
	leadsBack := identity.Reachable(parent.Source, listedBy)
	for _, ref := range Listed(parent) {
		if child := inventories[ref]; child != nil && child.State.Reason != v1alpha1.ReasonOtherCluster && !leadsBack.Has(ref) {
			nested = append(nested, child)
		}
	}
	return nested, failure
}
