package flux

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

var (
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
	// The time that Helm has waited counts towards the grace period. After a rollback, the failed release is the second.
	for _, snapshot := range s.history[:min(len(s.history), 2)] {
		if snapshot.Text("status") == "failed" && s.isAttempted(snapshot) && s.Count("failures") > 0 {
			verdict.Since = instant.Earliest(verdict.Since, snapshot.Time("lastDeployed"))
		}
	}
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

func (s status) releaseInFlight(verdict health.Verdict) health.Verdict {
	switch action := s.failedAction(); {
	case s.reason == "AwaitingTests":
		verdict.Attempt.Checking, verdict.Attempt.OnlyReason = true, "TestFailed"
	// Flux resets the count when the chart, the values or the spec change.
	case action != nil && s.Count("failures") > 0:
		verdict = s.releaseFailure(action)
	case s.isReleased() && !s.runsAction():
		verdict = health.Current()
	}
	return s.markRunning(verdict)
}

// runsAction reports whether Helm is installing or upgrading.
func (s status) runsAction() bool { return strings.HasPrefix(s.message, "Running '") }
