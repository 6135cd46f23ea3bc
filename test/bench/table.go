package main

import (
	"fmt"
	"io"
	"slices"
	"time"
)

// table gathers the figures, in the order in which they are first reported.
type table struct {
	workloads []string
	// cells has a figure for this build, and one for the baseline if that has been measured.
	cells map[string][]string
}

func (t *table) report(workload, format string, values ...any) {
	if t.cells == nil {
		t.cells = map[string][]string{}
	}
	if t.cells[workload] == nil {
		t.workloads = append(t.workloads, workload)
	}
	t.cells[workload] = append(t.cells[workload], fmt.Sprintf(format, values...))
}

// reportRatio adds a time, as a multiple of its floor.
func (t *table) reportRatio(workload string, took, floor time.Duration) {
	t.report(workload, "%.2f× (%s)", float64(took)/float64(floor), short(took))
}

func (t *table) print(out io.Writer) {
	fmt.Fprintln(out, "| Workload | This build | Baseline |\n| --- | --- | --- |")
	for _, workload := range t.workloads {
		cells := slices.Concat(t.cells[workload], []string{""})
		fmt.Fprintf(out, "| %s | %s | %s |\n", workload, cells[0], cells[1])
	}
}

func short(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}
