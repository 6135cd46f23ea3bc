package cause

import "github.com/resourcegroup-operator/resourcegroup-operator/internal/text"

func (q *inquiry) ofClaim(s *Subject) Cause {
	e := q.latest(s.uid, func(*event) bool { return true })
	if e.reason == "" {
		return Cause{}
	}
	found := newCause(reported, e.reason, tidy(e.message)).blaming(e.message, noBackOff)
	found.Since, found.Place = e.first, s.place()
	return q.reconsider(found)
}

// waitsForConsumer asks the StorageClass, or, for someone who may not read that, the claim's Events.
func (q *inquiry) waitsForConsumer(s *Subject) bool {
	if s.class == "" {
		return false
	}
	classes, sight := q.find(StorageClassKind, Named(s.class))
	if sight == Hidden {
		return len(q.about(WaitingClaimKind, s.uid)) > 0
	}
	return len(classes) > 0 && classes[0].waitsForConsumer
}

func (q *inquiry) ofClaims(p *pod) (found Cause) {
	for _, sources := range p.volumes {
		if sources[0].kind != ClaimKind {
			continue
		}
		if claim := q.named(sources[0]); claim != nil && !claim.subject.idle {
			if c := q.ofClaim(claim.subject); c.Found() {
				c.Message = text.Line("claim "+claim.name+": "+c.Message, maxMessage)
				found = deeper(found, c)
			}
		}
	}
	return found
}
