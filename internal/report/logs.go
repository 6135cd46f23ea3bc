package report

import (
	"iter"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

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

// AddLogs gives the first few members that blame a container the last lines of the run that failed.
func AddLogs(reports []Report, tail int64, read LogReader) {
	var reading sync.WaitGroup
	defer reading.Wait()
	left := maxLogs
	for r := range All(reports) {
		if r.place.Container != "" && tail > 0 && left > 0 {
			left--
			reading.Go(func() { r.addLog(tail, read) })
		}
	}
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

// All yields each report, and then those below it.
func All(reports []Report) iter.Seq[*Report] {
	return func(yield func(*Report) bool) { walk(reports, yield) }
}

func walk(reports []Report, yield func(*Report) bool) bool {
	for i := range reports {
		if !yield(&reports[i]) || !walk(reports[i].Members, yield) {
			return false
		}
	}
	return true
}
