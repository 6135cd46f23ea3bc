package preflight

import (
	"cmp"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/scheduling"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

func (c *checker) checkNodes(o *Object, pod *corev1.Pod) {
	spec := pod.Spec
	hasOtherScheduler := cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName) != corev1.DefaultSchedulerName
	isPlacedOtherwise := spec.NodeName != "" || hasOtherScheduler || len(spec.SchedulingGates) > 0
	// A DaemonSet with no node is ready.
	if c.Catalog == nil || strings.HasSuffix(o.Key.Kind, "DaemonSet") || isPlacedOtherwise {
		return
	}
	found, state := c.overlay.Find(lookup.Nodes, "", lookup.All)
	if len(found) == 0 {
		if state == lookup.Done {
			c.skip(v1alpha1.ReasonUnschedulable, "whether Pods fit a node, since the cluster has none")
		}
		return
	}
	whyNot := func() string {
		return scheduling.NewPod(pod).WhyNeverFits(check.Nodes(found), o.Workload().Spec().Replicas)
	}
	why, severity := whyNot(), Warns
	if why == "" {
		return
	}
	var need string
	if match := firstNeed.FindStringSubmatch(why); match != nil {
		need = match[1]
	}
	doubt := c.whoMayAddNodes()
	if o.DryRun == nil || o.DryRun.Pod == nil {
		// Admission may add tolerations, or pick another scheduler, as it does for Fargate.
		doubt = "no dry run shows how admission changes them"
		pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		if whyNot() == "" {
			c.skip(v1alpha1.ReasonUnschedulable, "whether Pods tolerate the taints of the nodes, since "+doubt)
			return
		}
	}
	if doubt == "" {
		severity = o.severityWithoutPods()
	}
	c.add(o, severity, v1alpha1.ReasonUnschedulable, need, text.Join("; ", "its Pods fit no node: "+why, doubt))
}

// firstNeed matches the resource or the label that no node has.
var firstNeed = regexp.MustCompile(`^needs (?:a node with )?([^ =]+)`)

// whoMayAddNodes is a clause about an autoscaler, or "" if the cluster is known to have none.
func (c *checker) whoMayAddNodes() string {
	status, state := c.Finder.Find(lookup.Of(wiring.ConfigMapKind), metav1.NamespaceSystem, lookup.ByName("cluster-autoscaler-status"))
	switch {
	case len(status) > 0, c.Catalog.HasGroup("karpenter.sh"), c.Catalog.HasGroup("auto.gke.io"):
		return "an autoscaler may add one"
	case state != lookup.Done:
		return "you may not read whether an autoscaler can add one"
	default:
		return ""
	}
}
