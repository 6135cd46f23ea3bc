package helmrun

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/files"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/preflight"
)

// This file has Helm render a release as it would deploy it.

// helmError is the failure of a command whose output we read.
type helmError struct{ said string }

func (helmError) Error() string { return "helm has failed, and its own output says why" }

// output runs a command that changes nothing.
func (h *Helm) output(ctx context.Context, args []string) ([]byte, error) {
	var said strings.Builder
	cmd := exec.CommandContext(ctx, h.Path, args...)
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = h.In, &said, time.Second
	pipe, err := cmd.StdoutPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return nil, fmt.Errorf("running helm: %w", err)
	}
	out, readErr := io.ReadAll(io.LimitReader(pipe, helm.MaxRelease+1))
	_ = pipe.Close() // This ends a Helm that has more to write.
	switch err := cmd.Wait(); {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case len(out) > helm.MaxRelease:
		return nil, fmt.Errorf("the release is over the limit of %d MiB", helm.MaxRelease>>20)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return nil, helmError{said.String()}
	default:
		return out, readErr
	}
}

// saidBy returns "" for any error but Helm's.
func saidBy(err error) string {
	failure, _ := errors.AsType[helmError](err)
	return failure.said
}

var unservedKind = regexp.MustCompile(`no matches for kind "([^"]+)" in version "([^"]+)"`)

// render adds the objects to the manifests. A dry run of the upgrade fails for a user who may not read the release, and for a
// chart that has yet to install its own CRDs. The chart is then rendered as a template, with the cluster's APIs.
func (p *preflightRun) render(ctx context.Context) error {
	if !p.line.looksUpInDryRun() {
		p.release.Offline = &preflight.Offline{Why: "this Helm is older than 3.13"}
	}
	err := p.readPrevious(ctx)
	p.release.MayBeUpgrade = err != nil && p.release.IsInstall
	if err == nil {
		err = p.renderUpgrade(ctx)
	}
	offline := &preflight.Offline{Unserved: sets.New[schema.GroupVersionKind](), Why: "Helm's dry run stops at a kind that the cluster lacks"}
	for _, match := range unservedKind.FindAllStringSubmatch(saidBy(err), -1) {
		offline.Unserved.Insert(schema.FromAPIVersionAndKind(match[2], match[1]))
	}
	switch {
	case strings.Contains(saidBy(err), `is forbidden: User "`):
		offline.Why = "you may not read all that Helm's dry run does"
	case len(offline.Unserved) == 0 || strings.Contains(saidBy(err), "current release manifest"):
		return err
	}
	if !p.canRenderAgain() {
		return fmt.Errorf("cannot render the chart, since %s, and its values cannot be had in another way", offline.Why)
	}
	p.release.Offline = offline
	return p.renderTemplate(ctx)
}

// canRenderAgain is false if some values come from the release that runs, or from a pipe.
func (p *preflightRun) canRenderAgain() bool {
	isPipe := func(path string) bool {
		info, err := os.Stat(path[strings.Index(path, "=")+1:])
		return path == files.Stdin || (err == nil && !info.Mode().IsRegular())
	}
	reuses := p.line.isOn("reuse-values") || p.line.isOn("reset-then-reuse-values")
	return !reuses && !slices.ContainsFunc(slices.Concat(p.line.given["values"], p.line.given["set-file"]), isPipe)
}

// readPrevious finds out whether this is an install, and else which objects the release has now.
func (p *preflightRun) readPrevious(ctx context.Context) error {
	p.release.IsInstall, p.release.Previous = true, map[identity.GKNN][]byte{}
	out, err := p.output(ctx, append([]string{"history", p.release.Name, "--output=json"}, p.line.repeat()...))
	if strings.Contains(saidBy(err), "release: not found") {
		return nil
	}
	var history []struct {
		Revision int
		Status   string
	}
	if err = cmp.Or(err, json.Unmarshal(out, &history)); err != nil || len(history) == 0 {
		return err
	}
	previous := history[len(history)-1]
	if previous.Status == "uninstalled" {
		return nil
	}
	// Helm upgrades from the last revision that has succeeded, if there is one.
	for _, revision := range history {
		if revision.Status == "deployed" {
			previous = revision
		}
	}
	p.release.IsInstall = false
	out, err = p.output(ctx, append([]string{"get", "manifest", p.release.Name, fmt.Sprint("--revision=", previous.Revision)}, p.line.repeat()...))
	return cmp.Or(err, eachRendered(out, func(o *document.Object) (err error) {
		p.release.Previous[identity.Of(o.Ref())], err = o.MarshalJSON()
		return err
	}))
}

// renderedRelease is the part that we read of what a dry run prints.
type renderedRelease struct {
	Manifest    string
	ApplyMethod string `json:"apply_method"`
	Hooks       []struct{ Path, Manifest string }
	Chart       struct {
		Files []struct {
			Name string
			Data []byte
		}
	}
}

func (p *preflightRun) renderUpgrade(ctx context.Context) error {
	out, err := p.output(ctx, p.line.asDryRun())
	if err != nil {
		return err
	}
	// Some versions print first what they have pulled.
	var rendered renderedRelease
	if json.Unmarshal(out[bytes.LastIndexByte(bytes.TrimSpace(out), '\n')+1:], &rendered) != nil {
		return errors.New("helm has printed no release")
	}
	p.release.IsServerSide = rendered.ApplyMethod == "ssa"
	stream := []byte(rendered.Manifest)
	for _, hook := range rendered.Hooks {
		stream = fmt.Appendf(stream, "\n---\n# Source: %s\n%s", hook.Path, hook.Manifest)
	}
	for _, file := range rendered.Chart.Files {
		if strings.HasPrefix(file.Name, "crds/") && !p.line.isOn("skip-crds") {
			_ = eachRendered(file.Data, p.release.AddCRD) // Helm too leaves out a file that is no manifest.
		}
	}
	return eachRendered(stream, p.manifests.Add)
}

func (p *preflightRun) renderTemplate(ctx context.Context) error {
	help, err := p.help(ctx, "template")
	if err != nil {
		return err
	}
	version, apis, err := p.cluster.APIs(ctx)
	if err != nil {
		return err
	}
	args := append(p.line.asTemplate(help), "--kube-version="+version, fmt.Sprint("--is-upgrade=", !p.release.IsInstall))
	for _, api := range apis {
		args = append(args, "--api-versions="+api)
	}
	out, err := p.output(ctx, append(append(args, "--"), p.line.operands...))
	if err != nil {
		return err
	}
	p.release.IsServerSide = p.line.knows("server-side") && p.release.IsInstall && p.line.value("server-side") != "false"
	return eachRendered(out, func(o *document.Object) error {
		if crdPath.MatchString(o.Position.File) {
			return p.release.AddCRD(o)
		}
		return p.manifests.Add(o)
	})
}

var (
	sourceComment = regexp.MustCompile(`(?m)^# Source: (.+)$`)
	crdPath       = regexp.MustCompile(`^([^/]+/(charts/[^/]+/)*)?crds/`)
)

// eachRendered reads what Helm has rendered. The position of an object is its template, with no line.
func eachRendered(stream []byte, visit func(*document.Object) error) error {
	var source string
	for d, err := range new(document.Reader).Documents("the rendered chart", bytes.NewReader(stream)) {
		if err != nil {
			return err
		}
		// Helm names a file of CRDs only once, and a post-renderer may drop the names.
		if match := sourceComment.FindSubmatch(d.Text); match != nil {
			source = string(match[1])
		} else if !crdPath.MatchString(source) {
			source = ""
		}
		if err := d.Each(func(o *document.Object) error {
			o.Position = document.Position{File: source}
			return visit(o)
		}); err != nil {
			return err
		}
	}
	return nil
}
