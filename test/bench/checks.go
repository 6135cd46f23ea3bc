package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	goruntime "runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/observe"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/tenancy"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/discovery"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/related"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// application is one namespace in memory, and a group there. It has no subgroups.
type application struct {
	tenancy.Reader
	catalog *kinds.Catalog
	group   *v1alpha1.ResourceGroup
	members map[identity.GKNN]member.State
	objects map[schema.GroupKind][]unstructured.Unstructured
	related *related.Listings
}

func (a *application) Catalog() *kinds.Catalog                             { return a.catalog }
func (a *application) Member(_ kinds.Kind, key identity.GKNN) member.State { return a.members[key] }

func (a *application) Find(feed lookup.Feed, _ string, key lookup.Key) ([]*lookup.Object, lookup.State) {
	return a.related.Find(feed, "shop", key)
}

func (a *application) list(kind schema.GroupKind, _ string) ([]unstructured.Unstructured, lookup.State) {
	return a.objects[kind], lookup.Done
}

func copies(manifests []string, n int) string {
	var all []string
	for _, manifest := range manifests {
		for i := range n {
			all = append(all, strings.NewReplacer("#", fmt.Sprintf("%04d", i), "\t", " ").Replace(manifest))
		}
	}
	return strings.Join(all, "\n---\n")
}

func newApplication(catalog *kinds.Catalog, c checkCase, n int) (*application, error) {
	a := &application{catalog: catalog, group: &v1alpha1.ResourceGroup{ObjectMeta: named("shop", "shop")},
		members: map[identity.GKNN]member.State{}, objects: map[schema.GroupKind][]unstructured.Unstructured{}}
	a.related = related.NewListings(a.list)
	objects, err := localcluster.Decode(copies(slices.Concat(c.members, c.others), n), "shop")
	if err != nil {
		return nil, err
	}
	for i, obj := range objects {
		key := identity.GKNN{GroupKind: obj.GroupVersionKind().GroupKind(), Namespace: "shop", Name: obj.GetName()}
		if i < n*len(c.members) {
			a.group.Spec.Resources, a.members[key] = append(a.group.Spec.Resources, key.Ref()), member.Of(obj, health.Judge{})
		}
		a.objects[key.GroupKind] = append(a.objects[key.GroupKind], *obj)
	}
	_, err = a.timeWalks(1, n, c.reason) // The first walk lists what it needs.
	return a, err
}

// timeWalks returns the time of some walks, and an error unless each of the first n members has the reason.
func (a *application) timeWalks(walks, n int, reason string) (time.Duration, error) {
	goruntime.GC()
	var seen observe.Observation
	began := time.Now()
	for range walks {
		seen = observe.Group(a.group, a, observe.Settings{Timing: health.DefaultTiming(), Access: check.Everything}, walkedAt())
	}
	took := time.Since(began)
	for _, m := range seen.Members[:n] {
		if m.Reason != reason && (m.Warning == nil || m.Warning.Reason != reason) {
			return 0, fmt.Errorf("%s is not %s, but %s %s %+v", m.Key, reason, m.Reason, m.Message, m.Warning)
		}
	}
	return took, nil
}

// growthOf returns the time of one walk over n copies of a case, and over ten times as many.
func (b *bench) growthOf(catalog *kinds.Catalog, c checkCase, n int) (small, large time.Duration, err error) {
	var applications [2]*application
	for i, size := range []int{n, 10 * n} {
		if applications[i], err = newApplication(catalog, c, size); err != nil {
			return 0, 0, err
		}
	}
	// A collection would fall into some walks and not into others.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var smalls, larges []time.Duration
	for range 5 * b.runs {
		if small, err = applications[0].timeWalks(10, n, c.reason); err != nil {
			return 0, 0, err
		}
		if large, err = applications[1].timeWalks(1, 10*n, c.reason); err != nil {
			return 0, 0, err
		}
		smalls, larges = append(smalls, small/10), append(larges, large)
	}
	return slices.Min(smalls), slices.Min(larges), nil
}

// checks measures how the time of each cause and warning grows, with the engine alone, and then that of preflight.
func (b *bench) checks(ctx context.Context) error {
	catalog, err := discovery.Discover(ctx, b.clients.Discovery, nil)
	if err != nil {
		return err
	}
	var growths []float64
	for _, c := range checkCases() {
		small, large, err := b.growthOf(catalog, c, b.services)
		if err != nil {
			return err
		}
		growth := float64(large) / float64(small)
		fmt.Fprintf(os.Stderr, "  %-28s %9s %9s %5.1f×\n", c.reason, short(small), short(large), growth)
		growths = append(growths, growth)
	}
	b.report("A walk of ten times the members: the median check, and the worst", "%.1f×, %.1f×", quantile(growths, 0.5), slices.Max(growths))
	return b.preflightGrowth(ctx)
}

func (b *bench) preflightGrowth(ctx context.Context) error {
	const spec = "selector: {matchLabels: {app: app-#}}, "
	service := strings.Replace(appService("app: app-#", ""), "spec: {", "spec: {clusterIP: None, ", 1)
	manifests := []string{service, appDeployment(spec, "", "{}"), appPolicy()}
	var scripts []string
	for _, n := range []int{b.preflight / 30 * 10, b.preflight / 30} {
		file := filepath.Join(b.cluster.Dir, fmt.Sprint(n, ".yaml"))
		if err := os.WriteFile(file, []byte(copies(manifests, n)), 0o600); err != nil {
			return err
		}
		scripts = append(scripts, fmt.Sprintf("kubectl-rg preflight -f %s | tail -1 | grep -q ' in %d objects'", file, 3*n))
	}
	took, err := b.timeShell(ctx, scripts...)
	if err == nil {
		b.reportRatio(fmt.Sprintf("`preflight` on %d objects", b.preflight/30*30), took[0], took[1])
	}
	return err
}
