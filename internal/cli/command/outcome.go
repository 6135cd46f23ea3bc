package command

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/await"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
)

// This file has how the result of a wait is printed.

// ending is how the wait in one cluster has ended, and when.
type ending struct {
	await.Ending
	at time.Time
}

// severity orders exit codes: ready, timed out, could not tell, interrupted, failed.
func (e ending) severity() int {
	if e.Code == exit.Failed {
		return math.MaxInt
	}
	return int(e.Code)
}

// conclude prints the worst outcome, with what blocked each cluster last.
func (w *waiter) conclude(endings []ending) error {
	worst := slices.MaxFunc(endings, func(a, b ending) int { return cmp.Compare(a.severity(), b.severity()) })
	var all []report.Report
	for _, end := range endings {
		all, worst.at = append(all, end.Reports...), instant.Latest(worst.at, end.at)
	}
	reports := w.reportUnusable(all)
	// Among the targets of one cluster, those that are ready would only be in the way.
	if w.output == "" && len(endings) == 1 && len(reports) == len(all) && slices.ContainsFunc(all, func(r report.Report) bool { return !r.Done }) {
		reports = slices.DeleteFunc(reports, func(r report.Report) bool { return !r.NeedsAttention() })
	}
	if len(reports) > 0 {
		if err := w.printResult(reports, render.Options{Heading: worst.Heading, Passed: worst.Code == 0, Now: worst.at}, worst.Code); err != nil {
			return err
		}
	}
	return worst.Code
}

func (w *waiter) printResult(reports []report.Report, options render.Options, code exit.Code) error {
	if !w.output.ForPeople() {
		await.Stamp(reports, code, w.strict)
	}
	drawn, err := render.Reports(w.output, render.ScreenOf(w.Out), reports, options)
	_, writeErr := io.WriteString(w.Out, drawn)
	return errors.Join(err, writeErr)
}

// withOutput gives a program that reads -o a result for an error too.
func (w *waiter) withOutput(err error) error {
	if _, concluded := errors.AsType[exit.Code](err); err == nil || concluded || w.output == "" {
		return err
	}
	return errors.Join(err, w.printResult([]report.Report{report.Unread(err)}, render.Options{Heading: "Could not tell:"}, exit.Unknown))
}
