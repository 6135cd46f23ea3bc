package localcluster

import (
	"fmt"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/lease"
)

// EvenNamespaces returns count names, which the hash deals to the shards by turns.
func EvenNamespaces(count, shards int) (names []string) {
	var share lease.Share
	for ordinal := range shards {
		share.Live = append(share.Live, ordinal)
	}
	for i := 0; len(names) < count; i++ {
		share.Own = len(names) % shards
		if name := fmt.Sprintf("sharded-%03d", i); share.Has(name) {
			names = append(names, name)
		}
	}
	return names
}
