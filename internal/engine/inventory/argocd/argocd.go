// Package argocd reads the Applications of Argo CD.
package argocd

import (
	"errors"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// Tool implements inventory.Tool and health.Reporter.
type Tool struct{}

// ApplicationKind is the group and kind of an Application.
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

// body is the body of an Application.
type body struct {
	inventory.Inventory
	// set is the Application's ApplicationSet, while the Application waits for someone to sync it.
	set v1alpha1.ObjectRef
}

// setBody is the body of an ApplicationSet.
type setBody struct {
	inventory.Inventory
	// isRolling is whether the set syncs its Applications in turn.
	isRolling bool
}

const applicationSetKind = "ApplicationSet"

// Decode implements inventory.Tool.
func (t Tool) Decode(meta metav1.Object) *inventory.Record {
	obj := meta.(*unstructured.Unstructured)
	app := applicationOf(obj)
	if obj.GetKind() == applicationSetKind {
		set := &setBody{inventory.OfObject(obj, health.Verdict{}, ""), app.spec.Child("strategy").Text("type") == "RollingSync"}
		return inventory.NewRecord(set.Source, obj, set)
	}
	verdict := app.verdict()
	if verdict.Status != v1alpha1.Current {
		verdict, _ = health.Judge{Reporter: t}.Verdict(obj) // Judge redacts the message.
	}
	b := &body{Inventory: inventory.OfObject(obj, verdict, revisionOf(app.sync))}
	b.SkipAnnotationsOf, b.Revisions, b.Applying = member.ArgoCD, app.revisions(), verdict.Status != v1alpha1.Current
	if verdict.Reason == v1alpha1.ReasonSyncRunning && app.isRunning() && app.operationIsCurrent() {
		b.ApplyingSince = app.operation.Time("startedAt")
	}
	if b.State.Status == v1alpha1.Current && app.isOutOfSync {
		b.readDifference(app, obj.GetOwnerReferences())
	}
	healsItself := app.isAutomated() && app.automated.Text("selfHeal") == "true"
	if !healsItself && app.operationIsCurrent() {
		b.UnattendedSince = app.operation.Time("finishedAt")
	}
	if obj.GetAnnotations()["argocd.argoproj.io/refresh"] != "" {
		b.PendingChange, b.Applying = "Argo CD has yet to finish the refresh that was asked for", true
	}
	destination := app.spec.Child("destination")
	if strings.TrimSuffix(destination.Text("server"), "/") == "https://kubernetes.default.svc" || destination.Text("name") == "in-cluster" {
		b.readResources(app)
		b.readHooks(app)
	} else {
		b.MarkRemote()
	}
	return inventory.NewRecord(b.Source, obj, b)
}

// readDifference is for an Application that is out of sync, and that Argo CD will not sync by itself.
func (b *body) readDifference(app application, owners []metav1.OwnerReference) {
	b.Warn(v1alpha1.ReasonOutOfSync, "what runs differs from what its source asks for")
	if app.differsOnlyByExtras() {
		return
	}
	b.PendingChange, b.Applying = b.State.WarningMessage+"; sync it", !app.operationIsCurrent()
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
	owner, err := reader.FindObject(Tool{}, b.set)
	if errors.Is(err, inventory.ErrNotRead) {
		return nil, err
	}
	if set, exists := owner.(*setBody); exists && set.isRolling && inv.Unusable == nil {
		message := "it waits for its turn in the RollingSync of ApplicationSet/" + b.set.Name
		inv.State.Verdict = health.InProgress(v1alpha1.ReasonOutOfSync, message)
		inv.Warn("", "")
	}
	return &inv, nil
}

// readHooks adds the hooks of the present sync that are running or have failed.
func (b *body) readHooks(app application) {
	if !app.operationIsCurrent() || b.Unusable != nil || app.phase == "Succeeded" {
		return
	}
	for _, entry := range app.result.List("resources") {
		if entry.Text("hookType") == "" || entry.Text("name") == "" {
			continue
		}
		phase := entry.Text("hookPhase")
		hook := inventory.Hook{Running: phase == "Running", Failed: isFailure(phase), Started: app.operation.Time("startedAt")}
		if hook.Running || hook.Failed {
			b.AddHook(refOf(entry), hook)
		}
	}
}

func refOf(entry fields.Map) v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef{
		Group: entry.Text("group"), Kind: entry.Text("kind"), Namespace: entry.Text("namespace"), Name: entry.Text("name"),
	}
}

func (b *body) readResources(app application) {
	awaitsSync := !app.isAutomated() && !app.operationIsCurrent()
	// When Argo CD cannot render the source, it marks every live object as requiring pruning.
	b.MembersUnknown = app.status.Condition("ComparisonError") != nil
	for _, entry := range app.status.List("resources") {
		isUnwanted := isExtra(entry) && !b.MembersUnknown
		if entry.Text("hook") == "true" || entry.Text("status") == "" || isUnwanted {
			continue
		}
		ref := refOf(entry)
		b.Members = append(b.Members, ref)
		if awaitsSync && entry.Text("status") == "OutOfSync" {
			b.WhenAbsent(ref, v1alpha1.NotFound, v1alpha1.ReasonNotFound,
				"does not exist yet; the Application waits for someone to sync it")
		}
	}
	b.RequireMembers()
}
