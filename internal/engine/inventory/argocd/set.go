package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

const setKind = "ApplicationSet"

// setBody is the body of an ApplicationSet, whose members are the Applications that it has made.
type setBody struct {
	inventory.Inventory
	// isRolling is whether the set syncs its Applications in turn.
	isRolling bool
}

func decodeSet(obj *unstructured.Unstructured) *inventory.Record {
	spec, status := fields.SpecAndStatus(obj.Object)
	verdict, _ := health.Judge{Reporter: Tool{}}.Verdict(obj)
	var stepsLeft string
	if verdict.Reason == rollingOut {
		// Its Applications tell how the steps go, and may fail meanwhile.
		stepsLeft, verdict = verdict.Message, updatingSince(health.SpecChanged(obj))
	}
	set := &setBody{inventory.OfObject(obj, verdict, ""), spec.Child("strategy").Text("type") == "RollingSync"}
	set.Wanted = inventory.Wanted{
		Spec: fmt.Sprint(obj.GetGeneration()), SpecChanged: health.SpecChanged(obj),
		Appliers: inventory.AppliersOf(obj, set.Source, obj.GetNamespace()), Poll: pollOf(obj, spec),
	}
	set.Attempt = inventory.Attempt{Result: verdict, WillWrite: verdict.Status != v1alpha1.Current}
	set.Applied.Differs, set.SkipAnnotationsOf = stepsLeft, member.ArgoCD
	// A generator may well find nothing, so there may be none.
	for _, entry := range status.List("resources") {
		set.Members = append(set.Members, refIn(obj.GetNamespace(), ApplicationKind().Kind, entry.Text("name")))
	}
	set.Conclude()
	return inventory.NewRecord(set.Source, obj, set)
}

// defaultPoll is how often Argo CD runs a Git generator that does not say.
const defaultPoll = 3 * time.Minute

// pollOf returns nil for a set that has no Git generator, not even within a matrix or a merge.
func pollOf(obj *unstructured.Unstructured, spec fields.Map) *inventory.Poll {
	var poll inventory.Poll
	var intervals []time.Duration
	fields.Walk(spec["generators"], func(_, key string, value any) {
		if object, _ := value.(map[string]any); key == "git" && object["repoURL"] != nil {
			git := fields.Map(object)
			poll.Feeds = append(poll.Feeds, inventory.FeedOf(git.Text("repoURL"), git.Text("revision")))
			poll.SetsSpecs = poll.SetsSpecs || len(git.List("files")) > 0
			intervals = append(intervals, cmp.Or(time.Duration(git.Count("requeueAfterSeconds"))*time.Second, defaultPoll))
		}
	})
	if intervals == nil {
		return nil
	}
	poll.Interval, poll.IsAsked = slices.Min(intervals), obj.GetAnnotations()["argocd.argoproj.io/application-set-refresh"] != ""
	return &poll
}

// generationLag is how long an ApplicationSet gets to update its Applications. Its status does not say which spec it is about.
const generationLag = 5 * time.Second

// rollingOut is the condition of a RollingSync that has steps left.
const rollingOut = "RolloutProgressing"

func setVerdict(obj *unstructured.Unstructured) health.Verdict {
	_, status := fields.SpecAndStatus(obj.Object)
	changed := health.SpecChanged(obj)
	failure, upToDate := status.Condition("ErrorOccurred"), status.Condition("ResourcesUpToDate")
	if upToDate.IsFalse() && !failure.IsTrue() {
		failure = upToDate
	}
	if failure.IsTrue() || upToDate.IsFalse() {
		if inventory.IsTransient(failure.Text("message")) {
			return health.InProgress(failure.Text("reason"), failure.Text("message"))
		}
		verdict := health.New(v1alpha1.Failed, failure.Text("reason"), failure.Text("message"))
		verdict.Since = instant.Latest(failure.Time("lastTransitionTime"), changed)
		verdict.Attempt.ID = fmt.Sprintf("generation %d;", obj.GetGeneration())
		return verdict
	}
	if !upToDate.IsTrue() {
		return health.InProgress(v1alpha1.ReasonNoStatus, "Argo CD has not made its Applications yet")
	}
	if rollout := status.Condition(rollingOut); rollout.IsTrue() {
		return health.InProgress(rollingOut, rollout.Text("message"))
	}
	return updatingSince(changed)
}

func updatingSince(changed time.Time) health.Verdict {
	verdict := health.InProgress(v1alpha1.ReasonGenerationNotObserved, "Argo CD may still be updating its Applications")
	verdict.Deadline, verdict.Later = changed.Add(generationLag), v1alpha1.Current
	return verdict
}

func refIn(namespace, kind, name string) v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef{Group: ApplicationKind().Group, Kind: kind, Namespace: namespace, Name: name}
}
