//go:build !race

package manual

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// varying matches what differs between two runs: a number of seconds, with the padding of its column.
var varying = regexp.MustCompile(`\d+s *`)

func TestQuickStartShowsWhatTheReadmeSays(t *testing.T) {
	_, section, _ := strings.Cut(files(t, ".md")["README.md"], "\n## Quick start\n")
	section, _, _ = strings.Cut(section, "\n## ")
	blocks := codeBlock.FindAllStringSubmatch(section, -1)
	if len(blocks) != 2 || blocks[0][1] != "sh" || blocks[1][1] != "console" {
		t.Fatalf("the quick start must have its commands and then their output, and has %q", blocks)
	}
	cmd := exec.CommandContext(t.Context(), "bash", "-e", "-c", blocks[0][2])
	cmd.Dir = root
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	if want := blocks[1][2]; !strings.Contains(varying.ReplaceAllString(string(out), ""), varying.ReplaceAllString(want, "")) {
		t.Errorf("the README shows\n%s\nand the output is\n%s", want, out)
	}
}
