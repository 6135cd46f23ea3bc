package helmrun

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
)

// process is a helm that has been started.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// help returns Helm's help for a command.
func (h *Helm) help(ctx context.Context, command string) (string, error) {
	out, err := exec.CommandContext(ctx, h.Path, command, "--help").Output()
	if failure, exited := errors.AsType[*exec.ExitError](err); exited && len(failure.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(failure.Stderr)))
	}
	if err != nil {
		return "", fmt.Errorf("running helm %s --help: %w", command, err)
	}
	return string(out), nil
}

// passThrough runs Helm as if we were not there.
func (h *Helm) passThrough(ctx context.Context, args []string) (exit.Code, error) {
	cmd := exec.Command(h.Path, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = h.In, h.Out, h.ErrOut
	running, err := start(cmd)
	if err != nil {
		return exit.Unknown, err
	}
	defer context.AfterFunc(ctx, running.cancel)()
	return running.code(), nil
}

// startChange starts a command that changes a release, so that it survives the loss of its terminal or its pipe.
func (h *Helm) startChange(args []string) (*process, error) {
	cmd := exec.Command(h.Path, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = h.In, relay(h.Out), relay(h.ErrOut)
	defer h.signals.ignoreHangup()()
	return start(cmd)
}

// startShielded also keeps Ctrl-C from it. Only install and upgrade record that they were interrupted, so a rollback would stay pending.
func (h *Helm) startShielded(args []string, out io.Writer) (*process, error) {
	cmd := exec.Command(h.Path, args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = relay(out), relay(h.ErrOut), ownProcessGroup()
	defer h.signals.ignoreHangup()()
	return start(cmd)
}

func start(cmd *exec.Cmd) (*process, error) {
	cmd.WaitDelay = stepTimeout // A credential helper may leave a daemon that holds Helm's output open.
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("running helm: %w", err)
	}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Its exit code says it all.
		close(p.exited)
	}()
	return p, nil
}

// relay stands between Helm and a pipe. Ctrl-C also ends the `tee` that reads it, and Helm would die of its next line,
// before it has recorded the failure.
func relay(out io.Writer) io.Writer {
	if file, isFile := out.(*os.File); isFile {
		if info, err := file.Stat(); err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0 {
			return neverFailing{out}
		}
	}
	return out
}

type neverFailing struct{ out io.Writer }

func (w neverFailing) Write(data []byte) (int, error) {
	_, _ = w.out.Write(data)
	return len(data), nil
}

// cancel makes Helm mark the release as failed, and exit. Windows has no such signal, so there Helm runs to its own timeout.
func (p *process) cancel() { _ = p.cmd.Process.Signal(syscall.SIGTERM) }

// whileRunning returns a context that also ends when the process does.
func (p *process) whileRunning(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		select {
		case <-p.exited:
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// code waits for the process to end.
func (p *process) code() exit.Code {
	<-p.exited
	if !p.cmd.ProcessState.Exited() {
		return exit.Failed // A signal has killed it.
	}
	return exit.Code(p.cmd.ProcessState.ExitCode())
}
