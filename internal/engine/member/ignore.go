package member

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// ToolSet is a set of the tools that have their own annotation for skipping or keeping an object.
type ToolSet uint8

// The tools.
const (
	Flux ToolSet = 1 << iota
	ArgoCD
	Helm
)

func skippedBy(annotations map[string]string) (tools ToolSet) {
	const flux = "kustomize.toolkit.fluxcd.io/"
	if strings.EqualFold(annotations[flux+"reconcile"], "disabled") || strings.EqualFold(annotations[flux+"ssa"], "ignore") {
		tools |= Flux
	}
	if annotations["argocd.argoproj.io/ignore-healthcheck"] == "true" {
		tools |= ArgoCD
	}
	return tools
}

// KeptBy returns the tools that leave an object behind when they delete its application.
func KeptBy(obj metav1.Object) (tools ToolSet) {
	const prune = "kustomize.toolkit.fluxcd.io/prune"
	annotations := obj.GetAnnotations()
	if strings.EqualFold(cmp.Or(annotations[prune], obj.GetLabels()[prune]), "disabled") || skippedBy(annotations)&Flux != 0 {
		tools |= Flux
	}
	if annotations["helm.sh/resource-policy"] == "keep" {
		tools |= Helm | ArgoCD
	}
	if strings.Contains(annotations["argocd.argoproj.io/sync-options"], "Delete=false") {
		tools |= ArgoCD
	}
	return tools
}

// FormatRefs writes members as a group's annotation lists them: [NAMESPACE/]KIND[.GROUP]/NAME, with commas.
func FormatRefs(refs []v1alpha1.ObjectRef) string {
	items := make([]string, len(refs))
	for i, ref := range refs {
		items[i] = text.Join("/", ref.Namespace, text.Join(".", ref.Kind, ref.Group), ref.Name)
	}
	return strings.Join(items, ", ")
}

// IgnoreKeys returns, in lower case, every way to write the member in the list that FormatRefs describes.
func (m *Member) IgnoreKeys(groupNamespace string) []string {
	var all []string
	for _, kind := range []string{m.Key.Kind, m.Key.GroupKind.String()} {
		short := strings.ToLower(kind + "/" + m.Key.Name)
		// A manifest may give a cluster-scoped object a namespace, and that is mostly the group's.
		all = append(all, cmp.Or(m.Key.Namespace, groupNamespace)+"/"+short)
		if m.Key.Namespace == "" || m.Key.Namespace == groupNamespace {
			all = append(all, short)
		}
	}
	return all
}
