package helmrun

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/await"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// cancelDelay is how long Helm gets to end by itself, since it may have seen the failure too.
const cancelDelay = time.Second

// deployment is one install, upgrade or rollback.
type deployment struct {
	*watch
	result result
}

// deploy runs Helm and judges its revision. When ctx ends, it cancels Helm, and still does what a failure calls for.
func (s *session) deploy(ctx context.Context) result {
	if s.options.stableFor >= s.line.timeout() {
		return result{code: exit.Unknown, err: fmt.Errorf("--rg-stable-for must be shorter than the timeout, which is %s", s.line.timeout())}
	}
	d := &deployment{watch: &watch{session: s, release: helm.Ref(s.namespace, s.line.release())}}
	if err := d.prepare(ctx); err != nil {
		return notDeployed(err)
	}
	code, err := d.runHelm(ctx)
	if err != nil {
		return result{code: exit.Unknown, err: err}
	}
	lasting := context.WithoutCancel(ctx)
	if err := d.updateStanding(lasting); err != nil {
		if code != exit.Passed && d.line.canMark() && d.line.isAtomic() {
			code = exit.UndoFailed
		}
		return result{code: cmp.Or(code, exit.Unknown), err: fmt.Errorf("cannot tell how Helm has left the release, so nothing was undone: %w", err)}
	}
	d.situation.helmFailed = code != exit.Passed && d.situation.isOurs() && d.situation.own.Phase != "deployed"
	if d.conclude(ctx, code) {
		d.undo(lasting)
	} else if d.line.canMark() && d.situation.isOurs() {
		d.cleanUp(lasting, false)
	}
	d.explainStanding(lasting, code)
	return d.result
}

// prepare looks at the release before Helm changes it.
func (d *deployment) prepare(ctx context.Context) (err error) {
	switch {
	case d.line.canMark():
		d.claim.deployID = strings.ToLower(rand.Text())
	case d.line.command == installCommand && d.release.Name == "":
		return errors.New("give the release a name, or use Helm 3.13 or later")
	}
	if d.claim.before, err = d.readHistory(ctx, await.RetryTimeout); err != nil {
		return err
	}
	_ = d.readOnce(ctx, d.look) // A member that cannot be read must not hold up its fix.
	return context.Cause(ctx)
}

// runHelm returns Helm's exit code.
func (d *deployment) runHelm(ctx context.Context) (exit.Code, error) {
	process, err := d.startHelm()
	if err != nil {
		return 0, err
	}
	if d.line.command == rollbackCommand {
		defer context.AfterFunc(ctx, func() { fmt.Fprintln(d.ErrOut, "The rollback runs to its end, or it would stay pending.") })()
	} else {
		defer context.AfterFunc(ctx, process.cancel)()
	}
	if d.accompany(ctx, process, d.look, func() bool { return d.situation.callsForCancel(d.line) }) {
		select {
		case <-process.exited:
		case <-time.After(cancelDelay):
			fmt.Fprintln(d.ErrOut, "The release cannot become ready, so there is no need to wait for Helm's timeout.")
			process.cancel()
		}
	}
	return process.code(), nil
}

func (d *deployment) startHelm() (*process, error) {
	switch {
	case d.line.command == rollbackCommand:
		return d.startShielded(d.line.args, d.Out)
	case d.line.canMark():
		return d.startChange(d.line.marked(d.claim.deployID))
	default:
		return d.startChange(d.line.args)
	}
}

// conclude reaches the verdict on our revision once Helm has ended, and prints it.
func (d *deployment) conclude(ctx context.Context, helmCode exit.Code) (callsForUndo bool) {
	lasting := context.WithoutCancel(ctx)
	_, interrupted := exit.Interrupted(ctx)
	if d.situation.isOurs() && (helmCode != exit.Passed || interrupted) {
		_ = d.readOnce(lasting, d.look) // The last judgement will do.
	}
	end := await.Ending{Heading: "Failed:", Code: helmCode}
	if d.situation.isOurs() && helmCode == exit.Passed {
		end, d.result.err = d.awaitVerdict(ctx)
	}
	if d.result.err != nil {
		d.result.code = exit.Unknown
		return false
	}
	callsForUndo = d.situation.callsForUndo(d.line, end.Code)
	if callsForUndo && end.Code == exit.TimedOut {
		end.Heading, end.Code = fmt.Sprintf("Failed, since a changed workload has no ready Pod after %s:", d.line.timeout()), exit.Failed
	}
	// Once it has been overtaken, the last judgement can only explain a failure.
	if d.judged != nil && (d.situation.isOurs() || helmCode != exit.Passed) {
		end = d.judged.ending(ctx, end, d.options.strict)
		d.result.sections = []section{d.show(lasting, end)}
	}
	d.result.code = end.Code
	return callsForUndo
}

// awaitVerdict waits for a release with which Helm is satisfied.
func (d *deployment) awaitVerdict(ctx context.Context) (await.Ending, error) {
	wait := d.wait(d.look, d.line.timeout())
	wait.StableFor = d.options.stableFor
	end, err := wait.Run(ctx)
	if err != nil {
		return end, err
	}
	// The watches on the members may have shown another deploy's work before that on the revisions has.
	return end, d.updateStanding(context.WithoutCancel(ctx))
}

// explainStanding says so if there is no revision of ours to judge, or if the release is left pending.
func (d *deployment) explainStanding(ctx context.Context, helmCode exit.Code) {
	switch now := d.situation.standing; {
	case now.own == nil && helmCode == exit.Passed:
		d.result.code, d.result.err = exit.Unknown, errors.New("cannot tell whether the release works, since Helm has recorded no new revision")
	// A Helm that cannot label its revision does its own rollback.
	case now.overtaken && (d.line.canMark() || helmCode == exit.Passed):
		d.result.code, d.result.err = exit.Unknown, overtaken(now)
	case d.result.code != exit.Passed && d.release.Name != "":
		if records, err := d.readHistory(ctx, await.RetryTimeout); err == nil && strings.HasPrefix(records.newest().Phase, "pending-") {
			d.notePending(records)
		}
	}
}

func overtaken(s standing) error {
	what := fmt.Sprint("revision ", s.history.newest().Sequence, " has been deployed over it")
	if newest := s.history.newest(); newest.Sequence <= s.own.Sequence || newest.Deleted {
		what = "the release has been uninstalled since"
	}
	return fmt.Errorf("cannot tell whether revision %d works: %s, so nothing was undone", s.own.Sequence, what)
}

func (d *deployment) notePending(records history) {
	newest, free := records.newest(), helm.FreeingCommand(records)
	if newest.Phase == "pending-rollback" {
		free = append(free, "--no-hooks") // Helm leaves a rollback pending when one of its hooks fails.
	}
	d.note(fmt.Sprintf("Revision %d is %s, which blocks the next deploy. If no Helm is running, free the release with: %s",
		newest.Sequence, text.Line(newest.Phase, health.MaxReason), d.helmCommand(free...)))
}

// note prints a sentence, and keeps it for the verdict's files.
func (d *deployment) note(sentence string) {
	fmt.Fprintln(d.ErrOut, sentence)
	d.result.notes = append(d.result.notes, sentence)
}
