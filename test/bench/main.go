// Command bench measures the two programs against a real API server, and
// prints one table. README.md gives the method. It needs Linux's /proc.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// size is how large the workloads are.
type size struct {
	// groups is the number of groups of 100 members, and unrelated the number of objects that no group lists.
	groups, unrelated int
	// runs is how often a cold start is measured. The median counts.
	runs int
	// quiet is the number of groups that latency is sampled on, for each side.
	quiet int
	// updates is the number of harmless updates, and of flaps.
	updates int
	// sharing is the number of groups that list the same member.
	sharing int
	// steady is how long a load lasts.
	steady time.Duration
	// fleet is the number of namespaces in an outage.
	fleet int
	// services is the smaller number of copies of a fault in one group, and preflight the larger number of objects in a file.
	services, preflight int
}

// server is a control plane, with clients for an administrator and the config of the operator.
type server struct {
	cluster  *localcluster.Cluster
	clients  *informer.Clients
	operator *rest.Config
}

// bench is one run.
type bench struct {
	size
	server
	profile string
	table
	// baseline is the path of another build's operator, or "".
	baseline string
	// binary is the operator that is being measured, and plugin the plugin of the same build.
	binary, plugin string
	// populated is how many groups have their members.
	populated int
}

func main() {
	b := &bench{size: size{
		groups: 100, unrelated: 10_000, runs: 3, quiet: 20, updates: 500, sharing: 1000, steady: 15 * time.Second,
		fleet: 4000, services: 30, preflight: 5000,
	}}
	tiny := flag.Bool("tiny", false, "use a size that only shows that the benchmark works")
	only := flag.String("only", "", "run only the parts that match this `regexp`: checks, outage, latency, writes, crowd, cold, large")
	flag.StringVar(&b.baseline, "baseline", "", "measure the operator at this `path` too, and the kubectl-rg beside it")
	flag.StringVar(&b.profile, "profile", "", "write a CPU profile of a cold start to this `file`, and a heap profile beside it")
	flag.Parse()
	if *tiny {
		b.size = size{groups: 1, unrelated: 20, runs: 1, quiet: 2, updates: 20, sharing: 10, steady: time.Second, fleet: 12, services: 2, preflight: 30}
	}
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	if err := b.run(*only); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete]
rules: [{level: Metadata, users: ["system:serviceaccount:resourcegroup-system:resourcegroup-operator"]}]`

func (b *bench) run(only string) (err error) {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Hour)
	defer cancel()
	if b.cluster, err = localcluster.Start(localcluster.Options{Mode: localcluster.Stream, AuditPolicy: auditPolicy}); err != nil {
		return err
	}
	defer b.cluster.Stop()
	if err := b.install(ctx); err != nil {
		return err
	}

	defer b.print(os.Stdout)
	// Each part builds on the objects that those before it left.
	for _, part := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"checks", b.checks}, {"outage", b.outage}, {"latency", b.latency}, {"writes", b.writes}, {"crowd", b.crowd},
		{"cold", b.coldSmall}, {"large", b.coldLarge},
	} {
		if !wanted.MatchString(part.name) {
			continue
		}
		builds := []string{filepath.Join(b.cluster.Root, "bin", "resourcegroup-operator")}
		// The checks run in this process.
		if b.baseline != "" && part.name != "checks" {
			builds = append(builds, b.baseline)
		}
		for _, operator := range builds {
			fmt.Fprintln(os.Stderr, time.Now().Format(time.TimeOnly), part.name, operator)
			if err := b.use(ctx, operator); err != nil {
				return err
			}
			if err := part.run(ctx); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
	}
	return nil
}

// use measures a copy of an operator. A file that the linker has just written is mapped in larger pieces, which would count as memory.
func (b *bench) use(ctx context.Context, operator string) error {
	b.binary, b.plugin = filepath.Join(b.cluster.Dir, "operator"), filepath.Join(filepath.Dir(operator), "kubectl-rg")
	if out, err := exec.CommandContext(ctx, "cp", "--remove-destination", operator, b.binary).CombinedOutput(); err != nil {
		return fmt.Errorf("copying the operator: %w: %s", err, out)
	}
	return nil
}

// timeShell returns the median time of each script. They take turns.
func (b *bench) timeShell(ctx context.Context, scripts ...string) (medians []time.Duration, _ error) {
	took := make([][]time.Duration, len(scripts))
	for range b.runs {
		for i, script := range scripts {
			cmd, began := b.cluster.Shell(ctx, filepath.Dir(b.plugin), script), time.Now()
			cmd.Stderr = os.Stderr
			if err := cmd.Run(); err != nil {
				return nil, fmt.Errorf("%s: %w", script, err)
			}
			took[i] = append(took[i], time.Since(began))
		}
	}
	for _, samples := range took {
		medians = append(medians, quantile(samples, 0.5))
	}
	return medians, nil
}

// onOwnCluster runs a part whose objects would slow down the others.
func (b *bench) onOwnCluster(ctx context.Context, part func() error) (err error) {
	defer func(shared server) { b.server = shared }(b.server)
	if b.cluster, err = localcluster.Start(localcluster.Options{Mode: localcluster.Stream, AuditPolicy: auditPolicy}); err != nil {
		return err
	}
	defer b.cluster.Stop()
	if err := b.install(ctx); err != nil {
		return err
	}
	return part()
}

func (b *bench) install(ctx context.Context) (err error) {
	if _, err = b.cluster.Install(ctx, "config/default"); err != nil {
		return err
	}
	if _, err = b.cluster.Apply(ctx, "", widgetCRD); err != nil {
		return err
	}
	if b.operator, err = b.cluster.AsOperator(ctx); err != nil {
		return err
	}
	if b.clients, err = informer.NewClients(b.cluster.Config); err != nil {
		return err
	}
	return b.warm(ctx)
}

func quantile[T cmp.Ordered](samples []T, q float64) T {
	return slices.Sorted(slices.Values(samples))[int(math.Ceil(q*float64(len(samples))))-1]
}
