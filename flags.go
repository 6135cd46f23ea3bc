package main

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/resourcegroup-operator/resourcegroup-operator/controllers"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/version"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/operator/lease"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/operator/metrics"
)

// settings are the operator's flags.
type settings struct {
	controllers controllers.Options

	kubeconfig     string
	metricsAddress string
	metricsSecure  bool
	probeAddress   string
	pprofAddress   string
	leaderElect    bool
	leaseNamespace string
	logLevel       slog.Level
	logText        bool
	version        bool
}

func (s *settings) flags() *pflag.FlagSet {
	f, c := pflag.NewFlagSet(name, pflag.ContinueOnError), &s.controllers
	c.LabelSelector, c.Timing = labels.Everything(), health.DefaultTiming()
	// Accept the flag names of Config Sync's controller too.
	f.SetNormalizeFunc(func(_ *pflag.FlagSet, flag string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(map[string]string{"metrics-addr": "metrics-bind-address", "enable-leader-election": "leader-elect"}[flag], flag))
	})
	f.StringVar(&s.kubeconfig, "kubeconfig", "", "`path` of a kubeconfig; else $KUBECONFIG, ~/.kube/config or the Pod's own account")
	f.StringVar(&s.metricsAddress, "metrics-bind-address", ":8080", "`address` for /metrics, or 0 for none; also --metrics-addr")
	f.BoolVar(&s.metricsSecure, "metrics-secure", true, "serve metrics over HTTPS, to those who may get /metrics; false serves plain HTTP to anyone")
	f.StringVar(&s.probeAddress, "health-probe-bind-address", ":8081", "`address` for /healthz and /readyz, or 0 for none")
	f.StringVar(&s.pprofAddress, "pprof-bind-address", "0", "`address` for /debug/pprof, or 0 for none")
	f.BoolVar(&s.leaderElect, "leader-elect", false, "write only while holding a lease, so that replicas can stand by; also --enable-leader-election")
	f.StringVar(&s.leaseNamespace, "leader-election-namespace", "", "`namespace` of the lease; else the Pod's, or the kubeconfig's")
	f.IntVar(&c.Concurrency, "concurrency", 4, "`number` of groups reconciled at once; one that takes over 0.5 s no longer counts")
	f.BoolVar(&c.AdoptConfigSync, "adopt-config-sync", false, "also reconcile the groups that Config Sync manages")
	f.Func("auto-groups", "`tools`, with commas, for whose applications groups are generated: "+strings.Join(tools.Names(), ", "),
		list(&c.AutoGroups, "one of "+strings.Join(tools.Names(), ", "), func(tool string) bool { return slices.Contains(tools.Names(), tool) }))
	f.Func("health", "`rules` to judge by: strict (the default), or kstatus for plain kstatus", either("strict", "kstatus", &c.KstatusOnly))
	f.Func("fail-after", "`duration` that a hopeless cause must last before a member is Failed: 30s by default, or never", c.Timing.SetFailAfter)
	f.Func("min-uptime", "`duration` that a container with no readiness probe must run before it counts as ready: 10s by default", c.Timing.SetMinUptime)
	f.BoolVar(&c.Tenancy.SameNamespaceOnly, "no-cross-namespace-refs", false, "let a group see only its own namespace")
	f.Func("trusted-namespaces", "`namespaces`, with commas, or *, whose groups see all others; by default the operator's, and those of Flux, Argo CD and Config Sync, or none with --no-cross-namespace-refs",
		list(&c.Tenancy.Trusted, "a namespace", func(word string) bool { return word == "*" || kinds.IsNamespace(word) }))
	f.Func("watch-namespaces", "`namespaces`, with commas, to which groups and members are limited", list(&c.Tenancy.Watched, "a namespace", kinds.IsNamespace))
	f.Func("watch-label-selector", "label `selector` for the groups that this operator reconciles", func(value string) (err error) {
		c.LabelSelector, err = labels.Parse(value)
		return err
	})
	f.Func("shard", "`ordinal`, or a StatefulSet's Pod's name: divide the namespaces with the other shards that run; implies --leader-elect", func(value string) error {
		ordinal, err := lease.ParseOrdinal(value)
		c.Shard = &ordinal
		return err
	})
	f.IntVar(&c.MaxScopedNamespaces, "max-scoped-namespaces", 100, "the highest `number` of namespaces in which a kind is watched one by one; 0 watches the whole cluster")
	f.TextVar(&s.logLevel, "log-level", slog.LevelInfo, "`level`: debug, info, warn or error")
	f.Func("log-format", "`format`: json (the default) or text", either("json", "text", &s.logText))
	f.BoolVar(&s.version, "version", false, "print the version and exit")
	return f
}

// parseFlags returns pflag.ErrHelp after it has written the usage to help.
func parseFlags(args []string, help io.Writer) (*settings, error) {
	s := &settings{}
	flags, tenancy := s.flags(), &s.controllers.Tenancy
	flags.Usage = func() {
		fmt.Fprintf(help, "Keeps the status of ResourceGroups up to date.\n"+
			"It exits 0 after SIGTERM, 2 on a bad flag, and 1 if it cannot start.\n\nFlags:\n%s", flags.FlagUsagesWrapped(120))
	}
	switch err := flags.Parse(args); {
	case err != nil:
		return nil, err
	case flags.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case s.controllers.Concurrency < 1:
		return nil, errors.New("--concurrency must be at least 1")
	case s.controllers.MaxScopedNamespaces < 0:
		return nil, errors.New("--max-scoped-namespaces must be at least 0")
	case !flags.Changed("trusted-namespaces") && !tenancy.SameNamespaceOnly:
		tenancy.Trusted = []string{ownNamespace(), "flux-system", "argocd", "openshift-gitops", "config-management-system"}
	}
	tenancy.RequireConsent = true
	return s, nil
}

// ownNamespace is the Pod's, or else the one that config/default installs into. A kubeconfig's could be anyone's.
func ownNamespace() string {
	namespace, _ := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
	return cmp.Or(string(namespace), "resourcegroup-system")
}

// either parses a choice of two words, and sets second if it is the second.
func either(first, other string, second *bool) func(string) error {
	return func(value string) error {
		if value != first && value != other {
			return fmt.Errorf("use %s or %s", first, other)
		}
		*second = value == other
		return nil
	}
}

// list parses a comma-separated list. Each item must pass valid, and want describes a valid item for the error message.
func list(into *[]string, want string, valid func(string) bool) func(string) error {
	return func(value string) error {
		for _, word := range strings.FieldsFunc(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			if !valid(word) {
				return fmt.Errorf("%q is not %s", word, want)
			}
			*into = append(*into, word)
		}
		slices.Sort(*into)
		*into = slices.Compact(*into)
		return nil
	}
}

// leaseName differs between operators that manage different groups.
func (s *settings) leaseName() string {
	selector, namespaces := s.controllers.LabelSelector.String(), strings.Join(s.controllers.Tenancy.Watched, ",")
	if selector == "" && namespaces == "" {
		return name
	}
	sum := sha256.Sum256([]byte(selector + "\n" + namespaces))
	return name + "-" + hex.EncodeToString(sum[:5])
}

func (s *settings) metrics() metricsserver.Options {
	options := metricsserver.Options{BindAddress: s.metricsAddress}
	if s.metricsSecure {
		options.SecureServing, options.FilterProvider = true, metrics.Authorize
		// HTTP/2 has had denial-of-service vulnerabilities, and a scrape gains nothing from it.
		options.TLSOpts = []func(*tls.Config){func(c *tls.Config) { c.NextProtos = []string{"http/1.1"} }}
	}
	return options
}

// restConfig finds the cluster, and with it the default namespace of the lease.
func (s *settings) restConfig() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.WarnIfAllMissing = s.kubeconfig, false
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("found no kubeconfig; pass --kubeconfig, set $KUBECONFIG, or run in a Pod")
	}
	if err == nil && s.leaseNamespace == "" {
		s.leaseNamespace, _, err = loader.Namespace()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig; check --kubeconfig and $KUBECONFIG: %w", err)
	}
	config.UserAgent = name + "/" + version.String()
	return config, nil
}
