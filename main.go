// Command resourcegroup-operator keeps the status of ResourceGroups up to date.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/resourcegroup-operator/resourcegroup-operator/controllers"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/version"
)

const name = "resourcegroup-operator"

func main() {
	settings, err := parseFlags(os.Args[1:], os.Stdout)
	switch {
	case errors.Is(err, pflag.ErrHelp):
	case err != nil:
		exit(2, fmt.Errorf("%w; see --help", err))
	case settings.version:
		fmt.Println(name, version.String())
	default:
		if err := run(settings); err != nil {
			exit(1, err)
		}
	}
}

func exit(code int, err error) {
	fmt.Fprintf(os.Stderr, "%s: %s\n", name, text.Line(err.Error(), 1024))
	os.Exit(code)
}

func run(s *settings) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if os.Getenv("GOGC") == "" {
		tuneCollector(time.Now().Add(startUp))
	}
	if s.pprofAddress == "0" {
		runtime.MemProfileRate = 0
	}
	log := s.logger(os.Stderr)
	ctrllog.SetLogger(log)
	klog.SetLogger(log)

	config, err := s.restConfig()
	if err != nil {
		return err
	}
	if err := controllers.Preflight(ctx, config, s.controllers); err != nil && ctx.Err() == nil {
		return err
	}
	mgr, err := manager.New(config, manager.Options{
		Metrics:                 s.metrics(),
		HealthProbeBindAddress:  s.probeAddress,
		PprofBindAddress:        s.pprofAddress,
		GracefulShutdownTimeout: new(8 * time.Second),
	})
	if err != nil {
		return fmt.Errorf("starting: %w", err)
	}
	if s.leaderElect || s.controllers.Shard != nil {
		s.controllers.Lease = types.NamespacedName{Namespace: s.leaseNamespace, Name: s.leaseName()}
	}
	// Liveness checks nothing external, since a restart would not fix an outage.
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), controllers.Setup(mgr, s.controllers)); err != nil {
		return fmt.Errorf("starting: %w", err)
	}
	return mgr.Start(ctx)
}
