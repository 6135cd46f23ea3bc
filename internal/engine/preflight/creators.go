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

// creators has the signs that something among the manifests will create an object that they do not hold. Its zero value is ready to use.
type creators struct {
	// named has the words of custom resources and annotations, and passed those that containers and roles are given.
	named, passed sets.Set[string]
	// owners are the names of the custom resources whose controllers may create anything.
	owners sets.Set[string]
	// creatable has the resources that some role lets its holders create.
	creatable sets.Set[string]
	hasJob    bool
}

// passiveGroups have only kinds that refer to other objects, and secretGroups only kinds that make no more than a Secret that they name.
var (
	passiveGroups = []string{"gateway.networking.k8s.io", "networking.istio.io", "security.istio.io", "traefik.io", "route.openshift.io", "keda.sh", "autoscaling.k8s.io", "kpt.dev"}
	passiveKinds  = []string{"ServiceMonitor", "PodMonitor", "PrometheusRule", "CiliumNetworkPolicy", "BackendConfig", "FrontendConfig", "ManagedCertificate"}
	secretGroups  = []string{"cert-manager.io", "external-secrets.io", "bitnami.com", "secrets-store.csi.x-k8s.io"}
)

func (c *creators) add(obj *unstructured.Unstructured) {
	if c.named == nil {
		c.named, c.passed, c.owners, c.creatable = sets.New[string](), sets.New[string](), sets.New[string](), sets.New[string]()
	}
	root, kind := fields.Map(obj.Object), obj.GroupVersionKind()
	switch {
	case kind.Kind == "Service":
		// OpenShift makes the Secret that one of these names.
		insertWords(c.named, root.Child("metadata")["annotations"])
	case kind.Group == rbacv1.GroupName:
		for _, rule := range root.List("rules") {
			if verbs := redact.Leaves(rule["verbs"]); slices.Contains(verbs, "create") || slices.Contains(verbs, "*") {
				c.creatable.Insert(redact.Leaves(rule["resources"])...)
			}
			insertWords(c.passed, rule["resourceNames"])
		}
	case !apigroup.MayBeCustom(kind.Group):
		c.hasJob = c.hasJob || kind.Kind == "Job"
		pod := workload.TemplatePart(obj).Child("spec")
		for _, container := range slices.Concat(pod.List("initContainers"), pod.List("containers")) {
			insertWords(c.passed, []any{container["command"], container["args"]})
			for _, env := range container.List("env") {
				insertWords(c.passed, env["value"])
			}
		}
	case slices.Contains(passiveGroups, kind.Group) || slices.Contains(passiveKinds, kind.Kind):
	case slices.Contains(secretGroups, kind.Group):
		spec := root.Child("spec")
		c.named.Insert(cmp.Or(spec.Text("secretName"), spec.Child("target").Text("name"), spec.Child("template").Child("metadata").Text("name"), obj.GetName()))
	default:
		c.owners.Insert(obj.GetName())
		insertWords(c.named, root["spec"])
	}
}

func insertWords(into sets.Set[string], tree any) {
	for _, leaf := range redact.Leaves(tree) {
		for word := range strings.FieldsFuncSeq(leaf, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '.' }) {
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
	return c.named.Has(key.Name) || c.creatable.HasAny(strings.ToLower(key.Kind)+"s", "*") && (c.hasJob || c.passed.Has(key.Name))
}
