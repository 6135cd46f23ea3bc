package preflight

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// DryRun is what the API server has said of an object, and of its Pod.
type DryRun struct {
	Err error
	// NoNamespace is whether the object's namespace does not exist. The object was then tried in another namespace, so Err says
	// only whether it is valid.
	NoNamespace bool
	// Exists is whether the object is in the cluster already, and Changed whether its spec would change. Surges is whether the
	// change would begin a rollout that stops no old Pod until a new Pod is ready.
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
	isAboutRequest := code/100 == 4 && !slices.Contains([]int32{401, 408, 429}, code)
	return isAboutRequest || mentions(err, "failed calling webhook")
}

func isInvalid(err error) bool {
	isMalformed := apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
	return isMalformed && isRefusal(err) && !mentions(err, "denied")
}

func isUnserved(err error) bool {
	return apierrors.IsNotFound(err) && mentions(err, "could not find the requested resource")
}

func mentions(err error, words string) bool { return strings.Contains(err.Error(), words) }

func (c *checker) checkDryRun(o *Object) {
	if o.DryRun == nil {
		return
	}
	err, namespace := o.DryRun.Err, o.Key.Namespace
	if o.DryRun.NoNamespace && !c.manifests.hasNamespaceOf(o) {
		c.addOnce(o, Blocks, v1alpha1.ReasonNamespaceNotFound, namespace,
			"the namespace "+namespace+" does not exist, and the files do not create it")
	}
	_, isRedefined := c.manifests.defined[o.Key.GroupKind]
	isAboutSchema := isInvalid(err) || isUnserved(err)
	switch {
	case o.DryRun.NoNamespace && !isAboutSchema:
		c.skip(v1alpha1.ReasonNamespaceNotFound,
			"the policies that will apply in the namespace "+namespace+", since it does not exist yet")
	case err == nil:
	case !isRefusal(err):
		c.Undecided = true
		c.add(o, Unchecked, v1alpha1.ReasonNoDryRun, "", "its dry run has failed: "+describeError(o, err))
	case isRedefined && isAboutSchema:
		c.skip(v1alpha1.ReasonNoDryRun, "the fields of each "+o.Key.Kind+", since the files change its CRD")
	case isUnserved(err):
		kind, _ := c.Catalog.Kind(o.Key.GroupKind)
		c.add(o, Blocks, v1alpha1.ReasonKindNotFound, "apiVersion",
			"the server does not have this version of its kind; use "+kind.Resource.GroupVersion().String())
	case !c.isMendedByFiles(o, err):
		message, field := describeRefusal(o, err)
		c.add(o, Blocks, v1alpha1.ReasonRefused, field, "the API server refuses it: "+message)
	}
}

var (
	missingObject = regexp.MustCompile(`"([^"]+)" not found`)
	namedQuota    = regexp.MustCompile(`quota: ([a-z0-9.-]+)`)
)

// isMendedByFiles reports whether a refusal is for the lack of something that the manifests have, or by something that they change.
func (c *checker) isMendedByFiles(o *Object, err error) bool {
	m := c.manifests
	if missing := missingObject.FindStringSubmatch(err.Error()); missing != nil {
		others := m.countByName[missing[1]]
		if missing[1] == o.Key.Name {
			others--
		}
		if others > 0 {
			return true
		}
	}
	if quota := namedQuota.FindStringSubmatch(err.Error()); quota != nil && m.hasCoreObject(quotaKind, o.Key.Namespace, quota[1]) {
		return true
	}
	if mentions(err, "violates PodSecurity") && m.hasNamespaceOf(o) {
		return true
	}
	isAboutLimits := mentions(err, "must specify") || mentions(err, "usage per")
	return isAboutLimits && m.withLimitRange.Has(o.Key.Namespace)
}
