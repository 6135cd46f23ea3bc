package scheduling

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// Pod is what a Pod asks of a node. It is read-only.
type Pod struct {
	labels       map[string]string
	requests     corev1.ResourceList
	nodeSelector map[string]string
	affinity     corev1.Affinity
	tolerations  []corev1.Toleration
	hardSpread   []corev1.TopologySpreadConstraint
	hostPorts    []HostPort
}

// NewPod reduces a Pod.
func NewPod(obj *corev1.Pod) *Pod {
	isHard := func(c corev1.TopologySpreadConstraint) bool { return c.WhenUnsatisfiable == corev1.DoNotSchedule }
	return &Pod{
		labels: obj.Labels, requests: Requests(obj), hostPorts: HostPortsOf(&obj.Spec),
		nodeSelector: obj.Spec.NodeSelector, affinity: *cmp.Or(obj.Spec.Affinity, &corev1.Affinity{}),
		tolerations: obj.Spec.Tolerations, hardSpread: where(obj.Spec.TopologySpreadConstraints, isHard),
	}
}

// Requests is what the scheduler sets aside for a Pod.
func Requests(obj *corev1.Pod) corev1.ResourceList {
	return resourcehelper.PodRequests(obj, resourcehelper.PodResourcesOptions{})
}

// HostPort is a port of a node.
type HostPort struct {
	Number   int32
	Protocol corev1.Protocol
}

func (p HostPort) String() string {
	if p.Protocol == corev1.ProtocolTCP {
		return fmt.Sprint(p.Number)
	}
	return fmt.Sprintf("%d/%s", p.Number, p.Protocol)
}

// HostPortsOf returns the ports of its node that a Pod holds.
func HostPortsOf(spec *corev1.PodSpec) (ports []HostPort) {
	sidecars := where(spec.InitContainers, func(c corev1.Container) bool { return c.RestartPolicy != nil })
	for _, c := range slices.Concat(spec.Containers, sidecars) {
		for _, port := range c.Ports {
			if port.HostPort > 0 {
				ports = append(ports, HostPort{port.HostPort, cmp.Or(port.Protocol, corev1.ProtocolTCP)})
			}
		}
	}
	return ports
}
