package report

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// maxNamed bounds the members that a note names.
const maxNamed = 5

// provenance says how a group's verdict was come by, where that is not the usual way.
func (b *Builder) provenance(top *live.Group, verdict v1alpha1.Status) (notes []string) {
	if top.Stored != nil && top.Members != nil {
		said := rollup.VerdictOfGroup(top.Stored).Status
		switch {
		case len(top.Stored.Status.Conditions) == 0:
			notes = append(notes, "No operator has reported on this group, so it was judged live.")
		case said != verdict && (said != v1alpha1.InProgress || verdict == v1alpha1.Current || verdict == v1alpha1.Failed):
			notes = append(notes, fmt.Sprintf("The operator says that %s is %s, and its live members say %s. If that lasts, check the operator: %s",
				top.Name, said, verdict, b.kubectl("", "get", "pods", "-A", "-l", "app.kubernetes.io/name=resourcegroup-operator")))
		}
	}
	relied, removed := sets.New[string](), sets.New[string]()
	for group := range top.All() {
		for key := range group.Relied {
			relied.Insert(rollup.Name(key, top.Namespace))
		}
		for _, m := range group.Members {
			if group.Inventory != nil && group.Inventory.Source.Kind != "" && m.Key.Kind == "Job" && !m.Exists && m.Status == v1alpha1.Current {
				removed.Insert(rollup.Name(m.Key, top.Namespace))
			}
		}
	}
	if len(relied) > 0 {
		notes = append(notes, "Relying on the operator for "+text.List(sets.List(relied), maxNamed)+": you may not read the object, its Pods or its HealthRule.")
	}
	if len(removed) > 0 {
		notes = append(notes, "Counted as done, since Helm says that the release is deployed and a TTL has removed it: "+text.List(sets.List(removed), maxNamed)+".")
	}
	return notes
}
