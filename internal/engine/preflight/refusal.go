package preflight

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/redact"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// This file repeats the API server's errors without the values that may be secrets.

var (
	// quotedValue matches the value in a field's error. A plain value is a short string or a number.
	quotedValue = regexp.MustCompile(`^((?:Invalid|Unsupported|Duplicate) value): (.*?)(: [a-zA-Z][^:]*(?::[^{\[]*)?|)$`)
	plainValue  = regexp.MustCompile(`^("[^"]{0,80}"|-?\d+|true|false)$`)
	lastField   = regexp.MustCompile(`([A-Za-z]+)(\[[^\]]*\])?"?$`)
	namedField  = regexp.MustCompile(`unknown field "([^"]+)"|struct field (\S+) of`)
	// dumpedValue matches a value of the wrong type, as server-side apply prints that.
	dumpedValue = regexp.MustCompile(`(?s)(, got) &.*`)
)

// describeError returns the server's words about an object.
func describeError(o *Object, err error) string {
	message, _ := describeRefusal(o, err)
	return message
}

// describeRefusal is describeError, and also returns the name of the field at fault.
func describeRefusal(o *Object, err error) (message, field string) {
	secrets := secretsOf(o.Decode())
	policy := redact.Policy{Values: withSpellings(secrets), Names: []string{o.Key.Namespace, o.Key.Name}}
	var status apierrors.APIStatus
	var parts []string
	if errors.As(err, &status) && apierrors.IsInvalid(err) && status.Status().Details != nil {
		for _, c := range status.Status().Details.Causes {
			parts = append(parts, text.Join(": ", c.Field, withoutValue(c.Message, secrets)))
			field = cmp.Or(field, c.Field)
		}
	}
	if len(parts) > 0 {
		message = policy.Apply(text.List(slices.Compact(parts), 3))
	} else {
		// Redact first, since a value that has been cut or reworded is no longer found.
		message = printable(workload.Normalize(policy.Apply(dumpedValue.ReplaceAllString(err.Error(), "$1 another type"))))
		if match := namedField.FindStringSubmatch(message); match != nil {
			field = match[1] + match[2]
		}
	}
	if match := lastField.FindStringSubmatch(field); match != nil {
		field = match[1]
	}
	return message, field
}

// withoutValue leaves out the value in a field's error, unless that is plain and no secret.
func withoutValue(detail string, secrets []string) string {
	detail, _, _ = strings.Cut(detail, "\n") // The error for a change to a Pod goes on with a diff.
	match := quotedValue.FindStringSubmatch(detail)
	switch {
	case match == nil:
		return detail
	case !plainValue.MatchString(match[2]):
		// What follows the value's last colon may still be a part of it.
		if rest := detail[strings.LastIndex(detail, ": "):]; match[3] != "" && !strings.ContainsAny(rest, "}]") {
			return match[1] + rest
		}
		return match[1]
	case slices.Contains(secrets, strings.Trim(match[2], `"`)):
		return match[1] + ": " + text.Redacted + match[3]
	default:
		return detail
	}
}

// withSpellings adds the other ways in which an error may write some values: quoted, or a line at a time.
func withSpellings(values []string) []string {
	all := slices.Clone(values)
	for _, value := range values {
		if quoted := strconv.Quote(value); quoted[1:len(quoted)-1] != value {
			all = append(append(all, quoted[1:len(quoted)-1]), strings.Split(value, "\n")...)
		}
	}
	return all
}

// secretsOf returns an object's values that may be secrets. In a custom resource, any may be.
func secretsOf(obj *unstructured.Unstructured) []string {
	values := redact.DataOf(obj.Object)
	if apigroup.MayBeCustom(obj.GroupVersionKind().Group) {
		for key, part := range obj.Object {
			if key != "apiVersion" && key != "kind" && key != "metadata" {
				values = append(values, redact.Leaves(part)...)
			}
		}
	}
	return appendFreeText(values, obj.Object)
}

// freeTextFields are the fields that Kubernetes passes on without reading them.
var freeTextFields = []string{"value", "command", "args", "annotations", "binaryData", "parameters", "volumeAttributes", "options"}

func appendFreeText(values []string, tree any) []string {
	switch tree := tree.(type) {
	case map[string]any:
		for key, item := range tree {
			if slices.Contains(freeTextFields, key) {
				values = append(values, redact.Leaves(item)...)
			} else {
				values = appendFreeText(values, item)
			}
		}
	case []any:
		for _, item := range tree {
			values = appendFreeText(values, item)
		}
	}
	return values
}
