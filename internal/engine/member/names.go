package member

import (
	"cmp"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// maxNames bounds what is kept of one object.
const maxNames = 256

// Names are the words in a custom resource that may be the names of other objects, sorted.
type Names []string

var name = regexp.MustCompile(`[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?`)

// applicationLabel matches the labels that all the objects of an application have, and that so refer to none of them.
var applicationLabel = regexp.MustCompile(`^(app|k8s-app|release|app\.kubernetes\.io/.*)$`)

// namesIn reads the message of an object's verdict, and those values of its labels and its spec that are a single name.
func namesIn(obj *unstructured.Unstructured, message string) *Names {
	var values []string
	fields.Walk([]any{fields.Map(obj.Object).Child("metadata")["labels"], obj.Object["spec"]}, func(_, key string, value any) {
		word, _ := value.(string)
		isName := word != "" && len(word) <= validation.DNS1123SubdomainMaxLength && name.FindString(word) == word
		if isName && !applicationLabel.MatchString(key) {
			values = append(values, word)
		}
	})
	slices.Sort(values) // A map has no order.
	values = slices.Compact(values)
	names := Names(append(name.FindAllString(message, maxNames), values[:min(len(values), maxNames)]...))
	slices.Sort(names)
	return new(slices.Clip(slices.Compact(names)))
}

// Has is false for nil.
func (n *Names) Has(name string) bool {
	_, found := slices.BinarySearch(*cmp.Or(n, &Names{}), name)
	return found
}
