// Package warning finds what keeps an application from working though each of
// its objects is healthy. It is pure, and a check that cannot see says nothing.
package warning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// Warning is one such fault.
type Warning struct {
	Reason, Message string
	// Pending is set, with no text, while what would tell is still being read.
	Pending bool
	// Place is where to learn more, if not on the member itself.
	Place cause.Place
}

// OfLastRun warns of a CronJob whose last run has failed.
func OfLastRun(finding cause.Finding) *Warning {
	switch {
	case finding.Sight == cause.Pending:
		return &Warning{Pending: true}
	case finding.Cause.Found():
		return &Warning{Reason: v1alpha1.ReasonLastRunFailed, Message: "its last run failed: " + finding.Cause.String(), Place: finding.Cause.Place}
	default:
		return nil
	}
}

// Application is a group's members. A check turns to the cluster only for what
// they do not settle, so that a healthy application costs no further watch.
type Application struct {
	// Unsettled is whether a member may yet bring Pods, and Syncing whether one is still being listed.
	Unsettled, Syncing bool

	clues   cause.Finder
	members map[resourcemap.GKNN]Wiring
	// templates are by namespace and label.
	templates map[[2]string][]cause.Shape
}

// NewApplication returns one with no members.
func NewApplication(clues cause.Finder) *Application {
	return &Application{clues: clues, members: map[resourcemap.GKNN]Wiring{}, templates: map[[2]string][]cause.Shape{}}
}

// Add adds a member that exists.
func (a *Application) Add(key resourcemap.GKNN, wiring Wiring) {
	a.members[key] = wiring
	if wiring.Template != nil {
		for _, label := range wiring.Template.Labels {
			at := [2]string{key.Namespace, label}
			a.templates[at] = append(a.templates[at], *wiring.Template)
		}
	}
}

// Check returns the first fault in a member's wiring, or nil.
func (a *Application) Check(namespace string, wiring Wiring) *Warning {
	if a.Syncing {
		return &Warning{Pending: true}
	}
	if wiring.Service != nil {
		return a.checkService(namespace, wiring.Service)
	}
	for _, b := range wiring.Route.backends {
		if found := a.checkBackend(cmp.Or(b.namespace, namespace), b); found != nil {
			return found
		}
	}
	for _, name := range wiring.Route.secrets {
		if _, exists, sight := a.lookUp("Secret", namespace, name); !exists {
			return seen(sight, v1alpha1.ReasonTLSSecretNotFound, "its TLS Secret %s does not exist", name)
		}
	}
	return nil
}

// seen is a warning that stands only if its clues have been read.
func seen(sight cause.Sight, reason, format string, args ...any) *Warning {
	switch sight {
	case cause.Hidden:
		return nil
	case cause.Pending:
		return &Warning{Pending: true}
	default:
		return &Warning{Reason: reason, Message: fmt.Sprintf(format, args...)}
	}
}

func (a *Application) checkService(namespace string, service *Service) *Warning {
	var selected []cause.Shape
	add := func(shape cause.Shape) {
		if !slices.ContainsFunc(service.selector, func(pair string) bool { return !slices.Contains(shape.Labels, pair) }) {
			selected = append(selected, shape)
		}
	}
	lacking := func() int {
		return slices.IndexFunc(service.targetPorts, func(port string) bool {
			return !slices.ContainsFunc(selected, func(shape cause.Shape) bool { return slices.Contains(shape.Ports, port) })
		})
	}
	for _, template := range a.templates[[2]string{namespace, service.selector[0]}] {
		add(template)
	}
	if len(selected) > 0 && lacking() < 0 || len(selected) == 0 && a.Unsettled {
		return nil
	}
	// The Pods may be another application's, or have labels and sidecars that were added to them.
	pods, sight := a.clues.Find(schema.GroupKind{Kind: cause.PodKind}, namespace, cause.Labelled(service.selector[0]))
	for _, pod := range pods {
		add(pod.Shape())
	}
	switch port := lacking(); {
	case len(selected) == 0:
		return seen(sight, v1alpha1.ReasonNoPodsSelected, "its selector %s matches no Pod", strings.Join(service.selector, ","))
	case port >= 0:
		return seen(sight, v1alpha1.ReasonTargetPortNotFound, "no container that it selects has a port named %s", service.targetPorts[port])
	default:
		return nil
	}
}

func (a *Application) checkBackend(namespace string, b backend) *Warning {
	switch ports, exists, sight := a.lookUp(cause.ServiceKind, namespace, b.name); {
	case !exists:
		return seen(sight, v1alpha1.ReasonBackendNotFound, "its Service %s does not exist", b.name)
	case len(ports) > 0 && b.port != "" && !slices.Contains(ports, b.port):
		return seen(sight, v1alpha1.ReasonBackendNotFound, "port %s does not exist on its Service %s", b.port, b.name)
	default:
		return nil
	}
}

// lookUp finds an object of the core API group, and its ports if it is a Service.
func (a *Application) lookUp(kind, namespace, name string) (ports []string, exists bool, sight cause.Sight) {
	key := resourcemap.GKNN{GroupKind: schema.GroupKind{Kind: kind}, Namespace: namespace, Name: name}
	if wiring, isMember := a.members[key]; isMember {
		return cmp.Or(wiring.Service, &Service{}).ports, true, cause.Seen
	}
	found, sight := a.clues.Find(key.GroupKind, namespace, cause.Named(name))
	if len(found) == 0 {
		return nil, false, sight
	}
	return found[0].Ports, true, sight
}
