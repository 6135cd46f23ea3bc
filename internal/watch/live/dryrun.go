package live

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/preflight"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

var dryRunAll = []string{metav1.DryRunAll}

// DryRun asks the API server what it would make of each object, and of its Pod. It changes nothing.
func (c *Cluster) DryRun(ctx context.Context, manifests *preflight.Manifests) {
	var requests errgroup.Group
	requests.SetLimit(informer.MaxParallelRequests)
	for _, o := range manifests.Objects {
		if !o.Resource.Empty() {
			requests.Go(func() error {
				o.DryRun = c.dryRun(ctx, manifests, o)
				return nil
			})
		}
	}
	_ = requests.Wait() // Each object has its own error.
}

func (c *Cluster) dryRun(ctx context.Context, manifests *preflight.Manifests, o *preflight.Object) *preflight.DryRun {
	obj, result := o.Decode(), &preflight.DryRun{}
	resource := c.clients.Dynamic.Resource(o.Resource)
	applied, err := tryApply(ctx, resource.Namespace(o.Key.Namespace), obj, o.Replaced)
	if isNamespaceMissing(err) {
		obj.SetNamespace(metav1.NamespaceDefault)
		_, result.Err = tryApply(ctx, resource.Namespace(metav1.NamespaceDefault), obj, true)
		result.NoNamespace = true
		return result
	}
	result.Err = err
	if applied != nil {
		_, status := fields.SpecAndStatus(applied.Object)
		result.Exists = applied.GetResourceVersion() != ""
		result.Changed = applied.GetGeneration() > status.Count("observedGeneration")
		result.Surges = result.Changed && workload.WithoutTemplate(applied).Spec().StartsFirst
	}
	isExistingPod := o.Key.Kind == workload.PodKind && result.Exists
	if pod, _ := o.Pod(); pod != nil && err == nil && !isExistingPod {
		result.Pod, result.PodErr = c.tryPod(ctx, manifests, pod)
	}
	return result
}

func isNamespaceMissing(err error) bool {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || !apierrors.IsNotFound(err) {
		return false
	}
	return status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces"
}

// tryApply returns an error only if neither way of applying would work. kubectl and Helm 3 accept much that server-side apply
// does not, such as a variable that is listed twice. The result is nil if an object that is to be replaced exists.
func tryApply(
	ctx context.Context, resource dynamic.ResourceInterface, obj *unstructured.Unstructured, replace bool,
) (*unstructured.Unstructured, error) {
	create := func(errIfExists error) (*unstructured.Unstructured, error) {
		created, err := resource.Create(ctx, obj, metav1.CreateOptions{DryRun: dryRunAll, FieldValidation: metav1.FieldValidationStrict})
		if apierrors.IsAlreadyExists(err) {
			return nil, errIfExists
		}
		return created, err
	}
	if replace {
		return create(nil)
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
	updated, err := resource.Update(ctx, obj, metav1.UpdateOptions{DryRun: dryRunAll, FieldValidation: metav1.FieldValidationStrict})
	if err != nil && !apierrors.IsInternalError(applyErr) {
		return updated, applyErr // An update is also refused for leaving out what the server has filled in.
	}
	return updated, err
}

// tryPod leaves out a ServiceAccount that is missing, which another check reports, and a class that the manifests create.
func (c *Cluster) tryPod(ctx context.Context, manifests *preflight.Manifests, pod *corev1.Pod) (*corev1.Pod, error) {
	for {
		admitted := &corev1.Pod{}
		err := c.clients.Core.Post().Namespace(pod.Namespace).Resource("pods").Param("dryRun", metav1.DryRunAll).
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
		case missing.Kind == "PriorityClass" && spec.PriorityClassName != "" && manifests.Has(missing):
			spec.PriorityClassName = ""
		case missing.Kind == "RuntimeClass" && spec.RuntimeClassName != nil && manifests.Has(missing):
			spec.RuntimeClassName = nil
		default:
			return nil, err
		}
	}
}
