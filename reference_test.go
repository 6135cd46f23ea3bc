package main

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"
)

func reference(t *testing.T) string {
	page, err := os.ReadFile("docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestReferenceHasEveryFlag(t *testing.T) {
	page := reference(t)
	(&settings{}).flags().VisitAll(func(f *flag.Flag) {
		if !strings.Contains(page, "`--"+f.Name+"`") {
			t.Errorf("docs/reference.md lacks --%s", f.Name)
		}
	})
}

func TestReferenceHasEveryName(t *testing.T) {
	page := reference(t)
	for file, pattern := range map[string]string{
		"api/v1alpha1/names.go":            `(?m)^\s*(?:Label|Annotation|Condition|Reason)\w+ += "(.+)"`,
		"api/rules/v1alpha1/healthrule.go": `(?:Condition|Reason)\w+ += "(.+)"`,
		"internal/metrics/metrics.go":      `"(resourcegroup_\w+)"`,
		"config/prometheus/alerts.yaml":    `alert: (\w+)`,
	} {
		code, err := os.ReadFile(file)
		names := regexp.MustCompile(pattern).FindAllSubmatch(code, -1)
		if err != nil || len(names) == 0 {
			t.Fatalf("found no names in %s: %v", file, err)
		}
		for _, name := range names {
			if !strings.Contains(page, "`"+string(name[1])+"`") {
				t.Errorf("docs/reference.md lacks %s, of %s", name[1], file)
			}
		}
	}
}
