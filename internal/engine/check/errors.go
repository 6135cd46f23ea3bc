package check

import (
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// These lists hold the errors that are known to need a change. Any other may heal. testdata/runtime-errors.tsv has the
// messages that they were taken from.
//
// No pattern can match within an image reference, since each has a space or follows ": ", and a reference has neither.
// A message is matched with ": " before it, as if it were wrapped in another error.

var (
	// pullDenied matches a registry that wants other credentials.
	pullDenied = text.AnyOf(
		`pull access denied`, `no basic auth credentials`, `access to the resource is denied`, `: (denied|unauthorized): `,
		`: authentication required`, `: (401 Unauthorized|403 Forbidden)`, `from registry 40[13] \(`, `StatusCode: 40[13],`,
		`invalid username/password`,
	)
	// pullImpossible matches an image that this node can never pull.
	pullImpossible = text.AnyOf(
		`failed to resolve (reference "[^"]*"|image): \S+: not found`, `: (manifest|name) unknown`, `repository name not known`,
		`no match for platform`, `no matching manifest for`, `no image found in (manifest list|image index)`,
		`x509: certificate (signed by unknown|is valid for|is not valid for|has expired.* is after)`, `x509: cannot validate`,
		`gave HTTP response to HTTPS client`, `(?i:schema 1 image)`, `is no longer supported since`, `: 412 Precondition`,
		`from registry 412 \(`, `StatusCode: 412,`, `short name mode is enforcing`, `did not resolve to an alias`,
		`Source image rejected`,
	)
	// containerImpossible matches a container that can never be created or started as it is specified.
	containerImpossible = text.AnyOf(
		`(secret|configmap) "[^"]*" not found`, `couldn't find key `, `has runAsNonRoot and image`, `breaks non-root policy`,
		`must not be an absolute path`, `must not contain '\.\.'`, `^: missing value for `, `no command specified`, `no users found`,
		`no groups found`, `unable to find (user|group) `, `executable file (\S+ )?not found`,
		`exec:? \S+ (stat \S+ )?(no such file|permission denied|is a directory|not a directory)`,
		`but it is not (executable|a regular file)`, `chdir to cwd`, `error mounting .*(not a directory|read-only file system)`,
		`init was OOM-killed`,
	)
	// podRefused matches an API server that will never accept a Pod or a ReplicaSet as it is specified.
	podRefused = text.AnyOf(
		`violates PodSecurity`, `unable to validate against any`, `must specify`, `(maximum|minimum) \S+ usage per`,
		`limit to request ratio`, ` is invalid: `, `denied (the )?request`, `serviceaccounts? "[^"]*" not found`,
		`no PriorityClass with name`, `RuntimeClass "[^"]*" not found`, `pod rejected: `,
	)
	// temporary overrides those lists. A mirror or a webhook may give a final-sounding answer because something behind it is down.
	temporary = text.AnyOf(
		`i/o timeout`, `deadline exceeded`, `connection re(fused|set)`, `(: |registry )5\d\d [A-Z(]`, `(?i:too many requests)`,
		`: toomanyrequests: `, `failed calling webhook`,
	)
)

// artifactError begins what CRI-O adds when it has tried a failed pull again as an artifact. That says nothing more.
const artifactError = "; artifact err: "

// outlookOf returns NeedsChange if a message is on one of those lists.
func outlookOf(message string, final text.Patterns) finding.Outlook {
	message, _, _ = strings.Cut(": "+message, artifactError)
	if final.Match(message) && !temporary.Match(message) {
		return finding.NeedsChange
	}
	return finding.MayHeal
}
