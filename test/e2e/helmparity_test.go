//go:build !race

package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// mishap is a way in which a deploy of the test chart goes wrong.
type mishap struct {
	name string
	// values break it. With the good images, they are the corrected deploy.
	values string
	// isInstall is whether the release does not exist yet.
	isInstall bool
	// onlyTimeTells is whether the wrapper too has to wait for Helm's timeout.
	onlyTimeTells bool
	// signal, if set, comes once stalls has a Pod with the image slow or missing.
	signal syscall.Signal
	stalls string
}

// releaseEnd is how a deploy has left a release.
type releaseEnd struct {
	code    int
	history string
	// undoneBesideHook is whether the Deployment was changed while a hook was running.
	undoneBesideHook bool
	// objects has the kind and name of each, and a Deployment's image.
	objects []string
	// correctedWorks is whether the next deploy succeeds, with nothing cleaned up in between.
	correctedWorks bool
	output         string
}

func TestWrapperNeverLeavesAReleaseWorseThanPlainHelm(t *testing.T) {
	t.Parallel()
	// Under nohup, the programs would inherit an ignored SIGHUP.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	t.Cleanup(func() { signal.Stop(hangups) })

	const deletedAlways = `hookPolicy=hook-succeeded\\,hook-failed`
	failures := []mishap{
		{name: "missing image", values: "image=missing"},
		{name: "never ready", values: "image=slow", onlyTimeTells: true},
		{name: "refused manifest", values: "invalid=true"},
		{name: "early hook cannot start", values: "hook=pre-upgrade,jobImage=missing," + deletedAlways},
		{name: "early hook fails", values: "hook=pre-upgrade,jobImage=failing," + deletedAlways},
		{name: "late hook cannot start", values: "hook=post-upgrade,jobImage=missing"},
		{name: "first install", values: "hook=post-install,jobImage=missing,hookPolicy=hook-succeeded", isInstall: true},
	}
	interruptions := []mishap{
		{name: "rollout", values: "image=slow", stalls: "web"},
		{name: "running hook", values: "hook=post-upgrade,jobImage=slow," + deletedAlways, stalls: "migrate"},
		{name: "stuck hook", values: "hook=pre-upgrade,jobImage=missing," + deletedAlways, stalls: "migrate"},
	}
	signals := []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}
	for major, atomic := range map[int]string{3: "--atomic --wait=false", 4: "--rollback-on-failure --wait=hookOnly"} {
		for i, flags := range []string{"--wait", "--wait --cleanup-on-fail", atomic} {
			mishaps := slices.Clone(failures)
			// Each signal meets each kind of interruption, and each set of flags.
			for j, m := range interruptions {
				m.signal = signals[(i+j)%len(signals)]
				m.name = fmt.Sprint(m.signal, " in a ", m.name)
				mishaps = append(mishaps, m)
			}
			for _, m := range mishaps {
				t.Run(fmt.Sprintf("helm%d/%s/%s", major, flags, m.name), func(t *testing.T) { compareEnds(newWorld(t), major, flags, flags == atomic, m) })
			}
		}
	}
}

func compareEnds(w *world, major int, flags string, isAtomic bool, m mishap) {
	plainStage, ourStage := w.in(w.namespace()).stage(), w.stage()
	helm := w.helm(major)
	// Only Helm's own timeout is short, so a wrapper that does not end a hopeless deploy runs out of the test's patience.
	plainTimeout, ourTimeout := "10s", "10m"
	switch {
	case m.signal != 0:
		plainTimeout = "30s"
	case m.onlyTimeTells:
		ourTimeout = plainTimeout
	}
	plainEnd := plainStage.suffer(m, helm, helm, flags, plainTimeout)
	wrapper := w.standIn(helm)
	if m.signal != 0 {
		wrapper += "--rg-fail-after=never "
	}
	ourEnd := ourStage.suffer(m, helm, wrapper, flags, ourTimeout)
	ours, plain := ourEnd(), plainEnd()
	defer func() {
		if w.Failed() {
			w.Logf("wrapper: %+v\n\nplain Helm: %+v", ours, plain)
		}
	}()

	if want := m.history(isAtomic); ours.history != want {
		w.Errorf("the wrapper's history should be %q", want)
	}
	if m.signal == 0 {
		expectSameEnd(w, ours, plain)
	} else {
		expectEndOfAFailure(w, ours, plain, flags != "--wait", isAtomic)
	}
	if m.signal != 0 && ours.code != 128+int(m.signal) {
		w.Errorf("the wrapper's exit code is %d", ours.code)
	}
	if !ours.correctedWorks {
		w.Error("the corrected deploy has failed")
	}
	if ours.undoneBesideHook || isAtomic && slices.ContainsFunc(ours.objects, isJob) {
		w.Error("the undo began while a hook was running")
	}
}

func (m mishap) history(isAtomic bool) string {
	switch {
	case m.isInstall && isAtomic:
		return ""
	case m.isInstall:
		return "failed"
	case isAtomic:
		return "superseded failed deployed"
	default:
		return "deployed failed"
	}
}

func isJob(object string) bool { return strings.HasPrefix(object, "Job/") }

// expectSameEnd lets the wrapper differ only by deleting a hook that Helm leaves in the way.
func expectSameEnd(w *world, ours, plain releaseEnd) {
	if ours.code != plain.code || ours.history != plain.history {
		w.Error("the exit codes or the histories differ")
	}
	for _, object := range ours.objects {
		if !slices.Contains(plain.objects, object) {
			w.Errorf("the wrapper has left %s", object)
		}
	}
	for _, object := range plain.objects {
		if !slices.Contains(ours.objects, object) && !isJob(object) {
			w.Errorf("the wrapper has lost %s", object)
		}
	}
}

// expectEndOfAFailure holds an interrupted wrapper to what Helm does after a failure. An interrupted Helm may leave anything.
func expectEndOfAFailure(w *world, ours, plain releaseEnd, dropsNewObjects, isAtomic bool) {
	const restored = "Deployment/web good1"
	for _, object := range ours.objects {
		isUnwanted := isJob(object) || object == "ConfigMap/new" && dropsNewObjects
		if isUnwanted || object != restored && !slices.Contains(plain.objects, object) {
			w.Errorf("the wrapper has left %s", object)
		}
	}
	if isAtomic && !slices.Contains(ours.objects, restored) {
		w.Error("the wrapper has not rolled back")
	}
}

// suffer starts a deploy that goes wrong. It returns a function that waits for its end, and then corrects it.
func (s *stage) suffer(m mishap, helm, tool, flags, timeout string) func() releaseEnd {
	s.Helper()
	if !m.isInstall {
		s.succeed(helm + "install" + chart + " --set image=good1")
	}
	deploy := fmt.Sprintf("%supgrade --install%s %s --set image=good2,extra=new --set %s", tool, chart, flags, m.values)
	reader, writer, err := os.Pipe()
	s.must(err)
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	s.Cleanup(cancel)
	cmd := s.cluster.Shell(ctx, bin, "exec "+strings.ReplaceAll(deploy, "$NS", s.ns)+" --timeout "+timeout)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = writer, writer, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	s.must(errors.Join(cmd.Start(), writer.Close()))
	if m.signal != 0 {
		s.interrupt(m, cmd.Process.Pid, reader)
	}
	return func() releaseEnd {
		output, _ := io.ReadAll(reader) // A signal has closed it.
		if err := cmd.Wait(); err == nil && m.signal == 0 || ctx.Err() != nil {
			s.Fatalf("%s should have failed, and in time: %v\n%s", deploy, err, output)
		}
		end := releaseEnd{code: cmd.ProcessState.ExitCode(), history: s.history(), objects: s.objects(), undoneBesideHook: s.besideHook.Load() > 0}
		corrected, code := s.shell(deploy + " --set image=good3,jobImage=good3,invalid=false --timeout 60s")
		end.correctedWorks, end.output = code == 0, string(output)+"\ncorrected:\n"+corrected
		return end
	}
}

// interrupt signals a whole pipeline, as a terminal or a CI system does, and so ends the `tee` that reads the output too.
func (s *stage) interrupt(m mishap, processGroup int, output *os.File) {
	s.Helper()
	image := map[bool]string{false: "slow", true: "missing"}[strings.Contains(m.values, "missing")]
	s.awaitPod(m.stalls, image)
	s.must(errors.Join(output.Close(), syscall.Kill(-processGroup, m.signal)))
	if m.stalls == "migrate" && image == "slow" {
		// Long enough for an undo that does not wait for the hook to begin.
		time.Sleep(2 * time.Second)
		s.endJob(localcluster.JobComplete)
	}
}

func (w *world) objects() []string {
	w.Helper()
	const each = `{range .items[*]}{.kind}/{.metadata.name} {.spec.template.spec.containers[0].image}{"\n"}{end}`
	var objects []string
	for line := range strings.Lines(w.succeed("kubectl -n $NS get deployments,jobs,configmaps,secrets -l '!owner' -o jsonpath='" + each + "'")) {
		objects = append(objects, strings.TrimSpace(line))
	}
	return objects
}
