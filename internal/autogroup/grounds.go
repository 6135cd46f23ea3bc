package autogroup

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// Grounds are what decides whether a source has a group.
type Grounds struct {
	// Source is nil for one that is gone.
	Source *Source
	// Excluded is whether its namespace has opted out.
	Excluded bool
	// Claimants are the HelmReleases that say it is their Helm release.
	Claimants []v1alpha1.ObjectRef
}

// Wants reports whether a source is to have a group.
func (s Settings) Wants(ref v1alpha1.ObjectRef, grounds Grounds) bool {
	// A release of Flux's has the group of its HelmRelease, which no tenant may use to hide another's.
	claimed := slices.ContainsFunc(grounds.Claimants, func(by v1alpha1.ObjectRef) bool { return s.reaches(by.Namespace, ref.Namespace) })
	return grounds.Source != nil && !grounds.Source.OptedOut && !grounds.Excluded && !claimed
}

// Claimable reports whether a source has claimants to look for.
func Claimable(ref v1alpha1.ObjectRef, tools []string) bool {
	return ToolOf(ref.Group) == Helm && slices.Contains(tools, Flux)
}

// wantsGroup is true unless something is known to speak against it.
func (p planner) wantsGroup(ref v1alpha1.ObjectRef, source *Source) (wanted, known bool) {
	if source == nil {
		return false, true // Its namespace may be one that is not watched.
	}
	grounds, listed := Grounds{Source: source}, true
	grounds.Excluded, known = p.Excluded(ref.Namespace)
	if Claimable(ref, p.Tools) {
		grounds.Claimants, listed = p.Claimants(types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name})
	}
	return p.Wants(ref, grounds), known && listed
}

func (s Settings) reaches(from, namespace string) bool {
	_, refused := s.Tenancy.Refuses(from, namespace)
	return !refused
}
