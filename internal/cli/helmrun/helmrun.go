// Package helmrun runs the user's own helm, and watches the release while it does. It is the one part of the plugin that
// changes a cluster, and it must leave a release no worse than the same command under plain Helm would.
package helmrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// maxError bounds an error that is printed, in bytes.
const maxError = 2048

// Helm is how to run it.
type Helm struct {
	genericiooptions.IOStreams
	Path string

	signals signals
}

// Run runs Helm with some arguments, less our own flags, and returns the exit code.
func (h *Helm) Run(ctx context.Context, args []string) exit.Code {
	ctx, stop := h.signals.listen(ctx)
	defer stop()
	code, err := h.dispatch(ctx, args)
	if err != nil {
		fmt.Fprintln(h.ErrOut, "error:", text.Line(err.Error(), maxError))
	}
	return code
}

func (h *Helm) dispatch(ctx context.Context, args []string) (exit.Code, error) {
	options, args, err := takeOptions(args)
	if err != nil {
		return exit.Unknown, err
	}
	if len(args) == 0 || len(args) == 1 && slices.Contains([]string{"--help", "-h"}, args[0]) {
		fmt.Fprint(h.Out, Help())
		return exit.Passed, nil
	}
	if args[0] == preflightCommand {
		code, err := h.preflight(ctx, args[1:], options)
		return finalCode(ctx, code), err
	}
	line, err := parse(args, func(command string) (string, error) { return h.help(ctx, command) })
	if err != nil {
		return finalCode(ctx, exit.Unknown), err
	}
	if !line.changesRelease() {
		code, err := h.passThrough(ctx, args)
		if line.isOn("help") {
			fmt.Fprint(h.Out, "\n", flagHelp())
		}
		return finalCode(ctx, code), err
	}

	files, err := openVerdictFiles(options)
	if err != nil {
		return exit.Unknown, err
	}
	result := h.change(ctx, line, options)
	result.code = finalCode(ctx, result.code)
	if err := files.write(result); err != nil {
		// A pipeline must not go on without the verdict that it asked for.
		return cmp.Or(result.code, exit.Unknown), errors.Join(result.err, err)
	}
	return result.code, result.err
}

// change runs a command that changes a release.
func (h *Helm) change(ctx context.Context, line commandLine, options options) result {
	// The cluster must still be read after a signal.
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	s, err := h.open(lasting, line, options)
	if line.command == uninstallCommand {
		return s.uninstall(ctx, err)
	}
	if err != nil {
		return notDeployed(err)
	}
	return s.deploy(ctx)
}

// finalCode reports a signal as a shell would, unless the command has passed or has left a release broken.
func finalCode(ctx context.Context, code exit.Code) exit.Code {
	if bySignal, signalled := exit.Interrupted(ctx); signalled && code != exit.Passed && code != exit.UndoFailed {
		return bySignal
	}
	return code
}
