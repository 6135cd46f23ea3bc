package wiring

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
)

// Service is the reduced form of a Service.
type Service struct {
	// Selector is as LabelPairs writes it. Ports is nil for an ExternalName, which takes any.
	Selector []string
	Ports    []ServicePort
	// Headless is whether clients connect to the Pods themselves, on whatever port.
	Headless bool
}

// ServicePort is one port of a Service.
type ServicePort struct {
	Port
	Target intstr.IntOrString
}

// IsDeclaredAs reports whether a container's port is the target, whatever its protocol.
func (p ServicePort) IsDeclaredAs(port Port) bool { return port.Is(p.Target) }

// LeadsTo reports whether some port of the Service has a container's port as its target.
func (s *Service) LeadsTo(declared Port) bool {
	return slices.ContainsFunc(s.Ports, func(port ServicePort) bool { return port.IsDeclaredAs(declared) })
}

// HasPort takes a port's number or its name.
func (s *Service) HasPort(port string) bool {
	matches := func(p ServicePort) bool { return p.Name == port || fmt.Sprint(p.Number) == port }
	return s.Ports == nil || slices.ContainsFunc(s.Ports, matches)
}

func serviceOf(spec fields.Map) *Service {
	if spec.Text("type") == string(corev1.ServiceTypeExternalName) {
		return &Service{}
	}
	service := &Service{Selector: LabelPairs(spec.Child("selector").Strings()), Headless: spec.Text("clusterIP") == corev1.ClusterIPNone}
	for _, port := range spec.List("ports") {
		number := int32(port.Count("port"))
		target := intstr.FromInt32(cmp.Or(int32(port.Count("targetPort")), number))
		if name := port.Text("targetPort"); name != "" {
			target = intstr.FromString(name)
		}
		protocol := cmp.Or(corev1.Protocol(port.Text("protocol")), corev1.ProtocolTCP)
		service.Ports = append(service.Ports, ServicePort{Port{port.Text("name"), number, protocol}, target})
	}
	return service
}

// The kinds that a Route's Parents have.
const (
	IngressClassKind = "IngressClass.networking.k8s.io"
	GatewayKind      = "Gateway.gateway.networking.k8s.io"
)

// Route is what an Ingress, a route or a Gateway names.
type Route struct {
	Backends []Backend
	// Parents are its class or its Gateways, unless its status shows that they exist. The namespace is empty for its own, or for a class.
	Parents []identity.GKNN
	TLS     []TLS
	// Issued is whether cert-manager provides its certificates.
	Issued bool
}

// Backend is a Service's port. The namespace and the port may be empty.
type Backend struct{ Namespace, Name, Port string }

// TLS is some hosts, and the Secrets of which one must have a certificate for each.
type TLS struct{ Secrets, Hosts []string }

func isIssued(root fields.Map) bool {
	annotations := root.Child("metadata").Child("annotations")
	issuer := cmp.Or(annotations.Text("cert-manager.io/issuer"), annotations.Text("cert-manager.io/cluster-issuer"))
	return issuer != "" || annotations.Text("kubernetes.io/tls-acme") != ""
}

func ingressOf(root fields.Map) *Route {
	spec, status := fields.SpecAndStatus(root)
	route, backends := &Route{Issued: isIssued(root)}, []fields.Map{spec.Child("defaultBackend")}
	for _, rule := range spec.List("rules") {
		for _, path := range rule.Child("http").List("paths") {
			backends = append(backends, path.Child("backend"))
		}
	}
	for _, b := range backends {
		service := b.Child("service")
		port := cmp.Or(numberAt(service.Child("port"), "number"), service.Child("port").Text("name"))
		// With this port, AWS's controller treats the name as that of an annotation, not a Service.
		if service != nil && port != "use-annotation" {
			route.Backends = append(route.Backends, Backend{Name: service.Text("name"), Port: port})
		}
	}
	for _, tls := range spec.List("tls") {
		if name := tls.Text("secretName"); name != "" {
			hosts, _, _ := unstructured.NestedStringSlice(tls, "hosts")
			route.TLS = append(route.TLS, TLS{[]string{name}, hosts})
		}
	}
	// Some controllers serve a class that has no object.
	if class := spec.Text("ingressClassName"); class != "" && len(status.Child("loadBalancer").List("ingress")) == 0 {
		route.Parents = []identity.GKNN{{GroupKind: schema.ParseGroupKind(IngressClassKind), Name: class}}
	}
	return route
}

func routeOf(spec, status fields.Map) *Route {
	route := &Route{}
	for _, rule := range spec.List("rules") {
		for _, ref := range rule.List("backendRefs") {
			if ref.Text("group") == "" && cmp.Or(ref.Text("kind"), ServiceKind) == ServiceKind {
				route.Backends = append(route.Backends, Backend{ref.Text("namespace"), ref.Text("name"), numberAt(ref, "port")})
			}
		}
	}
	for _, ref := range spec.List("parentRefs") {
		reported := slices.ContainsFunc(status.List("parents"), func(parent fields.Map) bool {
			return parent.Child("parentRef").Text("name") == ref.Text("name") && parent.Condition("Accepted").IsTrue()
		})
		if cmp.Or(ref.Text("kind"), "Gateway") == "Gateway" && !reported {
			gateway := identity.GKNN{GroupKind: schema.ParseGroupKind(GatewayKind)}
			gateway.Namespace, gateway.Name = ref.Text("namespace"), ref.Text("name")
			route.Parents = append(route.Parents, gateway)
		}
	}
	return route
}

func gatewayOf(root fields.Map) *Route {
	route, own := &Route{Issued: isIssued(root)}, root.Child("metadata").Text("namespace")
	for _, listener := range root.Child("spec").List("listeners") {
		var tls TLS
		refs := listener.Child("tls").List("certificateRefs")
		for _, ref := range refs {
			if cmp.Or(ref.Text("kind"), SecretKind) == SecretKind && cmp.Or(ref.Text("namespace"), own) == own {
				tls.Secrets = append(tls.Secrets, ref.Text("name"))
			}
		}
		// The routes of a wildcard listener may use only some of its hosts.
		if host := listener.Text("hostname"); host != "" && host[0] != '*' && len(tls.Secrets) == len(refs) {
			tls.Hosts = []string{host}
		}
		if tls.Secrets != nil {
			route.TLS = append(route.TLS, tls)
		}
	}
	return route
}

func numberAt(n fields.Map, key string) string {
	if number, given := n.Number(key); given {
		return fmt.Sprint(number)
	}
	return ""
}

// Certificate is the first one in a TLS Secret.
type Certificate struct {
	NotAfter time.Time
	Hosts    []string
	// Issued is whether cert-manager maintains it.
	Issued bool
}

// CertificateOf returns nil for a Secret that has none.
func CertificateOf(secret *corev1.Secret) Wiring {
	block, _ := pem.Decode(secret.Data[corev1.TLSCertKey])
	if block == nil {
		return nil
	}
	parsed, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil
	}
	certificate := &Certificate{NotAfter: parsed.NotAfter, Hosts: parsed.DNSNames}
	certificate.Issued = secret.Annotations["cert-manager.io/certificate-name"] != ""
	if certificate.Hosts == nil {
		certificate.Hosts = []string{parsed.Subject.CommonName}
	}
	return certificate
}

// Covers reports whether the certificate is for a host, which may be a wildcard.
func (c *Certificate) Covers(host string) bool {
	return (&x509.Certificate{DNSNames: c.Hosts}).VerifyHostname(host) == nil
}

// Webhooks has the Service of each webhook of a configuration, by the webhook's name. That is zero for one that is called by URL.
type Webhooks map[string]types.NamespacedName

// WebhooksOf reads a configuration.
func WebhooksOf(configuration fields.Map) Webhooks {
	webhooks := Webhooks{}
	for _, webhook := range configuration.List("webhooks") {
		service := webhook.Child("clientConfig").Child("service")
		webhooks[webhook.Text("name")] = types.NamespacedName{Namespace: service.Text("namespace"), Name: service.Text("name")}
	}
	return webhooks
}
