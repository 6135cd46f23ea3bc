package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

const barWidth = 20

// Progress shows how a wait is going: as one line that is redrawn on a terminal,
// and as a line for each change in a log.
type Progress struct {
	out     io.Writer
	started time.Time
	// said has the last line logged on each topic.
	said  map[string]string
	drawn bool
}

// NewProgress starts the clock.
func NewProgress(out io.Writer) *Progress {
	return &Progress{out: out, started: time.Now(), said: map[string]string{}}
}

// Show says how some groups stand.
func (p *Progress) Show(groups []report.Report) {
	s := ScreenOf(p.out)
	var sum rollup.Count
	var blocker string
	for _, group := range groups {
		line := group.Title() + ": " + cmp.Or(group.Message, "ready")
		if !s.Live {
			p.Say(group.Title(), line)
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
		p.Say("", blocker)
	}
}

// Say shows a line, unless it was the last on its topic.
func (p *Progress) Say(topic, line string) {
	if s := ScreenOf(p.out); s.Live {
		// The last column stays free, or the cursor would move to the next line.
		fmt.Fprint(p.out, clearLine+s.wrap(line, 1)[0])
		p.drawn = true
	} else if p.said[topic] != line {
		p.said[topic] = line
		fmt.Fprintf(p.out, "[%4s] %s\n", time.Since(p.started).Round(time.Second), line)
	}
}

// Clear takes the line off a terminal.
func (p *Progress) Clear() {
	if p.drawn {
		fmt.Fprint(p.out, clearLine)
		p.drawn = false
	}
}
