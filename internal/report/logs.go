package report

import (
	"cmp"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// maxLogs bounds the logs that one command reads.
const maxLogs = 10

// Log is the end of what a container has printed.
type Log struct {
	Pod       string   `json:"pod"`
	Container string   `json:"container"`
	Lines     []string `json:"lines,omitempty"`
	// Error is why it could not be read.
	Error string `json:"error,omitempty"`
}

// LogReader returns the lines of a log. It must be safe for concurrent use.
type LogReader func(namespace, pod string, options corev1.PodLogOptions) ([]string, error)

// Logs adds to reports the last lines of the runs that failed.
type Logs struct {
	tail int64
	read LogReader
	// kept has, by Job, the log of the Pod that failed last.
	kept map[v1alpha1.ObjectRef]*Log
}

// NewLogs returns Logs that read nothing if tail is zero.
func NewLogs(tail int64, read LogReader) *Logs {
	return &Logs{tail: tail, read: read, kept: map[v1alpha1.ObjectRef]*Log{}}
}

// Keep reads the log of each Job's Pod as soon as it has failed, since a TTL may remove it with the Job.
func (l *Logs) Keep(reports []Report) {
	for r := range All(reports) {
		kept := l.kept[r.ObjectRef]
		if l.tail > 0 && r.Kind == "Job" && r.Reason == v1alpha1.ReasonContainerFailed && r.place.Container != "" &&
			(kept == nil && len(l.kept) < maxLogs || kept != nil && kept.Pod != r.place.Name) {
			scratch := *r
			scratch.addLog(l.tail, l.read)
			l.kept[r.ObjectRef] = cmp.Or(scratch.Log, &Log{Pod: r.place.Name})
		}
	}
}

// Add gives their log to the first few members that blame a container.
func (l *Logs) Add(reports []Report) {
	var reading sync.WaitGroup
	left := maxLogs
	for r := range All(reports) {
		kept := l.kept[r.ObjectRef]
		if kept != nil && len(kept.Lines) > 0 && (kept.Pod == r.place.Name || r.Status == v1alpha1.Failed && r.place.Container == "") {
			r.Log = kept
		} else if r.place.Container != "" && l.tail > 0 && left > 0 {
			left--
			reading.Go(func() { r.addLog(l.tail, l.read) })
		}
	}
	reading.Wait()
}

func (r *Report) addLog(tail int64, read LogReader) {
	options := corev1.PodLogOptions{Container: r.place.Container, Previous: r.place.Previous, TailLines: &tail}
	lines, err := read(r.placeNamespace, r.place.Name, options)
	if len(lines) == 0 && r.place.InLog && !apierrors.IsForbidden(err) {
		// The container may have been restarted, or have ended again, since its Pod said how it was.
		options.Previous = !options.Previous
		if other, otherErr := read(r.placeNamespace, r.place.Name, options); len(other) > 0 {
			lines, err = other, otherErr
		}
	}
	if len(lines) == 0 {
		// Then its log is no place to send someone.
		r.Next = r.nextWithoutLog
	}
	for _, line := range text.Lines(r.place.LastWords, health.MaxMessage) {
		if len(lines) < int(tail) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(lines) > 0 {
		r.Log = &Log{Pod: r.place.Name, Container: r.place.Container, Lines: lines}
	} else if err != nil && r.place.InLog {
		r.Log = &Log{Pod: r.place.Name, Container: r.place.Container, Error: text.Line(err.Error(), health.MaxMessage)}
	}
}
