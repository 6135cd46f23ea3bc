package flux

import (
	"cmp"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// upstream is how an object depends on others: its repository or chart, and the objects in dependsOn.
type upstream struct {
	source       v1alpha1.ObjectRef
	dependencies []v1alpha1.ObjectRef
	blocker      blocker
	blockedAt    time.Time
	// attempted is the revision of the source that Flux tried last, or just its digest. It is empty if that is not known.
	attempted string
	// isAboutRevision is whether the verdict is about the attempted revision, so that a newer revision makes it out of date.
	isAboutRevision bool
	// wantedVersion is the chart version that the spec asks for.
	wantedVersion string
	// hasSucceeded is whether the last attempt was a success, with the present spec.
	hasSucceeded bool
	// hasStatus is whether a controller has ever reported on the object.
	hasStatus   bool
	isSuspended bool
}

func upstreamOf(own v1alpha1.ObjectRef, s status) upstream {
	u := upstream{blocker: s.blocker(), isSuspended: s.isSuspended, hasStatus: s.ready != nil}
	if u.blocker != notBlocked {
		u.blockedAt = s.readySince
	}
	ref := s.spec.Child("sourceRef")
	switch s.kind {
	case helmReleaseKind:
		ref, u.wantedVersion = s.spec.Child("chartRef"), s.spec.Child("chart").Child("spec").Text("version")
		if namespace, name, made := strings.Cut(s.Text("helmChart"), "/"); made && ref == nil {
			ref = fields.Map{"kind": chartKind, "namespace": namespace, "name": name}
		}
		u.attempted = cmp.Or(s.Text("lastAttemptedRevisionDigest"), s.latest.Text("ociDigest"))
		if ref.Text("kind") == chartKind {
			u.attempted = s.chartVersion()
		}
		u.isAboutRevision, u.hasSucceeded = !s.ready.IsFalse() || aboutRelease.MatchString(s.reason), s.isReleased()
	case chartKind:
		if ref.Text("kind") == "GitRepository" || ref.Text("kind") == "Bucket" {
			u.attempted, u.isAboutRevision = s.Text("observedSourceArtifactRevision"), true
		}
	case kustomizationKind:
		u.attempted, u.isAboutRevision = s.attempted(), !s.current("Stalled").IsTrue()
		u.hasSucceeded = s.hasFinishedSpec() && s.reconciling == nil // Flux removes Reconciling only after a success.
	}
	// Until Flux has accepted the references, they may name what the object's owner is not allowed to see.
	if s.current("Ready") == nil || s.reason == "AccessDenied" {
		return u
	}
	resolve := func(group, kind string, ref fields.Map) v1alpha1.ObjectRef {
		return v1alpha1.ObjectRef{Group: group, Kind: kind, Namespace: cmp.Or(ref.Text("namespace"), own.Namespace), Name: ref.Text("name")}
	}
	if ref != nil {
		u.source = resolve(sourceGroup, ref.Text("kind"), ref)
	}
	for _, dependency := range s.spec.List("dependsOn") {
		// An expression may be satisfied by a dependency that has failed.
		if u.blocker == byDependency && dependency["readyExpr"] == nil {
			u.dependencies = append(u.dependencies, resolve(own.Group, own.Kind, dependency))
		}
	}
	return u
}
