package flux

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// maxReleaseName is Helm's limit. Flux cuts a longer name, and ends it with a hash.
const maxReleaseName, releaseHashLength = 53, 12

// helmRelease is what a HelmRelease says about its Helm release.
type helmRelease struct {
	// wanted is the release that the spec names. installed is the release in the history, or zero until the first install has ended.
	wanted, installed v1alpha1.ObjectRef
	// hasInventory is false before Flux 2.8, when only Helm knows the members.
	hasInventory bool
	// hasStarted is whether Flux has begun a Helm action, and needsTests whether a failed test fails the HelmRelease.
	hasStarted, needsTests bool
	// runsAction is whether Helm is installing or upgrading.
	runsAction bool
	// sequence is the number of the revision that the history has last.
	sequence int
}

func helmReleaseOf(source v1alpha1.ObjectRef, s status) *helmRelease {
	name := cmp.Or(s.spec.Text("releaseName"), text.Join("-", s.spec.Text("targetNamespace"), source.Name))
	if len(name) > maxReleaseName {
		sum := sha256.Sum256([]byte(name))
		name = name[:maxReleaseName-releaseHashLength-1] + "-" + hex.EncodeToString(sum[:])[:releaseHashLength]
	}
	r := &helmRelease{
		wanted:       helm.Ref(cmp.Or(s.spec.Text("storageNamespace"), source.Namespace), name),
		hasInventory: s.Map["inventory"] != nil,
		hasStarted:   s.runsAction() || s.Text("storageNamespace") != "",
		needsTests:   s.needsTests(),
		runsAction:   s.runsAction(),
		sequence:     int(s.latest.Count("version")),
	}
	if s.latest != nil {
		r.installed = helm.Ref(cmp.Or(s.Text("storageNamespace"), source.Namespace), s.latest.Text("name"))
	}
	return r
}

// skipsCRDs reports whether a HelmRelease's last action left out the chart's crds/, which Flux lists all the same.
func (s status) skipsCRDs() bool {
	install := s.spec.Child("install")
	upgradeSkipped := s.wasUpgraded() && cmp.Or(s.spec.Child("upgrade").Text("crds"), "Skip") == "Skip"
	return install.Text("crds") == "Skip" || install.Text("skipCRDs") == "true" || upgradeSkipped
}

// complete adds what only the Helm release knows: its hooks, which Jobs have a TTL, and the members of an action that has not succeeded.
func (r *helmRelease) complete(inv *inventory.Inventory, reader inventory.Reader) error {
	ref := r.installed
	if ref.Name == "" && r.hasStarted {
		ref = r.wanted
	}
	if ref.Name == "" {
		return nil
	}
	release, err := reader.Read(helm.Tool{}.Storage(), ref)
	if errors.Is(err, inventory.ErrNotRead) {
		return err
	}
	if release != nil && ref.Namespace != inv.Source.Namespace {
		// Flux does not label hooks.
		isElsewhere := func(hook v1alpha1.ObjectRef) bool { return hook.Namespace != ref.Namespace }
		inv.ConsentedBySource = sets.New(slices.DeleteFunc(release.HookRefs(), isElsewhere)...)
	}
	if release != nil {
		r.addDigests(&inv.Facts, release)
	}
	isReady, needsRelease := inv.State.Status == v1alpha1.Current, !r.hasInventory && r.installed.Name != ""
	switch {
	case needsRelease && err != nil:
		inv.MarkUnusable(inventory.ReasonFor(err), err)
		inv.MembersUnknown = true
	case needsRelease && release == nil:
		inv.MarkUnusable(v1alpha1.ReasonUnreadableInventory, fmt.Errorf("its Helm release %s/%s does not exist", ref.Namespace, ref.Name))
	case release == nil:
	case !needsRelease && release.State.Status == v1alpha1.NotFound, !needsRelease && len(release.Members) == 0:
	case r.hasInventory && isReady, r.hasInventory && release.State.Status == v1alpha1.Current:
		r.adopt(inv, inv.Members, release)
	default:
		inv.Ignored, inv.Kept = release.Ignored, release.Kept
		r.adopt(inv, release.Members, release)
		if isReady && release.State.Status != v1alpha1.Current {
			// Someone may have run Helm directly, without Flux.
			inv.State.Verdict, inv.Attempt.Result, inv.Unusable = release.State.Verdict, release.State.Verdict, release.Unusable
		}
	}
	return nil
}

// addDigests identifies revisions by their manifests, since a chart in Git may get a new version with each commit.
func (r *helmRelease) addDigests(f *inventory.Facts, release *inventory.Inventory) {
	attempted, applied, manifests := &f.Attempt.Revision, &f.Applied.Revision, release.Applied.Revision
	switch {
	case release.Sequence < r.sequence:
		attempted.Digests = nil // The watch on the release trails, so it is too early to say that they differ.
	case release.Sequence == r.sequence:
		if attempted.HasDigest(applied.Digests) {
			*attempted = attempted.And(manifests)
		}
		*applied = applied.And(manifests)
	case release.Sequence == r.sequence+1 && r.runsAction && !release.Rollback:
		*attempted = attempted.And(manifests)
	}
}

// adopt sets the members, with the release's hooks.
func (r *helmRelease) adopt(inv *inventory.Inventory, members []v1alpha1.ObjectRef, release *inventory.Inventory) {
	inv.Members, inv.IfAbsent = slices.Clone(members), release.IfAbsent
	inv.State.Changed = release.State.Changed
	// A test that someone runs by hand says nothing about a HelmRelease that is ready.
	testsCount := r.needsTests && inv.State.Status != v1alpha1.Current
	// Only Flux's next report says whether it will retry a hook that has just failed.
	result := inv.Attempt.Result
	mayRetry := result.Attempt.HasRetryLeft || result.Attempt.Patience > 0 || result.Attempt.Running
	mayRunAgain := result.Status == v1alpha1.InProgress || mayRetry && !result.IsFinal || release.Sequence < r.sequence
	for _, ref := range release.HookRefs() {
		hook := release.Hooks[ref]
		hook.Optional, hook.MayRunAgain = hook.Optional && !testsCount, mayRunAgain
		inv.AddHook(ref, hook)
	}
}
