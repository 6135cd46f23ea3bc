package helmrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/preflight"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

const preflightCommand = "preflight"

// preflightRun checks one release before it is deployed. It changes nothing.
type preflightRun struct {
	*Helm
	// line is that of the upgrade.
	line      commandLine
	cluster   *live.Cluster
	release   preflight.Release
	manifests preflight.Manifests
}

// preflight takes the arguments of `helm upgrade --install`, with or without those two words.
func (h *Helm) preflight(ctx context.Context, args []string, options options) (exit.Code, error) {
	line, err := h.parseUpgrade(ctx, args)
	if err != nil {
		return exit.Unknown, err
	}
	if line.isOn("help") {
		fmt.Fprint(h.Out, Help())
		return exit.Passed, nil
	}
	files, err := openVerdictFiles(options)
	if err != nil {
		return exit.Unknown, err
	}
	p := &preflightRun{Helm: h, line: line}
	result, err := p.run(ctx)
	if err != nil {
		result = preflight.Unusable(err)
	}
	shown := render.NewPreflight(text.Line("helm/"+line.release(), health.MaxReason), len(p.manifests.Objects), result, options.strict)
	if err == nil {
		drawn, _ := render.Findings("", render.ScreenOf(h.Out), shown, p.release.Namespace) // Plain text has no error.
		fmt.Fprint(h.Out, drawn)
	}
	if writeErr := files.writeFindings(shown, p.release.Namespace); writeErr != nil {
		return cmp.Or(exit.Code(shown.ExitCode), exit.Unknown), errors.Join(err, writeErr)
	}
	return exit.Code(shown.ExitCode), err
}

func (h *Helm) parseUpgrade(ctx context.Context, args []string) (commandLine, error) {
	help, err := h.help(ctx, upgradeCommand)
	if err != nil {
		return commandLine{}, err
	}
	line, err := parseAs(upgradeCommand, slices.Concat([]string{upgradeCommand}, args), help)
	if err == nil && len(line.operands) == 3 && args[0] == upgradeCommand {
		line, err = parseAs(upgradeCommand, args, help)
	}
	if err == nil && !line.isOn("help") && (len(line.operands) != 2 || line.release() == "") {
		err = errors.New("preflight takes the name of a release and a chart, as upgrade does")
	}
	return line, err
}

func (p *preflightRun) run(ctx context.Context) (result preflight.Result, _ error) {
	timeout := p.line.timeout()
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the check has not ended within %s", timeout))
	defer cancel()
	config, namespace, err := loadKubeconfig(kubeFlags(p.line))
	if err != nil {
		return result, err
	}
	p.cluster, err = live.Open(ctx, config, live.Options{})
	if err != nil {
		return result, err
	}
	p.manifests.Release = &p.release
	p.release = preflight.Release{
		Namespace: namespace, Name: p.line.release(), RunsHooks: !p.line.isOn("no-hooks"),
		Waits: p.line.isOn("wait") || p.line.isAtomic(), ForcesConflicts: p.line.isOn("force-conflicts"),
		Replaces: p.line.isOn("force") || p.line.isOn("force-replace"),
	}
	err = p.render(ctx)
	if failure, hasFailed := errors.AsType[helmError](err); hasFailed {
		return p.explain(failure)
	} else if err != nil {
		return result, err
	}
	p.release.CreatesNamespace = p.release.IsInstall && p.line.isOn("create-namespace")
	return p.cluster.Preflight(ctx, &p.manifests, namespace)
}

// refusals are the errors with which the upgrade would end too. Helm's own words may quote a value, so a finding has ours.
var refusals = []struct {
	pattern *regexp.Regexp
	message string
}{
	{regexp.MustCompile(`don't meet the specifications`), "the values do not fit the chart's schema"},
	{regexp.MustCompile(`requires kubeVersion`), "the chart is not for this version of Kubernetes"},
	{regexp.MustCompile(`exists and cannot be imported`), "one of its objects exists, and does not belong to this release"},
	{regexp.MustCompile(`another operation .* is in progress`), "its last revision is still pending"},
	{regexp.MustCompile(`has no deployed releases`), "it has no revision to upgrade from"},
	{regexp.MustCompile(`unable to build kubernetes objects`), "Helm cannot make objects of its manifest"},
	{regexp.MustCompile(`parse error|execution error at|executing "|template: |error calling `), "the chart does not render"},
}

var templatePath = regexp.MustCompile(`([\w.-]+/(?:charts/[\w.-]+/)*templates/[\w./-]+)(?::(\d+))?`)

// explain passes on what Helm has said, and makes a finding of it if it is about the release.
func (p *preflightRun) explain(failure helmError) (preflight.Result, error) {
	for _, line := range text.Lines(failure.said, maxError) {
		fmt.Fprintln(p.ErrOut, line)
	}
	// A chart that is rendered offline may only lack what it could not look up.
	if p.release.Offline != nil {
		return preflight.Result{}, failure
	}
	for _, refusal := range refusals {
		if !refusal.pattern.MatchString(failure.said) {
			continue
		}
		d := preflight.Diagnostic{Severity: preflight.Blocks, Reason: v1alpha1.ReasonHelmRefuses}
		d.Message = refusal.message + "; Helm's own output says more"
		if match := templatePath.FindStringSubmatch(failure.said); match != nil {
			d.File = match[1]
			d.Line, _ = strconv.Atoi(match[2]) // Without one, it is zero.
		}
		return preflight.Only(d), nil
	}
	return preflight.Result{}, failure
}
