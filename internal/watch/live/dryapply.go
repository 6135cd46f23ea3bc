package live

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/retry"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/preflight"
)

// This file makes the dry run of an object as each deploy tool would apply it.

// attempt is one object to try. With replaces, the tool deletes it first, so it is no error that it exists.
type attempt struct {
	resource dynamic.ResourceInterface
	obj      *unstructured.Unstructured
	// previous is the manifest that Helm has applied last, or nil.
	previous []byte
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
		applied, err = a.eitherWay(ctx, metav1.FieldValidationIgnore)
	}
	if err == nil && a.previous != nil && !a.isHook {
		err = a.asHelm3(ctx, release.Replaces)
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

// asHelm3 upgrades a valid object client-side. That also removes the fields which the chart no longer sets.
func (a attempt) asHelm3(ctx context.Context, replaces bool) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		existing, err := a.resource.Get(ctx, a.obj.GetName(), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return err
		}
		if replaces {
			obj := a.obj.DeepCopy()
			obj.SetResourceVersion(existing.GetResourceVersion())
			_, err = a.resource.Update(ctx, obj, metav1.UpdateOptions{DryRun: dryRunAll, FieldValidation: metav1.FieldValidationIgnore})
			return err
		}
		patchType, patch, err := helmPatch(a.previous, a.obj, existing)
		if err != nil {
			return err
		}
		options := metav1.PatchOptions{DryRun: dryRunAll, FieldValidation: metav1.FieldValidationIgnore}
		_, err = a.resource.Patch(ctx, a.obj.GetName(), patchType, patch, options)
		return err
	})
}

// helmPatch returns what Helm 3 sends. It compares the live object too only for Kubernetes' own kinds.
func helmPatch(previous []byte, obj, existing *unstructured.Unstructured) (types.PatchType, []byte, error) {
	wanted, wantedErr := obj.MarshalJSON()
	live, liveErr := existing.MarshalJSON()
	if err := errors.Join(wantedErr, liveErr); err != nil {
		return "", nil, err
	}
	typed, err := scheme.Scheme.New(obj.GroupVersionKind())
	if err != nil {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(previous, wanted, previous)
		return types.MergePatchType, patch, err
	}
	fieldTags := strategicpatch.PatchMetaFromStruct{T: strategicpatch.GetTagStructTypeOrDie(typed)}
	patch, err := strategicpatch.CreateThreeWayMergePatch(previous, wanted, live, fieldTags, true)
	return types.StrategicMergePatchType, patch, err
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
