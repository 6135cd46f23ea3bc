package scheduling

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// likeliestTaint returns the taint whose nodes the Pod is most likely meant for, and its nodes that are large enough.
func (p placement) likeliestTaint() (likeliest corev1.Taint, largeEnough []*Node) {
	var best []int
	for taint, nodes := range p.tainted {
		large := where(nodes, p.isLargeEnough)
		// min makes each of the first three a yes or a no: is no control plane, has a large node, is nearly tolerated.
		score := []int{min(int(classOf(taint)), 1), min(len(large), 1), min(len(p.nearToleration(taint)), 1), int(classOf(taint))}
		if cmp.Or(slices.Compare(score, best), cmp.Compare(likeliest.ToString(), taint.ToString())) > 0 {
			likeliest, largeEnough, best = taint, large, score
		}
	}
	return likeliest, largeEnough
}

// nearToleration describes a toleration that may be meant for a taint, and does not match it.
func (p *Pod) nearToleration(taint corev1.Taint) string {
	for _, t := range p.tolerations {
		if classOf(taint) != outOfService && text.IsTypo(t.Key, taint.Key) {
			return text.Join(":", text.Join("=", t.Key, t.Value), string(t.Effect))
		}
	}
	return ""
}

func (p *Pod) describeTaint(taint corev1.Taint, nodes []*Node) string {
	subject, is, has := "the nodes that would suit it", "are", "have"
	if len(nodes) == 1 {
		subject, is, has = "node "+nodes[0].Name+", which would suit it,", "is", "has"
	}
	switch near := p.nearToleration(taint); {
	case classOf(taint) == outOfService:
		return fmt.Sprintf("%s %s %s", subject, is, nodeStates[taint.Key])
	case near != "":
		return fmt.Sprintf("%s %s the taint %s, and it tolerates only %s", subject, has, taint.ToString(), near)
	default:
		return fmt.Sprintf("%s %s the taint %s, which it does not tolerate", subject, has, taint.ToString())
	}
}
