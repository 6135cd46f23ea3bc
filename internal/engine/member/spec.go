package member

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unique"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/change"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// Spec is the part of an object that shows whether its manifest was applied. Defaults,
// webhooks and other controllers change most other fields, so those prove nothing.
type Spec struct {
	selector []string
	// fixedSelector is set if the selector is immutable.
	fixedSelector bool
	containers    []container
	// template is set only for the manifest of a workload that has revisions.
	template change.Fingerprint
}

type container struct{ name, image string }

// SpecOf returns nil for an object with no selector and no containers.
func SpecOf(obj *unstructured.Unstructured) *Spec {
	var s Spec
	spec := fields.Map(obj.Object).Child("spec")
	pod := workload.TemplatePart(obj).Child("spec")
	switch kind := obj.GroupVersionKind().GroupKind(); {
	case kind.Group == "apps":
		s.selector, s.fixedSelector = wiring.LabelPairs(spec.Child("selector").Child("matchLabels").Strings()), true
		for _, term := range spec.Child("selector").List("matchExpressions") {
			values, _, _ := unstructured.NestedStringSlice(term, "values")
			s.selector = append(s.selector, fmt.Sprint(term.Text("key"), " ", term.Text("operator"), " ", values))
		}
	case kind.String() == "Service":
		s.selector = wiring.LabelPairs(spec.Child("selector").Strings())
	}
	for _, c := range slices.Concat(pod.List("initContainers"), pod.List("containers")) {
		s.containers = append(s.containers, container{unique.Make(c.Text("name")).Value(), unique.Make(c.Text("image")).Value()})
	}
	if len(s.selector) == 0 && len(s.containers) == 0 {
		return nil
	}
	return &s
}

// SpecOfManifest is SpecOf for an object that has yet to be applied.
func SpecOfManifest(obj *unstructured.Unstructured) *Spec {
	s := SpecOf(obj)
	if kind := obj.GroupVersionKind(); s != nil && kind.Group == "apps" && kind.Kind != "ReplicaSet" {
		s.template = change.FingerprintOf(workload.TemplatePart(obj))
	}
	return s
}

// Template returns nil unless s is of the manifest of a Deployment, a StatefulSet or a DaemonSet.
func (s *Spec) Template() change.Fingerprint {
	if s == nil {
		return nil
	}
	return s.template
}

// WithSpecOf adds an object's Spec to its state.
func (s State) WithSpecOf(obj *unstructured.Unstructured) State {
	if spec := SpecOf(obj); spec != nil {
		facts := *cmp.Or(s.Facts, &Facts{})
		facts.Spec, s.Facts = spec, &facts
	}
	return s
}

// Diff describes how a live object differs from s, the spec of its manifest. It returns "" if it does not.
func (s *Spec) Diff(live *Spec) string {
	if s == nil {
		return ""
	}
	live = cmp.Or(live, &Spec{})
	lacks := func(term string) bool { return !slices.Contains(live.selector, term) && !isPlaceholder(term) }
	hasOtherTerms := s.fixedSelector && len(s.selector) > 0 && len(s.selector) != len(live.selector)
	if hasOtherTerms || slices.ContainsFunc(s.selector, lacks) {
		return fmt.Sprintf("its selector is %q, but the manifest has %q", strings.Join(live.selector, ","), strings.Join(s.selector, ","))
	}
	for _, asked := range s.containers {
		at := slices.IndexFunc(live.containers, func(c container) bool { return c.name == asked.name })
		switch {
		case asked.name == "" && at < 0, isPlaceholder(asked.name): // Some controllers name it themselves.
		case at < 0:
			return "it has no container " + asked.name + ", which the manifest has"
		case !isPlaceholder(asked.image) && !parseImage(live.containers[at].image).mayBe(parseImage(asked.image)):
			return fmt.Sprintf("container %s has the image %s, but the manifest has %s", asked.name, live.containers[at].image, asked.image)
		}
	}
	return ""
}

// isPlaceholder matches a value that envsubst, Flux, ko or an OpenShift trigger fills in.
func isPlaceholder(value string) bool {
	return strings.TrimSpace(value) == "" || strings.Contains(value, "$") || strings.Contains(value, "://")
}

type image struct{ registry, repository, tag, digest string }

func parseImage(reference string) (i image) {
	i.repository, i.digest, _ = strings.Cut(reference, "@")
	if colon := strings.LastIndex(i.repository, ":"); colon > strings.LastIndex(i.repository, "/") {
		i.repository, i.tag = i.repository[:colon], i.repository[colon+1:]
	}
	host, rest, hasPath := strings.Cut(i.repository, "/")
	if isRegistry := strings.ContainsAny(host, ".:") || host == "localhost"; hasPath && isRegistry {
		i.registry, i.repository = host, rest
	}
	return i
}

// mayBe allows for webhooks that move an image to a mirror, or pin its tag to a digest.
func (i image) mayBe(asked image) bool {
	moved := i.registry != asked.registry && path.Base(i.repository) == path.Base(asked.repository)
	switch {
	case !moved && !strings.HasSuffix("/"+i.repository, "/"+asked.repository):
		return false
	case asked.digest != "":
		return i.digest == asked.digest
	default:
		isPinned := i.tag == "" && i.digest != ""
		return isPinned || cmp.Or(i.tag, "latest") == cmp.Or(asked.tag, "latest")
	}
}
