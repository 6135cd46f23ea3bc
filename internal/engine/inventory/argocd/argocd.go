// Package argocd reads the Applications and ApplicationSets of Argo CD.
package argocd

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// Tool implements inventory.Tool and health.Reporter.
type Tool struct{}

// ApplicationKind is the group and kind of an Application.
func ApplicationKind() schema.GroupKind {
	return schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
}

func applicationSetKind() schema.GroupKind {
	return schema.GroupKind{Group: ApplicationKind().Group, Kind: setKind}
}

// Name implements inventory.Tool.
func (Tool) Name() string { return "argocd" }

// Storage implements inventory.Tool.
func (t Tool) Storage() []inventory.Storage {
	return []inventory.Storage{inventory.ObjectStorage(t, ApplicationKind()), inventory.ObjectStorage(t, applicationSetKind())}
}

// LeftoverQueries implements inventory.Tool. Argo CD marks objects with an annotation, which no selector finds.
func (Tool) LeftoverQueries(v1alpha1.ObjectRef) []inventory.LeftoverQuery { return nil }

// Handles implements health.Reporter.
func (Tool) Handles(kind schema.GroupKind) bool {
	return kind == ApplicationKind() || kind == applicationSetKind()
}

// Verdict implements health.Reporter. If the sync is fine, it leaves the health that Argo CD reports to the conventions.
func (Tool) Verdict(obj *unstructured.Unstructured) health.Verdict {
	if obj.GetKind() == setKind {
		return setVerdict(obj)
	}
	if verdict := new(applicationOf(obj).facts()).Verdict(); verdict.Status != v1alpha1.Current {
		return verdict
	}
	return health.Verdict{}
}

// body is the body of an Application.
type body struct {
	inventory.Inventory
	// project is set while the Application is behind, and namespace is the one that it deploys to.
	project   v1alpha1.ObjectRef
	namespace string
}

// Decode implements inventory.Tool.
func (t Tool) Decode(meta metav1.Object) *inventory.Record {
	obj := meta.(*unstructured.Unstructured)
	switch obj.GetKind() {
	case setKind:
		return decodeSet(obj)
	case projectKind:
		return decodeProject(obj)
	}
	app := applicationOf(obj)
	facts := app.facts()
	if result := &facts.Attempt.Result; result.Status != v1alpha1.Current {
		result.Message = t.redactedMessage(obj, *result)
	}
	revision := labelOf(app.comparison)
	if facts.IsBehind() && facts.Attempt.IsRunning {
		revision = labelOf(app.sync.commits()) // What runs must not be blamed on the fix that waits behind it.
	}
	b := &body{Inventory: inventory.OfObject(obj, facts.Verdict(), revision)}
	home := cmp.Or(app.status.Text("controllerNamespace"), obj.GetNamespace())
	b.Facts, b.SkipAnnotationsOf = facts, member.ArgoCD
	b.Wanted.Appliers = inventory.AppliersOf(obj, b.Source, home)
	destination := app.spec.Child("destination")
	if b.IsBehind() && !b.Wanted.NeedsPerson && !b.Attempt.IsRunning {
		b.project, b.namespace = refIn(home, projectKind, app.project()), destination.Text("namespace")
	}
	if b.State.Status == v1alpha1.Current && app.isOutOfSync {
		b.warnOfDifference(app)
	}
	healsItself := app.isAutomated() && app.automated.Text("selfHeal") == "true"
	if !healsItself && app.syncIsCurrent() && !app.sync.isActive() {
		b.UnattendedSince = app.sync.state.Time("finishedAt")
	}
	b.readDeletionPolicy(app, obj.GetFinalizers())
	if thisCluster.MatchString(destination.Text("server")) || destination.Text("name") == "in-cluster" {
		b.readResources(app)
		b.readHooks(app)
	} else {
		b.MarkRemote()
	}
	return inventory.NewRecord(b.Source, obj, b)
}

// redactedMessage is the message of a result, as a copy of the Application without its values gives it.
func (t Tool) redactedMessage(obj *unstructured.Unstructured, result health.Verdict) string {
	if safe := applicationOf(t.Redact(obj)).facts().Attempt.Result; safe.Reason == result.Reason {
		return safe.Message
	}
	return text.Redacted
}

// Resolve implements inventory.Body. It looks for the reason why no sync starts, which an Application does not show.
func (b *body) Resolve(_ inventory.History, reader inventory.Reader) (*inventory.Inventory, error) {
	inv, owner := b.Inventory, b.project
	for _, applier := range b.Wanted.Appliers {
		if applier.Source.Kind == setKind && b.IsBehind() && b.Wanted.NeedsPerson {
			owner = applier.Source
		}
	}
	if owner.Name != "" {
		found, err := reader.FindObject(Tool{}, owner)
		if errors.Is(err, inventory.ErrNotRead) {
			return nil, err
		}
		b.explainBy(found, &inv)
	}
	inv.Conclude()
	return &inv, nil
}

func (b *body) explainBy(owner inventory.Body, inv *inventory.Inventory) {
	switch owner := owner.(type) {
	case *setBody:
		// A RollingSync turns off the automated sync of its Applications, so they look as if they were manual.
		if owner.isRolling {
			inv.Wanted.Obstacle = "it waits for its turn in the RollingSync of ApplicationSet/" + owner.Source.Name
			inv.Wanted.NeedsPerson = false
			inv.Warn("", "")
		}
	case *projectBody:
		inv.Wanted.Obstacle = ""
		if windows := owner.windowsOf(b.Source.Name, b.namespace); windows != nil {
			inv.Wanted.Obstacle = "it waits for a sync window of AppProject/" + b.project.Name + ": " + text.List(windows, maxNamed)
		}
	}
}

func (b *body) warnOfDifference(app application) {
	unmet, extra := app.differences()
	if len(extra) > 0 || len(unmet) == 0 || slices.ContainsFunc(unmet, func(ref v1alpha1.ObjectRef) bool { return !app.hasRunJob(ref) }) {
		b.Warn(v1alpha1.ReasonOutOfSync, app.describeDifference())
	}
}

func (b *body) readDeletionPolicy(app application, finalizers []string) {
	options, _, _ := unstructured.NestedStringSlice(app.spec, "syncPolicy", "syncOptions")
	cascades := slices.ContainsFunc(finalizers, func(name string) bool {
		return strings.HasPrefix(name, "resources-finalizer.argocd.argoproj.io")
	})
	b.KeepsAll, b.KeepAnnotationsOf = !cascades || slices.Contains(options, "Delete=false"), member.ArgoCD
}

// readHooks adds the hooks of the attempt that are running or have failed.
func (b *body) readHooks(app application) {
	s := app.sync
	if app.hasLostResult() {
		live, _ := app.postSyncHooks()
		for _, ref := range live {
			b.AddHook(ref, inventory.Hook{})
		}
	}
	isTheAttempt := b.Attempt.IsRunning || b.Attempt.Result.Reason == v1alpha1.ReasonSyncFailed
	if !s.isReal() || !isTheAttempt || b.Unusable != nil {
		return
	}
	for _, task := range s.result.List("resources") {
		phase := task.Text("hookPhase")
		hook := inventory.Hook{
			Running: phase == "Running", Failed: isFailure(phase), Started: s.state.Time("startedAt"), MayRunAgain: s.mayRetry(),
		}
		if isHook(task) && task.Text("name") != "" && (hook.Running || hook.Failed) {
			b.AddHook(refOf(task), hook)
		}
	}
}

func (b *body) readResources(app application) {
	// When Argo CD cannot render the source, it marks every live object as requiring pruning.
	b.MembersUnknown = app.status.Condition("ComparisonError") != nil
	for _, entry := range app.status.List("resources") {
		isUnwanted := isExtra(entry) && !b.MembersUnknown
		if entry.Text("hook") == "true" || entry.Text("status") == "" || isUnwanted {
			continue
		}
		ref := refOf(entry)
		b.Members = append(b.Members, ref)
		switch {
		case ref.Kind == "CustomResourceDefinition":
			b.Kept = append(b.Kept, ref)
		case app.hasRunJob(ref):
			b.MayExpire(ref)
		case b.Wanted.NeedsPerson && entry.Text("status") == "OutOfSync":
			b.WhenAbsent(ref, v1alpha1.NotFound, v1alpha1.ReasonNotFound, "does not exist yet; the Application waits for a manual sync")
		}
	}
	b.RequireMembers()
}

// thisCluster matches the addresses of the API server's own Service.
var thisCluster = regexp.MustCompile(`^https://kubernetes\.default(\.svc(\.cluster\.local)?)?(:443)?/?$`)
