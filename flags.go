package main

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"unicode"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/resourcegroup-operator/resourcegroup-operator/controllers"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/lease"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/version"
)

// settings are the operator's flags.
type settings struct {
	controllers controllers.Options

	kubeconfig     string
	metricsAddress string
	probeAddress   string
	pprofAddress   string
	leaderElect    bool
	leaseNamespace string
	logLevel       slog.Level
	logText        bool
	version        bool
}

func (s *settings) flags() *flag.FlagSet {
	f, c := flag.NewFlagSet(name, flag.ContinueOnError), &s.controllers
	f.StringVar(&s.kubeconfig, "kubeconfig", "", "`path` of a kubeconfig; else $KUBECONFIG, ~/.kube/config or the Pod's own account")
	f.StringVar(&s.metricsAddress, "metrics-bind-address", ":8080", "`address` for /metrics, or 0 for none")
	f.StringVar(&s.metricsAddress, "metrics-addr", ":8080", "the same `address` as --metrics-bind-address")
	f.StringVar(&s.probeAddress, "health-probe-bind-address", ":8081", "`address` for /healthz and /readyz, or 0 for none")
	f.StringVar(&s.pprofAddress, "pprof-bind-address", "0", "`address` for /debug/pprof, or 0 for none")
	f.BoolVar(&s.leaderElect, "leader-elect", false, "write only while holding a lease, so that replicas can stand by")
	f.BoolVar(&s.leaderElect, "enable-leader-election", false, "the same as --leader-elect")
	f.StringVar(&s.leaseNamespace, "leader-election-namespace", "", "`namespace` of the lease; else the Pod's, or the kubeconfig's")
	f.IntVar(&c.Concurrency, "concurrency", 4, "`number` of groups reconciled at once")
	f.BoolVar(&c.AdoptConfigSync, "adopt-config-sync", false, "also keep the groups that Config Sync manages")
	f.Func("auto-groups", "`tools`, with commas, for whose applications groups are generated: helm, flux, argocd", list(&c.AutoGroups, func(tool string) error {
		if !slices.Contains(autogroup.Tools(), tool) {
			return fmt.Errorf("%q is no tool; use helm, flux or argocd", tool)
		}
		return nil
	}))
	f.Func("health", "`rules` to judge by: strict (the default), or kstatus for plain kstatus", either("strict", "kstatus", &c.PlainKstatus))
	timing := health.DefaultTiming()
	c.FailAfter, c.MinUptime = &timing.FailAfter, &timing.MinUptime
	f.Func("fail-after", "`duration` that a hopeless cause must last before a workload is Failed: 30s by default, or never", timing.SetFailAfter)
	f.Func("min-uptime", "`duration` that a container with no readiness probe must run before it counts as ready: 5s by default", timing.SetMinUptime)
	f.BoolVar(&c.NoCrossNamespaceRefs, "no-cross-namespace-refs", false, "let a group see only its own namespace")
	f.Func("trusted-namespaces", "`namespaces`, with commas, whose groups --no-cross-namespace-refs exempts", namespaceList(&c.TrustedNamespaces))
	f.Func("watch-namespaces", "`namespaces`, with commas, to which groups and members are limited", namespaceList(&c.Namespaces))
	f.Func("watch-label-selector", "label `selector` for the groups that this operator keeps", func(value string) (err error) {
		c.Shard, err = labels.Parse(value)
		return err
	})
	f.Func("shard", "`ordinal`, or a StatefulSet's Pod's name: divide the namespaces with the other shards that run; implies --leader-elect", func(value string) error {
		ordinal, err := lease.ParseOrdinal(value)
		c.Ordinal = &ordinal
		return err
	})
	c.MaxScopedNamespaces = f.Int("max-scoped-namespaces", controllers.DefaultMaxScopedNamespaces, "the highest `number` of namespaces in which a kind is watched one by one; 0 watches the whole cluster")
	f.Func("log-level", "`level`: debug, info (the default), warn or error", func(value string) error {
		if s.logLevel.UnmarshalText([]byte(value)) != nil {
			return errors.New("use debug, info, warn or error")
		}
		return nil
	})
	f.Func("log-format", "`format`: json (the default) or text", either("json", "text", &s.logText))
	f.BoolVar(&s.version, "version", false, "print the version and exit")
	return f
}

// parseFlags returns flag.ErrHelp after it has written the usage to help.
func parseFlags(args []string, help io.Writer) (*settings, error) {
	s := &settings{}
	flags := s.flags()
	flags.SetOutput(io.Discard)
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		var defaults strings.Builder
		flags.SetOutput(&defaults)
		flags.PrintDefaults()
		fmt.Fprintf(help, "Keeps the status of ResourceGroups true.\n\nFlags:%s", strings.ReplaceAll("\n"+defaults.String(), "\n  -", "\n  --"))
		return nil, err
	case err != nil:
		return nil, err
	case flags.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case s.controllers.Concurrency < 1:
		return nil, errors.New("--concurrency must be at least 1")
	case *s.controllers.MaxScopedNamespaces < 0:
		return nil, errors.New("--max-scoped-namespaces must be at least 0")
	case len(s.controllers.TrustedNamespaces) > 0 && !s.controllers.NoCrossNamespaceRefs:
		return nil, errors.New("--trusted-namespaces needs --no-cross-namespace-refs")
	}
	return s, nil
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

func namespaceList(into *[]string) func(string) error {
	return list(into, func(namespace string) error {
		if len(content.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("%q cannot be a namespace", namespace)
		}
		return nil
	})
}

// list parses words with commas between them, each of which must pass check.
func list(into *[]string, check func(string) error) func(string) error {
	return func(value string) error {
		for _, word := range strings.FieldsFunc(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			if err := check(word); err != nil {
				return err
			}
			*into = append(*into, word)
		}
		slices.Sort(*into)
		*into = slices.Compact(*into)
		return nil
	}
}

// leaseName differs between operators that keep different groups.
func (s *settings) leaseName() string {
	var shard string
	if s.controllers.Shard != nil {
		shard = s.controllers.Shard.String()
	}
	if shard == "" && len(s.controllers.Namespaces) == 0 {
		return name
	}
	sum := sha256.Sum256([]byte(shard + "\n" + strings.Join(s.controllers.Namespaces, ",")))
	return name + "-" + hex.EncodeToString(sum[:5])
}

func (s *settings) logger(out io.Writer) logr.Logger {
	options := &slog.HandlerOptions{Level: s.logLevel}
	if s.logText {
		return logr.FromSlogHandler(slog.NewTextHandler(out, options))
	}
	return logr.FromSlogHandler(slog.NewJSONHandler(out, options))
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
