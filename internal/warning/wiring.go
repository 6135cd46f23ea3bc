package warning

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
)

// Wiring is what an object offers to others, and asks of them. It must not be changed.
type Wiring struct {
	// Template is the shape of the Pods that it makes, or is.
	Template *cause.Shape
	Service  *Service
	Route    *Route
	// LastRunInDoubt is whether a CronJob has started a run since the last that succeeded.
	LastRunInDoubt bool
}

// Service is what is kept of one.
type Service struct {
	// selector has pairs as cause.Shape has, and ports is nil if any port will do.
	selector, targetPorts, ports []string
}

// Route is what an Ingress or an HTTPRoute names.
type Route struct {
	backends []backend
	secrets  []string
}

// backend is a Service's port. The namespace and the port may be empty.
type backend struct{ namespace, name, port string }

// Empty reports whether there is nothing to keep.
func (w Wiring) Empty() bool { return w == Wiring{} }

// NeedsOthers reports whether Application.Check has anything to check.
func (w Wiring) NeedsOthers() bool {
	return w.Route != nil || w.Service != nil && len(w.Service.selector) > 0
}

// WiringOf reads an object of any kind.
func WiringOf(obj *unstructured.Unstructured) (w Wiring) {
	fields := node.Node(obj.Object)
	spec, status := fields.Child("spec"), fields.Child("status")
	switch obj.GroupVersionKind().GroupKind().String() {
	case "Service":
		w.Service = serviceOf(spec)
	case "Ingress.networking.k8s.io":
		w.Route = ingressOf(spec)
	case "HTTPRoute.gateway.networking.k8s.io", "GRPCRoute.gateway.networking.k8s.io":
		w.Route = routeOf(spec)
	case "Pod":
		w.Template = shapeOf(fields)
	case "CronJob.batch":
		w.Template = shapeOf(spec.Child("jobTemplate").Child("spec").Child("template"))
		w.LastRunInDoubt = status.Time("lastScheduleTime").After(status.Time("lastSuccessfulTime"))
	default:
		w.Template = shapeOf(spec.Child("template"))
	}
	return w
}

func shapeOf(template node.Node) *cause.Shape {
	labels, spec := template.Child("metadata").Child("labels"), template.Child("spec")
	if len(labels) == 0 {
		return nil
	}
	shape := &cause.Shape{Labels: cause.Pairs(labels.Strings())}
	for _, container := range slices.Concat(spec.List("initContainers"), spec.List("containers")) {
		for _, port := range container.List("ports") {
			shape.Ports = append(shape.Ports, port.Text("name"))
		}
	}
	return shape
}

func serviceOf(spec node.Node) *Service {
	if spec.Text("type") == string(corev1.ServiceTypeExternalName) {
		return &Service{}
	}
	service := &Service{selector: cause.Pairs(spec.Child("selector").Strings()), ports: cause.PortsOf(spec)}
	for _, port := range spec.List("ports") {
		if name := port.Text("targetPort"); name != "" {
			service.targetPorts = append(service.targetPorts, name)
		}
	}
	return service
}

func ingressOf(spec node.Node) *Route {
	route, backends := &Route{}, []node.Node{spec.Child("defaultBackend")}
	for _, rule := range spec.List("rules") {
		for _, path := range rule.Child("http").List("paths") {
			backends = append(backends, path.Child("backend"))
		}
	}
	for _, b := range backends {
		service := b.Child("service")
		// With this port, AWS's controller takes the name for that of an annotation.
		if port := cmp.Or(numberAt(service.Child("port"), "number"), service.Child("port").Text("name")); service != nil && port != "use-annotation" {
			route.backends = append(route.backends, backend{name: service.Text("name"), port: port})
		}
	}
	for _, tls := range spec.List("tls") {
		if name := tls.Text("secretName"); name != "" {
			route.secrets = append(route.secrets, name)
		}
	}
	return route
}

func routeOf(spec node.Node) *Route {
	route := &Route{}
	for _, rule := range spec.List("rules") {
		for _, ref := range rule.List("backendRefs") {
			if ref.Text("group") == "" && cmp.Or(ref.Text("kind"), "Service") == "Service" {
				route.backends = append(route.backends, backend{ref.Text("namespace"), ref.Text("name"), numberAt(ref, "port")})
			}
		}
	}
	return route
}

func numberAt(n node.Node, key string) string {
	if number, given := n.Number(key); given {
		return fmt.Sprint(number)
	}
	return ""
}
