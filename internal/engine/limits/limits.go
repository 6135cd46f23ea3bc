// Package limits refuses what is beyond any real use, before a parser spends time or memory on it.
package limits

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

const (
	// MaxContainers bounds the containers of one Pod. The largest real Pods have some dozens.
	MaxContainers = 200
	// maxTemplateValues bounds the fields and items of a Pod template. A typed item takes up to 400 bytes, even if it is empty.
	maxTemplateValues = 50_000
)

// absurdQuantity matches a number whose parsing or comparison would work out each of its digits. "1e-999999999" takes hours.
var absurdQuantity = regexp.MustCompile(`^[+-]?(?:[\d.]{65}|[\d.]*[eE][+-]?\d{3})`)

// isAbsurd trims the text as Quantity.UnmarshalJSON does.
func isAbsurd(quantity string) bool { return absurdQuantity.MatchString(strings.TrimSpace(quantity)) }

var errQuantity = errors.New("it is over the limit of 64 digits, or of 2 in an exponent")

// ParseQuantity is resource.ParseQuantity for text that anyone may have written.
func ParseQuantity(s string) (resource.Quantity, error) {
	if isAbsurd(s) {
		return resource.Quantity{}, errQuantity
	}
	return resource.ParseQuantity(s)
}

// IsDecoded reports whether a Pod template is read into Kubernetes' types. A custom resource's is only if it has labels.
func IsDecoded(group string, template fields.Map) bool {
	return !apigroup.MayBeCustom(group) || len(template.Child("metadata").Child("labels")) > 0
}

// Check returns an error if an object must not be decoded into Kubernetes' types. template is its Pod template, or nil.
func Check(obj *unstructured.Unstructured, template fields.Map) error {
	switch group := obj.GroupVersionKind().Group; {
	case !apigroup.MayBeCustom(group):
		return cmp.Or(checkSize(template), checkQuantities([]any{obj.Object["spec"], obj.Object["status"]}))
	case IsDecoded(group, template):
		return CheckTemplate(template)
	default:
		return checkQuantities(map[string]any(template))
	}
}

// CheckTemplate is Check for a Pod template alone.
func CheckTemplate(template fields.Map) error {
	return cmp.Or(checkSize(template), checkQuantities(map[string]any(template)))
}

func checkQuantities(tree any) error {
	if name := findAbsurdQuantity(tree); name != "" {
		return fmt.Errorf("the quantity %s cannot be read: %w", text.Line(name, 100), errQuantity)
	}
	return nil
}

func checkSize(template fields.Map) error {
	containers := 0
	for _, list := range []string{"initContainers", "containers", "ephemeralContainers"} {
		items, _ := template.Child("spec")[list].([]any)
		containers += len(items)
	}
	values := 0
	fields.Walk(template["spec"], func(_, _ string, _ any) { values++ })
	switch {
	case containers > MaxContainers:
		return fmt.Errorf("its Pods have %d containers, and the limit is %d", containers, MaxContainers)
	case values > maxTemplateValues:
		return fmt.Errorf("its Pod template has more than the limit of %d fields and items", maxTemplateValues)
	default:
		return nil
	}
}

// isQuantity reports whether the types that we decode have a quantity at a key. The text alone cannot tell: 12e3456 may be a commit.
func isQuantity(parent, key string) bool {
	switch parent {
	case "limits", "requests", "overhead", "capacity", "allocatedResources", "resources", "hard", "used":
		return true
	case "min", "max", "default", "defaultRequest", "maxLimitRequestRatio": // Those of a LimitRange.
		return true
	default:
		return key == "sizeLimit" || key == "divisor" || key == "quantity"
	}
}

// findAbsurdQuantity returns PARENT.KEY, or "". Of several it returns the first by name, so that the answer is always the same.
func findAbsurdQuantity(tree any) (first string) {
	fields.Walk(tree, func(parent, key string, value any) {
		if quantity, isText := value.(string); isText && isQuantity(parent, key) && isAbsurd(quantity) {
			name := parent + "." + key
			first = min(cmp.Or(first, name), name)
		}
	})
	return first
}
