// Command reference writes docs/reference.md from the programs' help, the checks, and the comments on the API's names and on the
// plugin's JSON. Run it with `make generate`.
package main

import (
	"bytes"
	_ "embed"
	"log"
	"os"
	"text/template"
)

//go:embed reference.md.tmpl
var layout string

func main() {
	page := template.Must(template.New("reference").Funcs(template.FuncMap{
		"pluginHelp": pluginHelp, "operatorHelp": operatorHelp,
		"causes": causes, "warnings": warnings, "conventions": conventions, "corrections": corrections, "builtInRules": builtInRules,
		"names": names, "fields": fields, "metrics": metricsTable, "alerts": alerts,
	}).Parse(layout))
	var out bytes.Buffer
	if err := page.Execute(&out, nil); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile("docs/reference.md", out.Bytes(), 0o644); err != nil {
		log.Fatal(err)
	}
}
