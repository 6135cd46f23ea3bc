package preflight

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// DryRun is what the API server has said of an object, and of its Pod.
type DryRun struct {
	Err error
	// Dropped is the error about a field that the object's kind does not have, if the applier is content to lose it.
	Dropped error
	// Metadata is that of a Namespace as it would be afterwards.
	Metadata *metav1.ObjectMeta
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
	// notAllowed matches a refusal that is about the user, and not about the object.
	notAllowed = regexp.MustCompile(`is forbidden: [Uu]ser "`)
	// dependsOnCreator matches a refusal of a Pod that its controller might not get.
	dependsOnCreator = regexp.MustCompile(`(?i)unable to validate against any|owner ?ref|bare pod|naked pod|standalone pod`)
)

// IsNotAllowed reports whether the user may not do what a dry run has tried.
func IsNotAllowed(err error) bool { return err != nil && notAllowed.MatchString(err.Error()) }

// IsUnknownField reports whether a dry run has failed on a field that the object's kind does not have, or that it has twice.
func IsUnknownField(err error) bool { return err != nil && mentions(err, "strict decoding error") }

// isRefusal is false for an error that says nothing of the object.
func isRefusal(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || IsNotAllowed(err) || mentions(err, "does not support dry run") {
		return false
	}
	code := status.Status().Code
	isAboutRequest := code/100 == 4 && !slices.Contains([]int32{401, 408, 429}, code)
	return isAboutRequest || mentions(err, "failed calling webhook") || mentions(err, "failed to create typed patch object")
}

func isInvalid(err error) bool {
	isMalformed := apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
	return isMalformed && isRefusal(err) && !mentions(err, "denied")
}

func mentions(err error, words string) bool { return strings.Contains(err.Error(), words) }

func (c *checker) checkDryRun(o *Object) {
	if o.DryRun == nil {
		return
	}
	err, namespace := o.DryRun.Err, o.Key.Namespace
	lacksNamespace := o.DryRun.NoNamespace || c.admissionOf(o).IsMissing
	if lacksNamespace && !c.manifests.createsNamespace(namespace) {
		lack := "the files do not create it"
		if c.manifests.Release != nil && namespace == c.manifests.home {
			lack = "only --create-namespace creates it in time"
		}
		c.addOnce(o, Blocks, v1alpha1.ReasonNamespaceNotFound, namespace, "the namespace "+namespace+" does not exist, and "+lack)
	}
	_, isRedefined := c.manifests.defined[o.Key.GroupKind]
	if dropped := o.DryRun.Dropped; dropped != nil && !isRedefined {
		message, field := describeRefusal(o, dropped)
		c.add(o, Warns, v1alpha1.ReasonUnknownField, field, "the API server will drop a field: "+message)
	}
	switch {
	case o.DryRun.NoNamespace && !isInvalid(err):
		c.skip(v1alpha1.ReasonNamespaceNotFound,
			"the policies that will apply in the namespace "+namespace+", since it does not exist yet")
	case err == nil:
	case IsNotAllowed(err):
		c.unwritable.Insert(o.Key.Kind)
	case !isRefusal(err):
		c.Undecided = true
		c.add(o, Unchecked, v1alpha1.ReasonNoDryRun, "", "its dry run has failed: "+describeError(o, err))
	case len(Conflicts(err)) > 0:
		c.reportConflicts(o, Conflicts(err))
	case isRedefined && isInvalid(err):
		c.skip(v1alpha1.ReasonNoDryRun, "the fields of each "+o.Key.Kind+", since the files change its CRD")
	case !c.isMendedByFiles(o, err):
		message, field := describeRefusal(o, err)
		c.refuse(o, o.severity(), field, "the API server refuses it: "+message)
	}
}

// HelmManager is Helm's name among the managers of an object's fields.
const HelmManager = "helm"

// Conflicts returns the fields that another manager holds. Helm takes over those that it has written itself, client-side.
func Conflicts(err error) []metav1.StatusCause {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || status.ErrStatus.Details == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(status.ErrStatus.Details.Causes), func(cause metav1.StatusCause) bool {
		return cause.Type != metav1.CauseTypeFieldManagerConflict || strings.HasPrefix(cause.Message, `conflict with "`+HelmManager+`"`)
	})
}

func (c *checker) reportConflicts(o *Object, conflicts []metav1.StatusCause) {
	var held []string
	for _, conflict := range conflicts {
		manager, _, _ := strings.Cut(strings.TrimPrefix(conflict.Message, "conflict with "), " using ")
		held = append(held, conflict.Field+" is held by "+manager)
	}
	c.add(o, Blocks, v1alpha1.ReasonFieldConflict, "", "server-side apply will end in a conflict: "+text.List(held, 3)+
		"; leave that out of the chart, or pass --force-conflicts")
}

var (
	missingObject = regexp.MustCompile(`"([^"]+)" not found`)
	// refusedBy matches the refusals that depend on the objects of a kind. A LimitRange's defaults count for a quota too.
	refusedBy = map[string]*regexp.Regexp{
		wiring.NamespaceKind: regexp.MustCompile(`violates PodSecurity`),
		quotaKind:            regexp.MustCompile(`(exceeded|failed) quota: `),
		limitRangeKind:       regexp.MustCompile(`(exceeded|failed) quota: |(usage|ratio) per |must be less than or equal to \S+ limit`),
	}
)

// isMendedByFiles reports whether a refusal is for the lack of something that the manifests have, or by something that they change.
func (c *checker) isMendedByFiles(o *Object, err error) bool {
	if missing := missingObject.FindStringSubmatch(err.Error()); missing != nil {
		others := c.manifests.countByName[missing[1]]
		if missing[1] == o.Key.Name {
			others--
		}
		if others > 0 {
			return true
		}
	}
	for kind := range c.admissionOf(o).changed {
		if refusedBy[kind].MatchString(err.Error()) {
			return true
		}
	}
	return false
}
