package wiring

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// Exposure is what a Service sees of a Pod, or of a template for Pods.
type Exposure struct {
	// Labels are as LabelPairs writes them.
	Labels []string
	Ports  []Port
}

// Port is one that a container declares.
type Port struct {
	Name     string
	Number   int32
	Protocol corev1.Protocol
}

// Is reports whether a Service or a probe means the port.
func (p Port) Is(target intstr.IntOrString) bool {
	isNamed := p.Name != "" && target == intstr.FromString(p.Name)
	return isNamed || target == intstr.FromInt32(p.Number)
}

// Declares reports whether a Service or a probe means one of some ports.
func Declares(ports []Port, target intstr.IntOrString) bool {
	return slices.ContainsFunc(ports, func(port Port) bool { return port.Is(target) })
}

// DescribePorts lists a few ports, each with its name.
func DescribePorts(ports []Port) string {
	var all []string
	for _, port := range ports {
		described := fmt.Sprint(port.Number)
		if port.Name != "" {
			described += " (" + port.Name + ")"
		}
		all = append(all, described)
	}
	slices.Sort(all)
	return text.List(slices.Compact(all), 5)
}

// PortsOf returns those that a Pod's containers declare.
func PortsOf(spec *corev1.PodSpec) (ports []Port) {
	for c := range Containers(spec) {
		for _, port := range c.Ports {
			ports = append(ports, Port{port.Name, port.ContainerPort, cmp.Or(port.Protocol, corev1.ProtocolTCP)})
		}
	}
	return ports
}

// ExposureOf reads a Pod or a template.
func ExposureOf(podLabels map[string]string, spec *corev1.PodSpec) Exposure {
	return Exposure{LabelPairs(podLabels), PortsOf(spec)}
}

// IsSelectedBy takes a selector as LabelPairs writes it.
func (e Exposure) IsSelectedBy(selector []string) bool {
	return !slices.ContainsFunc(selector, func(pair string) bool {
		_, found := slices.BinarySearch(e.Labels, pair)
		return !found
	})
}

// Containers yields a Pod's init containers, and then the others.
func Containers(spec *corev1.PodSpec) iter.Seq[*corev1.Container] {
	return func(yield func(*corev1.Container) bool) {
		for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
			for i := range containers {
				if !yield(&containers[i]) {
					return
				}
			}
		}
	}
}

// Template is the reduced form of a Pod template.
type Template struct {
	Exposure
	// Mentioned has the numbers in its probes, environment and command line. It may listen on any of them.
	Mentioned []int32
	// Probed has the ports that its probes aim at.
	Probed []intstr.IntOrString
	// Program sums up its first container's repository and command line.
	Program     uint32
	HostNetwork bool
	// UsesDNS is whether it is told to reach some host by a name, which the cluster's DNS must resolve.
	UsesDNS   bool
	Needs     []Need
	Addresses []Address
	// Unrequested has the resources for which a container has no request.
	Unrequested []Unrequested
	Violations  Violations
}

// TemplateRef is the workload from which a custom resource takes its Pod template.
type TemplateRef struct {
	Kind, Name string
	// Observed is the generation of that workload which the resource's status is about.
	Observed int64
}

func templateRefOf(spec, status fields.Map) Wiring {
	ref := spec.Child("workloadRef")
	observed, isReported := status.Number("workloadObservedGeneration")
	if ref == nil || !isReported {
		return nil
	}
	return &TemplateRef{identity.KindOf(ref.Text("apiVersion"), ref.Text("kind")).String(), ref.Text("name"), observed}
}

// Unrequested is a container that has no request for a resource.
type Unrequested struct {
	Container string
	Resource  corev1.ResourceName
}

// TemplateOf reads what a template offers. The rest is known only if its Pods are made as they are written.
func TemplateOf(template *corev1.PodTemplateSpec, isAsWritten bool) *Template {
	spec := &template.Spec
	t := &Template{Exposure: ExposureOf(template.Labels, spec), HostNetwork: spec.HostNetwork}
	for c := range Containers(spec) {
		t.Mentioned = append(t.Mentioned, NumbersIn(c)...)
		t.readProbes(c)
		if isAsWritten && len(t.Addresses) < maxAddresses {
			t.Addresses = append(t.Addresses, AddressesOf(spec, c, Bare)...)
		}
		if isAsWritten && !t.UsesDNS {
			t.UsesDNS = usesDNS(spec, c)
		}
	}
	slices.Sort(t.Mentioned)
	t.Mentioned = slices.Clone(slices.Compact(t.Mentioned))
	for _, c := range spec.Containers {
		repository, _, _ := strings.Cut(path.Base(c.Image), ":")
		t.Program = cmp.Or(t.Program, crc32.ChecksumIEEE(fmt.Append(nil, repository, c.Command, c.Args)))
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			_, isRequested := c.Resources.Requests[name]
			_, isLimited := c.Resources.Limits[name] // A limit is the default for a request.
			if !isRequested && !isLimited && spec.Resources == nil {
				t.Unrequested = append(t.Unrequested, Unrequested{c.Name, name})
			}
		}
	}
	if isAsWritten {
		t.Needs, t.Violations = NeedsOf(spec, ""), violationsOf(template)
	}
	return t
}

// ProbePort is zero for a probe that has no port.
func ProbePort(probe *corev1.Probe) (port intstr.IntOrString) {
	switch {
	case probe == nil:
	case probe.HTTPGet != nil:
		port = probe.HTTPGet.Port
	case probe.TCPSocket != nil:
		port = probe.TCPSocket.Port
	case probe.GRPC != nil:
		port = intstr.FromInt32(probe.GRPC.Port)
	}
	return port
}

// NumbersIn returns those in a container's variables and arguments that may be its own ports.
func NumbersIn(c *corev1.Container) (numbers []int32) {
	for _, value := range settingsOf(c) {
		numbers = append(numbers, ownNumbersIn(value)...)
	}
	return numbers
}

func (t *Template) readProbes(c *corev1.Container) {
	for _, probe := range []*corev1.Probe{c.ReadinessProbe, c.LivenessProbe, c.StartupProbe} {
		switch port := ProbePort(probe); {
		case probe == nil:
		case probe.Exec != nil:
			t.Mentioned = append(t.Mentioned, ownNumbersIn(strings.Join(probe.Exec.Command, " "))...)
		case !slices.Contains(t.Probed, port):
			t.Probed, t.Mentioned = append(t.Probed, port), append(t.Mentioned, port.IntVal)
		}
	}
}

// Trim removes from a template most of what neither a verdict nor its wiring depends on.
func Trim(template *corev1.PodTemplateSpec) {
	maps.DeleteFunc(template.Annotations, func(key, _ string) bool {
		return !strings.HasPrefix(key, corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix)
	})
	spec := &template.Spec
	spec.Affinity, spec.Tolerations, spec.TopologySpreadConstraints, spec.NodeSelector, spec.SchedulerName = nil, nil, nil, nil, ""
	for c := range Containers(spec) {
		c.Lifecycle, c.TerminationMessagePath, c.TerminationMessagePolicy, c.ImagePullPolicy = nil, "", "", ""
		for i, mount := range c.VolumeMounts {
			c.VolumeMounts[i] = corev1.VolumeMount{Name: mount.Name, SubPath: cmp.Or(mount.SubPath, mount.SubPathExpr)}
		}
		c.Env = slices.DeleteFunc(c.Env, saysNothing)
		for _, args := range [][]string{c.Command, c.Args} {
			for i := range args {
				args[i] = args[i][:min(len(args[i]), maxSetting+1)]
			}
		}
	}
}

// saysNothing reports whether a variable has no reference, no address and no port.
func saysNothing(env corev1.EnvVar) bool {
	mayHaveAddress := strings.ContainsAny(env.Value, "0123456789:") || strings.Contains(env.Value, ".svc")
	isRead := mayHaveAddress && len(env.Value) <= maxSetting
	return env.ValueFrom == nil && !namesAddress(env.Name) && !isRead
}
