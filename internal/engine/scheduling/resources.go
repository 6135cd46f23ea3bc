package scheduling

import (
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// whyTooSmall explains a Pod that is larger than each eligible node, and reports whether it needs a resource that none has at all.
func (p placement) whyTooSmall() (message string, noneHasAny bool) {
	var absent, excessive, contested []string
	for _, name := range p.requested {
		switch asked, largest := p.requests[name], largestAmount(name, p.eligible); {
		case largest.IsZero():
			suggestion := suggestResource(name, p.eligible)
			absent = append(absent, fmt.Sprintf("needs %s, and no eligible node has any%s", p.describeRequest(name), suggestion))
		case asked.Cmp(largest) > 0:
			has := describeAmount(name, largest)
			excessive = append(excessive, fmt.Sprintf("needs %s; the largest eligible node has %s", p.describeRequest(name), has))
		case slices.ContainsFunc(p.eligible, func(n *Node) bool { return p.exceeds(name, n) }):
			contested = append(contested, p.describeRequest(name))
		}
	}
	if all := slices.Concat(absent, excessive); len(all) > 0 {
		return strings.Join(all, also), len(absent) > 0
	}
	return fmt.Sprintf("needs %s, and no one eligible node has all of that", strings.Join(contested, " and ")), false
}

func suggestResource(name corev1.ResourceName, nodes []*Node) string {
	names := sets.New[string]()
	for _, n := range nodes {
		for other := range n.allocatable {
			names.Insert(string(other))
		}
	}
	if near := text.Near(string(name), names.UnsortedList()); near != "" {
		return ", but some have " + near
	}
	return ""
}

func largestAmount(name corev1.ResourceName, nodes []*Node) (largest resource.Quantity) {
	for _, n := range nodes {
		if amount := n.allocatable[name]; amount.Cmp(largest) > 0 {
			largest = amount
		}
	}
	return largest
}

func (p *Pod) describeRequest(name corev1.ResourceName) string {
	asked := p.requests[name]
	return string(name) + " " + asked.String()
}

// describeAmount rounds bytes down to a large unit, since a node reports an odd number of KiB.
func describeAmount(name corev1.ResourceName, amount resource.Quantity) string {
	if name != corev1.ResourceMemory && name != corev1.ResourceEphemeralStorage {
		return amount.String()
	}
	size, unit := amount.AsApproximateFloat64(), ""
	for _, larger := range []string{"Ki", "Mi", "Gi", "Ti"} {
		if size >= 1024 {
			size, unit = size/1024, larger
		}
	}
	return fmt.Sprint(math.Floor(size*10)/10, unit)
}
