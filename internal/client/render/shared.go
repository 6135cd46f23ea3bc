package render

import (
	"fmt"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
)

// maxSharing bounds the members that are named under one cause.
const maxSharing = 20

// row is a member as it is listed. It may stand for others with the same cause.
type row struct {
	report.Report
	name string
	// heldUp names all that it stands for, if those are several.
	heldUp []string
}

// rows returns the members to list, and counts the other ready ones.
func (o Options) rows(group report.Report, groupNamespace string) (rows []row, folded int) {
	shown, folded := o.shown(group)
	byCause := map[report.CauseKey]int{}
	for _, m := range shown {
		name := report.Name(m.ObjectRef, groupNamespace)
		key, mayBeShared := m.CauseKey()
		at, seen := byCause[key]
		if o.All || !mayBeShared || !seen {
			if mayBeShared {
				byCause[key] = len(rows)
			}
			rows = append(rows, row{Report: m, name: name})
			continue
		}
		first := &rows[at]
		if first.heldUp == nil {
			// These would be about the first alone.
			first.heldUp, first.Rollout, first.Changed = []string{first.name}, nil, nil
		}
		first.heldUp = append(first.heldUp, name)
		first.name = fmt.Sprintf("%s and %d more", first.heldUp[0], len(first.heldUp)-1)
	}
	return rows, folded
}
