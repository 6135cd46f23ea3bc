package command

import (
	"errors"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/await"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
)

func TestTheWorstClusterDecides(t *testing.T) {
	w := &waiter{session: &session{app: &app{IOStreams: genericiooptions.NewTestIOStreamsDiscard()}}}
	for want, codes := range map[exit.Code][]exit.Code{0: {0, 0}, 1: {3, 1, 2}, 2: {0, 2}, 3: {2, 3, 0}} {
		var endings []ending
		for _, code := range codes {
			endings = append(endings, ending{Ending: await.Ending{Code: code}})
		}
		if got := w.conclude(endings); !errors.Is(got, want) {
			t.Errorf("%v: got %v", codes, got)
		}
	}
}

func TestBadUsageOfWaitExits3(t *testing.T) {
	for args, want := range map[string]string{
		"":                                  "usage",
		"shop --no-such":                    "--no-such",
		"shop --timeout=-1s":                "usage",
		"shop --for=ever":                   "ready or delete",
		"shop --stable-for=5m":              "--stable-for",
		"shop --stable-for=1s --for=delete": "--for=delete",
		"shop --revision=":                  "a commit",
		"shop --revision=main":              "pass the commit",
		"shop --revision=v1 --for=delete":   "--for=delete",
		"shop --fail-after=5":               "duration",
		"shop --tail=1001":                  "1000",
		"shop -o xml":                       "markdown",
		"shop -A":                           "-A",
		"-l a=(":                            "-l",
		"Shop":                              `"Shop"`,
		"rg/My_App":                         `"My_App"`,
		"deploy/":                           `"deploy/"`,
		"./dir/app.yaml":                    "-f",
		"-f -":                              "no objects",
	} {
		if out, errOut, code := run("", append([]string{"wait"}, strings.Fields(args)...)...); code != 3 || out != "" || !strings.Contains(errOut, want) {
			t.Errorf("%s: exit %d, %s", args, code, errOut)
		}
	}
}
