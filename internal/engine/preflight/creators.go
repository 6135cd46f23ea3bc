package preflight

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
	// owners are the names of the custom resources whose controllers may create anything. brands are their kinds and API groups.
	owners, brands sets.Set[string]
	// creatable has the resources that some role lets its holders create.
	creatable  sets.Set[string]
	labelsPods bool
	// claimPrefixes begin the names of the claims that StatefulSets make of their templates.
	claimPrefixes sets.Set[string]
	// workloads counts them, needing counts those that cannot start without an object, and namespaces has where they run.
	workloads  int
	needing    map[identity.GKNN]int
	namespaces sets.Set[string]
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

func newCreators() *creators {
	empty := sets.New[string]
	return &creators{
		customWords: empty(), programWords: empty(), owners: empty(), brands: empty(), creatable: empty(), claimPrefixes: empty(),
		needing: map[identity.GKNN]int{}, namespaces: empty(),
	}
}

// add takes ownership of obj, which is o decoded.
func (c *creators) add(o *Object, obj *unstructured.Unstructured) {
	root, kind := fields.Map(obj.Object), obj.GroupVersionKind()
	switch {
	case kind.Kind == "Service":
		// OpenShift makes the Secret that an annotation names.
		insertWords(c.customWords, root.Child("metadata")["annotations"])
	case kind.Group == rbacv1.GroupName:
		c.addRights(root)
	case !apigroup.MayBeCustom(kind.Group), workload.RunsTemplate(obj):
		c.addWorkload(o, root.Child("spec"))
		c.addPrograms(workload.TemplatePart(obj))
	case slices.Contains(passiveGroups, kind.Group) || slices.Contains(passiveKinds, kind.Kind):
	case slices.Contains(secretGroups, kind.Group):
		spec := root.Child("spec")
		templateName := spec.Child("template").Child("metadata").Text("name")
		c.customWords.Insert(cmp.Or(spec.Text("secretName"), spec.Child("target").Text("name"), templateName, obj.GetName()))
	default:
		c.owners.Insert(obj.GetName())
		c.addBrands(kind)
		c.namespaces.Insert(o.Key.Namespace)
		// What its Pods only read is not what its controller makes.
		for _, template := range workload.CustomTemplates(obj) {
			c.addPrograms(template)
			clear(template)
		}
		insertWords(c.customWords, root["spec"])
	}
}

// addBrands leaves out the end of a domain, and the words that any label may have.
func (c *creators) addBrands(kind schema.GroupVersionKind) {
	words := strings.Split(kind.Group, ".")
	c.brands.Insert(words[:len(words)-1]...).Insert(strings.ToLower(kind.Kind))
	c.brands.Delete("app", "apps", "kubernetes", "k8s", "name", "instance", "component", "service", "role")
}

// addRights reads a role, or a binding to one of Kubernetes' own roles that may write.
func (c *creators) addRights(root fields.Map) {
	if slices.Contains([]string{"cluster-admin", "admin", "edit"}, root.Child("roleRef").Text("name")) {
		c.creatable.Insert("*")
		c.labelsPods = true
	}
	for _, rule := range root.List("rules") {
		verbs, resources := sets.New(redact.Leaves(rule["verbs"])...), sets.New(redact.Leaves(rule["resources"])...)
		if verbs.HasAny("create", "*") {
			c.creatable.Insert(resources.UnsortedList()...)
		}
		if verbs.HasAny("patch", "update", "*") && resources.HasAny("pods", "*") {
			c.labelsPods = true
		}
		insertWords(c.programWords, rule["resourceNames"])
	}
}

func (c *creators) addWorkload(o *Object, spec fields.Map) {
	if o.Template() == nil {
		return
	}
	c.workloads++
	c.namespaces.Insert(o.Key.Namespace)
	needed := sets.New[identity.GKNN]()
	for _, need := range o.Template().Needs {
		if !need.Optional {
			needed.Insert(coreKey(need.Kind, o.Key.Namespace, need.Name))
		}
	}
	for key := range needed {
		c.needing[key]++
	}
	for _, claim := range spec.List("volumeClaimTemplates") {
		c.claimPrefixes.Insert(o.claimPrefix(claim))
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

// isToldToCreate reports whether a custom resource, a StatefulSet or a program has the name of an object that it may create.
func (c *creators) isToldToCreate(key identity.GKNN) bool {
	switch key.Kind {
	case wiring.ClaimKind:
		return c.claimPrefixes.Has(strings.TrimRight(key.Name, "0123456789"))
	case wiring.SecretKind, wiring.ConfigMapKind:
		return c.customWords.Has(key.Name) || (c.programWords.Has(key.Name) && c.hasRightToCreate(key))
	default:
		return false
	}
}

// couldCreate reports whether a program that runs without an object has the right to create it, or a custom resource is likely to.
func (c *creators) couldCreate(key identity.GKNN) bool {
	switch key.Kind {
	case wiring.SecretKind, wiring.ConfigMapKind:
		return c.hasRightToCreate(key) && c.workloads > c.needing[key]
	case wiring.ServiceKind:
		return c.customWords.Has(key.Name) || c.hasBrandIn(key.Name)
	default:
		return false
	}
}

// couldRunPods reports whether a selector has the name, the kind or the API group of a custom resource, or only values from its spec.
func (c *creators) couldRunPods(selector []string) bool {
	isInSpec := len(c.owners) > 0
	for _, pair := range selector {
		_, value, _ := strings.Cut(pair, "=")
		if c.hasOwnerIn(value) || c.hasBrandIn(pair) {
			return true
		}
		isInSpec = isInSpec && c.customWords.Has(value)
	}
	return isInSpec
}

func (c *creators) hasRightToCreate(key identity.GKNN) bool {
	return c.creatable.HasAny(strings.ToLower(key.Kind)+"s", "*")
}

// hasOwnerIn finds a custom resource's name in that of something that its controller has made.
func (c *creators) hasOwnerIn(name string) bool {
	parts := strings.Split(name[:min(len(name), validation.DNS1123SubdomainMaxLength)], "-")
	for i := range parts {
		if c.owners.HasAny(strings.Join(parts[:i+1], "-"), strings.Join(parts[i:], "-"), strings.Join(parts[min(i, 1):i+1], "-")) {
			return true
		}
	}
	return false
}

func (c *creators) hasBrandIn(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-./=", r) })
	return c.brands.HasAny(words...)
}
