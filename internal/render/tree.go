// Package render draws reports, for terminals, logs and programs.
package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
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

// Passed ends a wait for a group that is ready. Members are listed only if some has a warning.
func Passed(screen Screen, group report.Report, now time.Time) string {
	t := &tree{Screen: screen, TreeOptions: TreeOptions{Now: now}}
	fmt.Fprintf(&t.out, "%s %s is ready (%s)\n", screen.paint(green, "✓"), group.Name, group.Count)
	if t.groupRemarks(group); group.Warning != nil {
		t.members(group, "", group.Namespace)
	}
	return t.out.String()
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
	if age := t.age(group.Since); age != "" {
		state += " for " + age
	}
	detail := group.Message
	if group.Count != nil {
		detail = group.Count.String()
	}
	t.row("", "", []cell{{name, bold}, {state, style}}, detail)
	t.next("", group.Next)
	t.groupRemarks(group)
}

func (t *tree) groupRemarks(group report.Report) {
	// Any other warning is a member's, and is shown there.
	if group.Warning != nil && !slices.ContainsFunc(group.Members, func(m report.Report) bool { return m.Warning != nil }) {
		t.remark("", yellow, "warning:", group.Warning.Message)
	}
	for _, note := range group.Notes {
		t.remark("", faint, "note:", note)
	}
}

func (t *tree) members(group report.Report, indent, groupNamespace string) {
	shown, folded := group.Members, 0
	if !t.All && group.Count != nil {
		shown, folded = fold(group)
	}
	var nameWidth, statusWidth, ageWidth int
	for _, m := range shown {
		nameWidth = max(nameWidth, columns(report.Name(m.ObjectRef, groupNamespace)))
		statusWidth, ageWidth = max(statusWidth, len(m.Status)), max(ageWidth, len(t.age(m.Since)))
	}
	for i, m := range shown {
		branch, trunk := "├─ ", "│  "
		if i == len(shown)-1 && folded == 0 {
			branch, trunk = "└─ ", "   "
		}
		mark, style := markOf(m)
		t.row(indent+branch+t.paint(style, mark)+" ", indent+trunk+"  ", []cell{
			{pad(report.Name(m.ObjectRef, groupNamespace), nameWidth), ""}, {pad(string(m.Status), statusWidth), style}, {pad(t.age(m.Since), ageWidth), ""},
		}, detailOf(m))
		t.remarks(indent+trunk+"  ", m)
		t.members(m, indent+trunk, cmp.Or(m.Namespace, groupNamespace))
	}
	if folded > 0 {
		t.row(indent+"└─ "+t.paint(green, "✓")+" ", indent+"     ", nil, fmt.Sprintf("%d ready%s", folded, t.FoldHint))
	}
}

// fold returns the members that there is something to say about, and counts the other ready ones.
func fold(group report.Report) (shown []report.Report, folded int) {
	folded = group.Count.Ready
	for _, m := range group.Members {
		if m.NeedsAttention() || m.Restarts != nil {
			if shown = append(shown, m); m.Done && !m.Ignored {
				folded--
			}
		}
	}
	return shown, folded
}

func detailOf(m report.Report) string {
	detail := rollup.Cause(v1alpha1.Condition{Reason: m.Reason, Message: m.Message})
	if m.Count != nil {
		detail = m.Count.String()
	}
	if m.Ignored {
		return text.Join("; ", "ignored", detail)
	}
	return detail
}

// remarks writes what goes under a member.
func (t *tree) remarks(indent string, m report.Report) {
	if m.Warning != nil && m.Count == nil {
		t.remark(indent, yellow, "warning:", m.Warning.Message)
	}
	if m.Rollout != nil {
		t.remark(indent, faint, "rollout:", describeRollout(m.Rollout))
	}
	if m.Restarts != nil {
		t.remark(indent, faint, "restarts:", describeRestarts(m.Restarts, t.Now))
	}
	if m.Log != nil {
		t.remark(indent, faint, "log:", text.Join(", which cannot be read: ", fmt.Sprintf("container %s of Pod %s", m.Log.Container, m.Log.Pod), m.Log.Error))
		for _, line := range m.Log.Lines {
			for _, part := range t.wrap(line, columns(indent)+4) {
				t.out.WriteString(indent + t.paint(faint, "  > ") + part + "\n")
			}
		}
	}
	t.next(indent, m.Next)
}

func (t *tree) remark(indent, style, label, said string) {
	for i, part := range t.wrap(label+" "+said, columns(indent)) {
		if rest, labelled := strings.CutPrefix(part, label); labelled && i == 0 {
			part = t.paint(style, label) + rest
		}
		t.out.WriteString(indent + part + "\n")
	}
}

// next never breaks a command, so that it can be copied.
func (t *tree) next(indent, command string) {
	if command != "" {
		t.out.WriteString(indent + t.paint(faint, "next: ") + command + "\n")
	}
}

func describeRollout(r *cause.Rollout) string {
	serving := map[int]string{0: "no old Pod is ready", 1: "1 old Pod is still ready"}[r.OldReady]
	return fmt.Sprintf("%s → %s; %s", r.From, r.To, cmp.Or(serving, fmt.Sprint(r.OldReady, " old Pods are still ready")))
}

func describeRestarts(r *report.Restarts, now time.Time) string {
	return fmt.Sprintf("%d, the last %s ago: %s", r.Count, ageAt(r.Last, now), r.Cause)
}

type cell struct{ text, style string }

// row writes cells and a detail on one line if they fit, and else on several.
// lead starts the first line, and indent, which is as wide, the others.
func (t *tree) row(lead, indent string, cells []cell, detail string) {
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
}

func (t *tree) age(since metav1.Time) string { return ageAt(since, t.Now) }

func ageAt(since metav1.Time, now time.Time) string {
	if since.IsZero() {
		return ""
	}
	return duration.ShortHumanDuration(max(now.Sub(since.Time), 0))
}

func markOf(r report.Report) (mark, style string) {
	switch {
	case r.Ignored:
		return "-", faint
	case r.Done && r.Warning != nil:
		return "!", yellow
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
