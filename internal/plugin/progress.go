package plugin

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

const barWidth = 20

// progress shows how a wait is going: as one line that is redrawn on a terminal,
// and as a line for each change in a log.
type progress struct {
	out     io.Writer
	started time.Time
	// said has the last line logged on each topic.
	said  map[string]string
	drawn bool
}

func (p *progress) show(groups []report) {
	s := screenOf(p.out)
	var sum count
	var blocker string
	for _, group := range groups {
		line := group.Name + ": " + cmp.Or(text.Join("; check it: ", group.Message, group.Next), "ready")
		if !s.live {
			p.say(group.Name, line)
		}
		if !group.Done && blocker == "" {
			blocker = line
		}
		if group.Count != nil {
			sum.Ready, sum.Total = sum.Ready+group.Count.Ready, sum.Total+group.Count.Total
		}
	}
	if s.live {
		filled := min(max(barWidth*sum.Ready/max(sum.Total, 1), 0), barWidth)
		if s.fits(4 * barWidth) {
			blocker = strings.Repeat("█", filled) + strings.Repeat("░", barWidth-filled) + " " + blocker
		}
		p.say("", blocker)
	}
}

func (p *progress) say(topic, line string) {
	if s := screenOf(p.out); s.live {
		// The last column stays free, or the cursor would move to the next line.
		fmt.Fprint(p.out, clearLine+s.wrap(line, 1)[0])
		p.drawn = true
	} else if p.said[topic] != line {
		p.said[topic] = line
		fmt.Fprintf(p.out, "[%4s] %s\n", time.Since(p.started).Round(time.Second), line)
	}
}

func (p *progress) clear() {
	if p.drawn {
		fmt.Fprint(p.out, clearLine)
		p.drawn = false
	}
}
