package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// Probe is one of a container's probes.
type Probe struct {
	// Name is the one in the kubelet's Events, such as "Liveness". Target leaves out a command, which may hold a password.
	Name, Target string
	// Interval is the longest time from one result to the next.
	Delay, Interval time.Duration
	Threshold       int32
	// HasUnknownPort is whether a liveness probe aims at a port that nothing else in the Pod mentions.
	HasUnknownPort bool
}

func (p *Probe) String() string { return text.Join(" ", strings.ToLower(p.Name), "probe", p.Target) }

func (c *Container) readProbes(spec *corev1.Container, pod *corev1.PodSpec) {
	c.Liveness = newProbe("Liveness", spec.LivenessProbe)
	c.Readiness = newProbe("Readiness", spec.ReadinessProbe)
	c.Startup = newProbe("Startup", spec.StartupProbe)
	if c.Liveness == nil {
		return
	}
	known := []int32{0, wiring.ProbePort(spec.ReadinessProbe), wiring.ProbePort(spec.StartupProbe)}
	for other := range wiring.Containers(pod) {
		for _, port := range other.Ports {
			known = append(known, port.ContainerPort)
		}
	}
	c.Liveness.HasUnknownPort = !slices.Contains(known, wiring.ProbePort(spec.LivenessProbe))
}

func newProbe(name string, spec *corev1.Probe) *Probe {
	if spec == nil {
		return nil
	}
	probe := &Probe{Name: name, Delay: seconds(spec.InitialDelaySeconds), Threshold: cmp.Or(spec.FailureThreshold, 3)}
	probe.Interval = seconds(cmp.Or(spec.PeriodSeconds, 10) + cmp.Or(spec.TimeoutSeconds, 1))
	switch {
	case spec.HTTPGet != nil:
		path, _, _ := strings.Cut(spec.HTTPGet.Path, "?")
		probe.Target = fmt.Sprintf("(GET %s on port %s)", cmp.Or(path, "/"), &spec.HTTPGet.Port)
	case spec.TCPSocket != nil:
		probe.Target = fmt.Sprintf("(TCP port %s)", &spec.TCPSocket.Port)
	case spec.GRPC != nil:
		probe.Target = fmt.Sprintf("(gRPC port %d)", spec.GRPC.Port)
	}
	return probe
}
