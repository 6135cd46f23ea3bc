package helm

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/redact"
)

const (
	// MaxRelease bounds what a release may inflate to, in bytes. Real releases reach about 7 MB.
	MaxRelease = 32 << 20
	// maxValues bounds the JSON values in a release's record. The largest charts have some thousands.
	maxValues = 200_000
	// smallRelease is the size up to which releases may be read concurrently.
	smallRelease = 64 << 10
)

var (
	errInflated      = fmt.Errorf("it inflates to more than the limit of %d MiB", MaxRelease>>20)
	errTooManyValues = fmt.Errorf("it has more than the limit of %d values and hooks", maxValues)
	errDamaged       = errors.New("it is damaged")
)

// readingLarge lets only one large release be read at a time, so that the per-release limits bound the process's memory.
var readingLarge sync.Mutex

// storedRelease is the part of what Helm stores that we read. Its values are read only to redact the description.
type storedRelease struct {
	Namespace string
	Info      struct {
		Status, Description string
		LastDeployed        storedTime `json:"last_deployed"`
	}
	Chart struct {
		Metadata struct{ Name, Version, AppVersion string }
		// Helm stores no subcharts, so only Lock shows that they have changed.
		Lock             struct{ Digest string }
		Templates, Files []storedFile
		Values           checksum
	}
	Config   checksum
	Manifest string
	Hooks    []storedHook
	// values holds the user's values and the chart's defaults. It is set only if the release has failed.
	values []string
}

// hasMoreThanManifest reports whether the chart does something although its manifest may be empty.
func (r *storedRelease) hasMoreThanManifest() bool {
	hasHook := slices.ContainsFunc(r.Hooks, func(h storedHook) bool { return h.Kind != "" && !h.isTest() })
	hasCRD := slices.ContainsFunc(r.Chart.Files, func(file storedFile) bool { return strings.HasPrefix(file.Name, "crds/") })
	return hasHook || hasCRD
}

type storedFile struct {
	Name string
	Data checksum
}

// checksum stands for a JSON value that is only compared.
type checksum uint32

// UnmarshalJSON implements json.Unmarshaler.
func (c *checksum) UnmarshalJSON(encoded []byte) error {
	*c = checksum(crc32.ChecksumIEEE(encoded))
	return nil
}

type storedHook struct {
	Kind, Manifest string
	Events         []string
	DeletePolicies []string `json:"delete_policies"`
	LastRun        struct {
		Phase       string
		StartedAt   storedTime `json:"started_at"`
		CompletedAt storedTime `json:"completed_at"`
	} `json:"last_run"`
}

// storedTime is text, because Helm 3 writes a zero time as "".
type storedTime string

// time is truncated, as the times in objects are.
func (t storedTime) time() time.Time {
	at, _ := time.Parse(time.RFC3339, string(t))
	return at.Truncate(time.Second).UTC()
}

// withStoredRelease decodes a Secret or a ConfigMap. Its errors never say what was read, which may be secret.
func withStoredRelease(obj *unstructured.Unstructured, use func(*storedRelease) error) error {
	inflater, err := inflate(obj)
	if err != nil {
		return errors.New("it is not what Helm writes")
	}
	// Inflating twice is cheaper than growing a buffer, and takes no memory for a release that is too large.
	size, err := io.Copy(io.Discard, io.LimitReader(inflater, MaxRelease+1))
	switch {
	case size > MaxRelease:
		return errInflated
	case err != nil:
		return errDamaged
	case size > smallRelease:
		readingLarge.Lock()
		defer readingLarge.Unlock()
	}
	inflated := make([]byte, size)
	inflater, _ = inflate(obj) // The same call succeeded above.
	_, _ = io.ReadFull(inflater, inflated)
	r, err := decode(inflated)
	if err != nil {
		return err
	}
	return use(r)
}

func inflate(obj *unstructured.Unstructured) (io.Reader, error) {
	var in io.Reader = strings.NewReader(fields.Map(obj.Object).Child("data").Text("release"))
	if obj.GetKind() == "Secret" {
		in = base64.NewDecoder(base64.StdEncoding, in)
	}
	return gzip.NewReader(base64.NewDecoder(base64.StdEncoding, in))
}

func decode(inflated []byte) (*storedRelease, error) {
	r := &storedRelease{}
	if countValues(inflated) > maxValues {
		return nil, errTooManyValues
	}
	if json.Unmarshal(inflated, r) != nil {
		return nil, errDamaged
	}
	if r.Info.Status == "failed" {
		var given struct {
			Config any `json:"config"`
			Chart  struct {
				Values any `json:"values"`
			} `json:"chart"`
		}
		if utiljson.Unmarshal(inflated, &given) != nil {
			return nil, errDamaged
		}
		r.values = redact.Leaves([]any{given.Config, given.Chart.Values})
	}
	return r, nil
}

// countValues counts the items of all lists and maps in JSON, or a few more.
func countValues(encoded []byte) (count int) {
	inString := false
	for i := 0; i < len(encoded); i++ {
		switch encoded[i] {
		case '\\':
			i++
		case '"':
			inString = !inString
		case ',', '[', '{':
			if !inString {
				count++
			}
		}
	}
	return count
}
