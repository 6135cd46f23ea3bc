// Package watchdog keeps work that takes too long from holding up other work, and reports it.
//
// A goroutine cannot be stopped. So work that overruns is left running, its caller goes on without the result, and only so
// much of it may pile up in one namespace.
package watchdog

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	// Overdue is how long work may take before its groups are Unknown, and before it counts in the metric.
	Overdue = 5 * time.Second
	// stuckAfter is how long work may take before the health check fails.
	// Work that makes requests has until long after they have timed out.
	stuckAfter, stuckOnRequests = 30 * time.Second, 5 * time.Minute
	// maxLeft bounds the work of one sort and one namespace that has been left running. Any more is not started.
	maxLeft = 8
)

// The errors of a Job.
var (
	ErrRunning = errors.New("it takes the operator too long")
	ErrRefused = errors.New("earlier work on it, or on its namespace, takes the operator too long")
)

// Work is a sort of work.
type Work string

// The sorts of work.
const (
	Decode Work = "decode"
	Walk   Work = "walk"
	Source Work = "source"
	Watch  Work = "watch"
	Worker Work = "worker"
)

// Task is the work on one object.
type Task struct {
	Work            Work
	Namespace, Name string
	// UID tells objects of different kinds apart, where that is needed.
	UID types.UID
}

// Watchdog knows all the work that is running. Its zero value is ready to use, and a nil one watches nothing.
type Watchdog struct {
	mu sync.Mutex // guards the maps
	// running has the time at which each task began.
	running map[*Task]time.Time
	// left has the tasks that have been left running.
	left map[pool]*leftTasks
}

// pool is the tasks that share maxLeft. A decode is left much sooner than a walk, and must not keep that from starting.
type pool struct {
	work      Work
	namespace string
}

func (t Task) pool() pool { return pool{t.Work, t.Namespace} }

type leftTasks struct {
	tasks sets.Set[Task]
	// ended is closed, and replaced, when one of them ends.
	ended chan struct{}
}

// Track reports on work that cannot be left running, until done is called.
func (d *Watchdog) Track(task Task) (done func()) {
	if d == nil {
		return func() {}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.running == nil {
		d.running, d.left = map[*Task]time.Time{}, map[pool]*leftTasks{}
	}
	d.running[&task] = time.Now()
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.running, &task)
	}
}

// Overruns counts the tasks that are overdue. It has every sort of work.
func (d *Watchdog) Overruns() map[Work]int {
	counts := map[Work]int{Decode: 0, Walk: 0, Source: 0, Watch: 0, Worker: 0}
	d.mu.Lock()
	defer d.mu.Unlock()
	for task, began := range d.running {
		if time.Since(began) >= Overdue {
			counts[task.Work]++
		}
	}
	return counts
}

// Check is a health check. It fails while some task is stuck.
func (d *Watchdog) Check(*http.Request) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for task, began := range d.running {
		limit := stuckAfter
		if task.Work == Source || task.Work == Worker {
			limit = stuckOnRequests
		}
		if time.Since(began) >= limit {
			// Anyone may ask, so the object's name is only in the log.
			return fmt.Errorf("a %s has made no progress for %s", task.Work, limit)
		}
	}
	return nil
}

// refuses returns a channel that is closed when it is worth asking again, or nil if a task may start.
func (d *Watchdog) refuses(task Task) <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	if left := d.left[task.pool()]; left != nil && (left.tasks.Has(task) || len(left.tasks) >= maxLeft) {
		return left.ended
	}
	return nil
}

// leave counts a task against its pool until done is closed.
func (d *Watchdog) leave(task Task, done <-chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.left[task.pool()] == nil {
		d.left[task.pool()] = &leftTasks{tasks: sets.New[Task](), ended: make(chan struct{})}
	}
	left := d.left[task.pool()]
	if left.tasks.Has(task) {
		return // Two watches have decoded the same object.
	}
	left.tasks.Insert(task)
	go func() {
		select {
		case <-done:
		case <-time.After(Overdue):
			ctrllog.Log.Info("Work has overrun, and goes on in the background",
				"work", task.Work, "namespace", task.Namespace, "name", task.Name)
			<-done
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		left.tasks.Delete(task)
		close(left.ended)
		left.ended = make(chan struct{})
		if len(left.tasks) == 0 {
			delete(d.left, task.pool())
		}
	}()
}
