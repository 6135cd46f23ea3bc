package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// Probe is one of a container's probes.
type Probe struct {
	// Name is the one in the kubelet's Events, such as "Liveness". Target leaves out a command, which may hold a password.
	Name, Target string
	// Declared lists the ports that the Pod declares, if the probe aims at another.
	Declared               string
	Delay, Period, Timeout time.Duration
	Threshold              int32
	// HasUnknownPort is whether a liveness probe aims at a port that nothing else in the Pod mentions.
	HasUnknownPort bool
}

func (p *Probe) String() string { return text.Join(" ", strings.ToLower(p.Name), "probe", p.Target) }

// Interval is the longest time from one result to the next.
func (p *Probe) Interval() time.Duration { return p.Period + p.Timeout }

// KillsAfter bounds the time from the start of a container that fails the probe every time until the kubelet begins to stop it.
func (p *Probe) KillsAfter() (least, most time.Duration) {
	failures := time.Duration(p.Threshold)
	return p.Delay + (failures-1)*p.Period, p.Delay + failures*p.Interval()
}

func (c *Container) readProbes(spec *corev1.Container, pod *corev1.PodSpec, declared []wiring.Port) {
	c.Liveness = newProbe("Liveness", spec.LivenessProbe, declared)
	c.Readiness = newProbe("Readiness", spec.ReadinessProbe, declared)
	c.Startup = newProbe("Startup", spec.StartupProbe, declared)
	if port := wiring.ProbePort(spec.LivenessProbe); port.IntVal > 0 && !wiring.Declares(declared, port) {
		c.Liveness.HasUnknownPort = !mentionsPort(pod, port)
	}
}

// mentionsPort reports whether a variable, an argument, or a probe that a ready container has passed has a port.
func mentionsPort(pod *corev1.PodSpec, port intstr.IntOrString) bool {
	for c := range wiring.Containers(pod) {
		isProbed := wiring.ProbePort(c.ReadinessProbe) == port || wiring.ProbePort(c.StartupProbe) == port
		if isProbed || slices.Contains(wiring.NumbersIn(c), port.IntVal) {
			return true
		}
	}
	return false
}

func newProbe(name string, spec *corev1.Probe, declared []wiring.Port) *Probe {
	if spec == nil {
		return nil
	}
	probe := &Probe{Name: name, Delay: seconds(spec.InitialDelaySeconds), Threshold: cmp.Or(spec.FailureThreshold, 3)}
	probe.Period, probe.Timeout = seconds(cmp.Or(spec.PeriodSeconds, 10)), seconds(cmp.Or(spec.TimeoutSeconds, 1))
	port := wiring.ProbePort(spec)
	switch {
	case spec.HTTPGet != nil:
		path, _, _ := strings.Cut(spec.HTTPGet.Path, "?")
		probe.Target = fmt.Sprintf("(GET %s on port %s)", cmp.Or(path, "/"), &port)
	case spec.TCPSocket != nil:
		probe.Target = fmt.Sprintf("(TCP port %s)", &port)
	case spec.GRPC != nil:
		probe.Target = fmt.Sprintf("(gRPC port %s)", &port)
	}
	if probe.Target != "" && !wiring.Declares(declared, port) {
		probe.Declared = wiring.DescribePorts(declared)
	}
	return probe
}
