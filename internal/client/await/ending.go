package await

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
)

// Ending is how a wait has ended.
type Ending struct {
	Reports []report.Report
	Heading string
	Code    exit.Code
}

// Run waits until the goal is reached or cannot be, the timeout passes, or a signal ends ctx.
func (w Wait) Run(ctx context.Context) (Ending, error) {
	var end Ending
	last, isOver, err := w.Until(ctx, func(state State) (over bool) {
		end, over = w.outcome(state)
		return over
	})
	switch code, signalled := exit.Interrupted(ctx); {
	case isOver:
		return end, nil
	case signalled:
		return interrupted(last, code), nil
	default:
		return w.timedOut(last, err)
	}
}

// outcome says whether a state ends the wait, and how.
func (w Wait) outcome(state State) (end Ending, over bool) {
	as := func(heading string, code exit.Code) Ending {
		return Ending{Reports: state.Reports, Heading: heading, Code: code}
	}
	switch {
	case state.Unusable:
		return as("Could not tell:", exit.Unknown), true
	case state.Provisional || state.unstable:
		return Ending{}, false
	case state.Done() && w.Strict && slices.ContainsFunc(state.Reports, report.Report.NeedsAttention):
		return as("Ready, but with warnings:", exit.Failed), true
	case state.Done():
		return as("", exit.Passed), true
	case state.failed():
		return as("Failed:", exit.Failed), w.FailFast
	default:
		return as("Could not tell:", exit.Unknown), state.Undecidable
	}
}

func (w Wait) timedOut(last State, err error) (Ending, error) {
	last.Provisional = false
	end, over := w.outcome(last)
	switch end.Reports = last.Reports; {
	case errors.Is(err, errUnreachable):
		return Ending{}, fmt.Errorf("timed out after %s, %w", w.Timeout, err)
	case err != nil:
		return Ending{}, err
	case over:
	case last.unstable:
		end.Heading, end.Code = fmt.Sprintf("Not stable for %s within %s:", w.StableFor, w.Timeout), exit.TimedOut
	case last.failed():
		end.Heading, end.Code = fmt.Sprintf("Still failed after %s:", w.Timeout), exit.Failed
	case last.Unreadable:
		end.Heading, end.Code = fmt.Sprintf("Could not tell after %s:", w.Timeout), exit.Unknown
	default:
		end.Heading, end.Code = fmt.Sprintf("Timed out after %s:", w.Timeout), exit.TimedOut
	}
	return end, nil
}

// interrupted shows how things stood when a signal came.
func interrupted(last State, code exit.Code) Ending {
	if len(last.Reports) == 0 {
		last.Reports = []report.Report{report.Unread(errors.New("nothing had been read yet"))}
	}
	return Ending{Reports: last.Reports, Heading: "Interrupted:", Code: code}
}

// Stamp puts the result of a whole wait on each of its targets, for a program to read.
func Stamp(reports []report.Report, code exit.Code, strict bool) {
	for i := range reports {
		r := &reports[i]
		r.Result, r.ExitCode = code.Result(), new(int(code))
		r.Done = r.Done && (!strict || r.Warning == nil)
	}
}
