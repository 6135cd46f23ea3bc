package helmrun

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/await"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// session is one command that changes a release, with the cluster that it is in.
type session struct {
	*Helm
	line    commandLine
	options options

	namespace, kubeContext string
	cluster                *live.Cluster
	// deleter is the only client that writes.
	deleter  metadata.Interface
	logs     *report.Logs
	progress *progress
}

// open connects to Helm's cluster, until ctx ends. After an error, the session can only run Helm.
func (h *Helm) open(ctx context.Context, line commandLine, options options) (*session, error) {
	s := &session{Helm: h, line: line, options: options, progress: newProgress(h.ErrOut)}
	driver := os.Getenv("HELM_DRIVER")
	if driver == "sql" || driver == "memory" {
		return s, fmt.Errorf("with HELM_DRIVER=%s, the release is not stored in the cluster", driver)
	}
	flags := kubeFlags(line)
	config, namespace, err := loadKubeconfig(flags)
	if err != nil {
		return s, err
	}
	s.namespace, s.kubeContext = namespace, *flags.Context
	s.cluster, err = live.Open(ctx, config, live.Options{
		FailAfter: options.failAfter, MinUptime: options.minUptime,
		RequireApplied: line.command != uninstallCommand, PreferredStorage: helm.DriverKind(driver),
	})
	if err != nil {
		return s, err
	}
	s.logs = report.NewLogs(options.tail, s.cluster.LogReader(ctx))
	s.logs.Follow, s.logs.Echo = s.cluster.LogFollower(ctx), s.progress.echo
	config.QPS, config.Timeout = -1, stepTimeout
	s.deleter, err = metadata.NewForConfig(config)
	return s, err
}

func loadKubeconfig(flags *genericclioptions.ConfigFlags) (config *rest.Config, namespace string, _ error) {
	loader := flags.ToRawKubeConfigLoader()
	config, configErr := loader.ClientConfig()
	namespace, _, namespaceErr := loader.Namespace()
	if err := cmp.Or(configErr, namespaceErr); err != nil {
		return nil, "", fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	return config, namespace, nil
}

// kubeFlags finds the cluster as Helm does. For a plugin, Helm has moved these flags into the environment.
func kubeFlags(line commandLine) *genericclioptions.ConfigFlags {
	setting := func(flag, variable string) *string { return new(cmp.Or(line.value(flag), os.Getenv(variable))) }
	flags := genericclioptions.NewConfigFlags(false)
	flags.KubeConfig = new(line.value("kubeconfig"))
	flags.Context = setting("kube-context", "HELM_KUBECONTEXT")
	flags.Namespace = setting("namespace", "HELM_NAMESPACE")
	flags.APIServer = setting("kube-apiserver", "HELM_KUBEAPISERVER")
	flags.BearerToken = setting("kube-token", "HELM_KUBETOKEN")
	flags.CAFile = setting("kube-ca-file", "HELM_KUBECAFILE")
	flags.TLSServerName = setting("kube-tls-server-name", "HELM_KUBETLS_SERVER_NAME")
	flags.Insecure = new(*setting("kube-insecure-skip-tls-verify", "HELM_KUBEINSECURE_SKIP_TLS_VERIFY") == "true")
	flags.Impersonate = setting("kube-as-user", "HELM_KUBEASUSER")
	groups := strings.FieldsFunc(os.Getenv("HELM_KUBEASGROUPS"), func(r rune) bool { return r == ',' })
	flags.ImpersonateGroup = new(slices.Concat(line.given["kube-as-group"], groups))
	return flags
}

// stepTimeout bounds a step that no signal can end.
const stepTimeout = 30 * time.Second

func (s *session) wait(goal await.Goal, timeout time.Duration) await.Wait {
	return await.Wait{
		Cluster: s.cluster, Goal: goal, Timeout: timeout, FailFast: true,
		Show: func(await.State) {}, Retrying: func(err error) { s.progress.Retrying("", err) },
	}
}

// readOnce evaluates a goal on one complete snapshot.
func (s *session) readOnce(ctx context.Context, goal await.Goal) error {
	return s.readWithin(ctx, await.RetryTimeout, goal)
}

// readWithin is readOnce, with a time for which a failing request is tried again.
func (s *session) readWithin(ctx context.Context, retryFor time.Duration, goal await.Goal) error {
	ctx, cancel := context.WithTimeout(ctx, retryFor+stepTimeout)
	defer cancel()
	s.progress.muted = true
	defer func() { s.progress.muted = false }()
	_, isRead, err := s.wait(goal, retryFor).Until(ctx, func(await.State) bool { return true })
	if isRead {
		return nil
	}
	return cmp.Or(err, context.Cause(ctx), context.DeadlineExceeded)
}

// accompany evaluates a goal for as long as Helm runs. It returns true if enough has ended it earlier.
func (s *session) accompany(ctx context.Context, running *process, goal await.Goal, enough func() bool) bool {
	ctx, cancel := running.whileRunning(ctx)
	defer cancel()
	// Whatever cannot be read now is read again once Helm has ended.
	_, isEnough, _ := s.wait(goal, math.MaxInt64).Until(ctx, func(await.State) bool { return enough() })
	return isEnough
}

func never() bool { return false }

func (s *session) builder(now time.Time) *report.Builder {
	return &report.Builder{Context: s.kubeContext, Now: now}
}

// helmCommand formats a command for the user to run, which must not reach another cluster.
func (s *session) helmCommand(args ...string) string {
	for _, flag := range []string{"kubeconfig", "kube-apiserver"} {
		if value := s.line.value(flag); value != "" {
			args = append(args, "--"+flag+"="+value)
		}
	}
	return s.builder(time.Time{}).Helm(s.namespace, args...)
}

func (s *session) nameOf(ref v1alpha1.ObjectRef) string {
	return text.Line(report.Name(ref, s.namespace), health.MaxMessage)
}

// show prints how a step has ended, with the logs and the details that explain it.
func (s *session) show(ctx context.Context, end await.Ending) section {
	s.logs.Drain()
	s.logs.Add(end.Reports)
	report.AddDetails(ctx, end.Reports, s.cluster)
	isReady := await.State{Reports: end.Reports}.Done()
	shown := section{end.Reports, render.Options{Heading: end.Heading, Passed: isReady && end.Code == 0, Now: s.cluster.Now()}}
	drawn, _ := render.Reports("", render.ScreenOf(s.ErrOut), shown.reports, shown.options) // Plain text has no error.
	fmt.Fprint(s.ErrOut, drawn)
	return shown
}
