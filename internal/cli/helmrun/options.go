package helmrun

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
)

// ownPrefix starts each of our flags, so that none can clash with one of Helm's.
const ownPrefix = "--rg-"

// options are our own flags.
type options struct {
	failAfter, minUptime string
	stableFor            time.Duration
	strict               bool
	tail                 int64
	// tailGiven is whether the user has asked for logs, which Markdown has only then.
	tailGiven bool
	// json and markdown name files.
	json, markdown string
}

func (o *options) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("helm-rg", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Func("rg-fail-after", "`duration` that a hopeless cause must last before a member is Failed, or never (default 30s)", func(value string) error {
		o.failAfter = value
		return new(health.Timing).SetFailAfter(value)
	})
	flags.Func("rg-min-uptime", "`duration` that a container with no readiness probe must run (default 10s)", func(value string) error {
		o.minUptime = value
		return new(health.Timing).SetMinUptime(value)
	})
	flags.Func("rg-tail", "`lines` to show of the log of a container at fault, or 0 to show no log at all (default 10)", func(value string) (err error) {
		o.tail, err = report.ParseTail(value)
		o.tailGiven = true
		return err
	})
	flags.DurationVar(&o.stableFor, "rg-stable-for", 0, "pass only once all has been ready for this long, with no container restart")
	flags.BoolVar(&o.strict, "rg-strict", false, "exit 1 on a warning, or on a fault that is older than the revision")
	flags.StringVar(&o.json, "rg-json", "", "write the verdict as JSON to this `file`")
	flags.StringVar(&o.markdown, "rg-markdown", "", "add the verdict as Markdown to the end of this `file`")
	return flags
}

// takeOptions reads our own flags, and returns the other arguments.
func takeOptions(args []string) (_ options, others []string, _ error) {
	o := options{tail: report.DefaultTail}
	flags := o.flags()
	var own []string
	for len(args) > 0 && args[0] != "--" {
		if !strings.HasPrefix(args[0], ownPrefix) {
			others, args = append(others, args[0]), args[1:]
			continue
		}
		words := 1
		if flag := flags.Lookup(strings.TrimPrefix(args[0], "--")); flag != nil && flag.NoOptDefVal == "" {
			words = min(2, len(args))
		}
		own, args = append(own, args[:words]...), args[words:]
	}
	if err := flags.Parse(own); err != nil {
		return o, nil, fmt.Errorf("%w; --help lists the flags that start with %s", err, ownPrefix)
	}
	if o.stableFor < 0 {
		return o, nil, errors.New("--rg-stable-for cannot be negative")
	}
	return o, slices.Concat(others, args), nil
}

func flagHelp() string { return "Flags of helm-rg:\n" + new(options).flags().FlagUsages() }

// Help describes the command.
func Help() string {
	return `Run your own helm, and watch the release while it does.

An install, an upgrade or a rollback passes only once the release works. One that cannot succeed ends early, with its
cause. An uninstall waits until the release's objects are gone. Any other command goes straight to Helm.

preflight takes the arguments of upgrade --install, and finds what would block or break that. It changes nothing.

Usage:
  helm-rg ARGUMENTS...
  helm rg ARGUMENTS...
  kubectl rg helm ARGUMENTS...

Examples:
  helm-rg preflight shop ./chart -n prod -f prod.yaml
  helm-rg upgrade --install shop ./chart --atomic --rg-markdown "$GITHUB_STEP_SUMMARY"

Exit codes: 0 ready, 1 failed, 2 timed out, 3 could not tell, 4 failed and so did its rollback,
128 plus the number of a signal. If Helm itself fails, the code is Helm's.

` + flagHelp()
}
