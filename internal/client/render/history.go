package render

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
)

// History draws a group's transitions, oldest first.
func History(w io.Writer, format Format, history []report.Transition) error {
	if !format.ForPeople() {
		return Encode(w, format, history)
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	revisions := slices.ContainsFunc(history, func(t report.Transition) bool { return t.Revision != "" })
	row := func(when, lasted, state, revision, why string) {
		if revisions {
			state += "\t" + revision
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", when, lasted, state, why)
	}
	row("WHEN", "FOR", "STATE", "REVISION", "WHY")
	outcomes := report.Outcomes(history)
	for i, o := range outcomes {
		lasted, state := duration.HumanDuration(time.Duration(o.Seconds)*time.Second), string(o.Status)
		if o.UntilDeleted {
			lasted = "until deleted"
		} else if i == len(outcomes)-1 {
			lasted += " so far"
		}
		if o.Status == v1alpha1.Current {
			state = "Ready"
		}
		if o.After > 0 {
			state += " after " + duration.HumanDuration(o.After)
		}
		row(o.Time.Local().Format(time.DateTime+" MST"), lasted, state, inventory.Shorten(o.Revision), o.Message)
	}
	return table.Flush()
}
