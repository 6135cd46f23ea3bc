package helm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
)

var earlyHook = regexp.MustCompile(`failed pre-(install|upgrade|rollback)|pre-(install|upgrade|rollback) hooks failed`)

// AppliedNothing reports whether an error of Helm's is about a hook that runs before anything is applied.
func AppliedNothing(message string) bool { return earlyHook.MatchString(message) }

// wasCancelledEarly reports whether a revision was cancelled in an early hook. Its description then says only "context canceled".
func (r *revision) wasCancelledEarly(stored *storedRelease) bool {
	lateEvent := "post-install"
	if strings.HasPrefix(stored.Info.Description, "Upgrade ") {
		lateEvent = "post-upgrade"
	}
	return slices.ContainsFunc(stored.Hooks, func(h storedHook) bool {
		isEarly := !h.isTest() && !slices.Contains(h.Events, lateEvent)
		return isEarly && r.hasStarted(h) && h.LastRun.Phase == cancelledPhase
	})
}

// cancelledPhase is the phase of the hook that Helm was waiting for when it was cancelled.
const cancelledPhase = "Unknown"

// hasStarted is false for the results that a rollback has copied from an older revision.
func (r *revision) hasStarted(h storedHook) bool {
	return h.LastRun.Phase != "" && !h.LastRun.StartedAt.time().Before(r.started)
}

// readHooks keeps the hooks that are running, have failed, or are meant to keep running.
func (r *revision) readHooks(hooks []storedHook, skim *skimmer) {
	r.lastActive = r.started
	for _, stored := range hooks {
		isTest, phase := stored.isTest(), stored.LastRun.Phase
		hook := inventory.Hook{Started: stored.LastRun.StartedAt.time(), Optional: isTest}
		// Helm does not record the end of a test that was interrupted.
		isOver := r.status == "deployed" && !isTest
		isCurrent := r.hasStarted(stored) && !isOver
		if isCurrent {
			hook.Running, hook.Failed = phase == "Running" || phase == cancelledPhase, phase == "Failed"
		}
		if !isTest {
			r.hooksEnded = instant.Latest(r.hooksEnded, stored.LastRun.CompletedAt.time())
			r.lastActive = instant.Latest(r.lastActive, hook.Started)
		}
		isUnsettled := hook.Running || hook.Failed
		mayStay := !isTest && stored.stays()
		recordsRun := r.detailed && isCurrent && !isTest
		if !isUnsettled && !mayStay && !recordsRun {
			continue
		}
		// If a hook cannot be parsed, only its cause is lost.
		_ = skim.each(stored.Manifest, func(o *document.Object) error {
			ref := o.Ref()
			mayRunPods := ref.Group == "apps" || apigroup.MayBeCustom(ref.Group)
			keepsRunning := mayStay && mayRunPods
			if isUnsettled || keepsRunning {
				r.hooks.AddHook(ref, hook)
			}
			if recordsRun {
				r.hooks.HookRuns = append(r.hooks.HookRuns, stored.run(ref))
			}
			return nil
		})
	}
}

func (h storedHook) run(ref v1alpha1.ObjectRef) inventory.HookRun {
	return inventory.HookRun{
		Ref: ref, Started: h.LastRun.StartedAt.time(),
		DeletedOnSuccess: slices.Contains(h.DeletePolicies, "hook-succeeded"),
		DeletedOnFailure: slices.Contains(h.DeletePolicies, "hook-failed"),
		Replaced:         len(h.DeletePolicies) == 0 || slices.Contains(h.DeletePolicies, "before-hook-creation"),
	}
}

func (h storedHook) isTest() bool {
	return !slices.ContainsFunc(h.Events, func(event string) bool { return !strings.HasPrefix(event, "test") })
}

// stays reports whether a hook becomes part of the application.
func (h storedHook) stays() bool {
	// Helm waits only for a Job or a Pod, and considers any other kind done once it is created.
	if slices.Contains([]string{"", "Job", "Pod"}, h.Kind) || slices.Contains(h.DeletePolicies, "hook-succeeded") {
		return false
	}
	return slices.ContainsFunc(h.Events, func(event string) bool {
		return strings.HasSuffix(event, "-install") || strings.HasSuffix(event, "-upgrade")
	})
}
