package live

import (
	"context"
	"errors"
	"sync"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/preflight"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

var dryRunAll = []string{metav1.DryRunAll}

// dryRunner asks the API server what it would make of each object, and of its Pod.
type dryRunner struct {
	*Cluster
	manifests *preflight.Manifests
	// denials has the error for each dryRunScope in which the user may not write, so that the server is not asked again.
	denials sync.Map
}

type dryRunScope struct {
	resource  schema.GroupVersionResource
	namespace string
}

func (r *dryRunner) dryRun(ctx context.Context, o *preflight.Object) *preflight.DryRun {
	scope := dryRunScope{o.Resource, o.Key.Namespace}
	if denial, isDenied := r.denials.Load(scope); isDenied {
		return &preflight.DryRun{Err: denial.(error)}
	}
	result, resource := &preflight.DryRun{}, r.clients.Dynamic.Resource(o.Resource)
	asWritten := attempt{resource.Namespace(o.Key.Namespace), r.asApplied(o), o.Previous, o.Replaced, o.IsHook()}
	applied, err := r.tryApply(ctx, asWritten, result)
	if isNamespaceMissing(err) {
		elsewhere := attempt{resource.Namespace(metav1.NamespaceDefault), r.asApplied(o), nil, true, o.IsHook()}
		elsewhere.obj.SetNamespace(metav1.NamespaceDefault)
		_, result.Err = r.tryApply(ctx, elsewhere, result)
		result.NoNamespace = true
		return result
	}
	result.Err = err
	// A role can be refused for its own rules.
	if preflight.IsNotAllowed(err) && o.Key.Group != rbacv1.GroupName {
		r.denials.Store(scope, err)
	}
	if applied != nil {
		_, status := fields.SpecAndStatus(applied.Object)
		result.Exists = applied.GetResourceVersion() != ""
		result.Changed = applied.GetGeneration() > status.Count("observedGeneration")
		result.Surges = result.Changed && workload.WithoutTemplate(applied).Spec().StartsFirst
	}
	if applied != nil && o.Key.Kind == wiring.NamespaceKind {
		result.Metadata = &metav1.ObjectMeta{Labels: applied.GetLabels(), Annotations: applied.GetAnnotations()}
	}
	isExistingPod := o.Key.Kind == workload.PodKind && result.Exists
	if pod, _ := o.Pod(); pod != nil && err == nil && !isExistingPod {
		result.Pod, result.PodErr = r.tryPod(ctx, pod)
	}
	return result
}

// asApplied adds the marks that Helm puts on the objects of a release, which a policy may ask for.
func (r *dryRunner) asApplied(o *preflight.Object) *unstructured.Unstructured {
	obj := o.Decode()
	if release := r.manifests.Release; release != nil && !o.IsHook() {
		helm.Mark(obj, release.Namespace, release.Name)
	}
	return obj
}

func isNamespaceMissing(err error) bool {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || !apierrors.IsNotFound(err) {
		return false
	}
	return status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces"
}

// tryPod leaves out a ServiceAccount that is missing, which another check reports, and a class that the manifests create.
func (r *dryRunner) tryPod(ctx context.Context, pod *corev1.Pod) (*corev1.Pod, error) {
	for {
		admitted := &corev1.Pod{}
		err := r.clients.Core.Post().Namespace(pod.Namespace).Resource("pods").Param("dryRun", metav1.DryRunAll).
			Body(pod).Do(ctx).Into(admitted)
		if err == nil {
			return admitted, nil
		}
		kind, name := check.Missing(err.Error())
		missing := identity.GKNN{GroupKind: schema.ParseGroupKind(kind), Name: name}
		spec := &pod.Spec
		switch {
		case missing.Kind == wiring.ServiceAccountKind && spec.ServiceAccountName+spec.DeprecatedServiceAccount != "":
			spec.ServiceAccountName, spec.DeprecatedServiceAccount = "", ""
		case missing.Kind == "PriorityClass" && spec.PriorityClassName != "" && r.manifests.Has(missing):
			spec.PriorityClassName = ""
		case missing.Kind == "RuntimeClass" && spec.RuntimeClassName != nil && r.manifests.Has(missing):
			spec.RuntimeClassName = nil
		default:
			return nil, err
		}
	}
}
