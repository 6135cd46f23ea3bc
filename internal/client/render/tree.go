package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// tree draws reports as plain text.
type tree struct {
	Screen
	Options
	out strings.Builder
}

func (t *tree) draw(reports []report.Report) string {
	if t.Heading != "" {
		t.out.WriteString(t.Heading + "\n")
	}
	wasBrief := true
	for i, group := range reports {
		shown, _ := t.shown(group)
		brief := t.Passed && group.Warning == nil || t.Tally != "" && len(shown) == 0
		if i > 0 && (!brief || !wasBrief) {
			t.out.WriteString("\n")
		}
		t.header(group)
		wasBrief = brief
		if !brief {
			t.members(group, "", group.Namespace)
		}
	}
	if t.Tally != "" && len(reports) > 0 {
		t.out.WriteString("\n")
	}
	if t.Tally != "" {
		t.row("", "", nil, t.Tally)
	}
	return t.out.String()
}

func (t *tree) header(group report.Report) {
	state, summary := stateOf(group), summaryOf(group)
	if t.Passed {
		fmt.Fprintf(&t.out, "%s %s is %s (%s)\n", t.paint(green, "✓"), group.Title(), strings.ToLower(state), text.Join("; ", summary, group.Revision))
	} else {
		_, style := markOf(group)
		t.row("", "", []cell{{group.Title(), bold}, {text.Join(" for ", state, t.age(group.Since)), style}, {summary, ""}}, group.Revision)
	}
	t.remarks("", groupRemarks(group))
}

func (t *tree) members(group report.Report, indent, groupNamespace string) {
	shown, folded := t.rows(group, groupNamespace)
	var nameWidth, statusWidth, ageWidth int
	for _, m := range shown {
		nameWidth = max(nameWidth, runewidth.StringWidth(m.name))
		statusWidth, ageWidth = max(statusWidth, len(m.Status)), max(ageWidth, len(t.age(m.Since)))
	}
	for i, m := range shown {
		branch, trunk := "├─ ", "│  "
		if i == len(shown)-1 && folded == 0 {
			branch, trunk = "└─ ", "   "
		}
		mark, style := markOf(m.Report)
		t.row(indent+branch+t.paint(style, mark)+" ", indent+trunk+"  ", []cell{
			{runewidth.FillRight(m.name, nameWidth), ""}, {runewidth.FillRight(string(m.Status), statusWidth), style}, {runewidth.FillRight(t.age(m.Since), ageWidth), ""},
		}, detailOf(m.Report))
		t.remarks(indent+trunk+"  ", memberRemarks(m, t.Now))
		if m.Next != "" {
			// A command is never wrapped, so that it can be copied.
			t.out.WriteString(indent + trunk + "  " + t.paint(faint, "next: ") + m.Next + "\n")
		}
		t.members(m.Report, indent+trunk, cmp.Or(m.Namespace, groupNamespace))
	}
	if folded > 0 {
		t.row(indent+"└─ "+t.paint(green, "✓")+" ", indent+"     ", nil, fmt.Sprintf("%d ready%s", folded, t.FoldHint))
	}
}

func (t *tree) remarks(indent string, remarks []remark) {
	for _, r := range remarks {
		style := faint
		if r.label == warningLabel {
			style = yellow
		}
		for i, part := range t.wrap(r.label+" "+r.text, runewidth.StringWidth(indent)) {
			if rest, labelled := strings.CutPrefix(part, r.label); labelled && i == 0 {
				part = t.paint(style, r.label) + rest
			}
			t.out.WriteString(indent + part + "\n")
		}
		for _, line := range r.lines {
			for _, part := range t.wrap(line, runewidth.StringWidth(indent)+4) {
				t.out.WriteString(indent + t.paint(faint, "  > ") + part + "\n")
			}
		}
	}
}

type cell struct{ text, style string }

// row writes cells and a detail on one line if they fit, and else on several. prefix starts the first line, and indent,
// which has the same width, starts the others.
func (t *tree) row(prefix, indent string, cells []cell, detail string) {
	cells = append(cells, cell{text: detail})
	total := runewidth.StringWidth(indent)
	for _, c := range cells {
		total += runewidth.StringWidth(c.text) + 2
	}
	aligned := t.fits(total - 2)

	line, used := prefix, runewidth.StringWidth(indent)
	for _, c := range cells {
		if !aligned {
			c.text = strings.TrimSpace(c.text)
		}
		for _, part := range t.wrap(c.text, runewidth.StringWidth(indent)) {
			switch first := used == runewidth.StringWidth(indent); {
			case part == "":
				continue
			case !first && !t.fits(used+2+runewidth.StringWidth(part)):
				t.out.WriteString(line + "\n")
				line, used = indent, runewidth.StringWidth(indent)
			case !first:
				line, used = line+"  ", used+2
			}
			used += runewidth.StringWidth(part)
			if c.style != "" {
				part = t.paint(c.style, part)
			}
			line += part
		}
	}
	t.out.WriteString(strings.TrimRight(line, " ") + "\n")
}

func (t *tree) age(since metav1.Time) string { return ageAt(since, t.Now) }
