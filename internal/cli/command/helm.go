package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/helmrun"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

func (a *app) helmCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "helm ARGUMENTS...",
		Short:              "Run helm, and end an install or an upgrade early, with its cause, if it cannot succeed",
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			helm := &helmrun.Helm{IOStreams: a.IOStreams, Path: cmp.Or(os.Getenv("HELM_BIN"), "helm")}
			args, err := takeOwnFlags(helm, args)
			if err != nil {
				return err
			}
			ctx, cancel := context.WithCancelCause(untilSignal(cmd.Context(), func() {}))
			defer cancel(nil)
			if os.Getenv("HELM_PLUGIN_NAME") != "" {
				go whenParentEnds(ctx, func() { cancel(exit.Interruption{Signal: syscall.SIGTERM}) })
			}
			code, err := helm.Run(ctx, args)
			if err != nil {
				fmt.Fprintln(a.ErrOut, "error:", text.Line(err.Error(), 2048))
			}
			if by, signalled := exit.Interrupted(ctx); signalled && code != 0 {
				return by
			}
			return exit.Code(code)
		},
	}
}

// takeOwnFlags returns the arguments that are Helm's. Ours start with --rg-, and have their value after an equals sign.
func takeOwnFlags(helm *helmrun.Helm, args []string) (others []string, _ error) {
	flags := pflag.NewFlagSet("helm rg", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.IntVar(&helm.Options.LogLines, "rg-tail", report.DefaultTail, "")
	flags.BoolVar(&helm.Strict, "rg-strict", false, "")
	flags.Func("rg-fail-after", "", func(value string) error {
		var timing health.Timing
		err := timing.SetFailAfter(value)
		helm.Options.FailAfter = cmp.Or(timing.FailAfter, time.Nanosecond) // Zero would be the default.
		return err
	})
	var own []string
	for _, arg := range args {
		if strings.HasPrefix(arg, "--rg-") {
			own = append(own, arg)
		} else {
			others = append(others, arg)
		}
	}
	if err := flags.Parse(own); err != nil || helm.Options.LogLines < 0 || helm.Options.LogLines > report.MaxTail {
		return nil, errors.Join(err, fmt.Errorf("use --rg-fail-after=DURATION, --rg-strict, or --rg-tail=LINES with up to %d", report.MaxTail))
	}
	return others, nil
}

// whenParentEnds is for a plugin. Helm passes no signal on to it, but just dies.
func whenParentEnds(ctx context.Context, then func()) {
	parent := os.Getppid()
	if wait.PollUntilContextCancel(ctx, 100*time.Millisecond, false, func(context.Context) (bool, error) { return os.Getppid() != parent, nil }) == nil {
		then()
	}
}
