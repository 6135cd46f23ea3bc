package argocd

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
)

// application is an Application, as Argo CD has reported on it. Argo CD writes its comparisons and its syncs separately, and each
// may be the newer.
type application struct {
	spec, status fields.Map
	specID       string
	specChanged  time.Time
	// automated is the spec's policy for automated syncs.
	automated fields.Map
	// comparison is the last one, and compared the copy of the spec that it is about.
	comparison, compared  fields.Map
	comparedAt            time.Time
	isSynced, isOutOfSync bool
	sync                  sync
	isRefreshing          bool
	// skipsCommits is whether Argo CD skips a commit that changes nothing under the Application's paths.
	skipsCommits bool
}

func applicationOf(obj *unstructured.Unstructured) application {
	spec, status := fields.SpecAndStatus(obj.Object)
	comparison, annotations := status.Child("sync"), obj.GetAnnotations()
	return application{
		spec: spec, status: status, specID: specOf(spec), specChanged: health.SpecChanged(obj),
		automated:  spec.Child("syncPolicy").Child("automated"),
		comparison: comparison, compared: comparison.Child("comparedTo"), comparedAt: status.Time("reconciledAt"),
		isSynced: comparison.Text("status") == "Synced", isOutOfSync: comparison.Text("status") == "OutOfSync",
		sync:         syncOf(obj.Object),
		isRefreshing: annotations["argocd.argoproj.io/refresh"] != "",
		skipsCommits: annotations["argocd.argoproj.io/manifest-generate-paths"] != "",
	}
}

func (a application) isAutomated() bool {
	return a.automated != nil && a.automated.Text("enabled") != "false"
}

// syncIsCurrent reports whether the last sync was of the compared revision and the present parameters, as Argo CD decides that.
func (a application) syncIsCurrent() bool {
	synced := labelOf(a.sync.commits())
	isUnresolved := synced == "" && !a.isSynced
	return a.sync.isReal() && (synced == labelOf(a.comparison) || isUnresolved) && a.hasSourcesOf(a.sync.sources())
}

// lastSuccess returns the newest entry of the history, which has each whole sync that has succeeded. It may be nil.
func (a application) lastSuccess() fields.Map {
	if history := a.status.List("history"); len(history) > 0 {
		return history[len(history)-1]
	}
	return nil
}

// syncError returns why Argo CD refuses an automated sync. It does not update that condition while a sync window is closed.
func (a application) syncError() fields.Map {
	c := a.status.Condition("SyncError")
	message, commits := c.Text("message"), commitsOf(a.comparison)
	if !strings.Contains(message, "attempt to") {
		return c
	}
	isCurrent := len(commits) > 0 && strings.Contains(message, commits[0])
	if strings.HasPrefix(message, "Failed") {
		mayHaveSameFiles := isCurrent || a.skipsCommits
		isCurrent = mayHaveSameFiles && a.hasSourcesOf(a.sync.sources())
	}
	if !isCurrent {
		return nil
	}
	return c
}

// differences returns the objects that are out of sync: those that Argo CD would apply, and those that it would prune.
func (a application) differences() (unmet, extra []v1alpha1.ObjectRef) {
	for _, entry := range a.status.List("resources") {
		switch {
		case entry.Text("status") != "OutOfSync":
		case isExtra(entry):
			extra = append(extra, refOf(entry))
		default:
			unmet = append(unmet, refOf(entry))
		}
	}
	return unmet, extra
}

// hasRunJob reports whether the sync of this revision has created a Job. If that is out of sync, its TTL has removed it.
func (a application) hasRunJob(ref v1alpha1.ObjectRef) bool {
	return ref.Group == "batch" && ref.Kind == "Job" && a.syncIsCurrent() && a.sync.hasSucceeded() && !a.sync.isPartial()
}

func isExtra(entry fields.Map) bool { return entry.Text("requiresPruning") == "true" }

func refOf(entry fields.Map) v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef{
		Group: entry.Text("group"), Kind: entry.Text("kind"), Namespace: entry.Text("namespace"), Name: entry.Text("name"),
	}
}
