package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// markdown draws reports for a job's summary or a pull request. All text from the
// cluster goes into code spans and fences, where nothing is a link, a mention or HTML.
type markdown struct {
	Options
	out strings.Builder
}

func (m *markdown) draw(reports []report.Report) string {
	if m.Heading != "" {
		fmt.Fprintf(&m.out, "**%s**\n\n", m.Heading)
	}
	for _, group := range reports {
		mark, _ := markOf(group)
		fmt.Fprintf(&m.out, "### %s %s\n\n", mark, text.Join(": ", code(group.Title()), text.Join(", ", stateOf(group), m.summary(group))))
		for _, r := range groupRemarks(group) {
			fmt.Fprintf(&m.out, "%s %s\n\n", r.label, code(r.text))
		}
		if m.members(group, "", group.Namespace) {
			m.out.WriteString("\n")
		}
	}
	if m.Tally != "" {
		m.out.WriteString(m.Tally + "\n")
	}
	return m.out.String()
}

func (m *markdown) summary(group report.Report) string {
	if group.Count == nil {
		return code(summaryOf(group))
	}
	return text.Join(", ", group.Count.String(), code(group.Revision))
}

// members reports whether it has listed any.
func (m *markdown) members(group report.Report, indent, groupNamespace string) bool {
	shown, _ := m.rows(group, groupNamespace)
	for _, member := range shown {
		mark, _ := markOf(member.Report)
		fmt.Fprintf(&m.out, "%s- %s %s %s\n", indent, strings.ReplaceAll(mark, "-", "–"), code(member.name),
			text.Join(": ", code(string(member.Status)), code(detailOf(member.Report))))
		for _, r := range memberRemarks(member, m.Now) {
			fmt.Fprintf(&m.out, "%s  - %s %s\n", indent, r.label, code(r.text))
			if len(r.lines) > 0 {
				fence := strings.Repeat("`", max(longestTicks(strings.Join(r.lines, " "))+1, 3))
				for _, line := range slices.Concat([]string{fence + "text"}, r.lines, []string{fence}) {
					m.out.WriteString(indent + "    " + line + "\n")
				}
			}
		}
		if member.Next != "" {
			fmt.Fprintf(&m.out, "%s  - next: %s\n", indent, code(member.Next))
		}
		m.members(member.Report, indent+"  ", cmp.Or(member.Namespace, groupNamespace))
	}
	return len(shown) > 0
}

// code wraps one line of text in a code span. It returns "" for empty text.
func code(s string) string {
	if s == "" {
		return ""
	}
	ticks := strings.Repeat("`", longestTicks(s)+1)
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

func longestTicks(s string) (longest int) {
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return longest
}
