// Command reference writes the manual's tables of causes and warnings, from the checks. Run it with `make generate`.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
)

const begin, end = "<!-- The table is generated from the checks. Run `make generate`. -->\n", "<!-- End of the table. -->\n"

func main() {
	causes, warnings := check.All()
	if err := errors.Join(write("docs/reference.md", causes), write("docs/warnings.md", warnings)); err != nil {
		log.Fatal(err)
	}
}

func write(path string, checks []*check.Check) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, rest, hasBegin := strings.Cut(string(page), begin)
	_, after, hasEnd := strings.Cut(rest, end)
	if !hasBegin || !hasEnd {
		return fmt.Errorf("%s lacks the comments between which its table goes", path)
	}
	return os.WriteFile(path, []byte(before+begin+"\n"+table(checks)+"\n"+end+after), 0o644)
}

func table(checks []*check.Check) string {
	var rows []string
	for _, c := range checks {
		reasons, doc := "`"+strings.Join(c.Reasons(), "`, `")+"`", c.Doc
		if c.Reason == "" {
			reasons = "any"
		}
		if !check.AtRest.Has(c.Needs) {
			doc += " Only the plugin checks this."
		}
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |\n", reasons, doc, c.Except))
	}
	slices.Sort(rows)
	return "| Reason | What is wrong | Left out |\n| --- | --- | --- |\n" + strings.Join(rows, "")
}
