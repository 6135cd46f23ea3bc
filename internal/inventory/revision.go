package inventory

import (
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
)

// MaxRelease bounds what a release may inflate to, in bytes. Real ones reach about 7 MB.
const MaxRelease = 32 << 20

// Revision is what the labels of a Secret or a ConfigMap say of the revision that it stores.
type Revision struct {
	Namespace, Object string
	// Version is the object's resource version.
	Version string
	Release string
	Number  int
	Status  string
}

// GetNamespace returns the object's namespace.
func (r Revision) GetNamespace() string { return r.Namespace }

// GetName returns the object's name.
func (r Revision) GetName() string { return r.Object }

// HelmSelector selects the objects that store a release, or all releases for "".
func HelmSelector(release string) string {
	if release == "" {
		return "owner=helm"
	}
	return "owner=helm,name=" + release
}

// RevisionOf reads an object that HelmSelector has selected.
func RevisionOf(obj metav1.Object) Revision {
	labels := obj.GetLabels()
	number, _ := strconv.Atoi(labels["version"]) // One with none is the oldest.
	return Revision{Namespace: obj.GetNamespace(), Object: obj.GetName(), Version: obj.GetResourceVersion(), Release: labels["name"], Number: number, Status: labels["status"]}
}

// History is a release's revisions, newest first.
type History []Revision

// NewHistory sorts revisions by their number, since as text 10 comes before 9.
func NewHistory(revisions []Revision) History {
	return slices.SortedFunc(slices.Values(revisions), func(a, b Revision) int { return cmp.Compare(b.Number, a.Number) })
}

// Inventory reads the one or two revisions that say what runs now. The history must not be empty.
func (h History) Inventory(read func(Revision) (*Release, error)) (*Inventory, error) {
	newest, err := read(h[0])
	if err != nil {
		return nil, err
	}
	applied := newest
	if newest.appliedNothing {
		applied = &Release{}
		if at := slices.IndexFunc(h[1:], func(r Revision) bool { return r.Status == "deployed" }); at >= 0 {
			if applied, err = read(h[at+1]); err != nil {
				return nil, err
			}
		}
	}
	return newest.inventory(h, applied), nil
}

// stored is the part of Helm's record that we read. Its values are only there to be taken out of a description.
type stored struct {
	Namespace string
	Info      struct{ Status, Description string }
	Chart     struct {
		Metadata struct{ Name, Version string }
		Values   json.RawMessage
	}
	Config   json.RawMessage
	Manifest string
	Hooks    []struct {
		Manifest string
		Events   []string
		LastRun  struct {
			Phase string
			// Helm 3 writes a zero time as "".
			CompletedAt string `json:"completed_at"`
		} `json:"last_run"`
	}
}

// values returns those that were given, and the chart's own.
func (s stored) values() (values []string) {
	for _, raw := range []json.RawMessage{s.Config, s.Chart.Values} {
		var tree map[string]any
		_ = utiljson.Unmarshal(raw, &tree) // Either may be absent.
		values = append(values, leaves(tree)...)
	}
	return values
}

var errInflated = fmt.Errorf("it inflates to more than the limit of %d MiB", MaxRelease>>20)

// decode never says what it has read, since a release holds the values of Secrets.
func decode(obj *unstructured.Unstructured) (release stored, err error) {
	var in io.Reader = strings.NewReader(node.Node(obj.Object).Child("data").Text("release"))
	if obj.GetKind() == "Secret" {
		in = base64.NewDecoder(base64.StdEncoding, in)
	}
	inflater, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, in))
	if err != nil {
		return release, errors.New("it is not what Helm writes")
	}
	inflated, err := io.ReadAll(io.LimitReader(inflater, MaxRelease+1))
	switch {
	case len(inflated) > MaxRelease:
		return release, errInflated
	case err != nil || json.Unmarshal(inflated, &release) != nil:
		return stored{}, errors.New("it is damaged")
	default:
		return release, nil
	}
}
