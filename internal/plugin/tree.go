package plugin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// tree draws reports for people.
type tree struct {
	screen
	// all lists healthy members, in place of their count.
	all bool
	// foldHint follows that count.
	foldHint string
	// qualify puts each group's namespace before its name.
	qualify bool
	now     time.Time
	out     strings.Builder
}

func (t *tree) draw(reports []report) string {
	for i, group := range reports {
		if i > 0 {
			t.out.WriteString("\n")
		}
		t.header(group)
		t.members(group, "", group.Namespace)
	}
	return t.out.String()
}

func (t *tree) header(group report) {
	name, state := group.Name, string(group.Status)
	if t.qualify {
		name = group.Namespace + "/" + name
	}
	if group.Done {
		state = "Ready"
	}
	_, style := markOf(group)
	if age := t.age(group); age != "" {
		state += " for " + age
	}
	if group.Count == nil {
		t.row("", "", []cell{{name, bold}, {state, style}}, group.Message, group.Next)
		return
	}
	t.row("", "", []cell{{name, bold}, {state, style}}, group.Count.String(), "")
}

func (c count) String() string { return fmt.Sprintf("%d/%d ready", c.Ready, c.Total) }

func (t *tree) members(group report, indent, home string) {
	shown := group.Members
	folded := 0
	if !t.all && group.Count != nil {
		shown = slices.DeleteFunc(slices.Clone(shown), func(m report) bool { return m.Done })
		folded = group.Count.Ready
	}
	var nameWidth, statusWidth, ageWidth int
	for _, m := range shown {
		nameWidth = max(nameWidth, columns(nameOf(m.ObjectRef, home)))
		statusWidth, ageWidth = max(statusWidth, len(m.Status)), max(ageWidth, len(t.age(m)))
	}
	for i, m := range shown {
		branch, trunk := "├─ ", "│  "
		if i == len(shown)-1 && folded == 0 {
			branch, trunk = "└─ ", "   "
		}
		mark, style := markOf(m)
		detail := rollup.Cause(v1alpha1.Condition{Reason: m.Reason, Message: m.Message})
		if m.Count != nil {
			detail = m.Count.String()
		}
		if group.Done && !m.Done {
			detail = "ignored; " + detail
		}
		t.row(indent+branch+t.paint(style, mark)+" ", indent+trunk+"  ", []cell{
			{pad(nameOf(m.ObjectRef, home), nameWidth), ""}, {pad(string(m.Status), statusWidth), style}, {pad(t.age(m), ageWidth), ""},
		}, detail, m.Next)
		t.members(m, indent+trunk, cmp.Or(m.Namespace, home))
	}
	if folded > 0 {
		t.row(indent+"└─ "+t.paint(green, "✓")+" ", indent+"     ", nil, fmt.Sprintf("%d ready%s", folded, t.foldHint), "")
	}
}

type cell struct{ text, style string }

// row writes cells and a detail on one line if they fit, and else on several.
// lead starts the first line, and indent, which is as wide, the others.
func (t *tree) row(lead, indent string, cells []cell, detail, next string) {
	cells = append(cells, cell{text: detail})
	total := columns(indent)
	for _, c := range cells {
		total += columns(c.text) + 2
	}
	aligned := t.fits(total - 2)

	line, used := lead, columns(indent)
	for _, c := range cells {
		if !aligned {
			c.text = strings.TrimSpace(c.text)
		}
		for _, part := range t.wrap(c.text, columns(indent)) {
			switch first := used == columns(indent); {
			case part == "":
				continue
			case !first && !t.fits(used+2+columns(part)):
				t.out.WriteString(line + "\n")
				line, used = indent, columns(indent)
			case !first:
				line, used = line+"  ", used+2
			}
			if used += columns(part); c.style != "" {
				part = t.paint(c.style, part)
			}
			line += part
		}
	}
	t.out.WriteString(strings.TrimRight(line, " ") + "\n")
	if next != "" {
		// A command is never broken, so that it can be copied.
		t.out.WriteString(indent + t.paint(faint, "next: ") + next + "\n")
	}
}

func (t *tree) age(r report) string {
	if r.Since.IsZero() {
		return ""
	}
	return duration.ShortHumanDuration(max(t.now.Sub(r.Since.Time), 0))
}

func markOf(r report) (mark, style string) {
	switch {
	case r.Done:
		return "✓", green
	case r.Status == v1alpha1.Failed || r.Status == v1alpha1.NotFound:
		return "✗", red
	case r.Status == v1alpha1.Unknown:
		return "?", yellow
	default:
		return "…", yellow
	}
}
