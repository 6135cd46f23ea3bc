package preflight

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
)

// Release is what Helm will do besides applying the manifests.
type Release struct {
	Namespace, Name string
	// IsInstall is false for an upgrade. Waits is whether Helm runs no late hook until the workloads are ready.
	IsInstall, CreatesNamespace, RunsHooks, Waits bool
	// IsServerSide is whether Helm applies the objects as Helm 4 does.
	IsServerSide, ForcesConflicts bool
	// Removed has the objects of the revision that runs. Resolve leaves those that the upgrade deletes.
	Removed sets.Set[identity.GKNN]
	// Offline is set if the chart could not be rendered against the cluster.
	Offline *Offline

	// crds are those in the chart's directory crds.
	crds map[schema.GroupKind]definition
}

// Offline says why a chart was rendered without the cluster.
type Offline struct {
	Why string
	// Unserved has the kinds for which Helm has found no API.
	Unserved sets.Set[schema.GroupVersionKind]
}

// AddCRD takes an object of the chart's directory crds, which only an install applies, and only if the cluster lacks it.
func (r *Release) AddCRD(o *document.Object) error {
	if r.crds == nil {
		r.crds = map[schema.GroupKind]definition{}
	}
	if kind, defined := definitionOf(o); r.IsInstall {
		r.crds[kind] = defined
	}
	return nil
}

func (m *Manifests) defineChartKinds(catalog *kinds.Catalog) {
	for kind, defined := range cmp.Or(m.Release, &Release{}).crds {
		if _, served := catalog.Kind(kind); !served {
			m.define(kind, defined)
		}
	}
}

func (m *Manifests) resolveRemovals(catalog *kinds.Catalog) {
	if m.Release == nil {
		return
	}
	removed := sets.New[identity.GKNN]()
	for key := range m.Release.Removed {
		if key = m.place(catalog, key); !m.Has(key) {
			removed.Insert(key)
		}
	}
	m.Release.Removed = removed
}

func (m *Manifests) removes(key identity.GKNN) bool {
	return m.Release != nil && m.Release.Removed.Has(key)
}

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
	// isTemporary is whether it is deleted at the end of its phase.
	isTemporary bool
}

// stepOf returns false for a hook that does not run. Without a release, the order is not known, and all is applied at once.
func (r *Release) stepOf(o *document.Object) (_ step, isApplied bool) {
	if r == nil || !o.IsHelmHook() {
		return step{}, true
	}
	has := func(annotation, word string) bool {
		return slices.Contains(strings.Fields(strings.ReplaceAll(strings.ToLower(o.Annotation(annotation)), ",", " ")), word)
	}
	event := "upgrade"
	if r.IsInstall {
		event = "install"
	}
	s := step{phase: afterApply, last: beforeApply, isTemporary: has("helm.sh/hook-delete-policy", "hook-succeeded")}
	s.weight, _ = strconv.Atoi(o.Annotation("helm.sh/hook-weight")) // For Helm too, one that cannot be read is 0.
	if has("helm.sh/hook", "pre-"+event) {
		s.phase = beforeApply
	}
	if has("helm.sh/hook", "post-"+event) {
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
