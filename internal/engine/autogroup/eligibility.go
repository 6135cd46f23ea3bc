package autogroup

import (
	"cmp"
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// Eligibility is what decides whether a source has a group.
type Eligibility struct {
	History inventory.History
	// OptedOut and NamespaceOptedOut are whether the source, or its namespace, has opted out of generated groups.
	OptedOut, NamespaceOptedOut bool
	// ManagedBy lists the sources that deploy through this one, such as the HelmRelease of a Helm release.
	ManagedBy []v1alpha1.ObjectRef
	// consent is the source's. It is read only if a source of ManagedBy is in another namespace.
	consent member.Consent
}

// ReadConsent completes an Eligibility that has its History and ManagedBy.
func (e *Eligibility) ReadConsent(reader inventory.Reader) (err error) {
	isElsewhere := func(by v1alpha1.ObjectRef) bool { return by.Namespace != e.History.Records[0].Source.Namespace }
	if slices.ContainsFunc(e.ManagedBy, isElsewhere) {
		e.consent, err = reader.ConsentOf(e.History)
	}
	return err
}

// IsEligible reports whether a source should have a group.
func (s Settings) IsEligible(source v1alpha1.ObjectRef, e Eligibility) bool {
	// The manager's group already covers this source.
	// Anyone can name any release, so a release in another namespace must name its manager too.
	managed := slices.ContainsFunc(e.ManagedBy, func(by v1alpha1.ObjectRef) bool {
		_, denied := s.Tenancy.Denies(by.Namespace, source.Namespace)
		consents := !s.Tenancy.NeedsConsent(by.Namespace, source.Namespace) || e.consent.IsDeployedFrom(by.Namespace)
		return !denied && consents
	})
	optedOut := e.OptedOut || e.NamespaceOptedOut
	return e.History.Exists() && !optedOut && !managed
}

// wantsGroup reports whether a source should have a group. If known is false, something still unread may rule that out.
func (p planner) wantsGroup(source v1alpha1.ObjectRef) (wanted, known bool, err error) {
	history, err := p.Sources().Find(tools.Storage(), source)
	if !history.Exists() {
		return false, true, err // Stop here, since its namespace may not be watched.
	}
	optedOut, labelErr := p.Sources().OptedOut(history)
	namespace, known := p.Namespace(source.Namespace)
	managers, listed := p.ManagedBy(source)
	e := Eligibility{History: history, OptedOut: optedOut, NamespaceOptedOut: namespace.OptedOut, ManagedBy: managers}
	consentErr := e.ReadConsent(p.Sources())
	return p.IsEligible(source, e), known && listed, cmp.Or(err, labelErr, consentErr)
}
