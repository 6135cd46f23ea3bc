// Package redact removes users' values from the messages of Helm, Flux and Argo CD.
package redact

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

const (
	// maxKept bounds the part of a message that is kept, and maxSearched the part in which values are looked for.
	maxKept, maxSearched = 1024, 4096
	// minValue is the length of the shortest value that is redacted. Shorter ones would match in any sentence.
	minValue = 4
)

// Policy says what a tool's messages must not show.
type Policy struct {
	// Values are redacted wherever they appear.
	Values []string
	// Quotations redacts everything that a message quotes, since a template can transform a value into anything.
	Quotations bool
	// FreeText redacts everything but the tool's fixed phrases. It is for when the values cannot be known.
	FreeText bool
	// Names are kept, since a group shows them anyway.
	Names []string
}

// quotation matches the ways in which Helm, Argo CD, the API server and webhooks repeat what they were given.
var quotation = regexp.MustCompile(`(?s)"((?:\\.|[^"\\])*)(?:"|$)|\B'([^']*)'\B|` +
	`\{.*\}|\{.*|map\[.*|value: ([^"\s:]+)|--set[-a-z]* [^=\s]+=(\S+)`)

var placeholders = strings.NewReplacer("NAME", `[a-z0-9][a-z0-9.-]*`, "KIND", `[A-Z][A-Za-z0-9]*`)

// ownWords matches the tools' fixed phrases, with the objects and fields that they name.
var ownWords = regexp.MustCompile(placeholders.Replace(strings.Join([]string{
	`^(?:Upgrade|Release|Rollback) "NAME" failed`,
	`^Helm [a-z]+ (?:failed for|of|to previous) release NAME/NAME with chart [\w.-]+@[\w.+-]+(?: failed)?`,
	`^could not resolve KIND chart values reference 'NAME/NAME' with key '[\w.-]+'`,
	`^(?:kustomize build|post build|decryption|health check) failed(?: for '[\w.\[\]/-]+'| after [\d.hmµs]+)?`,
	`^one or more (?:objects failed to apply|synchronization tasks (?:completed unsuccessfully|are not valid))`,
	`^Failed to load target state: failed to generate manifests?`,
	`\bKIND/(?:NAME/)?NAME (?:status: '[A-Za-z]+'|(?:dry-run|apply) failed(?: \(KIND\))?|not found|namespace not specified)`,
	`\bKIND(?:\.NAME)? "NAME" is invalid(?:: \[?(?:spec|metadata|data)(?:\.[A-Za-z]+|\[\d+\])*: ` +
		`(?:(?:Invalid|Required|Unsupported|Duplicate) value|Forbidden))?`,
	`\bsubstitute from 'KIND/NAME' error`, `\b(?:secrets|configmaps|namespaces) "NAME" not found`,
	`\bexecution error at \([\w./-]+:\d+:\d+\)`, `\b(?:pre|post)-[a-z]+ hooks failed`,
	`\bfailed (?:pre|post)-(?:install|upgrade|rollback)`, `\bfield is immutable`,
	`\btimeout waiting for`, `\btimed out waiting for the condition`,
	`\bcontext deadline exceeded`, `\bfailed early due to stalled resources`,
}, "|")))

// Apply returns the start of a message, with each hidden part replaced by text.Redacted.
func (p Policy) Apply(message string) string {
	d := draft{message: message[:min(len(message), maxSearched)]}
	d.public, d.hidden = make([]bool, len(d.message)), make([]bool, len(d.message))
	for _, match := range ownWords.FindAllStringIndex(d.message, -1) {
		mark(d.public[match[0]:match[1]])
	}
	if p.FreeText {
		d.hideFreeText()
		return d.String()
	}
	d.markNamesPublic(p.Names)
	if p.Quotations {
		d.hideQuotations()
	}
	for value := range sets.New(p.Values...) {
		d.hideValue(value)
	}
	return d.String()
}

// draft is a message, with flags that mark each byte as public or hidden.
type draft struct {
	message        string
	public, hidden []bool
}

func mark(flags []bool) {
	for i := range flags {
		flags[i] = true
	}
}

var namePart = regexp.MustCompile(`[A-Za-z0-9](?:[A-Za-z0-9.-]*[A-Za-z0-9])?`)

func (d *draft) markNamesPublic(names []string) {
	parts := sets.New(namePart.FindAllString(strings.Join(names, " "), -1)...)
	for _, match := range namePart.FindAllStringIndex(d.message, -1) {
		if parts.Has(d.message[match[0]:match[1]]) {
			mark(d.public[match[0]:match[1]])
		}
	}
}

// hide redacts a whole span, unless it has only public names and separators.
func (d *draft) hide(from, to int) {
	for i := from; i < to; i++ {
		if !d.public[i] && !strings.ContainsRune("/:_", rune(d.message[i])) {
			mark(d.hidden[from:to])
			return
		}
	}
}

func (d *draft) hideFreeText() {
	const joints = " :,[]"
	for from := 0; from < len(d.message); from++ {
		length := slices.Index(d.public[from:], true)
		if length < 0 {
			length = len(d.message) - from
		}
		gap := d.message[from : from+length]
		start := from + length - len(strings.TrimLeft(gap, joints))
		mark(d.hidden[start : start+len(strings.Trim(gap, joints))])
		from += length
	}
}

func (d *draft) hideQuotations() {
	for _, match := range quotation.FindAllStringSubmatchIndex(d.message, -1) {
		// The last group that took part, or else the whole match.
		match = slices.DeleteFunc(match, func(at int) bool { return at < 0 })
		d.hide(match[len(match)-2], match[len(match)-1])
	}
}

// plainWord matches a word that may contain a value by chance, as "failed" contains "fail".
var plainWord = regexp.MustCompile(`^[A-Za-z][a-z]{0,11}$`)

// hideValue redacts each whole token that contains a value.
func (d *draft) hideValue(value string) {
	inToken := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for at := 0; len(value) >= minValue && strings.Contains(d.message[at:], value); at += len(value) {
		at += strings.Index(d.message[at:], value)
		if !slices.Contains(d.hidden[at:at+len(value)], false) {
			continue
		}
		from := len(strings.TrimRightFunc(d.message[:at], inToken))
		to := len(d.message) - len(strings.TrimLeftFunc(d.message[at+len(value):], inToken))
		if token := d.message[from:to]; token == value || !plainWord.MatchString(token) {
			d.hide(from, to)
		}
	}
}

func (d *draft) String() string {
	var out strings.Builder
	for i := range min(len(d.message), maxKept) {
		if !d.hidden[i] {
			out.WriteByte(d.message[i])
		} else if i == 0 || !d.hidden[i-1] {
			out.WriteString(text.Redacted)
		}
	}
	return out.String()
}

// Leaves returns the strings and numbers in a tree of values.
func Leaves(tree any) (found []string) {
	fields.Walk(tree, func(_, _ string, value any) {
		switch value := value.(type) {
		case string:
			found = append(found, strings.TrimSpace(value))
		case int64, float64:
			found = append(found, fmt.Sprint(value))
		}
	})
	return found
}

// DataOf returns what a Secret or a ConfigMap holds, both as it is written and decoded.
func DataOf(object map[string]any) []string {
	values := Leaves(object["stringData"])
	for _, encoded := range Leaves(object["data"]) {
		decoded, _ := base64.StdEncoding.DecodeString(encoded) // What is no base64 is hidden as it is.
		values = append(values, encoded, string(decoded))
	}
	return values
}
