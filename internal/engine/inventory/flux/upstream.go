package flux

import (
	"cmp"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// upstream is how an object depends on others: its repository or chart, its values, and the objects in dependsOn.
type upstream struct {
	source       v1alpha1.ObjectRef
	values       []valuesRef
	dependencies []v1alpha1.ObjectRef
	blocker      blocker
	blockedAt    time.Time
	// isAboutRevision is whether the result is about the attempted revision, so that a newer revision makes it out of date.
	isAboutRevision bool
	// askedVersion is the chart version or the tag that the spec names.
	askedVersion string
	// prompted is when a change of spec or a request last made Flux run, or a run last found new values.
	prompted time.Time
	// hasSucceeded is whether the last attempt was a success, with the present spec.
	hasSucceeded bool
	isSuspended  bool
}

func upstreamOf(own v1alpha1.ObjectRef, s status) upstream {
	u := upstream{blocker: s.blocker(), isSuspended: s.isSuspended, prompted: instant.Latest(s.specChanged, s.requestedAt())}
	if u.blocker != notBlocked {
		u.blockedAt = s.readySince
	}
	ref := s.spec.Child("sourceRef")
	switch s.kind {
	case helmReleaseKind:
		ref, u.askedVersion = s.spec.Child("chartRef"), s.spec.Child("chart").Child("spec").Text("version")
		if namespace, name, made := strings.Cut(s.Text("helmChart"), "/"); made && ref == nil {
			ref = fields.Map{"kind": chartKind, "namespace": namespace, "name": name}
		}
		u.isAboutRevision, u.hasSucceeded = s.isAboutRelease(), s.isReleased()
		u.prompted = instant.Latest(u.prompted, s.newValuesReleased())
	case chartKind:
		u.isAboutRevision = ref.Text("kind") == "GitRepository" || ref.Text("kind") == "Bucket"
	case kustomizationKind:
		u.isAboutRevision = s.stalled() == nil
		u.hasSucceeded = s.hasFinishedSpec() && s.reconciling == nil // Flux removes Reconciling only after a success.
	default:
		u.askedVersion = s.spec.Child("ref").Text("tag")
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
	for _, from := range s.valuesFrom() {
		if kind := from.Text("kind"); kind == wiring.ConfigMapKind || kind == wiring.SecretKind {
			u.values = append(u.values, valuesRef{resolve("", kind, from), from.Text("optional") == "true"})
		}
	}
	for _, dependency := range s.spec.List("dependsOn") {
		// An expression may be satisfied by a dependency that has failed.
		if u.blocker == byDependency && dependency["readyExpr"] == nil {
			u.dependencies = append(u.dependencies, resolve(own.Group, own.Kind, dependency))
		}
	}
	return u
}
