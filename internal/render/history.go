package render

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
)

// History draws a group's transitions, oldest first.
func History(w io.Writer, format Format, history []report.Transition) error {
	if !format.ForPeople() {
		return Encode(w, format, history)
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "WHEN\tFOR\tSTATE\tWHY")
	for i, spell := range history {
		lasted, state := duration.HumanDuration(time.Duration(spell.Seconds)*time.Second), string(spell.Status)
		if i == len(history)-1 {
			lasted += " so far"
		}
		if spell.Status == v1alpha1.Current {
			state = "Ready"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", spell.Time.Local().Format(time.DateTime+" MST"), lasted, state, spell.Message)
	}
	return table.Flush()
}
