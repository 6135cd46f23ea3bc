package render

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mattn/go-runewidth"
	"gotest.tools/v3/golden"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

func failedGroup(name, message string) []report.Report {
	ref := v1alpha1.ObjectRef{Group: "x.test", Kind: "Widget", Name: name}
	stalled := []v1alpha1.Condition{{Type: v1alpha1.ConditionStalled, Status: metav1.ConditionTrue, Reason: "Broken", Message: message}}
	return []report.Report{(&report.Builder{Context: "my cluster"}).Build(live.AsStored(&v1alpha1.ResourceGroup{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "shop"},
		Status:     v1alpha1.ResourceGroupStatus{Conditions: stalled, ResourceStatuses: []v1alpha1.ResourceStatus{{ObjectRef: ref, Status: v1alpha1.Failed, Conditions: stalled}}},
	}), "shop")}
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	drawn := (&tree{}).draw(failedGroup("a'; rm x\x1b]0;", "\x1b[2J\r\u009b\u202e"))
	if strings.ContainsAny(drawn, "\x1b\r\u009b\u202e") || !strings.Contains(drawn, `next: kubectl --context 'my cluster' -n ns describe 'widget.x.test/a'\''; rm x ]0;'`) {
		t.Errorf("%q", drawn)
	}
}

func TestNoFormatHoldsACommandForCI(t *testing.T) {
	const commands = "##[error]a ###vso[task.complete]b ##teamcity[buildStop]\n::error::c"
	obeyed := regexp.MustCompile(`(?m)^\s*::\w|##(vso|teamcity)?\[`)
	// The message is as an older operator may have stored it. Its length decides where YAML folds it.
	for length := range 100 {
		name := strings.Repeat("x", length) + " " + commands
		reports := failedGroup([]string{"a", name}[length%2], name)
		for _, format := range []Format{"", JSON, YAML, Markdown} {
			drawn, err := Reports(format, Screen{}, reports, Options{})
			if err != nil || obeyed.MatchString(drawn) {
				t.Fatalf("%v\n%s", err, drawn)
			}
			var read []report.Report
			if !format.ForPeople() && (yaml.Unmarshal([]byte(drawn), &read) != nil || read[0].Members[0].Name != reports[0].Members[0].Name) {
				t.Fatalf("the name has changed:\n%s", drawn)
			}
		}
	}
}

func TestTreeFitsTheTerminalAndLosesNothing(t *testing.T) {
	reports := failedGroup("a-rather-long-name-for-a-widget", "the disk 容量が足りません is full, "+strings.Repeat("x", 70))
	unspaced := strings.NewReplacer(" ", "", "\n", "")
	want := unspaced.Replace((&tree{}).draw(reports))
	for limit := 20; limit < 200; limit++ {
		drawn := (&tree{Screen: Screen{width: limit}}).draw(reports)
		for line := range strings.SplitSeq(drawn, "\n") {
			if runewidth.StringWidth(line) > limit && !strings.Contains(line, "next:") {
				t.Fatalf("at width %d:\n%s", limit, drawn)
			}
		}
		if unspaced.Replace(drawn) != want {
			t.Fatalf("at width %d, text was lost:\n%s", limit, drawn)
		}
	}
	if drawn := (&tree{Screen: Screen{colour: true}}).draw(reports); !strings.Contains(drawn, red+"✗"+reset) {
		t.Errorf("no colour: %q", drawn)
	}
}

func TestTextFromTheClusterStaysTextInMarkdown(t *testing.T) {
	reports := failedGroup("a", "`` @all <img src=x> [a](b)")
	reports[0].Members[0].Log = &report.Log{Pod: "p", Container: "c", Lines: []string{"```", "# no heading"}}
	got, _ := Reports(Markdown, Screen{}, reports, Options{Heading: "Failed:"})
	golden.Assert(t, got, "hostile-markdown.golden")
}

func TestTreeSaysWhatChangedAndWhatHasRestarted(t *testing.T) {
	now := time.Unix(1e9, 0)
	member := func(name string) v1alpha1.ObjectRef { return v1alpha1.ObjectRef{Kind: "Deployment", Name: name} }
	got, _ := Reports("", Screen{}, []report.Report{{Target: "helm/shop", Status: v1alpha1.Failed, Count: &rollup.Count{Ready: 2, Total: 3}, Members: []report.Report{
		{ObjectRef: member("web"), Status: v1alpha1.Failed, Rollout: &workload.Rollout{From: "web:1", To: "web:2", OldReady: 2}},
		{ObjectRef: member("api"), Status: v1alpha1.Current, Done: true, Restarts: &report.Restarts{Count: 3, Last: metav1.NewTime(now.Add(-time.Minute)), Cause: "exit code 1"}},
		{ObjectRef: member("cron"), Status: v1alpha1.Current, Done: true},
	}}}, Options{Now: now})
	golden.Assert(t, got, "tree.golden")
}

func TestCombiningMarksTakeNoColumn(t *testing.T) {
	word := strings.Repeat("e\u0301", 10)
	if lines := (Screen{width: 10}).wrap(word+"日本語日本語", 0); !slices.Equal(lines, []string{word, "日本語日本", "語"}) {
		t.Errorf("got %q", lines)
	}
}
