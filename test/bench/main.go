// Command bench measures the two programs against a real API server, and
// prints one table. docs/performance.md gives the method. It needs Linux's /proc.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/localcluster"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/manifest"
)

// size is how large the workloads are.
type size struct {
	// groups have 100 members each, and stand among unrelated objects.
	groups, unrelated int
	// runs is how often a cold start is measured. The median counts.
	runs int
	// quiet is the number of groups that latency is sampled on, for each side.
	quiet int
	// updates is the number of harmless updates, and of flaps.
	updates int
	// sharing groups list one member, and one group has huge members.
	sharing, huge int
	steady        time.Duration
	// release is the number of objects in the Helm release, and input the bytes that create reads.
	release, input int
	// releases is the number of Helm releases that get a group.
	releases int
}

// bench is one run.
type bench struct {
	size
	cluster  *localcluster.Cluster
	clients  *informer.Clients
	operator *rest.Config
	profile  string
	rows     [][]string
	// populated is how many groups have their members, and base is the first cold start.
	populated int
	base      coldStart
}

func main() {
	tiny := flag.Bool("tiny", false, "use a size that only shows that the benchmark works")
	only := flag.String("only", "", "run only the parts whose names match this `regexp`: helm, create, auto, latency, writes, cold, list, large, crowd")
	profile := flag.String("profile", "", "write a processor profile of a cold start to this `file`")
	flag.Parse()
	b := &bench{size: size{groups: 100, unrelated: 10_000, runs: 3, quiet: 20, updates: 500, sharing: 1000, huge: 5000, steady: 15 * time.Second, release: 500, input: manifest.MaxInput, releases: 500}, profile: *profile}
	if *tiny {
		b.size = size{groups: 1, unrelated: 20, runs: 1, quiet: 2, updates: 20, sharing: 10, huge: 50, steady: time.Second, release: 10, input: 1 << 20, releases: 3}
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
rules: [{level: Metadata, users: ["system:serviceaccount:resourcegroup-system:resourcegroup-operator", "system:serviceaccount:helm:gate"]}]`

func (b *bench) run(only string) (err error) {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	if b.cluster, err = localcluster.Start(localcluster.Options{Mode: localcluster.Stream, AuditPolicy: auditPolicy}); err != nil {
		return err
	}
	defer b.cluster.Stop()
	if err := b.install(ctx); err != nil {
		return err
	}

	// Each part builds on the objects that those before it left.
	for _, part := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"helm", b.helm}, {"create", b.createAtTheLimit}, {"auto", b.autoGroups},
		{"latency", b.latency}, {"writes", b.writes}, {"cold", b.coldStreaming}, {"list", b.coldListing}, {"large", b.coldLarge}, {"crowd", b.crowd},
	} {
		if wanted.MatchString(part.name) {
			fmt.Fprintln(os.Stderr, time.Now().Format(time.TimeOnly), part.name)
			if err := part.run(ctx); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
	}
	fmt.Println("| Workload | Measured | Floor | Target | Met |\n| --- | --- | --- | --- | --- |")
	for _, row := range b.rows {
		fmt.Println("|", strings.Join(row, " | "), "|")
	}
	return nil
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

// noTarget marks a figure that is only reported.
const noTarget = -1

// report adds a figure whose target is an upper bound.
func (b *bench) report(workload, format string, value, target float64) {
	b.row(workload, fmt.Sprintf(format, value), "", fmt.Sprintf("≤ "+format, target), value, target)
}

// reportRatio adds a time, as a multiple of its floor.
func (b *bench) reportRatio(workload string, took, floor time.Duration, target float64) {
	ratio := float64(took) / float64(floor)
	b.row(workload, fmt.Sprintf("%.2f× (%s)", ratio, short(took)), short(floor), fmt.Sprintf("≤ %.3g×", target), ratio, target)
}

func (b *bench) row(workload, measured, floor, bound string, value, target float64) {
	met := map[bool]string{true: "yes", false: "no"}[value <= target]
	if target == noTarget {
		bound, met = "", ""
	}
	b.rows = append(b.rows, []string{workload, measured, floor, bound, met})
}

func short(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func quantile[T cmp.Ordered](samples []T, q float64) T {
	return slices.Sorted(slices.Values(samples))[int(math.Ceil(q*float64(len(samples))))-1]
}
