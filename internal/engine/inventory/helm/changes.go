package helm

import (
	"hash/crc32"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
)

// ignoredKeys are on lines that say nothing, or that most charts put their version in.
var ignoredKeys = []string{"", "---", "helm.sh/chart", "chart", "app.kubernetes.io/version"}

// digest sums up the current document, without comments and ignoredKeys.
func (s *skimmer) digest() uint32 {
	if s.lastDigest == nil {
		sum := crc32.NewIEEE()
		for line := range strings.Lines(s.document) {
			key, _, _ := strings.Cut(strings.TrimSpace(line), ":")
			if !strings.HasPrefix(line, "#") && !slices.Contains(ignoredKeys, key) {
				_, _ = io.WriteString(sum, strings.TrimRight(line, "\r\n")) // A hash takes any write.
			}
		}
		s.lastDigest = new(sum.Sum32())
	}
	return *s.lastDigest
}

// Changes implements inventory.Revisioned.
func (r *revision) Changes(history inventory.History, reader inventory.Reader) (*inventory.Changes, error) {
	lastGood := 1 + slices.IndexFunc(history.Records[1:], HasSucceeded)
	if lastGood == 0 || r.appliedNothing || r.err != nil {
		return nil, r.err
	}
	changes, err := r.changesSince(history, reader, lastGood)
	if err != nil {
		return nil, err
	}
	// A failed revision in between may have been applied too.
	if lastGood > 1 {
		recent, err := r.changesSince(history, reader, 1)
		if err != nil {
			return nil, err
		}
		changes.Rewritten = changes.Rewritten.Union(recent.Rewritten)
		changes.IsSecondTry = changes.IsSecondTry && recent.IsSecondTry
	}
	return changes, nil
}

// HasSucceeded reports whether Helm counts a revision as a success.
func HasSucceeded(record *inventory.Record) bool {
	return record.Phase == "deployed" || record.Phase == "superseded"
}

// changesSince compares r with the i'th record of its history.
func (r *revision) changesSince(history inventory.History, reader inventory.Reader, i int) (*inventory.Changes, error) {
	body, err := reader.BodyOf(history, i)
	if err != nil {
		return nil, err
	}
	earlier := body.(*revision)
	if earlier.err != nil {
		return nil, earlier.err
	}
	digests := map[v1alpha1.ObjectRef]uint32{}
	for i, ref := range earlier.objects.Members {
		digests[ref] = earlier.digests[i]
	}
	changes := &inventory.Changes{Since: earlier.number, Began: history.Records[0].Created}
	for i, ref := range r.objects.Members {
		if digest, existed := digests[ref]; !existed {
			changes.Added = append(changes.Added, ref)
		} else if digest != r.digests[i] {
			changes.Changed = append(changes.Changed, ref)
		}
	}
	present := sets.New(r.objects.Members...)
	changes.Removed = slices.DeleteFunc(slices.Clone(earlier.objects.Members), present.Has)
	changes.Rewritten = sets.New(slices.Concat(changes.Changed, changes.Added, changes.Removed)...)
	changes.IsSecondTry = len(changes.Rewritten) == 0 || r.inputs == earlier.inputs
	return changes, nil
}
