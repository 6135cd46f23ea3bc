package inventory

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
)

func (inv *Inventory) readApplication(fields node.Node) {
	spec, status := fields.Child("spec"), fields.Child("status")
	automated := spec.Child("syncPolicy").Child("automated")
	byItself := automated != nil && automated.Text("enabled") != "false"
	inv.Honours, inv.State.Verdict, inv.Revision = member.ArgoCD, ofApplication(fields, byItself), revisionOf(status.Child("sync"))
	if destination := spec.Child("destination"); strings.TrimSuffix(destination.Text("server"), "/") != "https://kubernetes.default.svc" && destination.Text("name") != "in-cluster" {
		inv.Refuse(v1alpha1.ReasonOtherCluster, errOtherCluster)
		return
	}
	if inv.State.Status == v1alpha1.Current && status.Child("sync").Text("status") == "OutOfSync" {
		inv.State.WarningReason, inv.State.WarningMessage = v1alpha1.ReasonOutOfSync, "what runs differs from what its source asks for"
	}
	// When Argo CD cannot render the source, it takes all that runs for left over.
	blind := status.Condition("ComparisonError") != nil
	for _, entry := range status.List("resources") {
		if entry.Text("hook") == "true" || entry.Text("status") == "" || entry.Text("requiresPruning") == "true" && !blind {
			continue
		}
		ref := v1alpha1.ObjectRef{Group: entry.Text("group"), Kind: entry.Text("kind"), Namespace: entry.Text("namespace"), Name: entry.Text("name")}
		if inv.Members = append(inv.Members, ref); !byItself && entry.Text("status") == "OutOfSync" {
			inv.ifAbsent(ref, v1alpha1.NotFound, v1alpha1.ReasonNotFound, "does not exist yet; the Application waits for someone to sync it")
		}
	}
	inv.refuseIfEmpty()
}

// revisionOf reads the revision of one source, or those of several.
func revisionOf(sync node.Node) string {
	revisions, _, _ := unstructured.NestedStringSlice(sync, "revisions")
	return cmp.Or(sync.Text("revision"), strings.Join(revisions, ", "))
}

func ofApplication(fields node.Node, syncsByItself bool) health.Verdict {
	status := fields.Child("status")
	sync, operation := status.Child("sync"), status.Child("operationState")
	phase, inSync := operation.Text("phase"), sync.Text("status") == "Synced"
	// An operation stays in the status until the next, however the source moves on.
	synced := revisionOf(operation.Child("syncResult"))
	ofThisRevision := operation != nil && (synced == revisionOf(sync) || synced == "" && !inSync)
	switch comparison, invalid := status.Condition("ComparisonError"), status.Condition("InvalidSpecError"); {
	case invalid != nil:
		return health.New(v1alpha1.Failed, invalid.Text("type"), invalid.Text("message"))
	case comparison != nil:
		// It is as often a repository that is slow to answer as a broken commit.
		return health.New(v1alpha1.Unknown, comparison.Text("type"), comparison.Text("message"))
	case fields["operation"] != nil || phase == "Running" || phase == "Terminating":
		return health.New(v1alpha1.InProgress, v1alpha1.ReasonSyncRunning, cmp.Or(operation.Text("message"), "a sync is running"))
	case (phase == "Failed" || phase == "Error") && ofThisRevision:
		return health.New(v1alpha1.Failed, v1alpha1.ReasonSyncFailed, operation.Text("message"))
	case !inSync && sync.Text("status") != "OutOfSync":
		return health.New(v1alpha1.InProgress, v1alpha1.ReasonNoStatus, "Argo CD has not compared it with its source yet")
	case !inSync && syncsByItself && !ofThisRevision:
		return health.New(v1alpha1.InProgress, v1alpha1.ReasonOutOfSync, "Argo CD has yet to sync "+revisionOf(sync))
	default:
		return health.New(v1alpha1.Current, "", "")
	}
}
