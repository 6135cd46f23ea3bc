package helmrun

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/await"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// watch follows one revision of a release, from before Helm records it.
type watch struct {
	*session
	// release has no name until Helm has generated one.
	release  v1alpha1.ObjectRef
	claim    claim
	baseline baseline
	// changes is nil if there is no revision to compare with.
	changes *inventory.Changes

	// These are from the latest snapshot that had them. judged and catalog are nil until there has been one.
	situation situation
	judged    *judgement
	catalog   *kinds.Catalog
}

func historyOf(s *live.Snapshot, release v1alpha1.ObjectRef) (history, error) {
	records, err := s.History(release)
	if apierrors.IsForbidden(err) {
		// It may be about the storage that Helm does not use. If not, Helm fails too, and says so.
		err = nil
	}
	return records, err
}

// readHistory reads only the revisions, so that no member that cannot be read keeps a failure from being undone.
func (w *watch) readHistory(ctx context.Context, retryFor time.Duration) (records history, _ error) {
	w.cluster.Refresh()
	err := w.readWithin(ctx, retryFor, func(s *live.Snapshot) (_ await.State, err error) {
		records, err = historyOf(s, w.release)
		return await.State{}, err
	})
	return records, err
}

// updateStanding finds where our revision stands at this moment.
func (w *watch) updateStanding(ctx context.Context) error {
	records, err := w.readHistory(ctx, stepTimeout)
	if err == nil {
		w.stand(records)
	}
	return err
}

func (w *watch) stand(records history) {
	w.situation.standing = w.claim.standingIn(records)
	if own := w.situation.own; own != nil {
		w.release = own.Source
	}
}

// look is the goal of a wait for our revision.
func (w *watch) look(s *live.Snapshot) (await.State, error) {
	records, err := historyOf(s, w.release)
	if err != nil {
		return await.State{}, err
	}
	w.stand(records)
	if !w.situation.isOurs() {
		if w.situation.own == nil {
			w.updateBaseline(s, records)
		}
		return await.State{Reports: []report.Report{{Status: v1alpha1.Unknown}}, Unusable: true}, nil
	}
	if w.changes == nil {
		w.changes, _ = s.Changes(w.release) // Without them, every member counts as touched.
	}
	group, err := w.judgeRelease(s)
	if err != nil || !s.Complete() {
		return await.State{}, err
	}
	judged := w.judge(s, group)
	judged.keepCauses(w.judged)
	w.judged, w.situation.faults, w.situation.hooks = judged, judged.faults, hooksOf(group, w.situation.own)
	w.catalog, _ = s.Catalog() // The snapshot is complete.
	w.logs.Capture([]report.Report{judged.report})
	w.showProgress(s)
	// A failure stands back while its undo would delete a running Job.
	_, isBusy := w.situation.workUnderWay(w.line)
	judged.state.Provisional = isBusy && w.line.isAtomic()
	return judged.state, nil
}

func (w *watch) showProgress(s *live.Snapshot) {
	release := w.judged.report
	summary := fmt.Sprintf("%s: %s", release.Title(), release.Count)
	blocker, isBlocked := w.judged.blocker()
	switch _, wasUnready := w.baseline.unready[blocker.ObjectRef]; {
	case isBlocked:
		if !wasUnready {
			w.progress.hurryFor(s, blocker)
		}
		cause := rollup.Cause(v1alpha1.Condition{Reason: blocker.Reason, Message: blocker.Message})
		line := summary + "; " + text.Join(": ", report.Name(blocker.ObjectRef, release.Namespace), cause)
		if work, isBusy := w.situation.workUnderWay(w.line); isBusy && blocker.Status == v1alpha1.Failed {
			line += "; letting " + w.nameOf(work) + " end first"
		}
		w.progress.say(s, line)
	case w.judged.state.Done() && w.options.stableFor > 0:
		w.progress.say(s, fmt.Sprintf("%s; it must stay so for %s", summary, w.options.stableFor))
	}
}

// judgeRelease judges the newest revision.
func (w *watch) judgeRelease(s *live.Snapshot) (*live.Group, error) {
	source, err := s.Source(w.release)
	if source == nil {
		return nil, cmp.Or(err, live.ErrNotRead)
	}
	inv := *source
	inv.Rollback = false // A wait would fail on one, but this may be what the user has asked for.
	if inv.State.Reason == v1alpha1.ReasonEmptyInventory {
		// Helm has just recorded it, so it cannot be a misspelt name.
		inv.State.WarningReason, inv.State.WarningMessage = inv.State.Reason, inv.State.Message
		inv.Unusable, inv.State.Verdict = nil, health.New(v1alpha1.Current, "", "")
	}
	return s.JudgeInventory(w.release, &inv)
}

// updateBaseline looks at the release as it is before our revision. It looks again if someone else deploys first.
func (w *watch) updateBaseline(s *live.Snapshot, records history) {
	if w.release.Name == "" || len(records) == 0 || w.baseline.version == records.newest().Version {
		return
	}
	group, err := w.judgeRelease(s)
	if err == nil && s.Complete() {
		w.baseline = baselineOf(group, records, w.line.timeout())
	}
}
