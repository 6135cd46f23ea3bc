package helmrun

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/await"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// minRemoval is the least time that a deleted hook gets to go. A Pod may take 30 s by default.
const minRemoval = time.Minute

// cleanUp applies the hooks' delete policies and --cleanup-on-fail, which a cancelled Helm does not. Before an undo, it also
// sees that no hook runs. It is abandoned if the user will not wait for that.
func (d *deployment) cleanUp(ctx context.Context, undoing bool) (abandoned bool) {
	if !d.situation.helmFailed || d.judged == nil {
		return false
	}
	if d.awaitHooks(ctx, undoing) {
		return true
	}
	// Someone else's deploy may have made hooks of the same names by now.
	if d.updateStanding(ctx) != nil || !d.situation.isOurs() {
		return false
	}
	remains := await.Remains{}
	for _, h := range d.situation.hooks {
		if h.state == hookGone {
			remains.Add(h.Ref)
		}
	}
	for _, ref := range d.situation.hooksToDelete(undoing) {
		if d.remove(ctx, ref, helm.IsHook) {
			remains.Add(ref)
		}
	}
	if d.line.isOn("cleanup-on-fail") && !d.claim.isInstall(d.situation.standing, d.line) {
		d.removeCreated(ctx)
	}
	if undoing {
		d.removePods(ctx, remains)
	}
	d.awaitRemoval(ctx, remains)
	return false
}

// awaitHooks waits for as long as Helm would have, since deleting a migration half way is worse than what Helm does.
// A further signal abandons the wait.
func (d *deployment) awaitHooks(ctx context.Context, undoing bool) (abandoned bool) {
	mustEnd := func(h hook) bool { return h.mustEnd(undoing) }
	at := slices.IndexFunc(d.situation.hooks, mustEnd)
	if at < 0 {
		return false
	}
	working := d.situation.hooks[at]
	left := time.Until(working.Started.Add(d.line.timeout()))
	if left < time.Second {
		return false
	}
	ctx, stop := untilNextSignal(ctx)
	defer stop()
	fmt.Fprintf(d.ErrOut, "Waiting up to %s for the hook %s to end. Interrupt again to leave it running.\n", left.Round(time.Second), d.nameOf(working.Ref))
	// If the cluster cannot be read, the hook counts as overdue.
	_, _, _ = d.wait(d.look, left).Until(ctx, func(await.State) bool {
		return !d.situation.isOurs() || !slices.ContainsFunc(d.situation.hooks, mustEnd)
	})
	return ctx.Err() != nil
}

// removeCreated deletes the members that our revision has created.
func (d *deployment) removeCreated(ctx context.Context) {
	group, began := d.judged.group, d.situation.own.Created
	isNew := func(obj metav1.Object) bool {
		return !helm.IsHook(obj) && !obj.GetCreationTimestamp().Time.Before(began)
	}
	for i, ref := range group.Spec.Refs() {
		if m := &group.Members[i]; m.Exists && !m.IsSource && !d.baseline.existed.Has(ref) {
			d.remove(ctx, ref, isNew)
		}
	}
}

// removePods deletes the Pods of the hooks that have gone, without waiting for the garbage collector.
func (d *deployment) removePods(ctx context.Context, hooks await.Remains) {
	d.cluster.Refresh()
	// Where Pods may not be listed or deleted, they are left to the garbage collector.
	_ = d.readOnce(ctx, func(s *live.Snapshot) (await.State, error) { return await.State{}, hooks.AddPods(s) })
	for ref := range hooks {
		if ref.Kind == "Pod" {
			_, _ = d.delete(ctx, ref, func(metav1.Object) bool { return true })
		}
	}
}

func (d *deployment) awaitRemoval(ctx context.Context, remains await.Remains) {
	if len(remains) == 0 {
		return
	}
	var left report.Report
	goal := func(s *live.Snapshot) (await.State, error) {
		group, err := remains.Judge(s, d.namespace)
		if err != nil || !s.Complete() {
			return await.State{}, err
		}
		left = d.builder(s.Now).BuildDeletion(group, d.release, report.ReleaseTitle(d.release))
		d.progress.say(s, "hooks: "+left.Message)
		return await.State{Reports: []report.Report{left}, Undecidable: len(group.Forbidden) > 0}, nil
	}
	isOver := func(state await.State) bool { return state.Done() || state.Undecidable }
	if _, _, err := d.wait(goal, max(d.line.timeout(), minRemoval)).Until(ctx, isOver); err == nil && !left.Done {
		d.note("The hooks that were deleted have not all gone: " + left.Message)
	}
}

// remove deletes an object if it is the one that is meant, and says so. It reports whether it has.
func (d *deployment) remove(ctx context.Context, ref v1alpha1.ObjectRef, isMeant func(metav1.Object) bool) bool {
	deleted, err := d.delete(ctx, ref, isMeant)
	switch {
	case err != nil && !apierrors.IsNotFound(err):
		d.note(fmt.Sprintf("Could not delete %s: %s", d.nameOf(ref), text.Line(err.Error(), health.MaxMessage)))
	case deleted:
		fmt.Fprintf(d.ErrOut, "Deleted %s.\n", d.nameOf(ref))
	}
	return deleted
}

// delete never deletes a CRD, which would take every object of its kind with it.
func (d *deployment) delete(ctx context.Context, ref v1alpha1.ObjectRef, isMeant func(metav1.Object) bool) (deleted bool, _ error) {
	kind, isServed := d.catalog.Kind(identity.Of(ref).GroupKind)
	if !isServed || ref.Kind == "CustomResourceDefinition" {
		return false, nil
	}
	if !kind.Namespaced {
		ref.Namespace = ""
	}
	objects := d.deleter.Resource(kind.Resource).Namespace(ref.Namespace)
	obj, err := objects.Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil || !isMeant(obj) {
		return false, err
	}
	err = objects.Delete(ctx, ref.Name, metav1.DeleteOptions{
		Preconditions: metav1.NewUIDPreconditions(string(obj.UID)), PropagationPolicy: new(metav1.DeletePropagationBackground),
	})
	return err == nil, err
}
