package lease

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strconv"
)

// Share is the namespaces that one shard keeps. Its zero value has all.
type Share struct {
	// Own is the shard's ordinal. Live has those of all the shards that run, its own too, in order.
	Own  int
	Live []int
}

// Equal implements informer.Plan.
func (s Share) Equal(other Share) bool { return s.Own == other.Own && slices.Equal(s.Live, other.Live) }

// Whole reports whether there is nobody to share with.
func (s Share) Whole() bool { return len(s.Live) < 2 }

// Has gives a namespace to the shard with the highest hash for it. So when a
// shard comes or goes, only the namespaces that it takes or leaves will move.
func (s Share) Has(namespace string) bool {
	if s.Whole() {
		return true
	}
	score := func(ordinal int) []byte {
		sum := sha256.Sum256([]byte(strconv.Itoa(ordinal) + "/" + namespace))
		return sum[:]
	}
	own := score(s.Own)
	return !slices.ContainsFunc(s.Live, func(other int) bool { return bytes.Compare(score(other), own) > 0 })
}
