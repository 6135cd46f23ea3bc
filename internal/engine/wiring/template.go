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

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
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

// ExposureOf reads a Pod or a template.
func ExposureOf(podLabels map[string]string, spec *corev1.PodSpec) Exposure {
	exposure := Exposure{Labels: LabelPairs(podLabels)}
	for c := range Containers(spec) {
		for _, port := range c.Ports {
			exposure.Ports = append(exposure.Ports, Port{port.Name, port.ContainerPort, cmp.Or(port.Protocol, corev1.ProtocolTCP)})
		}
	}
	return exposure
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
	// Program sums up its first container's repository and command line.
	Program     uint32
	HostNetwork bool
	Needs       []Need
	Addresses   []Address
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
		t.Mentioned = append(t.Mentioned, ownNumbersOf(c)...)
		if isAsWritten && len(t.Addresses) < maxAddresses {
			t.Addresses = append(t.Addresses, AddressesOf(spec, c, Bare)...)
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

// ProbePort is zero for a probe that has no port number.
func ProbePort(probe *corev1.Probe) int32 {
	switch {
	case probe == nil:
		return 0
	case probe.HTTPGet != nil:
		return probe.HTTPGet.Port.IntVal
	case probe.TCPSocket != nil:
		return probe.TCPSocket.Port.IntVal
	case probe.GRPC != nil:
		return probe.GRPC.Port
	default:
		return 0
	}
}

func ownNumbersOf(c *corev1.Container) (numbers []int32) {
	for _, value := range settingsOf(c) {
		numbers = append(numbers, ownNumbersIn(value)...)
	}
	for _, probe := range []*corev1.Probe{c.ReadinessProbe, c.LivenessProbe, c.StartupProbe} {
		if port := ProbePort(probe); port > 0 {
			numbers = append(numbers, port)
		} else if probe != nil && probe.Exec != nil {
			numbers = append(numbers, ownNumbersIn(strings.Join(probe.Exec.Command, " "))...)
		}
	}
	return numbers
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
			c.VolumeMounts[i] = corev1.VolumeMount{Name: mount.Name}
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
