package helmrun

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/await"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
)

// undo cleans up, and then rolls back or uninstalls, as Helm's --atomic would have.
func (d *deployment) undo(ctx context.Context) {
	args := d.claim.undoCommand(d.situation.standing, d.line)
	if args == nil {
		d.cleanUp(ctx, false)
		d.note("No earlier revision has succeeded, so there is nothing to roll back to.")
		return
	}
	// The flags may hold a token.
	words := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	command := d.helmCommand(words...)
	if abandoned := d.cleanUp(ctx, true); abandoned {
		d.note("It has not been undone. Once its hook has ended, run: " + command)
		d.result.code = exit.UndoFailed
		return
	}
	// Reading logs and cleaning up has taken time, in which someone else may have deployed.
	err := d.updateStanding(ctx)
	if err == nil && !d.situation.isOurs() {
		return
	}
	if err == nil {
		fmt.Fprintln(d.ErrOut, "Undoing it, with:", command)
		err = d.runUndo(ctx, args)
	}
	if err != nil {
		d.result.code, d.result.err = exit.UndoFailed, fmt.Errorf("the deploy has failed, and `%s` has not undone it: %w", command, err)
		return
	}
	d.result.undone, d.result.notes = true, append(d.result.notes, "It has been undone, with: "+command)
}

// runUndo watches the undo too, so that it can show why that has failed.
func (d *deployment) runUndo(ctx context.Context, args []string) error {
	goal, reports := d.watchUndo(ctx, args[0])
	process, err := d.startShielded(args, d.ErrOut)
	if err != nil {
		return err
	}
	d.progress.named.Clear() // The same member may hold up the undo for another reason.
	d.accompany(ctx, process, goal, never)
	code := process.code()
	if code == exit.Passed {
		return nil
	}
	d.cluster.Refresh()
	_ = d.readOnce(ctx, goal) // The last reports will do.
	if shown := reports(); len(shown) > 0 {
		d.result.sections = append(d.result.sections, d.show(ctx, await.Ending{Heading: "The " + args[0] + " has failed too:", Reports: shown, Code: code}))
	}
	return fmt.Errorf("its exit code was %d", int(code))
}

// watchUndo returns the goal of a rollback or an uninstall, and a function for its latest reports.
func (d *deployment) watchUndo(ctx context.Context, command string) (await.Goal, func() []report.Report) {
	if command == uninstallCommand {
		removal := d.newRemoval(d.release.Name)
		_ = removal.prepare(ctx) // Helm's own error must do then.
		return removal.look, func() []report.Report { return removal.reports }
	}
	// Whatever is broken now is for the rollback to mend, so it has no baseline.
	rollback := &watch{session: d.session, release: d.release, claim: claim{before: d.situation.history}, baseline: baseline{version: d.situation.own.Version}}
	return rollback.look, func() []report.Report {
		if rollback.judged == nil {
			return nil
		}
		return []report.Report{rollback.judged.report}
	}
}
