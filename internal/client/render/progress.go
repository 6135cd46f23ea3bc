package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

const barWidth = 20

// Progress shows how a wait is going: as one line that is redrawn on a terminal,
// and as a line for each change in a log. It is safe for concurrent use.
type Progress struct {
	out     io.Writer
	started time.Time

	mu sync.Mutex // guards the fields below, and out
	// lastLine has the last line logged on each topic.
	lastLine map[string]string
	drawn    bool
}

// NewProgress starts the clock.
func NewProgress(out io.Writer) *Progress {
	return &Progress{out: out, started: time.Now(), lastLine: map[string]string{}}
}

// Show prints the current state of the groups.
func (p *Progress) Show(groups []report.Report) {
	s := ScreenOf(p.out)
	var sum rollup.Count
	var blocker string
	for _, group := range groups {
		line := group.Title() + ": " + cmp.Or(group.Message, "ready")
		if !s.Live {
			p.Print(group.Title(), line)
		}
		if !group.Done && blocker == "" {
			blocker = line
		}
		if group.Count != nil {
			sum.Ready, sum.Total = sum.Ready+group.Count.Ready, sum.Total+group.Count.Total
		}
	}
	if s.Live {
		filled := min(max(barWidth*sum.Ready/max(sum.Total, 1), 0), barWidth)
		if s.fits(4 * barWidth) {
			blocker = strings.Repeat("█", filled) + strings.Repeat("░", barWidth-filled) + " " + blocker
		}
		p.Print("", blocker)
	}
}

// Retrying says that a cluster cannot be read. label names it, if there are several.
func (p *Progress) Retrying(label string, err error) {
	p.Print(label+" connection", text.Join(": ", label, "cannot read from the cluster, and trying again", text.Line(err.Error(), health.MaxMessage)))
}

// Print shows a line, unless it repeats the last one on its topic.
func (p *Progress) Print(topic, line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := ScreenOf(p.out); s.Live {
		// The last column stays free, or the cursor would move to the next line.
		fmt.Fprint(p.out, clearLine+s.wrap(line, 1)[0])
		p.drawn = true
	} else if p.lastLine[topic] != line {
		p.lastLine[topic] = line
		fmt.Fprintf(p.out, "[%4s] %s\n", time.Since(p.started).Round(time.Second), line)
	}
}

// Clear takes the line off a terminal.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drawn {
		fmt.Fprint(p.out, clearLine)
		p.drawn = false
	}
}
