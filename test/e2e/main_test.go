// Package e2e tests the built programs against a real API server.
package e2e

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

var (
	// shared is the cluster of every test that does not start its own.
	shared *localcluster.Cluster
	// bin holds the programs under test.
	bin      string
	listMode = localcluster.ListMode(cmp.Or(os.Getenv("LIST_MODE"), string(localcluster.Stream)))
)

// gcPercent trades memory for time: by default, the servers, kubectl and Helm spend a quarter of theirs on garbage.
// The programs under test keep their own settings.
const gcPercent = 400

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("test.parallel", testsAtOnce()), run(m)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// testsAtOnce keeps two cores busy, though each test mostly waits. More would only make each one slower.
func testsAtOnce() string {
	if underRaceDetector() {
		return "8"
	}
	return "10"
}

func run(m *testing.M) (err error) {
	debug.SetGCPercent(gcPercent)
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	if shared, err = localcluster.Start(localcluster.Options{Mode: listMode, GCPercent: gcPercent}); err != nil {
		return err
	}
	defer shared.Stop()

	bin = filepath.Join(shared.Dir, "bin")
	build := shared.Shell(context.Background(), "", fmt.Sprintf("go build -race=%t -o %q/ . ./cmd/kubectl-rg", underRaceDetector(), bin))
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building: %w: %s", err, out)
	}
	if _, err := shared.Install(context.Background(), "config/default"); err != nil {
		return err
	}
	m.Run() // Its result becomes the exit code when TestMain returns.
	return nil
}

func underRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
