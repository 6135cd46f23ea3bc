package cause

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// The longest that each party waits before it tries again, and what comes on top
// of that because the kubelet looks at a Pod only now and then.
const (
	noBackOff         = 0
	mountBackOff      = 2*time.Minute + 2*time.Second
	kubeletBackOff    = 5 * time.Minute
	controllerBackOff = 1000 * time.Second
	retrySlack        = 30 * time.Second
)

// reference names an object that a Pod uses.
type reference struct{ kind, name string }

func (r reference) String() string { return schema.ParseGroupKind(r.kind).Kind + " " + r.name }

// need is an object whose absence, or whose contents, a cause blames.
type need struct {
	reference
	absent  bool
	backOff time.Duration
	// lastFailed is set where an Event tells of the cause, since that stays when the cause goes.
	lastFailed time.Time
}

// absences match how Kubernetes says that an object is missing, by its kind.
var absences = map[string]*regexp.Regexp{
	configMapKind:                     regexp.MustCompile(`configmaps? "([^"]+)" not found`),
	secretKind:                        regexp.MustCompile(`secrets? "([^"]+)" not found`),
	"ServiceAccount":                  regexp.MustCompile(`serviceaccounts? "([^"]+)" not found`),
	ClaimKind:                         regexp.MustCompile(`persistentvolumeclaims? "([^"]+)" not found`),
	StorageClassKind:                  regexp.MustCompile(`storageclass\S* "([^"]+)" not found`),
	"PriorityClass.scheduling.k8s.io": regexp.MustCompile(`no PriorityClass with name (\S+) was found`),
	"RuntimeClass.node.k8s.io":        regexp.MustCompile(`RuntimeClass "([^"]+)" not found`),
}

var missingKey = regexp.MustCompile(`couldn't find key \S+ in (ConfigMap|Secret) [^/]+/(\S+)`)

// blaming notes the object that a message blames, if there is one.
func (c Cause) blaming(message string, backOff time.Duration) Cause {
	if match := missingKey.FindStringSubmatch(message); match != nil {
		c.need = need{reference: reference{match[1], match[2]}, backOff: backOff}
	}
	for _, kind := range slices.Sorted(maps.Keys(absences)) {
		if match := absences[kind].FindStringSubmatch(message); match != nil {
			c.need = need{reference: reference{kind, match[1]}, absent: true, backOff: backOff}
		}
	}
	c.Excusable = c.need.kind != ""
	return c
}

// reconsider returns a cause as it stands, given what has become of the object that it blames.
func (q *inquiry) reconsider(c Cause) Cause {
	if c.need.kind == "" {
		return c
	}
	needed := q.named(c.need.reference)
	if needed == nil || !c.need.absent && !needed.changed.After(c.Since) {
		return c
	}
	mended, what := needed.changed, " has changed"
	if c.need.absent {
		mended, what = needed.created, " exists now"
	}
	// A back-off doubles, so it is no longer than all the waiting before it.
	if q.before(mended.Add(min(max(mended.Sub(c.Since), 0), c.need.backOff) + retrySlack)) {
		return c.awaiting(c.need.String() + what)
	}
	if c.need.absent || !c.need.lastFailed.IsZero() && c.need.lastFailed.Before(mended) {
		return Cause{}
	}
	c.Since = mended
	return c
}

func (c Cause) awaiting(news string) Cause {
	awaiting := newCause(awaitingRetry, v1alpha1.ReasonAwaitingRetry, news+", and the next try is still to come")
	awaiting.Place = Place{Kind: c.Place.Kind, Name: c.Place.Name}
	return awaiting
}

// usedBy returns the ConfigMaps and Secrets that a container reads, through its environment or its volumes.
func usedBy(container corev1.Container, volumes map[string][]reference) (used []reference) {
	for _, from := range container.EnvFrom {
		if from.ConfigMapRef != nil {
			used = append(used, reference{configMapKind, from.ConfigMapRef.Name})
		} else if from.SecretRef != nil {
			used = append(used, reference{secretKind, from.SecretRef.Name})
		}
	}
	for _, env := range container.Env {
		if from := env.ValueFrom; from != nil && from.ConfigMapKeyRef != nil {
			used = append(used, reference{configMapKind, from.ConfigMapKeyRef.Name})
		} else if from != nil && from.SecretKeyRef != nil {
			used = append(used, reference{secretKind, from.SecretKeyRef.Name})
		}
	}
	for _, mount := range container.VolumeMounts {
		used = append(used, volumes[mount.Name]...)
	}
	return slices.Compact(used)
}

// sourcesOf returns the objects that a volume is made of.
func sourcesOf(volume corev1.Volume, pod string) (sources []reference) {
	switch {
	case volume.ConfigMap != nil:
		return []reference{{configMapKind, volume.ConfigMap.Name}}
	case volume.Secret != nil:
		return []reference{{secretKind, volume.Secret.SecretName}}
	case volume.PersistentVolumeClaim != nil:
		return []reference{{ClaimKind, volume.PersistentVolumeClaim.ClaimName}}
	case volume.Ephemeral != nil:
		return []reference{{ClaimKind, pod + "-" + volume.Name}}
	case volume.Projected != nil && !strings.HasPrefix(volume.Name, "kube-api-access-"):
		for _, source := range volume.Projected.Sources {
			if source.ConfigMap != nil {
				sources = append(sources, reference{configMapKind, source.ConfigMap.Name})
			} else if source.Secret != nil {
				sources = append(sources, reference{secretKind, source.Secret.Name})
			}
		}
	}
	return sources
}
