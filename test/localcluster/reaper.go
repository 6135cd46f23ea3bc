package localcluster

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// reaper ends the cluster's processes however this one ends, even by Ctrl-C, a panic or SIGKILL. It is a shell that
// waits for its stdin to close, and then kills each process that has left a pid file in dir.
type reaper struct {
	dir   string
	shell *exec.Cmd
	input io.Closer
}

const reaperScript = `read _
for file in "$1"/*.pid; do kill -9 "$(cat "$file")"; done 2>/dev/null
rm -rf "$1" || { sleep 1; rm -rf "$1"; }`

func startReaper() (*reaper, error) {
	dir, err := os.MkdirTemp("", "localcluster-")
	if err != nil {
		return nil, err
	}
	r := &reaper{dir: dir, shell: exec.Command("sh", "-c", reaperScript, "reaper", dir)}
	r.shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // So that Ctrl-C does not reach it.
	if r.input, err = r.shell.StdinPipe(); err != nil {
		return nil, err
	}
	return r, r.shell.Start()
}

func (r *reaper) pidFile(name string) string { return filepath.Join(r.dir, name+".pid") }

func (r *reaper) wrapper(name string) string { return filepath.Join(r.dir, name+".sh") }

// wrap writes a script that writes a pid file and execs the program, since envtest does not expose the PIDs of what it starts.
func (r *reaper) wrap(dir, name, gogc string) error {
	script := `#!/bin/sh
echo $$ > "${0%.sh}.pid"
export GOGC=` + gogc + `
exec "${0%.sh}" "$@"
`
	return errors.Join(
		os.Symlink(filepath.Join(dir, name), filepath.Join(r.dir, name)),
		os.WriteFile(r.wrapper(name), []byte(script), 0o700))
}

// kill ends a wrapped program, and waits until it is gone.
func (r *reaper) kill(name string) error {
	id, err := os.ReadFile(r.pidFile(name))
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(id)))
	if err != nil {
		return err
	}
	if err := errors.Join(syscall.Kill(pid, syscall.SIGKILL), os.Remove(r.pidFile(name))); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(context.Background(), 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		return syscall.Kill(pid, 0) != nil, nil
	})
}

func (r *reaper) reap() {
	// Each of these fails only where there is nothing left to end.
	_ = r.kill("kube-apiserver")
	_ = r.kill("etcd")
	_ = r.input.Close()
	_ = r.shell.Wait()
}
