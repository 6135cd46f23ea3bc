package helmrun

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
)

// historyFrom reads statuses, oldest first. One that ends in "*" has our label, and "-" is a revision that has been pruned.
func historyFrom(statuses string) (records history) {
	for i, status := range strings.Fields(statuses) {
		phase, isMarked := strings.CutSuffix(status, "*")
		record := &inventory.Record{Source: helm.Ref("prod", "shop"), Object: fmt.Sprint("v", i+1), Sequence: i + 1, Phase: phase, Deleted: phase == "uninstalled"}
		if isMarked {
			record.DeployID = "ours"
		}
		if status != "-" {
			records = slices.Insert(records, 0, record)
		}
	}
	return records
}

func TestOurRevisionIsToldFromThoseOfOthers(t *testing.T) {
	for name, test := range map[string]struct {
		deployID string
		seen     []string
		want     string
	}{
		"not recorded yet":               {"ours", []string{"deployed"}, "none"},
		"another deploy comes first":     {"ours", []string{"superseded deployed"}, "none"},
		"and then ours":                  {"ours", []string{"superseded deployed pending-upgrade*"}, "3"},
		"a later one inherits the label": {"ours", []string{"superseded superseded* deployed*"}, "2 overtaken"},
		"and ours is pruned":             {"ours", []string{"superseded deployed*", "- - deployed*"}, "2 overtaken"},
		"a later one has only begun":     {"ours", []string{"superseded deployed* pending-upgrade"}, "2 overtaken"},
		"it is being uninstalled":        {"ours", []string{"superseded uninstalling*"}, "2 overtaken"},
		"it has been uninstalled":        {"ours", []string{"superseded deployed*", ""}, "2 overtaken"},
		"its number has been used again": {"ours", []string{"superseded deployed*", "superseded deployed"}, "2 overtaken"},
		"with no label, it is the next":  {"", []string{"superseded deployed"}, "2"},
		"which is in doubt if two came":  {"", []string{"superseded superseded deployed"}, "2 overtaken"},
	} {
		c, got := claim{deployID: test.deployID, before: historyFrom("deployed")}, "none"
		for _, statuses := range test.seen {
			if s := c.standingIn(historyFrom(statuses)); s.isOurs() {
				got = fmt.Sprint(s.own.Sequence)
			} else if s.overtaken {
				got = fmt.Sprint(s.own.Sequence, " overtaken")
			}
		}
		if got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestUndoGoesBackToTheLastRevisionThatSucceeded(t *testing.T) {
	for _, test := range []struct{ command, before, after, want string }{
		{"upgrade", "deployed", "deployed failed*", "rollback shop 1"},
		{"upgrade", "deployed failed", "deployed failed failed*", "rollback shop 1"},
		{"upgrade", "deployed", "superseded deployed failed*", "rollback shop 2"},
		{"upgrade", "failed", "failed failed*", ""},
		{"upgrade", "failed", "superseded deployed*", ""},
		{"upgrade", "- failed", "- - failed*", ""},
		{"upgrade", "", "failed*", "uninstall shop"},
		{"upgrade", "", "deployed failed*", "rollback shop 1"},
		{"upgrade", "superseded uninstalled", "superseded superseded failed*", "uninstall shop"},
		{"install", "failed", "failed failed*", "uninstall shop"},
	} {
		c := claim{deployID: "ours", before: historyFrom(test.before)}
		args := c.undoCommand(c.standingIn(historyFrom(test.after)), mustParse(t, helm3, test.command+" shop chart --atomic"))
		if got, _, _ := strings.Cut(strings.Join(args, " "), " --"); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
