package check

import (
	"slices"
	"strings"
	"testing"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
)

func TestEachCheckHasItsOwnReasonsAndItsRow(t *testing.T) {
	causes, warnings := All()
	for _, c := range slices.Concat(causes, warnings) {
		if !strings.HasSuffix(c.Doc, ".") || strings.ContainsAny(c.Doc+c.Except, "|\n") {
			t.Errorf("%s: its Doc must be sentences that fit in a table", c.Reason)
		}
		if c.Effect == finding.Warns && c.Run == nil {
			t.Errorf("%s: a warning needs Run", c.Reason)
		}
		for _, reason := range c.Reasons() {
			if Of(reason) != c {
				t.Errorf("two checks have the reason %s", reason)
			}
		}
	}
}
