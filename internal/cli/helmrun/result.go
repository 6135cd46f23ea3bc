package helmrun

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/await"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// result is how a command that changes a release has ended.
type result struct {
	code exit.Code
	// sections have been printed: the verdict, and then that on an undo which has failed. err has not.
	sections []section
	err      error
	undone   bool
	// notes say what was done about a failure, and what is left to do.
	notes []string
}

// section is some reports, and how they are drawn.
type section struct {
	reports []report.Report
	options render.Options
}

func notDeployed(err error) result {
	return result{code: exit.Unknown, err: fmt.Errorf("nothing was deployed, since it could not be watched: %w", err)}
}

// verdictFiles are opened before Helm runs, so that a wrong path changes nothing. A file that is not wanted is nil.
type verdictFiles struct {
	json, markdown *os.File
	options        options
}

func openVerdictFiles(o options) (files verdictFiles, err error) {
	open := func(name string, mode int) (file *os.File) {
		if name != "" && err == nil {
			file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|mode, 0o666)
		}
		return file
	}
	// A job's summary has what earlier commands have added.
	files = verdictFiles{json: open(o.json, os.O_TRUNC), markdown: open(o.markdown, os.O_APPEND), options: o}
	if err != nil {
		return files, fmt.Errorf("cannot write the verdict, so Helm was not run: %w", err)
	}
	return files, nil
}

func (f verdictFiles) write(r result) error {
	sections := r.annotated()
	var failures []error
	if f.json != nil {
		var all []report.Report
		for _, s := range sections {
			all = append(all, s.reports...)
		}
		await.Stamp(all, r.code, f.options.strict)
		failures = append(failures, render.Encode(f.json, render.JSON, all), f.json.Close())
	}
	if f.markdown != nil {
		for _, s := range sections {
			if !f.options.tailGiven {
				report.DropLogs(s.reports)
			}
			drawn, _ := render.Reports(render.Markdown, render.Screen{}, s.reports, s.options) // Only JSON and YAML have errors.
			_, err := f.markdown.WriteString(drawn)
			failures = append(failures, err)
		}
		failures = append(failures, f.markdown.Close())
	}
	if err := errors.Join(failures...); err != nil {
		return fmt.Errorf("writing the verdict: %w", err)
	}
	return nil
}

// writeFindings is write, for a preflight.
func (f verdictFiles) writeFindings(shown render.Preflight, namespace string) error {
	var failures []error
	for format, file := range map[render.Format]*os.File{render.JSON: f.json, render.Markdown: f.markdown} {
		if file != nil {
			drawn, err := render.Findings(format, render.Screen{}, shown, namespace)
			_, writeErr := file.WriteString(drawn)
			failures = append(failures, err, writeErr, file.Close())
		}
	}
	if err := errors.Join(failures...); err != nil {
		return fmt.Errorf("writing the findings: %w", err)
	}
	return nil
}

// annotated returns the sections with what has happened since they were printed. There is at least one.
func (r result) annotated() []section {
	sections := r.sections
	if len(sections) == 0 {
		unread := report.Unread(cmp.Or[error](r.err, helmError{}))
		sections = []section{{reports: []report.Report{unread}}}
	} else if r.err != nil {
		r.notes = append(r.notes, "Error: "+text.Line(r.err.Error(), maxError))
	}
	verdict := &sections[0].reports[0]
	verdict.Undone, verdict.Notes = r.undone, append(verdict.Notes, r.notes...)
	return sections
}
