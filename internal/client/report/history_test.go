package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

func TestHistoryEndsWithThePresentStateAndIsOnlyText(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	events := []corev1.Event{
		{EventTime: metav1.NewMicroTime(at(100)), Reason: v1alpha1.ReasonAllCurrent, Message: "1/1 ready"},
		{EventTime: metav1.NewMicroTime(at(160)), Reason: v1alpha1.ReasonComponentInProgress, Message: "a\x1b\nb", Type: corev1.EventTypeWarning},
	}
	group := &v1alpha1.ResourceGroup{Status: v1alpha1.ResourceGroupStatus{Conditions: []v1alpha1.Condition{
		{Type: v1alpha1.ConditionReady, Reason: v1alpha1.ReasonComponentFailed, Message: "why", LastTransitionTime: metav1.NewTime(at(160))},
		{Type: v1alpha1.ConditionStalled, Status: metav1.ConditionTrue, LastTransitionTime: metav1.NewTime(at(190))},
	}}}
	var got []string
	for _, transition := range History(events, group, at(200)) {
		got = append(got, fmt.Sprint(transition.Time.Unix(), transition.Seconds, " ", transition.Status, " ", transition.Warning, " ", transition.Message))
	}
	if want := []string{"100 60 Current false 1/1 ready", "160 30 InProgress true a b", "190 10 Failed true why"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestEachRolloutIsOneRowAndADeletedGroupHasNoPresent(t *testing.T) {
	var history []Transition
	for step := range strings.SplitSeq("1 InProgress a, 1 InProgress b, 1 Current c, 2 InProgress d, 2 InProgress fault, 2 Failed e, 2 Failed f, "+
		"3 InProgress fault, 3 InProgress g, 3 Current h, 3 InProgress i", ", ") {
		words := strings.Fields(step)
		history = append(history, Transition{Seconds: 10, Revision: words[0], Status: v1alpha1.Status(words[1]), Message: words[2], Warning: words[2] == "fault"})
	}
	EndWithDeletion(history)
	var got []string
	for _, o := range Outcomes(history) {
		got = append(got, fmt.Sprintln(o.Revision, o.Status, o.Message, o.After, o.Seconds, o.UntilDeleted))
	}
	const want = `1 Current c 20s 10 false
2 Failed f 20s 20 false
3 InProgress fault 0s 20 false
3 Current h 0s 10 false
3 InProgress i 0s 0 true
`
	if strings.Join(got, "") != want {
		t.Errorf("got %q", got)
	}
}
