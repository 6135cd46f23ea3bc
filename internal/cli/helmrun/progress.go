package helmrun

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

const (
	// firstLineAfter and lineEvery pace the lines about a release that is only starting.
	firstLineAfter = 5 * time.Second
	lineEvery      = 15 * time.Second
	// maxEchoed bounds the lines of hooks' logs that one command prints.
	maxEchoed = 1000
)

// progress says little while all goes well, and names a fault at once.
type progress struct {
	*render.Progress
	out io.Writer
	// next is the earliest time for a line that names no new fault.
	next     time.Time
	lastLine string
	// named has the members whose fault has been printed.
	named sets.Set[v1alpha1.ObjectRef]
	// muted is set for a look whose result is about to be shown in full.
	muted  bool
	echoed atomic.Int64
}

func newProgress(out io.Writer) *progress {
	// Helm writes to the same terminal, so no line can be redrawn.
	return &progress{Progress: render.NewProgress(struct{ io.Writer }{out}), out: out, named: sets.New[v1alpha1.ObjectRef]()}
}

// hurryFor lets the next line come at once, if a member has a fault that has not been named.
func (p *progress) hurryFor(s *live.Snapshot, member report.Report) {
	isFault := member.Status == v1alpha1.Failed || check.RankOf(member.Reason) >= check.RankCrash
	if isFault && !p.named.Has(member.ObjectRef) {
		p.named.Insert(member.ObjectRef)
		p.next = s.Now
	}
}

// say prints a line if it is new, and its time has come.
func (p *progress) say(s *live.Snapshot, line string) {
	if p.next.IsZero() {
		p.next = s.Now.Add(firstLineAfter)
	}
	switch {
	case p.muted || line == p.lastLine:
	case s.Now.Before(p.next):
		s.RecheckAt(p.next)
	default:
		p.lastLine, p.next = line, s.Now.Add(lineEvery)
		p.Print("", line)
	}
}

// echo prints a line of a hook's log. It is safe for concurrent use.
func (p *progress) echo(hook v1alpha1.ObjectRef, line string) {
	switch echoed := p.echoed.Add(1); {
	case echoed <= maxEchoed:
		fmt.Fprintf(p.out, "%s > %s\n", report.Name(hook, hook.Namespace), line)
	case echoed == maxEchoed+1:
		fmt.Fprintf(p.out, "The hooks have logged over %d lines. The rest is not shown.\n", maxEchoed)
	}
}
