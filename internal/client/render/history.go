package render

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
)

var longHash = regexp.MustCompile(`\b([0-9a-f]{12})[0-9a-f]{28,}\b`)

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
	for i, transition := range history {
		lasted, state := duration.HumanDuration(time.Duration(transition.Seconds)*time.Second), string(transition.Status)
		if i == len(history)-1 {
			lasted += " so far"
		}
		if transition.Status == v1alpha1.Current {
			state = "Ready"
		}
		row(transition.Time.Local().Format(time.DateTime+" MST"), lasted, state, longHash.ReplaceAllString(transition.Revision, "$1"), transition.Message)
	}
	return table.Flush()
}
