package helm

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
)

// Parsing takes hundreds of bytes and some microseconds for each item of a list or a map, and
// a small Secret can inflate to millions. These bound the items of one object, and of a release.
const maxObjectItems, maxReleaseItems = 50_000, 500_000

// maxMembers, and maxNames in bytes, are about twice what a group can hold.
const maxMembers, maxNames = 20_000, 2 << 20

var (
	errLongNames = fmt.Errorf("the names of its objects are over the limit of %d MiB in all", maxNames>>20)
	errTooMany   = fmt.Errorf("it lists more than the limit of %d objects", maxMembers)
	errTooDense  = fmt.Errorf("its manifests have more than the limit of %d fields in one object, or of %d in all",
		maxObjectItems, maxReleaseItems)
)

// skimmer reads the objects in a release's manifests, and of each only the fields that we use.
type skimmer struct {
	namespace string
	// withSecrets reads what Secrets hold too, and withSpecs the specs that have a selector or a Pod template.
	withSecrets, withSpecs bool

	reader document.Reader
	// objects, nameBytes and items count towards the limits.
	objects, nameBytes, items int
	// document is the text of the object that is being visited.
	document string
	// lastDigest is the digest of document, once it is known. A List has many objects in one document.
	lastDigest *uint32
}

// each leaves out the objects with generateName, which nobody can look up.
func (s *skimmer) each(manifest string, visit func(*document.Object) error) error {
	named := func(o *document.Object) error {
		s.objects++
		if s.objects > maxMembers {
			return errTooMany
		}
		if o.GetName() == "" && o.GetGenerateName() != "" {
			return nil
		}
		o.SetNamespace(cmp.Or(o.GetNamespace(), s.namespace))
		if o.CheckNames() != nil {
			return fmt.Errorf("it has an object that cannot exist: %w", document.ErrLongName)
		}
		ref := o.Ref()
		s.nameBytes += len(ref.Group) + len(ref.Kind) + len(ref.Namespace) + len(ref.Name)
		if s.nameBytes > maxNames {
			return errLongNames
		}
		return visit(o)
	}
	for manifest != "" {
		end := len(manifest)
		if separator := strings.Index(manifest, "\n---"); separator >= 0 {
			end = separator + 1
		}
		s.document, s.lastDigest = manifest[:end], nil
		err := s.read(s.document, named)
		if isTooLarge(err) {
			return err
		} else if err != nil {
			return errors.New("its manifest cannot be read") // A parser's own error may quote a value.
		}
		manifest = manifest[end:]
	}
	return nil
}

func (s *skimmer) read(text string, visit func(*document.Object) error) error {
	documents, err := s.parse(s.skim(text))
	if err != nil && !isTooLarge(err) {
		// The remaining text may refer to an anchor in a part that was cut.
		documents, err = s.parse(text)
	}
	for _, d := range documents {
		if err == nil {
			err = d.Each(visit)
		}
	}
	return err
}

// comparedKind matches the kinds whose spec is compared with the live object's. Another kind's spec, such as a CRD's, may be huge.
var comparedKind = regexp.MustCompile(`\b(Deployment|StatefulSet|DaemonSet|ReplicaSet|ReplicationController|Rollout|Pod|Service)\b`)

// skim cuts a document down to the top-level fields that we use, if each of them starts a line.
func (s *skimmer) skim(text string) string {
	used := []string{"apiVersion", "kind", "metadata", "items", "spec", "data", "stringData"}
	sections := map[string]string{}
	key, start, end := "", 0, 0
	for line := range strings.Lines(text) {
		if !strings.ContainsRune(" \t\r\n#-", rune(line[0])) {
			key, _, _ = strings.Cut(line, ":")
			key, start = strings.Trim(key, `"' `), end
		}
		end += len(line)
		if slices.Contains(used, key) {
			sections[key] = text[start:end]
		}
	}
	kind := sections["kind"]
	if sections["apiVersion"] == "" || kind == "" {
		return text
	}
	kept := []string{sections["apiVersion"], kind, sections["metadata"], sections["items"]}
	switch {
	case strings.Contains(kind, "Job"), s.withSpecs && comparedKind.MatchString(kind):
		kept = append(kept, sections["spec"])
	case s.withSecrets && strings.Contains(kind, "Secret"):
		kept = append(kept, sections["data"], sections["stringData"])
	}
	return strings.Join(kept, "\n")
}

func (s *skimmer) parse(text string) (documents []document.Document, _ error) {
	// Each item follows one of these. Setting a parser up costs about as much as five.
	items := 5
	for _, mark := range []string{"\n", "\r", "\u0085", "\u2028", "\u2029", ",", "[", "{", "- ", "? "} {
		items += strings.Count(text, mark)
	}
	s.items += items
	if items > maxObjectItems || s.items > maxReleaseItems || len(text) > document.MaxObject {
		return nil, errTooDense
	}
	for d, err := range s.reader.Documents("", strings.NewReader(text)) {
		if err != nil {
			return nil, err
		}
		documents = append(documents, d)
	}
	return documents, nil
}

func isTooLarge(err error) bool {
	limits := []error{errLongNames, document.ErrLongName, errTooMany, errTooDense, errInflated, errTooManyValues}
	return slices.ContainsFunc(limits, func(limit error) bool { return errors.Is(err, limit) })
}
