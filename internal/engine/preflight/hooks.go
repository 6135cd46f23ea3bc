package preflight

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
)

// This file puts the objects of a release in the order in which Helm applies them.

// phase is a part of a deploy.
type phase int8

const (
	beforeApply phase = iota - 1
	applying
	afterApply
)

// step is when an object is applied. It is zero for all but a hook.
type step struct {
	// phase and last differ for a hook that runs twice.
	phase, last phase
	weight      int
	// isTemporary is whether it is deleted at the end of its phase, and staysInTheWay whether one that is left over is not deleted first.
	isTemporary, staysInTheWay bool
	// mayNotRun is for a hook of an install that may be an upgrade.
	mayNotRun bool
}

// IsHook reports whether Helm applies it apart from the objects of the release.
func (o *Object) IsHook() bool { return o.step.phase != applying }

// stepOf returns false for a hook that does not run. Without a release, the order is not known, and all is applied at once.
func (r *Release) stepOf(o *document.Object) (_ step, isApplied bool) {
	listed := func(annotation string) []string {
		return strings.Fields(strings.ReplaceAll(strings.ToLower(o.Annotation(annotation)), ",", " "))
	}
	events, policies := listed("helm.sh/hook"), sets.New(listed("helm.sh/hook-delete-policy")...)
	if r == nil || len(events) == 0 {
		isForDeploys := func(event string) bool { return !strings.HasPrefix(event, "test") }
		return step{}, len(events) == 0 || slices.ContainsFunc(events, isForDeploys)
	}
	event := "upgrade"
	if r.IsInstall {
		event = "install"
	}
	s := step{phase: afterApply, last: beforeApply, isTemporary: policies.Has("hook-succeeded")}
	s.staysInTheWay = len(policies) > 0 && !policies.Has("before-hook-creation")
	s.mayNotRun = r.MayBeUpgrade && !slices.Contains(events, "pre-upgrade") && !slices.Contains(events, "post-upgrade")
	s.weight, _ = strconv.Atoi(o.Annotation("helm.sh/hook-weight")) // For Helm too, one that cannot be read is 0.
	if slices.Contains(events, "pre-"+event) {
		s.phase = beforeApply
	}
	if slices.Contains(events, "post-"+event) {
		s.last = afterApply
	}
	return s, r.RunsHooks && s.phase <= s.last
}

// whyAbsentFor says why an object is not there when a workload starts its Pods, or returns "".
func (o *Object) whyAbsentFor(user *Object, waits bool) string {
	own, theirs := o.step, user.step
	isInSamePhase := own.phase == theirs.phase || own.last == theirs.phase
	switch {
	case own.phase == applying && theirs.phase == beforeApply:
		return "Helm applies only after this hook"
	case own.phase == applying:
		return ""
	case isInSamePhase && cmp.Or(cmp.Compare(own.weight, theirs.weight), cmp.Compare(o.Key.Name, user.Key.Name)) > 0:
		return "is a hook that comes later, by its weight and its name"
	case isInSamePhase:
		return ""
	case own.isTemporary && own.phase < theirs.phase:
		return "is a hook that Helm has deleted by then"
	case own.phase > theirs.phase && (waits || own.isTemporary):
		return "is a hook that runs only afterwards"
	default:
		return ""
	}
}
