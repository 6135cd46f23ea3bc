package render

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
)

func failedGroup(name, message string) []report.Report {
	ref := v1alpha1.ObjectRef{Group: "x.test", Kind: "Widget", Name: name}
	stalled := []v1alpha1.Condition{{Type: v1alpha1.ConditionStalled, Status: metav1.ConditionTrue, Reason: "Broken", Message: message}}
	return []report.Report{report.Builder{Context: "my cluster"}.Build(live.AsStored(&v1alpha1.ResourceGroup{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "shop"},
		Status:     v1alpha1.ResourceGroupStatus{Conditions: stalled, ResourceStatuses: []v1alpha1.ResourceStatus{{ObjectRef: ref, Status: v1alpha1.Failed, Conditions: stalled}}},
	}))}
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	drawn := (&tree{}).draw(failedGroup("a'; rm x\x1b]0;", "\x1b[2J\r\u009b\u202e"))
	if strings.ContainsAny(drawn, "\x1b\r\u009b\u202e") || !strings.Contains(drawn, `next: kubectl --context 'my cluster' -n ns describe 'widget.x.test/a'\''; rm x ]0;'`) {
		t.Errorf("%q", drawn)
	}
}

func TestTreeFitsTheTerminalAndLosesNothing(t *testing.T) {
	reports := failedGroup("a-rather-long-name-for-a-widget", "the disk 容量が足りません is full, "+strings.Repeat("x", 70))
	unspaced := strings.NewReplacer(" ", "", "\n", "")
	want := unspaced.Replace((&tree{}).draw(reports))
	for limit := 20; limit < 200; limit++ {
		drawn := (&tree{Screen: Screen{width: limit}}).draw(reports)
		for line := range strings.SplitSeq(drawn, "\n") {
			if columns(line) > limit && !strings.Contains(line, "next:") {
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
