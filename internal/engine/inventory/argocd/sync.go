package argocd

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// application is an Application, as Argo CD has reported on it.
type application struct {
	spec, status, sync fields.Map
	// compared is the copy of the spec that sync is about, and automated is the spec's policy for automated syncs.
	compared, automated   fields.Map
	isSynced, isOutOfSync bool
	// operation is the last sync, which stays in the status until the next sync. It is nil for a dry run, as is its result.
	operation, result fields.Map
	phase             string
	// isRequested is whether a sync has been asked for, and has not ended.
	isRequested bool
	// skipsCommits is whether Argo CD skips a commit that changes nothing under the Application's paths.
	skipsCommits bool
	specChanged  time.Time
}

func applicationOf(obj *unstructured.Unstructured) application {
	spec, status := fields.SpecAndStatus(obj.Object)
	sync := status.Child("sync")
	a := application{
		spec: spec, status: status, sync: sync,
		compared:     sync.Child("comparedTo"),
		automated:    spec.Child("syncPolicy").Child("automated"),
		isSynced:     sync.Text("status") == "Synced",
		isOutOfSync:  sync.Text("status") == "OutOfSync",
		isRequested:  obj.Object["operation"] != nil,
		skipsCommits: obj.GetAnnotations()["argocd.argoproj.io/manifest-generate-paths"] != "",
	}
	if last := status.Child("operationState"); last.Child("operation").Child("sync").Text("dryRun") != "true" {
		a.operation, a.result, a.phase = last, last.Child("syncResult"), last.Text("phase")
	}
	// An Application has no status subresource, so its generation changes with every report.
	for _, entry := range fields.Map(obj.Object).Child("metadata").List("managedFields") {
		if owned := entry.Child("fieldsV1"); owned["f:spec"] != nil && owned["f:status"] == nil {
			a.specChanged = instant.Latest(a.specChanged, entry.Time("time"))
		}
	}
	return a
}

var (
	// doesNotRender matches the comparison errors that come from the source's contents, unless they also match unreachable.
	doesNotRender = regexp.MustCompile(`app path does not exist|Manifest generation error|failed exit status|Failed to unmarshal|` +
		`(?i:unable to resolve) '[^']*' to a commit`)
	unreachable = regexp.MustCompile(`(?i)dial tcp|timeout|deadline exceeded|connection re|unavailable|too many requests|` +
		`git fetch|helm (pull|repo|dependency)`)
	// varying matches what differs between two tries of a sync.
	varying = regexp.MustCompile(`"/dev/shm/\d+"|\.? Retrying attempt #\d+ at \S+`)
)

func (a application) verdict() health.Verdict {
	comparison, invalid := a.status.Condition("ComparisonError"), a.status.Condition("InvalidSpecError")
	message := comparison.Text("message")
	switch {
	case invalid != nil:
		return a.failedBy(invalid)
	case !a.hasSourcesOf(a.compared) || !a.hasComparedNamespace():
		return health.InProgress(v1alpha1.ReasonGenerationNotObserved, "Argo CD has not compared it with its present source yet")
	case doesNotRender.MatchString(message) && !unreachable.MatchString(message):
		return a.failedBy(comparison)
	case comparison != nil:
		// This is as likely to be a slow repository as a broken commit.
		return health.New(v1alpha1.Unknown, comparison.Text("type"), message)
	case a.isRunning():
		return health.InProgress(v1alpha1.ReasonSyncRunning, cmp.Or(steadyMessage(a.operation), "a sync is running"))
	case a.isRequested:
		return health.InProgress(v1alpha1.ReasonSyncRunning, "a sync is about to start")
	case isFailure(a.phase) && a.operationIsCurrent():
		return health.Final(v1alpha1.ReasonSyncFailed, steadyMessage(a.operation))
	case !a.isSynced && !a.isOutOfSync, a.comparedBeforeOperation():
		return health.InProgress(v1alpha1.ReasonNoStatus, "Argo CD has not compared it with its source yet")
	case a.isSynced:
		return health.Current()
	case a.syncError() != nil:
		return a.failedBy(a.syncError())
	case a.isAutomated() && !a.operationIsCurrent() && !a.awaitsOnlyPruning():
		return health.InProgress(v1alpha1.ReasonOutOfSync, "Argo CD has yet to sync "+revisionOf(a.sync))
	default:
		return health.Current()
	}
}

func steadyMessage(report fields.Map) string {
	return varying.ReplaceAllString(report.Text("message"), "")
}

// failedBy gives a condition the grace period. That starts again with each change to the spec, which Argo CD may not have seen yet.
func (a application) failedBy(c fields.Map) health.Verdict {
	verdict := health.New(v1alpha1.Failed, c.Text("type"), steadyMessage(c))
	verdict.Since = instant.Latest(c.Time("lastTransitionTime"), a.specChanged)
	verdict.Attempt.ID = text.Line(fmt.Sprintf("%s at %d", revisionOf(a.sync), a.specChanged.Unix()), health.MaxMessage) + ";"
	return verdict
}

func isFailure(phase string) bool { return phase == "Failed" || phase == "Error" }

func (a application) isRunning() bool { return a.phase == "Running" || a.phase == "Terminating" }

func (a application) isAutomated() bool {
	return a.automated != nil && a.automated.Text("enabled") != "false"
}

// operationIsCurrent reports whether the last sync was of the present revision and the present parameters, as Argo CD decides that.
func (a application) operationIsCurrent() bool {
	synced := cmp.Or(revisionOf(a.result), revisionOf(a.operation.Child("operation").Child("sync")))
	isUnresolved := synced == "" && !a.isSynced
	isSameRevision := synced == revisionOf(a.sync) || isUnresolved
	return a.operation != nil && isSameRevision && a.hasSourcesOf(a.result)
}

// comparedBeforeOperation reports whether the status is from before the last sync. Argo CD writes the two separately.
func (a application) comparedBeforeOperation() bool {
	compared, finished := a.status.Time("reconciledAt"), a.operation.Time("finishedAt")
	if compared.IsZero() || finished.IsZero() {
		return false
	}
	if compared.Equal(finished) { // The times are truncated to seconds.
		return a.isSynced && revisionOf(a.result) != revisionOf(a.sync)
	}
	return compared.Before(finished)
}

// syncError returns why Argo CD refuses an automated sync. It does not update that condition while a sync window is closed.
func (a application) syncError() fields.Map {
	c := a.status.Condition("SyncError")
	message, revisions := c.Text("message"), revisionsOf(a.sync)
	if !strings.Contains(message, "attempt to") {
		return c
	}
	isCurrent := len(revisions) > 0 && strings.Contains(message, revisions[0])
	if strings.HasPrefix(message, "Failed") {
		mayHaveSameFiles := isCurrent || a.skipsCommits
		isCurrent = mayHaveSameFiles && a.hasSourcesOf(a.result)
	}
	if !isCurrent {
		return nil
	}
	return c
}

// revisionsOf reads the revision of one source, or the revisions of several.
func revisionsOf(holder fields.Map) []string {
	if revision := holder.Text("revision"); revision != "" {
		return []string{revision}
	}
	revisions, _, _ := unstructured.NestedStringSlice(holder, "revisions")
	return revisions
}

func revisionOf(holder fields.Map) string { return strings.Join(revisionsOf(holder), ", ") }

func (a application) revisions() inventory.Revisions {
	r := inventory.Revisions{Tried: revisionsOf(a.sync)}
	for _, source := range sourcesOf(a.compared) {
		r.Tried = append(r.Tried, source.Text("targetRevision"))
	}
	// The commits since the last sync have changed nothing here.
	if a.isSynced && a.phase == "Succeeded" {
		r.Tried = append(r.Tried, revisionsOf(a.result)...)
	}
	if hydrated := a.status.Child("sourceHydrator").Child("lastSuccessfulOperation"); hydrated.Text("hydratedSHA") == revisionOf(a.sync) {
		r.Tried = append(r.Tried, hydrated.Text("drySHA"))
	}
	for _, entry := range append(a.status.List("history"), a.result) {
		r.Earlier = append(r.Earlier, revisionsOf(entry)...)
	}
	return r
}

// sourcesOf reads a field "sources", or else "source", as Argo CD does.
func sourcesOf(holder fields.Map) []fields.Map {
	if sources := holder.List("sources"); len(sources) > 0 {
		return sources
	}
	return []fields.Map{holder.Child("source")}
}

// hasSourcesOf compares the spec's sources with a copy in the status, since an Application has no observedGeneration.
func (a application) hasSourcesOf(holder fields.Map) bool {
	copied := sourcesOf(holder)
	// With a hydrator, the copy is of the hydrator's output.
	return a.spec["sourceHydrator"] != nil || copied[0].Text("repoURL") == "" || slices.EqualFunc(sourcesOf(a.spec), copied, isSameSource)
}

func isSameSource(a, b fields.Map) bool {
	for _, key := range []string{"repoURL", "path", "chart", "targetRevision", "helm", "kustomize", "directory", "plugin"} {
		// Argo CD omits empty fields from its copy.
		if !reflect.DeepEqual(withoutEmpty(a[key]), withoutEmpty(b[key])) {
			return false
		}
	}
	return true
}

func (a application) hasComparedNamespace() bool {
	copied := a.compared.Child("destination")
	return len(copied) == 0 || copied.Text("namespace") == a.spec.Child("destination").Text("namespace")
}

// withoutEmpty returns nil for a value with nothing in it.
func withoutEmpty(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, item := range value {
			if item := withoutEmpty(item); item != nil {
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

// awaitsOnlyPruning detects a sync that Argo CD will never run: it would only delete objects, and pruning is off.
func (a application) awaitsOnlyPruning() bool {
	return a.automated.Text("prune") != "true" && a.differsOnlyByExtras()
}

func (a application) differsOnlyByExtras() (differs bool) {
	for _, entry := range a.status.List("resources") {
		if entry.Text("status") == "OutOfSync" {
			if !isExtra(entry) {
				return false
			}
			differs = true
		}
	}
	return differs
}

func isExtra(entry fields.Map) bool { return entry.Text("requiresPruning") == "true" }
