// Package argocd reads the Applications of Argo CD.
package argocd

import (
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// Tool implements inventory.Tool and health.Reporter.
type Tool struct{}

// ApplicationKind is that of an Application.
func ApplicationKind() schema.GroupKind {
	return schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
}

// Name implements inventory.Tool.
func (Tool) Name() string { return "argocd" }

// Storage implements inventory.Tool.
func (t Tool) Storage() []inventory.Storage {
	return []inventory.Storage{inventory.ObjectStorage(t, ApplicationKind())}
}

// LeftoverQueries implements inventory.Tool. Argo CD marks objects with an annotation, which no selector finds.
func (Tool) LeftoverQueries(v1alpha1.ObjectRef) []inventory.LeftoverQuery { return nil }

// Handles implements health.Reporter.
func (Tool) Handles(kind schema.GroupKind) bool { return kind == ApplicationKind() }

// Verdict implements health.Reporter. If the sync is fine, it leaves the health that Argo CD reports to the conventions.
func (Tool) Verdict(obj *unstructured.Unstructured) health.Verdict {
	if verdict := applicationOf(obj).verdict(); verdict.Status != v1alpha1.Current {
		return verdict
	}
	return health.Verdict{}
}

// body is the body of an Application, or of an ApplicationSet.
type body struct {
	inventory.Inventory
	// set is the ApplicationSet of an Application that waits for someone to sync it.
	set v1alpha1.ObjectRef
	// rolling is whether an ApplicationSet syncs its Applications in turn.
	rolling bool
}

const applicationSetKind = "ApplicationSet"

// Decode implements inventory.Tool.
func (t Tool) Decode(meta metav1.Object) *inventory.Record {
	obj := meta.(*unstructured.Unstructured)
	app := applicationOf(obj)
	if obj.GetKind() == applicationSetKind {
		b := &body{Inventory: inventory.OfObject(obj, health.Verdict{}, ""), rolling: app.spec.Child("strategy").Text("type") == "RollingSync"}
		return inventory.NewRecord(b.Source, obj, b)
	}
	verdict := app.verdict()
	if verdict.Status != v1alpha1.Current {
		verdict, _ = health.Judge{Reporter: t}.Verdict(obj) // This redacts it.
	}
	b := &body{Inventory: inventory.OfObject(obj, verdict, revisionOf(app.sync))}
	b.SkipAnnotationsOf, b.Revisions, b.Applying = member.ArgoCD, app.revisions(), verdict.Status != v1alpha1.Current
	if verdict.Reason == v1alpha1.ReasonSyncRunning && app.isRunning() && app.operationIsCurrent() {
		b.ApplyingSince = app.operation.Time("startedAt")
	}
	if b.State.Status == v1alpha1.Current && app.sync.Text("status") == "OutOfSync" {
		b.readDifference(app, obj.GetOwnerReferences())
	}
	if app.operationIsCurrent() && (!isAutomated(app.spec) || app.spec.Child("syncPolicy").Child("automated").Text("selfHeal") != "true") {
		b.UnattendedSince = app.operation.Time("finishedAt")
	}
	if obj.GetAnnotations()["argocd.argoproj.io/refresh"] != "" {
		b.Unapplied, b.Applying = "Argo CD has yet to finish the refresh that was asked for", true
	}
	if destination := app.spec.Child("destination"); strings.TrimSuffix(destination.Text("server"), "/") != "https://kubernetes.default.svc" && destination.Text("name") != "in-cluster" {
		b.MarkRemote()
	} else {
		readResources(&b.Inventory, app)
		app.addHooks(&b.Inventory)
	}
	return inventory.NewRecord(b.Source, obj, b)
}

// readDifference is for an Application that is out of sync, and that Argo CD will not sync by itself.
func (b *body) readDifference(app application, owners []metav1.OwnerReference) {
	b.State.WarningReason, b.State.WarningMessage = v1alpha1.ReasonOutOfSync, "what runs differs from what its source asks for"
	if differsOnlyByExtras(app.status) {
		return
	}
	b.Unapplied, b.Applying = b.State.WarningMessage+"; sync it", !app.operationIsCurrent()
	for _, owner := range owners {
		if owner.Kind == applicationSetKind && b.Applying {
			b.set = v1alpha1.ObjectRef{Group: b.Source.Group, Kind: owner.Kind, Namespace: b.Source.Namespace, Name: owner.Name}
		}
	}
}

// Resolve implements inventory.Body. A RollingSync turns off the automated sync of its Applications, so they look as if they were manual.
func (b *body) Resolve(_ inventory.History, reader inventory.Reader) (*inventory.Inventory, error) {
	inv := b.Inventory
	if b.set.Name == "" {
		return &inv, nil
	}
	history, err := reader.Find([]inventory.Storage{inventory.ObjectStorage(Tool{}, identity.Of(b.set).GroupKind)}, b.set)
	if errors.Is(err, inventory.ErrNotRead) {
		return nil, err
	}
	if history.Exists() && history.Records[0].Body.(*body).rolling && inv.Unusable == nil {
		inv.State.Verdict = health.InProgress(v1alpha1.ReasonOutOfSync, fmt.Sprintf("it waits for its turn in the RollingSync of ApplicationSet/%s", b.set.Name))
		inv.State.WarningReason, inv.State.WarningMessage = "", ""
	}
	return &inv, nil
}

// addHooks adds the hooks of the present sync that are running or have failed.
func (a application) addHooks(inv *inventory.Inventory) {
	if !a.operationIsCurrent() || inv.Unusable != nil || a.operation.Text("phase") == "Succeeded" {
		return
	}
	for _, result := range a.operation.Child("syncResult").List("resources") {
		phase := result.Text("hookPhase")
		hook := inventory.Hook{Running: phase == "Running", Failed: phase == "Failed" || phase == "Error", Started: a.operation.Time("startedAt")}
		if result.Text("hookType") != "" && result.Text("name") != "" && (hook.Running || hook.Failed) {
			inv.AddHook(refOf(result), hook)
		}
	}
}

func refOf(entry fields.Map) v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef{Group: entry.Text("group"), Kind: entry.Text("kind"), Namespace: entry.Text("namespace"), Name: entry.Text("name")}
}

func isAutomated(spec fields.Map) bool {
	automated := spec.Child("syncPolicy").Child("automated")
	return automated != nil && automated.Text("enabled") != "false"
}

func readResources(inv *inventory.Inventory, app application) {
	status, awaitsSync := app.status, !isAutomated(app.spec) && !app.operationIsCurrent()
	// When Argo CD cannot render the source, it marks every live object as requiring pruning.
	inv.MembersUnknown = status.Condition("ComparisonError") != nil
	for _, entry := range status.List("resources") {
		if entry.Text("hook") == "true" || entry.Text("status") == "" || entry.Text("requiresPruning") == "true" && !inv.MembersUnknown {
			continue
		}
		ref := refOf(entry)
		inv.Members = append(inv.Members, ref)
		if awaitsSync && entry.Text("status") == "OutOfSync" {
			inv.WhenAbsent(ref, v1alpha1.NotFound, v1alpha1.ReasonNotFound, "does not exist yet; the Application waits for someone to sync it")
		}
	}
	inv.RequireMembers()
}
