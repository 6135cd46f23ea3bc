package flux

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

var (
	releaseAction   = regexp.MustCompile(`^Running '(install|upgrade)' action`)
	releasedVersion = regexp.MustCompile(`^Helm \w+ succeeded for release \S+\.v(\d+) `)
	// aboutRelease matches the reasons that report a Helm action, as opposed to what Flux does to prepare it.
	aboutRelease = regexp.MustCompile(`^(Install|Upgrade|Test|Rollback|Uninstall|RetriesExceeded|MissingRollbackTarget)`)
)

func (s status) chartVersion() string {
	return cmp.Or(s.lastAttempted, s.latest.Text("chartVersion"))
}

// isAttempted reports whether a snapshot of the history has the chart and the values that Flux tried last.
func (s status) isAttempted(snapshot fields.Map) bool {
	return snapshot != nil && snapshot.Text("chartVersion") == s.chartVersion() &&
		cmp.Or(s.Text("lastAttemptedConfigDigest"), snapshot.Text("configDigest")) == snapshot.Text("configDigest")
}

// isReleased reports whether what Flux tried last is deployed.
func (s status) isReleased() bool {
	isDeployed := s.isAttempted(s.latest) && cmp.Or(s.latest.Text("status"), "deployed") == "deployed"
	return s.hasFinishedSpec() && isDeployed && s.failedAction() == nil
}

// historyLags reports whether the rest of the status is about a release that the history does not have yet.
func (s status) historyLags() bool {
	match := releasedVersion.FindStringSubmatch(s.message)
	if match == nil {
		return false
	}
	version, _ := strconv.ParseInt(match[1], 10, 64)
	return s.latest.Count("version") < version || s.latest.Text("chartVersion") != s.chartVersion()
}

// isAboutRelease reports whether Ready is about a Helm action, as opposed to what Flux does to prepare one.
func (s status) isAboutRelease() bool {
	return !s.ready.IsFalse() || s.isRunning() || aboutRelease.MatchString(s.reason)
}

// isOfOldRelease detects the result of an action for an earlier spec, which Flux has stamped with the present generation.
func (s status) isOfOldRelease() bool {
	attempted := s.Count("lastAttemptedGeneration")
	isAboutAction := aboutRelease.MatchString(s.reason) || s.runsAction()
	return s.kind == helmReleaseKind && attempted > 0 && attempted < s.generation && !s.isSuspended && isAboutAction
}

// failedAction returns the condition that has the cause of a failed release. Ready and Stalled may only say what Flux did about it.
func (s status) failedAction() fields.Map {
	if c := s.current("Released"); c.IsFalse() {
		return c
	}
	if c := s.current("TestSuccess"); c.IsFalse() && s.needsTests() {
		return c
	}
	return nil
}

// needsTests reports whether a failed test fails the HelmRelease.
func (s status) needsTests() bool {
	action, test := s.spec.Child("install"), s.spec.Child("test")
	if s.wasUpgraded() {
		action = s.spec.Child("upgrade")
	}
	ignoresFailures := cmp.Or(action.Child("remediation").Text("ignoreTestFailures"), test.Text("ignoreFailures")) == "true"
	return test.Text("enable") == "true" && !ignoresFailures
}

func (s status) wasUpgraded() bool { return s.latest.Count("version") > 1 }

func (s status) releaseFailure(c fields.Map) health.Verdict {
	action := s.failedAction()
	if action == nil && s.current("Ready").IsFalse() {
		return failedAt(s.ready)
	}
	if action == nil || !aboutRelease.MatchString(c.Text("reason")) {
		return failedAt(c)
	}
	verdict := failedAt(action)
	verdict.Attempt.Checking = s.failedRelease() != nil && !helm.AppliedNothing(action.Text("message"))
	if aftermath := s.aftermath(action); aftermath != "" {
		verdict.Message = text.Line(verdict.Message, health.MaxMessage-len(aftermath)-2) + "; " + aftermath
	}
	return verdict
}

// aftermath says what runs after a failed action, if that is not the failed release.
func (s status) aftermath(action fields.Map) string {
	var old string
	for _, snapshot := range slices.Backward(s.history) {
		if snapshot.Text("status") == "deployed" {
			old = text.Line(text.Join("-", snapshot.Text("chartName"), snapshot.Text("chartVersion")), health.MaxMessage/4)
		}
	}
	// An upgrade that cannot be rendered is never stored.
	neverStored := s.latest.Text("status") == "deployed" && action.Text("type") == "Released" && s.Count("failures") > 0
	switch {
	case s.reason == "RollbackFailed":
		return "the rollback failed too"
	case s.reason == "UninstallSucceeded":
		return "Flux has uninstalled it"
	case old == "" || !s.ready.IsFalse():
		return ""
	case s.reason == "RollbackSucceeded":
		return "Flux has rolled it back, so the old version " + old + " is what runs"
	case neverStored || helm.AppliedNothing(action.Text("message")):
		return "the old version " + old + " is what runs"
	default:
		return ""
	}
}

// failedRelease returns the newest snapshot if that is of the present attempt and has failed, and else nil.
func (s status) failedRelease() fields.Map {
	if s.latest.Text("status") == "failed" && s.isAttempted(s.latest) && s.Count("failures") > 0 {
		return s.latest
	}
	return nil
}

// maxSteps is how many times a Helm action may use up its timeout: for the hooks before, for the objects, and for the hooks after.
const maxSteps = 3

func (s status) releaseInFlight(verdict health.Verdict) health.Verdict {
	switch action := s.failedAction(); {
	case s.reason == "AwaitingTests":
		verdict.Attempt.Checking, verdict.Attempt.OnlyReason = true, "TestFailed"
	// Flux resets the count when the chart or the values change, though only a moment after it has begun.
	case action != nil && s.Count("failures") > 0 && s.mayRetry():
		verdict = s.releaseFailure(action)
		overdue := instant.Latest(s.readySince, transitionOf(s.reconciling)).Add(maxSteps * s.actionTimeout())
		verdict.Deadline, verdict.Later = overdue, v1alpha1.Failed
	case s.isReleased() && !s.runsAction():
		verdict = health.Current()
	}
	return s.markRunning(verdict)
}

// runsAction reports whether Helm is installing or upgrading.
func (s status) runsAction() bool {
	return s.isRunning() && (releaseAction.MatchString(s.message) || releaseAction.MatchString(s.reconciling.Text("message")))
}

const (
	// preparation is how long before a Helm action Flux has read the values.
	preparation = 2 * time.Second
	// windingUp is how long after the result of an action Flux may still write of it.
	windingUp = 10 * time.Second
)

func (s status) addReleaseFacts(f *inventory.Facts) {
	revisionOf := func(version, digest, values string) inventory.Revision {
		revision := named(version, digest)
		revision.Digests = []string{text.Join(" ", version, digest, values)}
		return revision
	}
	digest := cmp.Or(s.Text("lastAttemptedRevisionDigest"), s.latest.Text("ociDigest"))
	f.Attempt.Revision = revisionOf(s.chartVersion(), digest, s.Text("lastAttemptedConfigDigest"))
	f.Applied.Revision = revisionOf(s.latest.Text("chartVersion"), s.latest.Text("ociDigest"), s.latest.Text("configDigest"))
	isDeployed := s.latest.Text("status") == "deployed" && s.hasFinishedSpec()
	f.Applied.Succeeded = isDeployed && !s.Condition("TestSuccess").IsFalse() && !s.Condition("Remediated").IsTrue()
	if began := s.began(); !began.IsZero() {
		f.Attempt.Read = began.Add(-preparation)
	}
	// A retry finds the members as the try before has left them.
	if s.runsAction() && f.Attempt.WillWrite && f.Attempt.Result.Reason != v1alpha1.ReasonGenerationNotObserved {
		f.Attempt.WritingSince = s.began()
	}
}

// newValuesReleased returns when the last action began, if that has other values than the release before it, and else zero.
func (s status) newValuesReleased() time.Time {
	before := slices.IndexFunc(s.history, func(snapshot fields.Map) bool { return !s.isAttempted(snapshot) })
	switch {
	case before < 0 || s.history[before].Text("configDigest") == s.Text("lastAttemptedConfigDigest"):
		return time.Time{}
	case before == 0:
		return s.began()
	default:
		return s.history[before-1].Time("lastDeployed")
	}
}

// began returns when Flux last went to work on a HelmRelease with its values, or zero.
func (s status) began() time.Time {
	var ended time.Time
	for _, action := range []string{"Released", "TestSuccess", "Remediated"} {
		ended = instant.Latest(ended, transitionOf(s.Condition(action)))
	}
	attempted := slices.IndexFunc(s.history, s.isAttempted)
	switch {
	case releaseAction.MatchString(s.reconciling.Text("message")):
		return transitionOf(s.reconciling)
	case s.blocker() == notBlocked && s.reconciling == nil && s.reported.After(ended.Add(windingUp)):
		return s.reported // A run that finds nothing to do leaves only the time of its write.
	case attempted >= 0 && (s.isAboutRelease() || s.blocker() != notBlocked):
		return s.history[attempted].Time("lastDeployed")
	default:
		return s.readySince
	}
}
