package report

import (
	"fmt"
	"slices"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

const (
	// maxLogs bounds the logs that one command reads.
	maxLogs = 10
	// maxTail bounds the lines that are shown of each.
	maxTail = 1000
	// searchedLines is how many lines before those are read, to find the one that says what went wrong.
	searchedLines = 300
	// DefaultTail applies to all formats but Markdown, which people post where anyone can read it.
	DefaultTail = 10
)

// ParseTail reads how many lines of a log are to be shown.
func ParseTail(value string) (int64, error) {
	tail, err := strconv.ParseInt(value, 10, 64)
	if err != nil || tail < 0 || tail > maxTail {
		return 0, fmt.Errorf("use a number from 0 to %d", maxTail)
	}
	return tail, nil
}

// Log is the last lines of a container's log.
type Log struct {
	Pod       string   `json:"pod"`
	Container string   `json:"container"`
	Lines     []string `json:"lines,omitempty"`
	// Earlier is the line that says what went wrong, if a stack trace or a usage text has pushed it out of Lines.
	Earlier string `json:"earlier,omitempty"`
	// Empty is whether the container has written nothing.
	Empty bool `json:"empty,omitempty"`
	// Error is why it could not be read.
	Error string `json:"error,omitempty"`
}

// newLog keeps the last tail lines, and the one that says what went wrong.
func newLog(pod, container string, lines []string, tail int64) *Log {
	first := max(len(lines)-int(tail), 0)
	log := &Log{Pod: pod, Container: container, Lines: lines[first:]}
	if at := text.ErrorLine(lines); at >= 0 && at < first {
		log.Earlier = lines[at]
	}
	return log
}

// LogReader returns the last lines of a log. It must be safe for concurrent use.
type LogReader = func(namespace, pod string, options corev1.PodLogOptions) ([]string, error)

// Logs adds to reports the last lines of the runs that failed.
type Logs struct {
	// Follow, if set, makes Capture follow the log of each running hook, which Helm may delete the moment that it fails.
	Follow LogFollower
	// Echo, if set, gets each line that is followed. It must be safe for concurrent use.
	Echo func(hook v1alpha1.ObjectRef, line string)

	tail int64
	read LogReader
	// kept has, by Job or hook, the log of its last run that has been seen.
	kept map[v1alpha1.ObjectRef]*keptLog
}

// NewLogs returns Logs that read nothing if tail is zero.
func NewLogs(tail int64, read LogReader) *Logs {
	return &Logs{tail: tail, read: read, kept: map[v1alpha1.ObjectRef]*keptLog{}}
}

// Add attaches logs to the first maxLogs members whose cause is in a container.
func (l *Logs) Add(reports []Report) {
	var reading sync.WaitGroup
	left := maxLogs
	for r := range everyReport(reports) {
		kept, reads := l.kept[r.ObjectRef], r.location.Container != "" && l.tail > 0 && left > 0
		if reads {
			left--
		}
		useKept := kept != nil && (kept.run.pod == r.location.Name || !r.Done && r.location.Container == "" && (r.Status == v1alpha1.Failed || r.isHook))
		if useKept || reads {
			reading.Go(func() {
				if useKept {
					r.Log = kept.await()
				}
				if r.Log == nil && reads {
					r.addLog(l.tail, l.read)
				}
				r.explainFullDisk()
			})
		}
	}
	reading.Wait()
}

func (r *Report) addLog(tail int64, read LogReader) {
	options := corev1.PodLogOptions{Container: r.location.Container, Previous: r.location.Previous, TailLines: new(tail + searchedLines)}
	lines, err := read(r.locationNamespace, r.location.Name, options)
	if len(lines) == 0 && r.location.OnlyInLog && !apierrors.IsForbidden(err) {
		// The container may have been restarted, or have ended again, since its Pod's status was read.
		options.Previous = !options.Previous
		if other, otherErr := read(r.locationNamespace, r.location.Name, options); len(other) > 0 {
			lines, err = other, otherErr
		}
	}
	if len(lines) == 0 {
		// Do not suggest a command that would show an empty log.
		r.Next = r.nextWithoutLog
	}
	for _, line := range text.Lines(r.location.TerminationMessage, health.MaxMessage) {
		if len(lines) < int(tail) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 && !r.location.OnlyInLog {
		return
	}
	r.Log = newLog(r.location.Name, r.location.Container, lines, tail)
	if len(lines) == 0 && err != nil {
		r.Log.Error = text.Line(err.Error(), health.MaxMessage)
	}
	r.Log.Empty = len(lines) == 0 && err == nil
}

func (r *Report) explainFullDisk() {
	if r.Log == nil || r.cause.Storage == "" {
		return
	}
	if text.SaysDiskIsFull(r.Log.Earlier) || slices.ContainsFunc(r.Log.Lines, text.SaysDiskIsFull) {
		r.Details = append(r.Details, line("its log says that a disk is full, and "+r.cause.Storage))
	}
}

// DropLogs removes the logs from reports.
func DropLogs(reports []Report) {
	for r := range everyReport(reports) {
		r.Log = nil
	}
}
