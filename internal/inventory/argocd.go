package inventory

import (
	"cmp"
	"reflect"
	"slices"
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
	inv.HonoursMarksOf, inv.State.Verdict, inv.Revision = member.ArgoCD, ofApplication(fields, byItself), revisionOf(status.Child("sync"))
	if destination := spec.Child("destination"); strings.TrimSuffix(destination.Text("server"), "/") != "https://kubernetes.default.svc" && destination.Text("name") != "in-cluster" {
		inv.Refuse(v1alpha1.ReasonOtherCluster, errOtherCluster)
		return
	}
	if inv.State.Status == v1alpha1.Current && status.Child("sync").Text("status") == "OutOfSync" {
		inv.State.WarningReason, inv.State.WarningMessage = v1alpha1.ReasonOutOfSync, "what runs differs from what its source asks for"
	}
	// When Argo CD cannot render the source, it takes all that runs for left over.
	inv.MembersInDoubt = status.Condition("ComparisonError") != nil
	for _, entry := range status.List("resources") {
		if entry.Text("hook") == "true" || entry.Text("status") == "" || entry.Text("requiresPruning") == "true" && !inv.MembersInDoubt {
			continue
		}
		ref := v1alpha1.ObjectRef{Group: entry.Text("group"), Kind: entry.Text("kind"), Namespace: entry.Text("namespace"), Name: entry.Text("name")}
		inv.Members = append(inv.Members, ref)
		if !byItself && entry.Text("status") == "OutOfSync" {
			inv.WhenAbsent(ref, v1alpha1.NotFound, v1alpha1.ReasonNotFound, "does not exist yet; the Application waits for someone to sync it")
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
	case comparedWithOtherSources(fields.Child("spec"), sync.Child("comparedTo")):
		return health.New(v1alpha1.InProgress, v1alpha1.ReasonGenerationNotObserved, "Argo CD has not compared it with its present source yet")
	case comparison != nil:
		// It is as often a repository that is slow to answer as a broken commit.
		return health.New(v1alpha1.Unknown, comparison.Text("type"), comparison.Text("message"))
	case fields["operation"] != nil || phase == "Running" || phase == "Terminating":
		return health.New(v1alpha1.InProgress, v1alpha1.ReasonSyncRunning, cmp.Or(operation.Text("message"), "a sync is running"))
	case (phase == "Failed" || phase == "Error") && ofThisRevision:
		return health.New(v1alpha1.Failed, v1alpha1.ReasonSyncFailed, operation.Text("message"))
	case !inSync && sync.Text("status") != "OutOfSync":
		return health.New(v1alpha1.InProgress, v1alpha1.ReasonNoStatus, "Argo CD has not compared it with its source yet")
	case !inSync && syncsByItself && !ofThisRevision && !awaitsOnlyPruning(fields):
		return health.New(v1alpha1.InProgress, v1alpha1.ReasonOutOfSync, "Argo CD has yet to sync "+revisionOf(sync))
	default:
		return health.New(v1alpha1.Current, "", "")
	}
}

// comparedWithOtherSources stands in for the observedGeneration that an Application lacks.
func comparedWithOtherSources(spec, compared node.Node) bool {
	sourcesOf := func(n node.Node) []node.Node {
		if sources := n.List("sources"); len(sources) > 0 {
			return sources
		}
		return []node.Node{n.Child("source")}
	}
	was := sourcesOf(compared)
	// With a hydrator, what is compared is the hydrator's output.
	return spec["sourceHydrator"] == nil && was[0].Text("repoURL") != "" && !slices.EqualFunc(sourcesOf(spec), was, func(a, b node.Node) bool {
		// Argo CD leaves out of its copy what is empty.
		return !slices.ContainsFunc([]string{"repoURL", "path", "chart", "targetRevision"}, func(key string) bool { return a.Text(key) != b.Text(key) }) &&
			!slices.ContainsFunc([]string{"helm", "kustomize"}, func(key string) bool { return !reflect.DeepEqual(withoutEmpty(a[key]), withoutEmpty(b[key])) })
	})
}

// withoutEmpty returns nil for a value with nothing in it.
func withoutEmpty(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, item := range value {
			item = withoutEmpty(item)
			if item != nil {
				kept[key] = item
			}
		}
		if len(kept) > 0 {
			return kept
		}
	case []any:
		var kept []any
		for _, item := range value {
			kept = append(kept, withoutEmpty(item))
		}
		if len(kept) > 0 {
			return kept
		}
	default:
		if value != "" && value != false {
			return value
		}
	}
	return nil
}

// awaitsOnlyPruning spots the sync that Argo CD skips for good: it would only delete, and may not.
func awaitsOnlyPruning(fields node.Node) bool {
	differing := slices.DeleteFunc(fields.Child("status").List("resources"), func(entry node.Node) bool { return entry.Text("status") != "OutOfSync" })
	return fields.Child("spec").Child("syncPolicy").Child("automated").Text("prune") != "true" && len(differing) > 0 &&
		!slices.ContainsFunc(differing, func(entry node.Node) bool { return entry.Text("requiresPruning") != "true" })
}
