package workload

import (
	"cmp"
	"regexp"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/limits"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// maxTemplates bounds the Pod templates that are read of one custom resource.
const maxTemplates = 8

// TemplatePart returns the part of an object that is its Pod template, or nil.
func TemplatePart(obj *unstructured.Unstructured) fields.Map {
	if find := kinds[obj.GroupVersionKind().GroupKind().String()].template; find != nil {
		return find(obj.Object)
	}
	return fields.Map(obj.Object).Child("spec").Child("template")
}

// HasTemplate reports whether Of finds anything of an object's Pods.
func HasTemplate(obj *unstructured.Unstructured) bool {
	return TemplatePart(obj) != nil || len(CustomTemplates(obj)) > 0
}

// CustomTemplates returns the Pod templates of a custom resource, wherever its spec has them.
func CustomTemplates(obj *unstructured.Unstructured) (found []fields.Map) {
	if !apigroup.MayBeCustom(obj.GroupVersionKind().Group) {
		return nil
	}
	var search func(fields.Map)
	search = func(part fields.Map) {
		for _, key := range part.Keys() {
			if !leadsToTemplate.MatchString(key) {
				continue
			}
			for _, child := range append(part.List(key), part.Child(key)) {
				switch {
				case child["kind"] != nil, len(found) == maxTemplates: // A whole manifest may be meant for another namespace or cluster.
				case key != "spec" && hasContainers(child):
					found = append(found, child)
				default:
					search(child)
				}
			}
		}
	}
	search(fields.Map(obj.Object).Child("spec"))
	return found
}

// leadsToTemplate matches the likes of headGroupSpec and replicatedJobs, and leaves out the patterns in a policy.
var leadsToTemplate = regexp.MustCompile(`(?i)template|spec|job`)

func hasContainers(template fields.Map) bool {
	return len(template.Child("spec").List("containers")) > 0
}

// RunsTemplate reports whether an object's Pods are its template as it is written. A custom resource's are if it has a selector for
// them, as a Rollout does. Any other controller may do anything with a template.
func RunsTemplate(obj *unstructured.Unstructured) bool {
	template := TemplatePart(obj)
	isLikeDeployment := fields.Map(obj.Object).Child("spec")["selector"] != nil && len(template.Child("metadata").Child("labels")) > 0
	return LifetimeOf(obj.GroupVersionKind().GroupKind()) != Unknown || (isLikeDeployment && hasContainers(template))
}

// ContainersOf is Spec.Containers.
func ContainersOf(obj *unstructured.Unstructured) (names string) {
	for _, c := range TemplatePart(obj).Child("spec").List("containers") {
		names += c.Text("name") + " "
	}
	return unique.Make(names).Value()
}

// CheckLimits returns an error for an object that must not be decoded in any way.
func CheckLimits(obj *unstructured.Unstructured) error { return limits.Check(obj, TemplatePart(obj)) }

// templateOf returns nil if an object has no template that can be read.
func templateOf(obj *unstructured.Unstructured, isAsWritten bool) (template *wiring.Template) {
	if part := TemplatePart(obj); part != nil && limits.IsDecoded(obj.GroupVersionKind().Group, part) {
		if typed := decodeTemplate(part); typed != nil {
			template = wiring.TemplateOf(typed, isAsWritten)
		}
	}
	for _, part := range CustomTemplates(obj) {
		if isAsWritten || limits.CheckTemplate(part) != nil {
			continue
		}
		if typed := decodeTemplate(part); typed != nil {
			template = cmp.Or(template, &wiring.Template{})
			template.Needs = append(template.Needs, wiring.NeedsOf(&typed.Spec, "")...)
		}
	}
	if template != nil {
		// Each claim replaces the volume of its name.
		replaced := sets.New[string]()
		for _, claim := range fields.Map(obj.Object).Child("spec").List("volumeClaimTemplates") {
			replaced.Insert(claim.Child("metadata").Text("name"))
		}
		template.Needs = slices.DeleteFunc(template.Needs, func(n wiring.Need) bool { return n.Volume != "" && replaced.Has(n.Volume) })
	}
	return template
}

func decodeTemplate(part fields.Map) *corev1.PodTemplateSpec {
	typed := &corev1.PodTemplateSpec{}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(part, typed) != nil {
		return nil
	}
	return typed
}
