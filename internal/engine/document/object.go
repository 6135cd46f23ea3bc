package document

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// Object is one Kubernetes object of the input. It may still lack a kind or a name: see Validate.
type Object struct {
	unstructured.Unstructured
	// Where is its location in the input, for an error.
	Where    string
	Position Position
}

// Errorf returns an error that says where the object is.
func (o *Object) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", o.Where, fmt.Errorf(format, args...))
}

func (o *Object) metadata() fields.Map { return fields.Map(o.Object).Child("metadata") }

// Annotation returns an annotation's value, even if it was written as a boolean.
func (o *Object) Annotation(key string) string { return o.metadata().Child("annotations").Text(key) }

// Label returns a label's value, even if it was written as a boolean.
func (o *Object) Label(key string) string { return o.metadata().Child("labels").Text(key) }

// Validate returns an error unless the object has a valid apiVersion, kind and name.
func (o *Object) Validate() error {
	for _, field := range []string{"name", "namespace"} {
		if _, isText := o.metadata()[field].(string); !isText && o.metadata()[field] != nil {
			return o.Errorf("metadata.%s reads as %v, which is not text; put it in quotes", field, o.metadata()[field])
		}
	}
	if err := o.CheckNames(); err != nil {
		return err
	}
	switch _, err := schema.ParseGroupVersion(o.GetAPIVersion()); {
	case o.GetKind() == "":
		return o.Errorf("kind is missing")
	case len(validation.IsDNS1035Label(strings.ToLower(o.GetKind()))) > 0:
		return o.Errorf("%q cannot be a kind; use ASCII letters and digits", o.GetKind())
	case o.GetAPIVersion() == "":
		return o.Errorf("apiVersion is missing")
	case err != nil:
		return o.Errorf("apiVersion %q is not a version or a group/version", o.GetAPIVersion())
	case o.GetName() == "" && o.GetGenerateName() != "":
		return o.Errorf("the %s has generateName, so its name is not known yet; give it metadata.name", o.GetKind())
	case o.GetName() == "":
		return o.Errorf("metadata.name is missing")
	default:
		return nil
	}
}

// maxName bounds each of the names of an object, in bytes. Kubernetes allows 253 for most, and a role's has no limit.
const maxName = 1024

// ErrLongName is the error of CheckNames.
var ErrLongName = fmt.Errorf("its apiVersion, kind, namespace or name is over the limit of %d characters", maxName)

// CheckNames returns an error if a part of the object's reference is longer than any real one.
func (o *Object) CheckNames() error {
	if max(len(o.GetAPIVersion()), len(o.GetKind()), len(o.GetNamespace()), len(o.GetName())) > maxName {
		return o.Errorf("%w", ErrLongName)
	}
	return nil
}

// Ref is how a group lists the object.
func (o *Object) Ref() v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef{Group: o.GroupVersionKind().Group, Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
}

// IsLocal reports whether the object is for tools, and never reaches a cluster.
func (o *Object) IsLocal() bool {
	const local = "config.kubernetes.io/local-config"
	_, marked := o.metadata().Child("annotations")[local]
	group := o.Ref().Group
	isMarkedLocal := marked && o.Annotation(local) != "false"
	isKptfile := group == v1alpha1.Group && o.GetKind() == "Kptfile"
	return isMarkedLocal || isKptfile || group == "kustomize.config.k8s.io"
}

// IsHelmHook reports whether the object is a Helm hook, which Helm creates and deletes separately from the release.
func (o *Object) IsHelmHook() bool { return o.Annotation("helm.sh/hook") != "" }

// IsArgoHook reports whether the object is a hook of Argo CD's, or one that Argo CD is told to skip.
func (o *Object) IsArgoHook() bool { return o.Annotation("argocd.argoproj.io/hook") != "" }

// IsInventory reports whether the object is the group in which kpt lists the package.
func (o *Object) IsInventory() bool {
	return o.GetKind() == v1alpha1.Kind && o.Label(v1alpha1.LabelInventoryID) != ""
}

// TTL returns a Job's ttlSecondsAfterFinished, if it has one.
func (o *Object) TTL() (time.Duration, bool) {
	seconds, limited := fields.Map(o.Object).Child("spec").Number("ttlSecondsAfterFinished")
	return time.Duration(seconds) * time.Second, limited && o.GetKind() == "Job"
}
