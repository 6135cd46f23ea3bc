package helmrun

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// The help of each version has the flags that the tests use, laid out as pflag does it.
const (
	globalFlags = `
Global Flags:
      --debug                 verbose
      --kube-context string   context
  -n, --namespace string      namespace
`
	sharedFlags = `
Flags:
      --cleanup-on-fail             clean up
      --description string          describe
      --dry-run string[="client"]   simulate
  -g, --generate-name               generate
  -h, --help                        help
  -i, --install                     install
      --name-template string        template
      --no-hooks                    skip hooks
      --set stringArray             set
      --timeout duration            timeout (default 5m0s)
      --wait-for-jobs               jobs
`
	labelsFlag = "  -l, --labels stringToString   labels (default [])\n"
	helm39     = sharedFlags + "      --atomic   undo\n      --wait   wait\n" + globalFlags
	helm3      = sharedFlags + labelsFlag + "      --atomic   undo\n      --wait   wait\n" + globalFlags
	helm4      = sharedFlags + labelsFlag + "      --rollback-on-failure   undo\n      --wait WaitStrategy[=watcher]   wait\n" + globalFlags
)

func mustParse(t *testing.T, help, args string) commandLine {
	t.Helper()
	line, err := parse(strings.Fields(args), func(command string) (string, error) {
		if command == rollbackCommand || command == uninstallCommand {
			return strings.Replace(help, labelsFlag, "", 1), nil
		}
		return help, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return line
}

func TestCommandAndReleaseAreFoundWhereverTheFlagsAre(t *testing.T) {
	for args, want := range map[string]string{
		"upgrade --install shop ./chart":                     "upgrade shop",
		"-n install --debug upgrade -i --set a=b shop chart": "upgrade shop",
		"--description rollback install -nprod shop chart":   "install shop",
		"install --timeout 1m -- shop chart":                 "install shop",
		"rollback shop 3":                                    "rollback shop",
		"del shop db":                                        "uninstall shop",
		"install chart -g":                                   "install ",
		"install chart --name-template x":                    "install ",
		"install ./chart":                                    "install ",
		"install shop chart --dry-run=none":                  "install shop",
		"install shop chart --dry-run":                       "",
		"install shop chart --dry-run=server":                "",
		"upgrade -h":                                         "",
		"plugin install diff":                                "",
		"diff upgrade shop chart":                            "",
		"list -n install":                                    "",
		"upgrade shop chart --set":                           "",
	} {
		got := ""
		if line := mustParse(t, helm4, args); line.changesRelease() {
			got = line.command + " " + line.release()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}

func TestHelmWaitsAsItWouldHaveAndLeavesTheUndoToUs(t *testing.T) {
	for _, test := range []struct{ help, flags, added string }{
		{helm3, "", ""},
		{helm3, "--atomic", "--atomic=false --wait"},
		{helm3, "--atomic --wait=false", "--atomic=false --wait"},
		{helm3, "--atomic --atomic=false", ""},
		{helm3, "--description --atomic", ""},
		{helm4, "--atomic", "--rollback-on-failure=false --wait"},
		{helm4, "--atomic --rollback-on-failure=false", ""},
		{helm4, "--rollback-on-failure --wait=hookOnly", "--rollback-on-failure=false --wait"},
		{helm4, "--rollback-on-failure --wait=legacy", "--rollback-on-failure=false"},
		{helm4, "--wait=hookOnly", ""},
	} {
		for _, operands := range []string{"", " -- shop chart"} {
			got := strings.Join(mustParse(t, test.help, "upgrade "+test.flags+operands).marked("id"), " ")
			want := strings.Join(strings.Fields("upgrade "+test.flags+" --labels=rgstatus.dev/deploy-id=id "+test.added+operands), " ")
			if got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}
	}
}

func TestUndoRepeatsTheFlagsThatHelmsOwnWould(t *testing.T) {
	const flags = "upgrade shop chart --atomic -n prod --set a=b --timeout 1m --wait-for-jobs --no-hooks --cleanup-on-fail"
	for _, test := range []struct{ help, flags, want string }{
		{helm3, flags, "[rollback shop 7 --history-max=0 --wait=true --namespace=prod --timeout=1m --no-hooks=true --wait-for-jobs=true] " +
			"[uninstall shop --namespace=prod --timeout=1m --no-hooks=true]"},
		{helm4, "upgrade --wait=hookOnly", "[rollback shop 7 --history-max=0 --wait=watcher] [uninstall shop --wait=watcher]"},
		{helm4, "upgrade --wait=legacy", "[rollback shop 7 --history-max=0 --wait=legacy] [uninstall shop --wait=legacy]"},
	} {
		line := mustParse(t, test.help, test.flags)
		if got := fmt.Sprint(line.rollbackTo("shop", 7), line.uninstallOf("shop")); got != test.want {
			t.Errorf("got  %s\nwant %s", got, test.want)
		}
	}
}

func TestOwnFlagsAreTakenOut(t *testing.T) {
	got, others, err := takeOptions(strings.Fields("--rg-strict upgrade --rg-tail 3 shop --rg-stable-for=1m --rg-json v.json chart -- --rg-tail"))
	want := options{strict: true, tail: 3, tailGiven: true, stableFor: time.Minute, json: "v.json"}
	if err != nil || got != want || strings.Join(others, " ") != "upgrade shop chart -- --rg-tail" {
		t.Errorf("got %+v, %q and %v", got, others, err)
	}
	for args, want := range map[string]string{
		"--rg-tial=3":          "unknown flag: --rg-tial",
		"--rg-tail=1001":       "from 0 to 1000",
		"--rg-json":            "needs an argument",
		"--rg-fail-after=soon": "soon",
		"--rg-stable-for=-1s":  "negative",
	} {
		if _, _, err := takeOptions([]string{"upgrade", args}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
