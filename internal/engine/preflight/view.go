package preflight

import (
	"cmp"
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// maxViews bounds the hooks that are each checked against what has been applied before them.
const maxViews = 50

// view is the cluster as some of the objects will find it. It is the check.Plan and the lookup.Finder of their checks.
type view struct {
	*checker
	application *check.Application
	// isEarly is whether nothing but hooks has been applied yet, and nothing removed.
	isEarly bool
	// absent has the manifests that are not in place, each with the reason.
	absent map[identity.GKNN]string
}

// moment tells the views apart. It is zero for the one that has every object.
type moment struct {
	hook *Object
	// isWorkload is for one that is no hook, and isAwaited for one that Helm waits for.
	isWorkload, isAwaited bool
}

func (c *checker) viewFor(o *Object) *view {
	var at moment
	switch w, release := o.Workload(), c.manifests.Release; {
	case w == nil || release == nil:
	case o.step.phase == applying:
		at = moment{isWorkload: true, isAwaited: release.Waits && w.Spec().Lifetime == workload.LongRunning}
	case w.Spec().Lifetime != workload.RunsOnce: // Helm waits for no other hook.
	case len(c.views) >= maxViews:
		c.skip(v1alpha1.ReasonOverLimit, "the order of some hooks, since there are too many")
	default:
		at = moment{hook: o, isAwaited: true}
	}
	if c.views[at] == nil {
		c.views[at] = c.newView(o, at)
	}
	return c.views[at]
}

func (c *checker) newView(user *Object, at moment) *view {
	v := &view{checker: c, isEarly: at.hook != nil && user.step.phase == beforeApply, absent: map[identity.GKNN]string{}}
	var members []member.Member
	for _, o := range c.manifests.Objects {
		if why := o.whyAbsentFor(user, at.isAwaited); why != "" && at != (moment{}) {
			v.absent[o.Key] = why
		} else {
			members = append(members, o.Member)
		}
	}
	// A chart may have an object both as a hook and not.
	for i := range members {
		delete(v.absent, members[i].Key)
	}
	v.application = check.NewApplication(members)
	v.application.Plan = v
	if c.Catalog != nil {
		v.application.Serves = c.Catalog.Serves
	}
	return v
}

func (v *view) creators() *creators {
	if v.isEarly {
		return v.manifests.earlyCreators
	}
	return v.manifests.creators
}

func (v *view) isRemoved(key identity.GKNN) bool { return !v.isEarly && v.manifests.removes(key) }

// Find implements lookup.Finder.
func (v *view) Find(feed lookup.Feed, namespace string, key lookup.Key) ([]*lookup.Object, lookup.State) {
	found, state := v.overlay.Find(feed, namespace, key)
	return slices.DeleteFunc(found, func(o *lookup.Object) bool {
		return v.isRemoved(identity.GKNN{GroupKind: feed.GroupKind(), Namespace: namespace, Name: o.Name})
	}), state
}

// WhyAbsent implements check.Plan.
func (v *view) WhyAbsent(key identity.GKNN) string {
	switch {
	case v.isRemoved(key):
		return "this upgrade removes"
	case v.isEarly && v.absent[key] == "" && v.manifests.creators.isToldToCreate(key):
		return "is made by something that Helm applies only after this hook"
	default:
		return v.absent[key]
	}
}

// MayCreate implements check.Plan. If that is only a guess about an object that is missing, it says so.
func (v *view) MayCreate(key identity.GKNN) bool {
	if v.creators().isToldToCreate(key) && v.absent[key] == "" {
		return true
	}
	// A controller may take over an object that the upgrade removes.
	isNamedLikeOwner := v.absent[key] == "" && v.creators().hasOwnerIn(key.Name)
	if !isNamedLikeOwner && (v.WhyAbsent(key) != "" || !v.creators().couldCreate(key)) {
		return false
	}
	found, state := v.Find(lookup.Of(key.GroupKind.String()), key.Namespace, lookup.ByName(key.Name))
	if len(found) == 0 && state == lookup.Done {
		v.skip(v1alpha1.ReasonNotFound, "whether something in the files creates "+key.Kind+" "+key.Name+
			", which "+cmp.Or(v.WhyAbsent(key), "does not exist yet"))
	}
	return true
}

// MayRunPods implements check.Plan, and says what it could not check.
func (v *view) MayRunPods(selecting identity.GKNN, selector []string) bool {
	runs := v.creators().namespaces
	isForOthers := len(runs) > 0 && !runs.Has(selecting.Namespace) && selecting.Namespace != v.manifests.home
	switch {
	case isForOthers:
		v.skip(v1alpha1.ReasonNotFound, "the selectors in the namespace "+selecting.Namespace+", where the files run nothing")
	case v.creators().couldRunPods(selector):
		v.skip(v1alpha1.ReasonNotFound, "the selector of "+selecting.Kind+" "+selecting.Name+", whose Pods a custom resource may run")
	default:
		return false
	}
	return true
}

// MayLabelPods implements check.Plan.
func (v *view) MayLabelPods() bool { return v.creators().labelsPods }
