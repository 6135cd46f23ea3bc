package preflight

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// Release is what Helm will do besides applying the manifests.
type Release struct {
	Namespace, Name string
	// IsInstall is false for an upgrade. Waits is whether Helm runs no late hook until the workloads are ready.
	IsInstall, CreatesNamespace, RunsHooks, Waits bool
	// MayBeUpgrade is set if IsInstall is only a guess, since the release may not be read.
	MayBeUpgrade bool
	// IsServerSide is whether Helm applies the objects as Helm 4 does.
	IsServerSide, ForcesConflicts bool
	// Replaces is whether it puts each object in place of the live one, as with --force.
	Replaces bool
	// Previous has the manifests of the revision that runs, as JSON.
	Previous map[identity.GKNN][]byte
	// Removed has those of them that the upgrade deletes, once the manifests are resolved.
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

func (m *Manifests) resolvePrevious(catalog *kinds.Catalog) {
	if m.Release == nil {
		return
	}
	m.Release.Removed = sets.New[identity.GKNN]()
	for key, manifest := range m.Release.Previous {
		if key = m.place(catalog, key); m.Has(key) {
			m.byKey[key].Previous = manifest
		} else {
			m.Release.Removed.Insert(key)
		}
	}
}

func (m *Manifests) removes(key identity.GKNN) bool {
	return m.Release != nil && m.Release.Removed.Has(key)
}

// checkCreation finds what Helm cannot create when it does so client-side, although the object does not exist yet.
func (c *checker) checkCreation(o *Object) {
	release := c.manifests.Release
	switch {
	case release == nil || release.IsServerSide || !release.IsInstall || release.MayBeUpgrade || o.IsHook():
	case o.isRepeated:
		c.add(o, Blocks, v1alpha1.ReasonHelmRefuses, "", "the chart has it twice, so Helm will find that it exists")
	case release.CreatesNamespace && o.Key == coreKey(wiring.NamespaceKind, "", release.Namespace) && o.DryRun != nil && !o.DryRun.Exists:
		c.add(o, Blocks, v1alpha1.ReasonHelmRefuses, "", "--create-namespace creates it first, so Helm will find that it exists")
	}
}
