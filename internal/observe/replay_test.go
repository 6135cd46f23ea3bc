package observe

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/recording"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// put gives the cluster an object, as a member and as a clue.
func (c *cluster) put(t *testing.T, obj *unstructured.Unstructured, deleted bool) {
	t.Helper()
	kind, key := obj.GetKind(), obj.GetKind()+"/"+obj.GetName()
	var typed runtime.Object = obj
	switch kind {
	case "Pod":
		typed = &corev1.Pod{}
	case "Event":
		typed = (&corev1.Event{})
		if obj.Object["type"] == corev1.EventTypeNormal {
			kind = cause.WaitingClaimKind
		}
	}
	if typed != runtime.Object(obj) {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed); err != nil {
			t.Fatal(err)
		}
	}
	clue := cause.Shrink(typed)
	c.members[key] = member.Of(obj, health.Judge{})
	if deleted {
		gone := member.Absent(resourcemap.GKNN{})
		gone.Removed = &member.Removal{Last: c.members[key].Verdict}
		clue, c.members[key] = nil, gone
	}
	c.clues[kind] = cmp.Or(c.clues[kind], &cause.Index{})
	c.clues[kind].Replace(c.lastClue[key], clue)
	c.lastClue[key] = clue
}

// phase is a spell in which the first member of a group had one status.
type phase struct {
	status v1alpha1.Status
	from   time.Duration
	// said has each explanation that it had meanwhile.
	said []string
}

func (p phase) String() string { return fmt.Sprintf("%s@%s: %q\n", p.status, p.from, p.said) }

// replay plays a recording as the operator would meet it: it walks the group at each
// change, and at each deadline that a walk has asked for, and keeps the status.
func replay(t *testing.T, scenario string, c *cluster, group *v1alpha1.ResourceGroup, settings Settings) (phases []phase) {
	t.Helper()
	changes, err := recording.Load(scenario)
	if err != nil {
		t.Fatal(err)
	}
	start, deadline := changes[0].At, time.Time{}
	pass := func(now time.Time) {
		seen := Group(group, c, settings, now)
		group.Status, deadline = rollup.Compute(group, seen.Members, now, seen.Notes...).Status, seen.Deadline
		entry := group.Status.ResourceStatuses[0]
		if len(phases) == 0 && entry.Status == v1alpha1.NotFound {
			return
		}
		if len(phases) == 0 || phases[len(phases)-1].status != entry.Status {
			phases = append(phases, phase{status: entry.Status, from: now.Sub(start)})
		}
		last, said := &phases[len(phases)-1], rollup.Cause(rollup.Explanation(entry))
		said = text.Join("; ", said, v1alpha1.FindCondition(entry.Conditions, v1alpha1.ConditionWarning).Message)
		if len(last.said) == 0 || last.said[len(last.said)-1] != said {
			last.said = append(last.said, said)
		}
	}
	passUntil := func(end time.Time) {
		for !deadline.IsZero() && deadline.Before(end) {
			pass(deadline)
		}
	}
	for _, change := range changes {
		passUntil(change.At)
		c.put(t, change.Object, change.Deleted)
		pass(change.At)
	}
	passUntil(start.Add(2 * time.Minute))
	return phases
}

func defaults() Settings { return Settings{Timing: health.DefaultTiming()} }

// expectPhases takes phases as "Status", "Status@from-to" in seconds, and either with ": text" that it must have said.
func expectPhases(t *testing.T, got []phase, want ...string) {
	t.Helper()
	ok := len(got) == len(want)
	for i := 0; ok && i < len(got); i++ {
		head, said, _ := strings.Cut(want[i], ": ")
		status, window, timed := strings.Cut(head, "@")
		from, to := 0.0, math.Inf(1)
		if _, err := fmt.Sscanf(window, "%g-%g", &from, &to); timed && err != nil {
			t.Fatal(err)
		}
		seconds := got[i].from.Seconds()
		// However long the trouble goes on, few writes come of it.
		ok = string(got[i].status) == status && seconds >= from && seconds <= to && (said == "" || slices.Contains(got[i].said, said)) && len(got[i].said) <= 10
	}
	if !ok {
		t.Errorf("want %q, and got:\n%s", want, got)
	}
}

func TestWhatARealNodeWrote(t *testing.T) {
	const web, db = "Deployment/web", "StatefulSet/web"
	for scenario, c := range map[string]struct{ members, phases []string }{
		"healthy": {[]string{web}, []string{"InProgress: JustStarted, its containers have only just started", "Current@5-8"}},

		"missing-image": {[]string{web}, []string{"InProgress", "Current", "InProgress", "Failed@49-52: ImagePullBackOff, registry.test/shop:2 for container app: not found"}},
		"invalid-image": {[]string{web}, []string{"InProgress", "Failed@29-32: InvalidImageName, Shop:two words for container app: invalid reference format"}},
		"never-pulled":  {[]string{web}, []string{"InProgress", "Failed@29-32: ErrImageNeverPull, shop:local for container app: not on the node, and its pull policy is Never"}},
		"crash":         {[]string{web}, []string{"InProgress", "Failed@45-55: CrashLoopBackOff, exit code 5 in container app: no license key"}},
		"exits-cleanly": {[]string{"DaemonSet/web"}, []string{"InProgress", "Failed@30-60: CrashLoopBackOff, exit code 0 in container app, which should keep running"}},
		"init-crash":    {[]string{web}, []string{"InProgress", "Failed@30-60: CrashLoopBackOff, exit code 9 in init container seed"}},
		"bare-pod":      {[]string{"Pod/web"}, []string{"InProgress", "Failed@30-60: CrashLoopBackOff, exit code 1 in container app"}},
		"liveness": {[]string{web}, []string{"InProgress",
			"Failed@15-60: CrashLoopBackOff, container app is killed by its liveness probe (GET /alive on port 8001): connection refused"}},
		"sidecar-startup": {[]string{web}, []string{"InProgress", "Failed@15-60: CrashLoopBackOff, sidecar mesh is killed by its startup probe: no certificate"}},
		"hook":            {[]string{web}, []string{"InProgress", "Failed@30-70: CrashLoopBackOff, container app is killed because its postStart hook fails"}},
		"missing-command": {[]string{web}, []string{"InProgress",
			`Failed@29-32: RunContainerError, container app: exec: "/bin/shop": stat /bin/shop: no such file or directory`}},
		"runs-as-root": {[]string{web}, []string{"InProgress", "Failed@29-32: CreateContainerConfigError, container app: container has runAsNonRoot and image will run as root"}},
		"refused":      {[]string{db}, []string{"InProgress", "Failed@29-33: FailedCreate, forbidden: maximum cpu usage per Container is 100m, but limit is 1"}},
		"old-pod": {[]string{db}, []string{"InProgress", "Failed@49-52: StuckOnOldPod, delete Pod web-0, which is of an older revision and is not replaced while it is broken: " +
			"ImagePullBackOff, registry.test/shop:2 for container app: not found"}},
		"job-removed": {[]string{"Job/web"}, []string{"InProgress", "Failed: BackoffLimitExceeded, exit code 6 in container app"}},
		"evicted":     {[]string{"Job/web"}, []string{"InProgress", `Failed: BackoffLimitExceeded, Evicted, Usage of EmptyDir volume "v" exceeds the limit "1Mi".`}},

		"late-secret": {[]string{web}, []string{"InProgress", `Failed: CreateContainerConfigError, container app: secret "token" not found`,
			"InProgress@59-61: AwaitingRetry, Secret token exists now, and the next try is still to come", "Current"}},
		"late-key": {[]string{web}, []string{"InProgress", "Failed@29-32: CreateContainerConfigError, container app: couldn't find key region in ConfigMap late-key/env",
			"InProgress@59-61: AwaitingRetry, ConfigMap env has changed, and the next try is still to come", "Current"}},
		"late-volume":  {[]string{web}, []string{"InProgress", `Failed@29-32: FailedMount, MountVolume.SetUp failed for volume "v": secret "tls" not found`, "InProgress@49-51", "Current"}},
		"late-account": {[]string{web}, []string{"InProgress", `Failed@29-32: FailedCreate, forbidden: serviceaccount "runner" not found`, "InProgress@49-51", "Current"}},
		"config-fix": {[]string{web}, []string{"InProgress", "Failed",
			"InProgress@59-61: AwaitingRetry, ConfigMap env has changed since container app last crashed, and the next try is still to come", "Current"}},
		"third-start-works": {[]string{web}, []string{"InProgress", "Current"}},
		"migration":         {[]string{web, "Job/migrate"}, []string{"InProgress", "Current@60-120"}},
		"slow-init":         {[]string{web}, []string{"InProgress: Initializing, init container warm is still running", "Current@75-85"}},

		"registry-down":   {[]string{web}, []string{"InProgress: ImagePullBackOff, 127.0.0.1:1/shop:2 for container app: connection refused"}},
		"readiness":       {[]string{web}, []string{"InProgress: Unhealthy, container app fails its readiness probe (GET /ready on port 8000): HTTP probe failed with statuscode: 404"}},
		"readiness-gate":  {[]string{web}, []string{"InProgress: ReadinessGate, the readiness gate example.com/registered has not been opened"}},
		"scheduling-gate": {[]string{web}, []string{"InProgress: SchedulingGated, the scheduling gate example.com/budget has not been removed"}},
		"unschedulable":   {[]string{web}, []string{"InProgress: Unschedulable, 0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector."}},
		"missing-class":   {[]string{db}, []string{`InProgress: ProvisioningFailed, claim v-web-0: storageclass.storage.k8s.io "fast" not found`}},
		"pod-quota":       {[]string{web}, []string{"InProgress: FailedCreate, forbidden: exceeded quota: none, requested: pods=1, limited: pods=0"}},
		"replicaset-quota": {[]string{web}, []string{
			"InProgress: ReplicaSetCreateError, forbidden: exceeded quota: none, requested: count/replicasets.apps=1, limited: count/replicasets.apps=0"}},
		"cronjob": {[]string{"CronJob/web"}, []string{"Current: its last run failed: BackoffLimitExceeded, exit code 7 in container app"}},
	} {
		t.Run(scenario, func(t *testing.T) {
			expectPhases(t, replay(t, scenario, newCluster(), groupOf(c.members...), defaults()), c.phases...)
		})
	}
}

func TestCrashIsExcusedOnlyByAMemberOfTheGroup(t *testing.T) {
	expectPhases(t, replay(t, "migration", newCluster(), groupOf("Deployment/web"), defaults()), "InProgress", "Failed", "Current")
}

func TestRemovedJobKeepsItsFailureAndItsCause(t *testing.T) {
	phases := replay(t, "job-removed", newCluster(), groupOf("Job/web"), defaults())
	if said := phases[len(phases)-1].said; len(said) != 1 {
		t.Errorf("said %q", said)
	}
}

func TestTimingComesFromTheFlagsAndThenTheAnnotation(t *testing.T) {
	for _, c := range []struct {
		flag       time.Duration
		annotation string
		phases     []string
	}{
		{10 * time.Second, "", []string{"InProgress", "Failed@9-12"}},
		{health.Never, "", []string{"InProgress"}},
		{health.Never, " 1m ", []string{"InProgress", "Failed@59-62"}},
		{10 * time.Second, "Never", []string{"InProgress"}},
		{10 * time.Second, "60", []string{"InProgress", "Failed@9-12"}},
	} {
		group := groupOf("Deployment/web")
		group.Annotations = map[string]string{v1alpha1.AnnotationFailAfter: c.annotation}
		expectPhases(t, replay(t, "invalid-image", newCluster(), group, Settings{Timing: health.Timing{FailAfter: c.flag}}), c.phases...)
		warning := v1alpha1.FindCondition(group.Status.Conditions, v1alpha1.ConditionWarning)
		if strings.Contains(warning.Message, `rgstatus.dev/fail-after is "60": use a duration`) != (c.annotation == "60") {
			t.Errorf("%q: %+v", c.annotation, warning)
		}
		if published := rollup.TimingOf(&group.Status); published != (health.Timing{FailAfter: c.flag}) {
			t.Errorf("the status tells of %+v", published)
		}
	}
}

func TestWithoutTheRightToReadPodsThePlainVerdictStands(t *testing.T) {
	c := newCluster()
	c.sight["Pod"] = cause.Hidden
	expectPhases(t, replay(t, "healthy", c, groupOf("Deployment/web"), defaults()), "InProgress", "Current@0-3")
}

func TestPodsThatCannotBeReadYetAreNoPass(t *testing.T) {
	c := newCluster()
	c.sight["Pod"] = cause.Pending
	expectPhases(t, replay(t, "crash", c, groupOf("Deployment/web"), defaults()), "InProgress: Syncing, its Pods have not been read yet")
}

func TestWorkloadAtRestIsNotLookedInto(t *testing.T) {
	c, group := newCluster(), groupOf("Deployment/web")
	replay(t, "healthy", c, group, defaults())
	clear(c.asked)
	if seen := Group(group, c, defaults(), rollup.Ready(&group.Status).LastTransitionTime.Add(time.Minute)); len(c.asked) != 1 || !seen.Deadline.IsZero() {
		t.Errorf("asked for %v, with the deadline %s", c.asked, seen.Deadline)
	}
}

func TestUnusedClaimIsCurrentByItsClassOrByItsEvents(t *testing.T) {
	byEvents, byClass := newCluster(), newCluster()
	byEvents.sight["StorageClass"] = cause.Hidden
	byClass.apply(t, `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: lazy}, volumeBindingMode: WaitForFirstConsumer}`)
	expectPhases(t, replay(t, "unused-claim", byClass, groupOf("PersistentVolumeClaim/spare"), defaults()), "Current")
	for c, want := range map[*cluster]v1alpha1.Status{byEvents: v1alpha1.Current, newCluster(): v1alpha1.InProgress} {
		if phases := replay(t, "unused-claim", c, groupOf("PersistentVolumeClaim/spare"), defaults()); phases[len(phases)-1].status != want {
			t.Errorf("got %v, want %s", phases, want)
		}
	}
}
