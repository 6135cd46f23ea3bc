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
	"k8s.io/client-go/dynamic"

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
	applied, err := r.tryApply(ctx, attempt{resource.Namespace(o.Key.Namespace), r.asApplied(o), o.Replaced, o.IsHook()}, result)
	if isNamespaceMissing(err) {
		elsewhere := attempt{resource.Namespace(metav1.NamespaceDefault), r.asApplied(o), true, o.IsHook()}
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

// attempt is one object to try. With replaces, the tool deletes it first, so it is no error that it exists.
type attempt struct {
	resource dynamic.ResourceInterface
	obj      *unstructured.Unstructured
	replaces bool
	// isHook is for one that is never patched client-side.
	isHook bool
}

// tryApply does what the deploy tool will. The object is nil if one that is to be replaced exists.
func (r *dryRunner) tryApply(ctx context.Context, a attempt, result *preflight.DryRun) (*unstructured.Unstructured, error) {
	release := r.manifests.Release
	if release != nil && release.IsServerSide && !a.replaces {
		return a.asHelm4(ctx, release.ForcesConflicts)
	}
	applied, err := a.eitherWay(ctx, metav1.FieldValidationStrict)
	if release != nil && !release.IsServerSide && preflight.IsUnknownField(err) {
		result.Dropped = err
		return a.eitherWay(ctx, metav1.FieldValidationIgnore)
	}
	return applied, err
}

func (a attempt) asHelm4(ctx context.Context, forces bool) (*unstructured.Unstructured, error) {
	options := metav1.ApplyOptions{DryRun: dryRunAll, Force: forces, FieldManager: preflight.HelmManager}
	applied, err := a.resource.Apply(ctx, a.obj.GetName(), a.obj, options)
	if apierrors.IsConflict(err) && !forces && len(preflight.Conflicts(err)) == 0 {
		return a.asHelm4(ctx, true)
	}
	return applied, err
}

// eitherWay returns an error only if neither way of applying would work. kubectl and Helm 3 accept much that server-side apply
// does not, such as a variable that is listed twice.
func (a attempt) eitherWay(ctx context.Context, validation string) (*unstructured.Unstructured, error) {
	resource, obj := a.resource, a.obj.DeepCopy()
	create := func(errIfExists error) (*unstructured.Unstructured, error) {
		created, err := resource.Create(ctx, obj, metav1.CreateOptions{DryRun: dryRunAll, FieldValidation: validation})
		if apierrors.IsAlreadyExists(err) {
			return nil, errIfExists
		}
		return created, err
	}
	if a.replaces {
		return create(nil)
	}
	if a.isHook {
		return resource.Create(ctx, obj, metav1.CreateOptions{DryRun: dryRunAll, FieldValidation: validation})
	}
	options := metav1.ApplyOptions{DryRun: dryRunAll, Force: true, FieldManager: "kubectl"}
	applied, applyErr := resource.Apply(ctx, obj.GetName(), obj, options)
	if applyErr == nil || apierrors.IsNotFound(applyErr) {
		return applied, applyErr
	}
	existing, err := resource.Get(ctx, obj.GetName(), metav1.GetOptions{})
	if err != nil {
		return create(applyErr)
	}
	obj.SetResourceVersion(existing.GetResourceVersion())
	updated, err := resource.Update(ctx, obj, metav1.UpdateOptions{DryRun: dryRunAll, FieldValidation: validation})
	if err != nil && !apierrors.IsInternalError(applyErr) {
		return updated, applyErr // An update is also refused for leaving out what the server has filled in.
	}
	return updated, err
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
