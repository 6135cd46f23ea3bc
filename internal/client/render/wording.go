package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// This file has the wording that the tree and the Markdown share.

func stateOf(group report.Report) string {
	switch {
	case group.Done && group.Status == v1alpha1.NotFound:
		return "Gone"
	case group.Done:
		return "Ready"
	default:
		return string(group.Status)
	}
}

// summaryOf leaves out what the members' own lines say.
func summaryOf(group report.Report) string {
	switch count, _, _ := strings.Cut(group.Message, "; "); {
	case group.Count != nil:
		return group.Count.String()
	case len(group.Members) > 0:
		return count
	default:
		return group.Message
	}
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

// shown returns the members to list, and counts the other ready ones.
func (o Options) shown(group report.Report) (shown []report.Report, folded int) {
	if o.All || group.Count == nil {
		return group.Members, 0
	}
	folded = group.Count.Ready
	for _, m := range group.Members {
		if m.NeedsAttention() || m.Restarts != nil {
			shown = append(shown, m)
			if m.Done && !m.Ignored {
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

// remark is a line under a group or a member, and perhaps a log under that.
type remark struct {
	label, text string
	lines       []string
}

const warningLabel = "warning:"

// warningRemark ends with the reason, by which a user silences the warning.
func warningRemark(w *report.Warning) remark {
	return remark{label: warningLabel, text: fmt.Sprintf("%s (%s)", w.Message, w.Reason)}
}

func groupRemarks(group report.Report) (remarks []remark) {
	// Any other warning is a member's, and is shown there.
	if w := group.Warning; w != nil && !slices.ContainsFunc(group.Members, func(m report.Report) bool {
		return m.Warning != nil && m.Warning.Reason == w.Reason
	}) {
		remarks = append(remarks, warningRemark(w))
	}
	if c := group.Objects; c != nil {
		names := func(verb string, refs []v1alpha1.ObjectRef) string {
			var all []string
			for _, ref := range refs {
				all = append(all, report.Name(ref, group.Namespace))
			}
			if len(all) == 0 {
				return ""
			}
			return verb + " " + text.List(all, 5)
		}
		remarks = append(remarks, remark{label: fmt.Sprintf("since revision %d:", c.Since), text: text.Join("; ", names("changed", c.Changed), names("added", c.Added), names("removed", c.Removed))})
	}
	for _, note := range group.Notes {
		remarks = append(remarks, remark{label: "note:", text: note})
	}
	return remarks
}

func memberRemarks(m row, now time.Time) (remarks []remark) {
	if m.Count != nil {
		remarks = groupRemarks(m.Report)
	} else if m.Warning != nil {
		remarks = append(remarks, warningRemark(m.Warning))
	}
	if m.Predates {
		remarks = append(remarks, remark{label: "note:", text: text.Join("; it has lasted for ", "this fault is older than the revision, which did not touch it", ageAt(m.Since, now))})
	}
	if len(m.heldUp) > 0 {
		remarks = append(remarks, remark{label: "holds up:", text: text.List(m.heldUp, maxSharing)})
	}
	for _, detail := range m.Details {
		remarks = append(remarks, remark{label: "detail:", text: detail})
	}
	if r := m.Rollout; r != nil {
		remarks = append(remarks, remark{label: "rollout:", text: fmt.Sprintf("%s → %s; %s", r.From, r.To, stillServing(r.OldReady))})
	}
	for _, changed := range m.Changed {
		// The line above may have said it.
		if r := m.Rollout; r == nil || !strings.HasSuffix(changed, ": "+r.From+" → "+r.To) {
			remarks = append(remarks, remark{label: "changed:", text: changed})
		}
	}
	if r := m.Restarts; r != nil {
		remarks = append(remarks, remark{label: "restarts:", text: fmt.Sprintf("%d, the last %s ago: %s", r.Count, ageAt(r.Last, now), r.Cause)})
	}
	if m.Log != nil {
		remarks = append(remarks, remarkOnLog(m.Log))
	}
	return remarks
}

func remarkOnLog(log *report.Log) remark {
	subject, lines := fmt.Sprintf("container %s of Pod %s", log.Container, log.Pod), log.Lines
	switch {
	case log.Error != "":
		subject += ", which cannot be read: " + log.Error
	case log.Empty:
		subject += ", which is empty"
	case log.Earlier != "":
		lines = append([]string{log.Earlier, "…"}, lines...)
	}
	return remark{"log:", subject, lines}
}

func stillServing(oldPods int) string {
	switch oldPods {
	case 0:
		return "no old Pod is ready"
	case 1:
		return "1 old Pod is still ready"
	default:
		return fmt.Sprint(oldPods, " old Pods are still ready")
	}
}

func ageAt(since metav1.Time, now time.Time) string {
	if since.IsZero() {
		return ""
	}
	return duration.ShortHumanDuration(max(now.Sub(since.Time), 0))
}

// Tally counts groups by state, in one line. They must be in the order of report.Compare.
func Tally(reports []report.Report) string {
	var states []string
	counts := map[string]int{}
	for _, r := range reports {
		state := strings.ToLower(strings.Replace(stateOf(r), "InProgress", "in progress", 1))
		if r.Done && r.Warning != nil {
			state += " with warnings"
		}
		counts[state]++
		if counts[state] == 1 {
			states = append(states, state)
		}
	}
	for i, state := range states {
		states[i] = fmt.Sprint(counts[state], " ", state)
	}
	noun := "groups"
	if len(reports) == 1 {
		noun = "group"
	}
	return text.Join(": ", fmt.Sprint(len(reports), " ", noun), strings.Join(states, ", "))
}
