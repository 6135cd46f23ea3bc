package cause

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// A registry's answers that waiting does not change. Any other may heal.
var (
	noSuchImage = regexp.MustCompile(`(?i)not found|manifest unknown|name unknown|does not exist|no such host|no match(ing manifest)? for|invalid`)
	refused     = regexp.MustCompile(`(?i)denied|unauthorized|forbidden|authentication required|authorization failed|no basic auth|insufficient_scope`)
)

func (q *inquiry) ofImage(p *pod, c container, waiting corev1.ContainerStateWaiting) Cause {
	reason, message := waiting.Reason, waiting.Message
	pulled := reason == "ErrImagePull" || reason == v1alpha1.ReasonImagePullBackOff
	if pulled {
		reason = v1alpha1.ReasonImagePullBackOff // A kubelet goes back and forth between the two.
	}
	if strings.HasPrefix(message, "Back-off pulling image") && !strings.Contains(message, ": ") {
		// Before 1.32 only the Event says why.
		message = q.latest(p.uid, func(e *event) bool { return e.container == c.name && strings.HasPrefix(e.message, "Failed to pull") }).message
	}
	// The image's own name may hold any of the words that we look for.
	answer := strings.ReplaceAll(message, c.image, "")
	why := lastLink(tidy(message))
	switch reason {
	case "InvalidImageName":
		why = "invalid reference format"
	case "ErrImageNeverPull":
		why = "not on the node, and its pull policy is Never"
	}
	found := newCause(cannotStart, reason, text.Join(": ", c.image+" for "+c.label, why))
	found.Since = c.stoppedAt(p)
	switch {
	case !pulled:
		found.Outlook = Hopeless
	case transient.MatchString(answer):
	case refused.MatchString(answer):
		found.Outlook = Hopeless
		return q.blamePullSecret(p, found)
	case noSuchImage.MatchString(answer):
		found.Outlook = Hopeless
	}
	return found
}

// blamePullSecret looks for the credentials that were missing, or have been changed, behind a refusal.
func (q *inquiry) blamePullSecret(p *pod, found Cause) Cause {
	for _, name := range p.pullSecrets {
		ref := reference{secretKind, name}
		switch secrets, sight := q.find(secretKind, Named(name)); {
		case sight == Seen && len(secrets) == 0:
			found.Message, found.Excusable = text.Line(found.Message+"; its pull secret "+name+" does not exist", maxMessage), true
		case sight == Seen && secrets[0].changed.After(found.Since):
			found.need = need{reference: ref, backOff: kubeletBackOff}
		}
	}
	return found
}
