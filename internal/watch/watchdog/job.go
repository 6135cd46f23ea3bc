package watchdog

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// Job is a task that has been started, or refused.
type Job[T any] struct {
	done    <-chan struct{}
	refused bool
	// These are set before done is closed.
	value T
	err   error
}

// Run starts work, and returns when that has ended, or after patience. The work must share nothing with the caller that either changes.
func Run[T any](d *Watchdog, task Task, patience time.Duration, work func() T) *Job[T] {
	if again := d.refuses(task); again != nil {
		return &Job[T]{done: again, refused: true}
	}
	done, untrack := make(chan struct{}), d.Track(task)
	job := &Job[T]{done: done}
	go func() {
		defer close(done)
		defer untrack()
		defer func() {
			// Otherwise one object could end the process.
			if cause := recover(); cause != nil {
				job.err = errors.New("the operator has failed on it; see its log")
				ctrllog.Log.Error(fmt.Errorf("panic: %v", cause), "Work has failed",
					"work", task.Work, "namespace", task.Namespace, "name", task.Name, "stack", string(debug.Stack()))
			}
		}()
		growStack()
		job.value = work()
	}()
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case <-done:
	case <-timer.C:
		d.leave(task, done)
	}
	return job
}

// growStack grows a new goroutine's stack while that is still empty. Deep in the work, each doubling would copy every frame.
//
//go:noinline
func growStack() {
	var frame [12 << 10]byte
	runtime.KeepAlive(&frame)
}

// Done is closed when the work has ended or, if it was refused, when it may be run again.
func (j *Job[T]) Done() <-chan struct{} { return j.done }

// Result never waits.
func (j *Job[T]) Result() (none T, _ error) {
	if j.refused {
		return none, ErrRefused
	}
	select {
	case <-j.done:
		return j.value, j.err
	default:
		return none, ErrRunning
	}
}
