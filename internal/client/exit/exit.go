// Package exit has the codes with which the plugin ends.
package exit

import (
	"context"
	"errors"
	"fmt"
	"syscall"
)

// Code ends the program. As an error it has no message to show, since any has been printed already.
type Code int

// Only wait, preflight and helm use different codes for different failures.
const (
	Passed Code = iota
	Failed
	TimedOut
	Unknown
	// UndoFailed means that a deploy has failed, and so has its rollback.
	UndoFailed
)

func (c Code) Error() string { return fmt.Sprint("exit code ", int(c)) }

// Result is the code as a word.
func (c Code) Result() string {
	if words := []string{"Passed", "Failed", "TimedOut", "Unknown", "UndoFailed"}; int(c) < len(words) {
		return words[c]
	}
	return "Interrupted"
}

// Interruption is the cause of a context that a signal has ended.
type Interruption struct{ syscall.Signal }

func (i Interruption) Error() string { return "interrupted by the signal " + i.String() }

// Interrupted reports whether a signal has ended ctx, and returns the code that a shell would report for that.
func Interrupted(ctx context.Context) (Code, bool) {
	by, signalled := errors.AsType[Interruption](context.Cause(ctx))
	return Code(128 + by.Signal), signalled
}
