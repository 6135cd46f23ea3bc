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
	// operation is the last sync, which stays in the status until the next one. It is nil for a dry run.
	operation fields.Map
	// requested is whether a sync has been asked for, and has not ended.
	requested bool
	// byPath is whether Argo CD skips a commit that changes nothing under the Application's paths.
	byPath      bool
	specChanged time.Time
}

func applicationOf(obj *unstructured.Unstructured) application {
	spec, status := fields.SpecAndStatus(obj.Object)
	a := application{
		spec: spec, status: status, sync: status.Child("sync"), operation: status.Child("operationState"),
		requested: obj.Object["operation"] != nil, byPath: obj.GetAnnotations()["argocd.argoproj.io/manifest-generate-paths"] != "",
	}
	if a.operation.Child("operation").Child("sync").Text("dryRun") == "true" {
		a.operation = nil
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
	doesNotRender = regexp.MustCompile(`app path does not exist|Manifest generation error|failed exit status|Failed to unmarshal|(?i:unable to resolve) '[^']*' to a commit`)
	unreachable   = regexp.MustCompile(`(?i)dial tcp|timeout|deadline exceeded|connection re|unavailable|too many requests|git fetch|helm (pull|repo|dependency)`)
	// varying matches what differs between two tries of a sync.
	varying = regexp.MustCompile(`"/dev/shm/\d+"|\.? Retrying attempt #\d+ at \S+`)
)

func (a application) verdict() health.Verdict {
	inSync, phase := a.sync.Text("status") == "Synced", a.operation.Text("phase")
	switch comparison, invalid := a.status.Condition("ComparisonError"), a.status.Condition("InvalidSpecError"); {
	case invalid != nil:
		return a.failedBy(invalid)
	case !sameSources(a.spec, a.sync.Child("comparedTo")) || !sameNamespace(a.spec, a.sync.Child("comparedTo")):
		return health.InProgress(v1alpha1.ReasonGenerationNotObserved, "Argo CD has not compared it with its present source yet")
	case doesNotRender.MatchString(comparison.Text("message")) && !unreachable.MatchString(comparison.Text("message")):
		return a.failedBy(comparison)
	case comparison != nil:
		// This is as likely to be a slow repository as a broken commit.
		return health.New(v1alpha1.Unknown, comparison.Text("type"), comparison.Text("message"))
	case a.isRunning():
		return health.InProgress(v1alpha1.ReasonSyncRunning, cmp.Or(steady(a.operation), "a sync is running"))
	case a.requested:
		return health.InProgress(v1alpha1.ReasonSyncRunning, "a sync is about to start")
	case (phase == "Failed" || phase == "Error") && a.operationIsCurrent():
		return health.Final(v1alpha1.ReasonSyncFailed, steady(a.operation))
	case !inSync && a.sync.Text("status") != "OutOfSync" || a.comparedBeforeOperation():
		return health.InProgress(v1alpha1.ReasonNoStatus, "Argo CD has not compared it with its source yet")
	case !inSync && a.syncError() != nil:
		return a.failedBy(a.syncError())
	case !inSync && isAutomated(a.spec) && !a.operationIsCurrent() && !awaitsOnlyPruning(a.spec, a.status):
		return health.InProgress(v1alpha1.ReasonOutOfSync, "Argo CD has yet to sync "+revisionOf(a.sync))
	default:
		return health.Current()
	}
}

func steady(report fields.Map) string { return varying.ReplaceAllString(report.Text("message"), "") }

// failedBy gives a condition the grace period. That starts again with each change to the spec, which Argo CD may not have seen yet.
func (a application) failedBy(c fields.Map) health.Verdict {
	verdict := health.New(v1alpha1.Failed, c.Text("type"), steady(c))
	verdict.Since = instant.Latest(c.Time("lastTransitionTime"), a.specChanged)
	verdict.Attempt.ID = text.Line(fmt.Sprintf("%s at %d", revisionOf(a.sync), a.specChanged.Unix()), health.MaxMessage) + ";"
	return verdict
}

func (a application) isRunning() bool {
	return a.operation.Text("phase") == "Running" || a.operation.Text("phase") == "Terminating"
}

// operationIsCurrent reports whether the last sync was of the present revision and the present parameters, as Argo CD decides that.
func (a application) operationIsCurrent() bool {
	result := a.operation.Child("syncResult")
	synced := cmp.Or(revisionOf(result), revisionOf(a.operation.Child("operation").Child("sync")))
	return a.operation != nil && (synced == revisionOf(a.sync) || synced == "" && a.sync.Text("status") != "Synced") && sameSources(a.spec, result)
}

// comparedBeforeOperation reports whether the status is from before the last sync. Argo CD writes the two separately.
func (a application) comparedBeforeOperation() bool {
	compared, finished := a.status.Time("reconciledAt"), a.operation.Time("finishedAt")
	if compared.IsZero() || finished.IsZero() {
		return false
	}
	// The times are truncated to seconds.
	return compared.Before(finished) || compared.Equal(finished) && a.sync.Text("status") == "Synced" && revisionOf(a.operation.Child("syncResult")) != revisionOf(a.sync)
}

// syncError returns why Argo CD refuses an automated sync. It does not update that condition while a sync window is closed.
func (a application) syncError() fields.Map {
	c := a.status.Condition("SyncError")
	message, revisions := c.Text("message"), revisionsOf(a.sync)
	ofThisRevision := !strings.Contains(message, "attempt to") || len(revisions) > 0 && strings.Contains(message, revisions[0])
	if strings.HasPrefix(message, "Failed") && strings.Contains(message, "attempt to") {
		ofThisRevision = (ofThisRevision || a.byPath) && sameSources(a.spec, a.operation.Child("syncResult"))
	}
	if !ofThisRevision {
		return nil
	}
	return c
}

// revisionsOf reads the revision of one source, or those of several.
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
	for _, source := range sourcesOf(a.sync.Child("comparedTo")) {
		r.Tried = append(r.Tried, source.Text("targetRevision"))
	}
	// The commits since the last sync have changed nothing here.
	if a.sync.Text("status") == "Synced" && a.operation.Text("phase") == "Succeeded" {
		r.Tried = append(r.Tried, revisionsOf(a.operation.Child("syncResult"))...)
	}
	if hydrated := a.status.Child("sourceHydrator").Child("lastSuccessfulOperation"); hydrated.Text("hydratedSHA") == revisionOf(a.sync) {
		r.Tried = append(r.Tried, hydrated.Text("drySHA"))
	}
	for _, entry := range append(a.status.List("history"), a.operation.Child("syncResult")) {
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

// sameSources compares the spec's sources with a copy in the status. It is a substitute for the observedGeneration that an Application lacks.
func sameSources(spec, holder fields.Map) bool {
	was := sourcesOf(holder)
	// With a hydrator, the copy is of the hydrator's output.
	return spec["sourceHydrator"] != nil || was[0].Text("repoURL") == "" || slices.EqualFunc(sourcesOf(spec), was, func(a, b fields.Map) bool {
		// Argo CD omits empty fields from its copy.
		return !slices.ContainsFunc([]string{"repoURL", "path", "chart", "targetRevision", "helm", "kustomize", "directory", "plugin"}, func(key string) bool {
			return !reflect.DeepEqual(withoutEmpty(a[key]), withoutEmpty(b[key]))
		})
	})
}

func sameNamespace(spec, compared fields.Map) bool {
	was := compared.Child("destination")
	return len(was) == 0 || was.Text("namespace") == spec.Child("destination").Text("namespace")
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

// awaitsOnlyPruning detects a sync that Argo CD will never run: it would only delete objects, and pruning is off.
func awaitsOnlyPruning(spec, status fields.Map) bool {
	return spec.Child("syncPolicy").Child("automated").Text("prune") != "true" && differsOnlyByExtras(status)
}

func differsOnlyByExtras(status fields.Map) bool {
	differing := slices.DeleteFunc(status.List("resources"), func(entry fields.Map) bool { return entry.Text("status") != "OutOfSync" })
	return len(differing) > 0 && !slices.ContainsFunc(differing, func(entry fields.Map) bool { return entry.Text("requiresPruning") != "true" })
}
