package helmrun

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// The commands that change a release.
const (
	installCommand   = "install"
	upgradeCommand   = "upgrade"
	rollbackCommand  = "rollback"
	uninstallCommand = "uninstall"
)

// commandLine is the arguments of Helm, as the user's own version of it reads them.
type commandLine struct {
	args []string
	// command is empty for one that changes no release, and then nothing else is set.
	command string
	// operands are the arguments after the command that are not flags.
	operands []string
	// flagsEnd is the index in args of "--", or their number.
	flagsEnd int
	// known has the flags of this Helm, and global names those that every command takes.
	known  *pflag.FlagSet
	global []string
	// given has each flag's values, by its long name.
	given map[string][]string
}

// parse reads Helm's arguments. help returns Helm's help for a command, which says what flags it has.
func parse(args []string, help func(command string) (string, error)) (commandLine, error) {
	for _, names := range [][]string{{installCommand}, {upgradeCommand}, {rollbackCommand}, {uninstallCommand, "delete", "del", "un"}} {
		isName := func(word string) bool { return slices.Contains(names, word) }
		if !slices.ContainsFunc(args, isName) {
			continue
		}
		text, err := help(names[0])
		if err != nil {
			return commandLine{}, err
		}
		// The word may be a flag's value. Helm itself reports a command line that it cannot read.
		if line, err := parseAs(names[0], args, text); err == nil && isName(line.known.Arg(0)) {
			return line, nil
		}
	}
	return commandLine{}, nil
}

// parseAs reads the arguments of one command, by its help.
func parseAs(command string, args []string, help string) (commandLine, error) {
	line := commandLine{args: args, command: command, flagsEnd: len(args), given: map[string][]string{}}
	line.defineFlags(help)
	if err := line.known.Parse(args); err != nil || line.known.NArg() == 0 {
		return line, err
	}
	line.operands = line.known.Args()[1:]
	if dash := line.known.ArgsLenAtDash(); dash >= 0 {
		line.flagsEnd -= 1 + line.known.NArg() - dash
	}
	return line, nil
}

// flagLine matches a flag in Helm's help. Its groups are the shorthand, the name, the type, and the value that it has without one.
var flagLine = regexp.MustCompile(`^ +(?:-(\w), )?--([\w-]+)(?: ([\w.]+)(?:\[="?([^"\]]*)"?\])?)?  `)

func (l *commandLine) defineFlags(help string) {
	l.known = pflag.NewFlagSet("helm", pflag.ContinueOnError)
	l.known.SetOutput(io.Discard)
	l.known.ParseErrorsAllowlist.UnknownFlags = true
	_, help, _ = strings.Cut(help, "\nFlags:\n")
	isGlobal := false
	for row := range strings.Lines(help) {
		isGlobal = isGlobal || strings.TrimSpace(row) == "Global Flags:"
		match := flagLine.FindStringSubmatch(row)
		if match == nil {
			continue
		}
		shorthand, name, valueType, alone := match[1], match[2], match[3], match[4]
		if valueType == "" {
			alone = "true"
		}
		l.define(name, shorthand, name, alone)
		if isGlobal {
			l.global = append(l.global, name)
		}
	}
	// These are deprecated in some versions, and so are in no help.
	l.define("atomic", "", l.atomicFlag(), "true")
	l.define("force", "", "force", "true")
	l.define("recreate-pods", "", "recreate-pods", "true")
}

// define adds a flag whose values are kept under the name as.
func (l *commandLine) define(name, shorthand, as, alone string) {
	if l.knows(name) {
		return
	}
	l.known.FuncP(name, shorthand, "", func(value string) error {
		l.given[as] = append(l.given[as], value)
		return nil
	})
	l.known.Lookup(name).NoOptDefVal = alone
}

func (l commandLine) knows(flag string) bool { return l.known.Lookup(flag) != nil }

// value returns a flag's last value, or "".
func (l commandLine) value(flag string) string {
	if values := l.given[flag]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// isOn also takes the words of --dry-run and --wait.
func (l commandLine) isOn(flag string) bool {
	if on, err := strconv.ParseBool(l.value(flag)); err == nil {
		return on
	}
	return !slices.Contains([]string{"", "none", "hookOnly"}, l.value(flag))
}

func (l commandLine) changesRelease() bool {
	return l.command != "" && !l.isOn("dry-run") && !l.isOn("help")
}

// release is the name of the release that is deployed. It is empty if Helm will choose it, or refuse it.
func (l commandLine) release() string {
	isGenerated := l.isOn("generate-name") || l.value("name-template") != ""
	if isGenerated || len(l.operands) == 0 || len(validation.IsValidLabelValue(l.operands[0])) > 0 {
		return ""
	}
	return l.operands[0]
}

// canMark reports whether Helm can put a label on the revision. That came with Helm 3.13, and a rollback takes none.
func (l commandLine) canMark() bool { return l.knows("labels") }

// atomicFlag is what this Helm calls the flag that undoes a failure.
func (l commandLine) atomicFlag() string {
	if l.knows("rollback-on-failure") {
		return "rollback-on-failure"
	}
	return "atomic"
}

func (l commandLine) isAtomic() bool { return l.isOn(l.atomicFlag()) }

// waitStrategy is how Helm 4 waits, if it does. It is empty for Helm 3, whose --wait takes no strategy.
func (l commandLine) waitStrategy() string {
	switch wait := l.known.Lookup("wait"); {
	case wait == nil || wait.NoOptDefVal == "true":
		return ""
	case l.value("wait") == "legacy":
		return "legacy"
	default:
		return "watcher"
	}
}

// defaultTimeout is Helm's.
const defaultTimeout = 5 * time.Minute

func (l commandLine) timeout() time.Duration {
	timeout, _ := time.ParseDuration(l.value("timeout")) // Helm refuses one that cannot be read.
	return cmp.Or(timeout, defaultTimeout)
}

// marked returns the arguments with which Helm labels its revision, waits as it would have, and leaves a failure as it is.
// A flag's last value counts, so the user's own arguments stay as they are.
//
// The undo is ours because Helm's would remove the Pods before their logs are read. And once cancelled, Helm goes on waiting
// in the background, so it may take the rolled-back Pods for a success and run its post-upgrade hooks.
func (l commandLine) marked(deployID string) []string {
	added := []string{"--labels=" + v1alpha1.LabelDeployID + "=" + deployID}
	if l.isAtomic() {
		added = append(added, "--"+l.atomicFlag()+"=false")
	}
	if l.isAtomic() && !l.isOn("wait") {
		added = append(added, "--wait")
	}
	return l.with(added)
}

func (l commandLine) with(flags []string) []string {
	return slices.Concat(l.args[:l.flagsEnd], flags, l.args[l.flagsEnd:])
}

// looksUpInDryRun is false before Helm 3.13, whose --dry-run takes no value.
func (l commandLine) looksUpInDryRun() bool {
	return l.knows("dry-run") && l.known.Lookup("dry-run").NoOptDefVal != "true"
}

// asDryRun returns the arguments with which an upgrade only prints its release.
func (l commandLine) asDryRun() []string {
	// --dry-run is not the first, so no flag of the user's can take it for its value.
	added := []string{"--install", "--output=json", "--dry-run=server"}
	if !l.looksUpInDryRun() {
		added[2] = "--dry-run"
	}
	if l.knows("hide-secret") {
		added = append(added, "--hide-secret=false")
	}
	return l.with(added)
}

// asTemplate returns `template`, with those flags of an upgrade that mean the same there.
func (l commandLine) asTemplate(help string) []string {
	template, _ := parseAs("template", nil, help) // There is nothing to parse.
	args := []string{template.command, fmt.Sprint("--include-crds=", !l.isOn("skip-crds"))}
	for _, flag := range slices.Sorted(maps.Keys(l.given)) {
		if template.knows(flag) && !slices.Contains([]string{"dry-run", "server-side", "force", "recreate-pods"}, flag) {
			args = append(args, l.repeatOne(flag)...)
		}
	}
	return args
}

// rollbackTo returns the arguments of the rollback that Helm would do after a failed upgrade.
func (l commandLine) rollbackTo(release string, revision int) []string {
	// Helm's own prunes no history.
	args := []string{rollbackCommand, release, strconv.Itoa(revision), "--history-max=0", "--wait=" + cmp.Or(l.waitStrategy(), "true")}
	return append(args, l.repeat("timeout", "no-hooks", "wait-for-jobs", "force", "force-replace", "force-conflicts", "server-side", "recreate-pods")...)
}

// uninstallOf returns the arguments of the uninstall that Helm would do after a failed install.
func (l commandLine) uninstallOf(release string) []string {
	args := []string{uninstallCommand, release}
	if strategy := l.waitStrategy(); strategy != "" {
		args = append(args, "--wait="+strategy)
	}
	return append(args, l.repeat("timeout", "no-hooks")...)
}

// repeat returns the global flags that were given, and those of some others, for another command.
func (l commandLine) repeat(flags ...string) (args []string) {
	for _, flag := range slices.Concat(l.global, flags) {
		args = append(args, l.repeatOne(flag)...)
	}
	return args
}

func (l commandLine) repeatOne(flag string) (args []string) {
	for _, value := range l.given[flag] {
		args = append(args, "--"+flag+"="+value)
	}
	return args
}
