package preflight

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// DryRun is what the API server has said of an object, and of its Pod.
type DryRun struct {
	Err error
	// NoNamespace is whether its namespace does not exist. It was then tried in another, so Err says only whether it is valid.
	NoNamespace bool
	// Exists is whether it is in the cluster already, and Changed whether its spec would change. Surges is whether that would
	// begin a rollout which stops no old Pod until a new one is ready.
	Exists, Changed, Surges bool
	// Pod is its Pod as it would be admitted, unless there is a PodErr.
	Pod    *corev1.Pod
	PodErr error
}

var (
	// notAllowed matches a refusal that is about the user, or about dry runs, and not about the object.
	notAllowed = regexp.MustCompile(`is forbidden: [Uu]ser "|does not support dry run`)
	// dependsOnCreator matches a refusal of a Pod that its controller might not get.
	dependsOnCreator = regexp.MustCompile(`(?i)unable to validate against any|owner ?ref|bare pod|naked pod|standalone pod`)
)

// isRefusal is false for an error that says nothing of the object.
func isRefusal(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || notAllowed.MatchString(err.Error()) {
		return false
	}
	code := status.Status().Code
	return code >= 400 && code < 500 && !slices.Contains([]int32{401, 408, 429}, code) || strings.Contains(err.Error(), "failed calling webhook")
}

func isInvalid(err error) bool {
	return (apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)) && isRefusal(err) && !strings.Contains(err.Error(), "denied")
}

func (c *checker) checkDryRun(o *Object) {
	if o.DryRun == nil {
		return
	}
	err, namespace := o.DryRun.Err, o.Key.Namespace
	if o.DryRun.NoNamespace && !c.manifests.Has(namespaceKey(namespace)) {
		c.addOnce(o, Blocks, v1alpha1.ReasonNamespaceNotFound, namespace, "the namespace "+namespace+" does not exist, and the files do not create it")
	}
	switch _, redefined := c.manifests.defined[o.Key.GroupKind]; {
	case o.DryRun.NoNamespace && !isInvalid(err) && !isUnserved(err):
		c.addOnce(nil, Unchecked, v1alpha1.ReasonNamespaceNotFound, "", "the policies that will apply in the namespace "+namespace+", since it does not exist yet")
	case err == nil:
	case !isRefusal(err):
		c.Undecided = true
		c.add(o, Unchecked, v1alpha1.ReasonNoDryRun, "", "its dry run has failed: "+describeError(o, err))
	case redefined && (isInvalid(err) || isUnserved(err)):
		c.addOnce(nil, Unchecked, v1alpha1.ReasonNoDryRun, "", "the fields of each "+o.Key.Kind+", since the files change its CRD")
	case isUnserved(err):
		kind, _ := c.Catalog.Kind(o.Key.GroupKind)
		c.add(o, Blocks, v1alpha1.ReasonKindNotFound, "apiVersion", "the server does not have this version of its kind; use "+kind.Resource.GroupVersion().String())
	case !c.isMendedByFiles(o, err):
		message, field := describeRefusal(o, err)
		c.add(o, Blocks, v1alpha1.ReasonRefused, field, "the API server refuses it: "+message)
	}
}

func namespaceKey(name string) identity.GKNN {
	return identity.GKNN{GroupKind: schema.GroupKind{Kind: wiring.NamespaceKind}, Name: name}
}

func isUnserved(err error) bool {
	return apierrors.IsNotFound(err) && strings.Contains(err.Error(), "could not find the requested resource")
}

var (
	missingObject = regexp.MustCompile(`"([^"]+)" not found`)
	namedQuota    = regexp.MustCompile(`quota: ([a-z0-9.-]+)`)
)

// isMendedByFiles reports whether a refusal is for the lack of something that the manifests have, or by something that they change.
func (c *checker) isMendedByFiles(o *Object, err error) bool {
	message := err.Error()
	if missing := missingObject.FindStringSubmatch(message); missing != nil {
		others := c.manifests.named[missing[1]]
		if missing[1] == o.Key.Name {
			others--
		}
		if others > 0 {
			return true
		}
	}
	says := func(words string) bool { return strings.Contains(message, words) }
	if quota := namedQuota.FindStringSubmatch(message); quota != nil &&
		c.manifests.Has(identity.GKNN{GroupKind: schema.GroupKind{Kind: quotaKind}, Namespace: o.Key.Namespace, Name: quota[1]}) {
		return true
	}
	if says("violates PodSecurity") && c.manifests.Has(namespaceKey(o.Key.Namespace)) {
		return true
	}
	return c.manifests.limited.Has(o.Key.Namespace) && (says("must specify") || says("usage per"))
}
