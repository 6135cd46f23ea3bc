package check

import (
	"slices"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

func init() {
	register(Check{
		Reason: "TLSSecretNotFound",
		Doc:    "An Ingress or a Gateway names a TLS Secret that does not exist.",
		Effect: finding.Warns, Rank: RankUnready,
		Next: []string{"get", "secrets"},
		Run:  on(checkTLSSecrets),
	})
	register(Check{
		Reason: "CertificateExpired",
		Also:   []string{"CertificateMismatch"},
		Doc:    "The certificate of an Ingress or a Gateway has expired, or is not for the host.",
		Except: "A host that cert-manager is about to add.",
		Effect: finding.Warns, Needs: SecretData,
		Run: on(func(p *Pass, route *wiring.Route) {
			for _, tls := range route.TLS {
				checkCertificates(p, route, tls)
			}
		}),
	})
}

func checkTLSSecrets(p *Pass, route *wiring.Route) {
	willBeIssued := route.Issued && !p.Access.Has(Running)
	for _, tls := range route.TLS {
		for _, name := range tls.Secrets {
			if !willBeIssued && p.IsMissing(p.key(wiring.SecretKind, name)) {
				p.Warn(name, "its TLS Secret %s does not exist", name)
			}
		}
	}
}

func checkCertificates(p *Pass, route *wiring.Route, tls wiring.TLS) {
	uncovered, covered := slices.Clone(tls.Hosts), []string{}
	for _, name := range tls.Secrets {
		secret := append(p.Visible(lookup.Certificates, lookup.ByName(name)), &lookup.Object{})[0]
		certificate, isKnown := secret.Wiring.(*wiring.Certificate)
		if !isKnown || !p.app.steps.pay((1+len(uncovered))*len(certificate.Hosts)) {
			return
		}
		if p.Now.After(certificate.NotAfter) {
			p.Warn(name, "the certificate in its Secret %s expired on %s", name, certificate.NotAfter.UTC().Format(time.DateOnly))
		}
		// cert-manager issues a new one when the hosts change.
		isRenewed := route.Issued && certificate.Issued
		uncovered = slices.DeleteFunc(uncovered, func(host string) bool { return isRenewed || certificate.Covers(host) })
		covered = append(covered, certificate.Hosts...)
	}
	for _, host := range uncovered {
		p.WarnAs("CertificateMismatch", host, "its host %s is not in the certificate of Secret %s, which is for %s",
			host, text.List(tls.Secrets, 3), text.List(covered, 3))
	}
}
