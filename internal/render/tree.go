// Package render draws reports, for terminals, logs and programs.
package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// TreeOptions say how to draw reports for people.
type TreeOptions struct {
	// All lists healthy members, in place of their count.
	All bool
	// FoldHint follows that count.
	FoldHint string
	// Qualify puts each group's namespace before its name.
	Qualify bool
	Now     time.Time
}

// Tree draws reports so that they suit a screen.
func Tree(screen Screen, reports []report.Report, options TreeOptions) string {
	return (&tree{Screen: screen, TreeOptions: options}).draw(reports)
}

// Passed is the line that ends a wait for a group that is ready.
func Passed(screen Screen, group report.Report) string {
	return fmt.Sprintf("%s %s is ready (%s)\n", screen.paint(green, "✓"), group.Name, group.Count)
}

type tree struct {
	Screen
	TreeOptions
	out strings.Builder
}

func (t *tree) draw(reports []report.Report) string {
	for i, group := range reports {
		if i > 0 {
			t.out.WriteString("\n")
		}
		t.header(group)
		t.members(group, "", group.Namespace)
	}
	return t.out.String()
}

func (t *tree) header(group report.Report) {
	name, state := group.Name, string(group.Status)
	if t.Qualify {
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

func (t *tree) members(group report.Report, indent, groupNamespace string) {
	shown := group.Members
	folded := 0
	if !t.All && group.Count != nil {
		shown = slices.DeleteFunc(slices.Clone(shown), func(m report.Report) bool { return m.Done })
		folded = group.Count.Ready
	}
	var nameWidth, statusWidth, ageWidth int
	for _, m := range shown {
		nameWidth = max(nameWidth, columns(report.Name(m.ObjectRef, groupNamespace)))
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
			{pad(report.Name(m.ObjectRef, groupNamespace), nameWidth), ""}, {pad(string(m.Status), statusWidth), style}, {pad(t.age(m), ageWidth), ""},
		}, detail, m.Next)
		t.members(m, indent+trunk, cmp.Or(m.Namespace, groupNamespace))
	}
	if folded > 0 {
		t.row(indent+"└─ "+t.paint(green, "✓")+" ", indent+"     ", nil, fmt.Sprintf("%d ready%s", folded, t.FoldHint), "")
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

func (t *tree) age(r report.Report) string {
	if r.Since.IsZero() {
		return ""
	}
	return duration.ShortHumanDuration(max(t.Now.Sub(r.Since.Time), 0))
}

func markOf(r report.Report) (mark, style string) {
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
