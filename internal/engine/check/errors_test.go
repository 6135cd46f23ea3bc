package check

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

type runtimeError struct {
	reason, message string
	final           bool
}

func runtimeErrors(t *testing.T) (all []runtimeError) {
	t.Helper()
	table, err := os.ReadFile("testdata/runtime-errors.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		if columns := strings.Split(line, "\t"); !strings.HasPrefix(line, "#") {
			all = append(all, runtimeError{columns[1], columns[2], columns[3] == "final"})
		}
	}
	return all
}

func (e runtimeError) causeFor(host, repository, tag string) Finding {
	image := host + "/" + repository + ":" + tag
	message := strings.NewReplacer("IMAGE", image, "HOST", host, "REPO", repository, "TAG", tag).Replace(e.message)
	status := corev1.ContainerStatus{Name: "app", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: e.reason, Message: message}}}
	if e.reason == workload.StartError {
		status.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: e.reason, Message: message, ExitCode: 128}}
	}
	p := newPass(&member.Member{}, Env{Finder: lookup.NoCluster{}, Clock: &instant.Clock{}})
	return p.explainPod(workload.NewPod(&corev1.Pod{
		Spec:   corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}},
		Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{status}},
	}))
}

func TestErrorsOfRuntimes(t *testing.T) {
	for _, e := range runtimeErrors(t) {
		if got := e.causeFor("registry.test", "shop", "1"); !got.Found() || (got.Outlook == finding.NeedsChange) != e.final {
			t.Errorf("%s: %s\nhas the outlook %d", e.reason, e.message, got.Outlook)
		}
	}
}

func TestNoImageNameChangesAClass(t *testing.T) {
	all, random := runtimeErrors(t), rand.New(rand.NewPCG(1, 2))
	// The words most likely to mislead are those of the messages themselves.
	var words []string
	for _, e := range all {
		words = append(words, strings.FieldsFunc(e.message, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })...)
	}
	name := func() string {
		word := func() string { return words[random.IntN(len(words))] }
		return []string{word(), word(), word() + "-" + word(), "1.0." + word()}[random.IntN(4)]
	}
	for _, e := range all {
		for range 20 {
			host, repository, tag := strings.ToLower(name()), strings.ToLower(name()), name()
			if got := e.causeFor(host, repository, tag); (got.Outlook == finding.NeedsChange) != e.final {
				t.Fatalf("%s\nhas the outlook %d for %s/%s:%s", e.message, got.Outlook, host, repository, tag)
			}
		}
	}
	for _, tag := range []string{"unknown", "denied", "unauthorized", "512", "412", "toomanyrequests"} {
		for _, e := range all {
			if got := e.causeFor(tag, tag, tag); (got.Outlook == finding.NeedsChange) != e.final {
				t.Errorf("%s\nhas the outlook %d for %s", e.message, got.Outlook, tag)
			}
		}
	}
}
