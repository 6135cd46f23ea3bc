package main

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// noTarget marks a figure that is only reported.
const noTarget = -1

// table gathers the figures.
type table struct {
	rows []*row
	// inBaseline is set while a part is run again, for the rows from partStart on.
	inBaseline bool
	partStart  int
}

type row struct {
	workload, measured, baseline, floor, bound string
	value, target                              float64
	// share, if set, makes the target that much of the baseline's figure.
	share float64
}

func (t *table) begin(baseline bool) {
	t.inBaseline = baseline
	if !baseline {
		t.partStart = len(t.rows)
	}
}

func (t *table) add(r row) {
	if !t.inBaseline {
		t.rows = append(t.rows, &r)
		return
	}
	for _, ours := range t.rows[t.partStart:] {
		if ours.workload == r.workload && ours.baseline == "" {
			ours.baseline = r.measured
			if ours.share > 0 {
				ours.target = ours.share * r.value
			}
			return
		}
	}
}

// report adds a figure whose target is an upper bound.
func (t *table) report(workload, format string, value, target float64) {
	t.row(workload, fmt.Sprintf(format, value), "", fmt.Sprintf("≤ "+format, target), value, target)
}

// reportRatio adds a time, as a multiple of its floor.
func (t *table) reportRatio(workload string, took, floor time.Duration, target float64) {
	ratio := float64(took) / float64(floor)
	t.row(workload, fmt.Sprintf("%.2f× (%s)", ratio, short(took)), short(floor), fmt.Sprintf("≤ %.3g×", target), ratio, target)
}

func (t *table) row(workload, measured, floor, bound string, value, target float64) {
	t.add(row{workload: workload, measured: measured, floor: floor, bound: bound, value: value, target: target})
}

func (t *table) print(out io.Writer) {
	fmt.Fprintln(out, "| Workload | Measured | Baseline | Floor | Target | Met |\n| --- | --- | --- | --- | --- | --- |")
	for _, r := range t.rows {
		bound, met := r.bound, "yes"
		if r.target == noTarget {
			bound, met = "", ""
		} else if r.value > r.target {
			met = "no"
		}
		fmt.Fprintln(out, "|", strings.Join([]string{r.workload, r.measured, r.baseline, r.floor, bound, met}, " | "), "|")
	}
}
