package preflight

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/redact"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// creators has the signs that something among the manifests will create an object that they do not hold.
type creators struct {
	// customWords are found in custom resources and annotations, and programWords are given to containers and roles.
	customWords, programWords sets.Set[string]
	// owners are the names of the custom resources whose controllers may create anything.
	owners sets.Set[string]
	// creatable has the resources that some role lets its holders create.
	creatable sets.Set[string]
	hasJob    bool
}

// Passive kinds only refer to other objects. The kinds of secretGroups make no more than a Secret that they name.
var (
	passiveGroups = []string{
		"gateway.networking.k8s.io", "networking.istio.io", "security.istio.io", "traefik.io", "route.openshift.io", "keda.sh",
		"autoscaling.k8s.io", "kpt.dev",
	}
	passiveKinds = []string{
		"ServiceMonitor", "PodMonitor", "PrometheusRule", "CiliumNetworkPolicy", "BackendConfig", "FrontendConfig", "ManagedCertificate",
	}
	secretGroups = []string{"cert-manager.io", "external-secrets.io", "bitnami.com", "secrets-store.csi.x-k8s.io"}
)

func newCreators() creators {
	empty := sets.New[string]
	return creators{customWords: empty(), programWords: empty(), owners: empty(), creatable: empty()}
}

// add takes ownership of obj.
func (c *creators) add(obj *unstructured.Unstructured) {
	root, kind := fields.Map(obj.Object), obj.GroupVersionKind()
	switch {
	case kind.Kind == "Service":
		// OpenShift makes the Secret that an annotation names.
		insertWords(c.customWords, root.Child("metadata")["annotations"])
	case kind.Group == rbacv1.GroupName:
		for _, rule := range root.List("rules") {
			if verbs := redact.Leaves(rule["verbs"]); slices.Contains(verbs, "create") || slices.Contains(verbs, "*") {
				c.creatable.Insert(redact.Leaves(rule["resources"])...)
			}
			insertWords(c.programWords, rule["resourceNames"])
		}
	case !apigroup.MayBeCustom(kind.Group), workload.RunsTemplate(obj):
		c.hasJob = c.hasJob || kind.Kind == "Job"
		c.addPrograms(workload.TemplatePart(obj))
	case slices.Contains(passiveGroups, kind.Group) || slices.Contains(passiveKinds, kind.Kind):
	case slices.Contains(secretGroups, kind.Group):
		spec := root.Child("spec")
		templateName := spec.Child("template").Child("metadata").Text("name")
		c.customWords.Insert(cmp.Or(spec.Text("secretName"), spec.Child("target").Text("name"), templateName, obj.GetName()))
	default:
		c.owners.Insert(obj.GetName())
		// What its Pods only read is not what its controller makes.
		for _, template := range workload.CustomTemplates(obj) {
			c.addPrograms(template)
			clear(template)
		}
		insertWords(c.customWords, root["spec"])
	}
}

func (c *creators) addPrograms(template fields.Map) {
	pod := template.Child("spec")
	for _, container := range slices.Concat(pod.List("initContainers"), pod.List("containers")) {
		insertWords(c.programWords, []any{container["command"], container["args"]})
		for _, env := range container.List("env") {
			insertWords(c.programWords, env["value"])
		}
	}
}

func insertWords(into sets.Set[string], tree any) {
	isSeparator := func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789-.", r) }
	for _, leaf := range redact.Leaves(tree) {
		for word := range strings.FieldsFuncSeq(leaf, isSeparator) {
			into.Insert(word)
		}
	}
}

// mayCreate reports whether a custom resource, a Job or a program that is told the name may create an object.
func (c *creators) mayCreate(key identity.GKNN) bool {
	// What a controller makes for an object has that object's name in its own.
	parts := strings.Split(key.Name[:min(len(key.Name), validation.DNS1123SubdomainMaxLength)], "-")
	for i := range parts {
		if c.owners.HasAny(strings.Join(parts[:i+1], "-"), strings.Join(parts[i:], "-"), strings.Join(parts[min(i, 1):i+1], "-")) {
			return true
		}
	}
	if key.Kind != wiring.SecretKind && key.Kind != wiring.ConfigMapKind {
		return false
	}
	if c.customWords.Has(key.Name) {
		return true
	}
	hasProgram := c.hasJob || c.programWords.Has(key.Name)
	return hasProgram && c.creatable.HasAny(strings.ToLower(key.Kind)+"s", "*")
}
