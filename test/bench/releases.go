package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

const (
	releaseNamespaces, releaseMembers, revisions = 10, 20, 10
	// chartBytes is the incompressible part of a release, about the size of a typical large chart.
	chartBytes = 32 << 10
)

func releaseNamespace(i int) string { return fmt.Sprint("releases-", i%releaseNamespaces) }

// autoGroups compares generated groups with the same groups written by hand.
func (b *bench) autoGroups(ctx context.Context) error {
	if _, err := b.cluster.Install(ctx, "config/auto-groups"); err != nil {
		return err
	}
	// The release that an earlier part has left would get a group too.
	if err := b.cluster.Client.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace("helm"), client.MatchingLabels{"owner": "helm"}); err != nil {
		return err
	}
	var byHand []client.Object
	for i := range b.releases {
		objs, members, err := release(i)
		if err := errors.Join(err, b.create(ctx, objs...)); err != nil {
			return err
		}
		byHand = append(byHand, group(named(releaseNamespace(i), fmt.Sprint("app-", i)), members...))
	}
	if err := b.create(ctx, byHand...); err != nil {
		return err
	}
	plain, _, err := b.runUntilReady(ctx, b.releases)
	if err := errors.Join(err, b.clearReleases(ctx, &v1alpha1.ResourceGroup{})); err != nil {
		return err
	}
	generated, _, err := b.runUntilReady(ctx, b.releases, "--auto-groups=helm")
	if err != nil {
		return err
	}
	restarted, made, err := b.runUntilReady(ctx, b.releases, "--auto-groups=helm")
	more := max(generated.peakMiB, restarted.peakMiB) - plain.peakMiB
	b.row(fmt.Sprintf("%d Helm releases of %d revisions: peak memory above that of the same groups written by hand", b.releases, revisions),
		fmt.Sprintf("%.0f MiB", more), fmt.Sprintf("%.0f MiB", plain.peakMiB), "≤ 30 MiB", more, 30)
	b.report("… writes after an operator restart", "%.0f", made.statusWrites+made.otherWrites, 0)
	b.report("… reads per release after an operator restart", "%.2f", made.reads/float64(b.releases), noTarget)
	return errors.Join(err, b.clearReleases(ctx, &v1alpha1.ResourceGroup{}, &corev1.Secret{}, &corev1.ConfigMap{}))
}

func (b *bench) clearReleases(ctx context.Context, kinds ...client.Object) (err error) {
	for i := range releaseNamespaces {
		for _, kind := range kinds {
			err = errors.Join(err, b.cluster.Client.DeleteAllOf(ctx, kind, client.InNamespace(releaseNamespace(i))))
		}
	}
	return err
}

// runUntilReady goes by the operator's metrics, since after a restart the groups are Ready before it has reconciled them.
func (b *bench) runUntilReady(ctx context.Context, groups int, flags ...string) (usage, requests, error) {
	operator, err := b.start(flags...)
	if err != nil {
		return usage{}, requests{}, err
	}
	defer operator.stop()
	err = operator.awaitReady(ctx, groups)
	time.Sleep(calm)
	used, usageErr := operator.usage()
	made, requestsErr := operator.requests()
	return used, made, errors.Join(err, usageErr, requestsErr)
}

// release returns the objects of a deployed release, with its revisions as Helm stores them.
func release(i int) (objs []client.Object, members []v1alpha1.ObjectRef, err error) {
	namespace, name := releaseNamespace(i), fmt.Sprint("app-", i)
	var manifest strings.Builder
	for j := range releaseMembers {
		obj, kind := filler(j, named(namespace, fmt.Sprint(name, "-", j)), 100)
		objs, members = append(objs, obj), append(members, v1alpha1.ObjectRef{Kind: kind, Namespace: namespace, Name: obj.GetName()})
		fmt.Fprintf(&manifest, "---\napiVersion: v1\nkind: %s\nmetadata:\n  name: %s\ndata:\n  data: %s\n", kind, obj.GetName(), strings.Repeat("eHh4", 500))
	}
	files := make([]byte, chartBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(files) // It cannot fail.
	for number := 1; number <= revisions; number++ {
		status := "superseded"
		if number == revisions {
			status = "deployed"
		}
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		fmt.Fprintf(writer, `{"info":{"status":%q},"chart":{"metadata":{"name":"app","version":"1.0.0"},"files":[{"data":%q}]},"manifest":%q}`,
			status, base64.StdEncoding.EncodeToString(files), manifest.String())
		meta := named(namespace, fmt.Sprintf("sh.helm.release.v1.%s.v%d", name, number))
		meta.Labels = map[string]string{"owner": "helm", "name": name, "status": status, "version": strconv.Itoa(number)}
		err = errors.Join(err, writer.Close())
		objs = append(objs, &corev1.Secret{ObjectMeta: meta, Type: "helm.sh/release.v1", StringData: map[string]string{"release": base64.StdEncoding.EncodeToString(packed.Bytes())}})
	}
	return objs, members, err
}
