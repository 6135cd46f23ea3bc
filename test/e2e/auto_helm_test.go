package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// autoWorld has a cluster of its own, since generated groups carry no label of a test's.
func autoWorld(t *testing.T) *world {
	t.Parallel()
	w := ownCluster(t, localcluster.Options{})
	w.install("config/auto-groups")
	return w
}

// autoOperator runs with the overlay's rights, and for every group.
func (w *world) autoOperator(flags ...string) *operator {
	w.Helper()
	return w.operator(append([]string{"--watch-label-selector=", "--auto-groups=helm,flux,argocd"}, flags...)...)
}

func (w *world) helm(major int) string {
	w.Helper()
	helm, err := w.cluster.Helm(major)
	w.must(err)
	return helm + " -n $NS "
}

// awaitGenerated is await for a group that may not exist yet.
func (w *world) awaitGenerated(name string, want ...string) *v1alpha1.ResourceGroup {
	w.Helper()
	w.awaitObject(v1alpha1.GroupVersion.String(), v1alpha1.Kind, name)
	return w.await(name, want...)
}

// awaitGroups waits until the namespace has just these groups.
func (w *world) awaitGroups(want ...string) {
	w.Helper()
	w.eventually(patience, func() string {
		var list v1alpha1.ResourceGroupList
		w.must(w.cluster.Client.List(w.Context(), &list, client.InNamespace(w.ns)))
		var got []string
		for _, group := range list.Items {
			if !strings.HasPrefix(group.Name, "canary-") {
				got = append(got, group.Name)
			}
		}
		return unless(slices.Equal(got, want), "the groups are %v", got)
	})
}

func (o *operator) groupWrites() int {
	return o.count("PUT /apis/kpt.dev", "/resourcegroups/") + o.count("POST /apis/kpt.dev") + o.count("DELETE /apis/kpt.dev") - o.count("PUT /apis/kpt.dev", "/canary-")
}

// forge stores what Helm did not write, as the first revision of a release.
func (w *world) forge(release, record string) {
	w.Helper()
	w.forgeRevision(release, 1, "deployed", record)
}

func (w *world) forgeRevision(release string, number int, status, record string) {
	w.Helper()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := io.WriteString(writer, record)
	w.must(errors.Join(err, writer.Close()))
	w.apply(`{apiVersion: v1, kind: Secret, type: helm.sh/release.v1, stringData: {release: %[2]q},
		metadata: {name: sh.helm.release.v1.%[1]s.v%[3]d, labels: {owner: helm, name: %[1]s, version: "%[3]d", status: %[4]s}}}`, release, base64.StdEncoding.EncodeToString(packed.Bytes()), number, status)
}

func deployedWith(manifest string) string {
	return fmt.Sprintf(`{"info":{"status":"deployed"},"manifest":%q}`, manifest)
}

func TestGroupsOfHelmReleases(t *testing.T) {
	top := autoWorld(t)
	op := top.autoOperator("--leader-elect", "--leader-election-namespace=resourcegroup-system")
	top.forge("other", deployedWith(""))
	top.eventually(patience, func() string { return lacks(op.metrics(), `source="helm"} 1`) })
	for _, major := range []int{3, 4} {
		for name, test := range map[string]func(*world, string){"life": helmReleaseLives, "failures": helmReleaseFails, "takeover": helmGroupIsTakenOver} {
			t.Run(fmt.Sprint(name, major), func(t *testing.T) {
				t.Parallel()
				w := worldIn(t, top.cluster)
				test(w, w.helm(major))
			})
		}
	}
	t.Cleanup(func() {
		op.expectNoErrors()
		if all := op.Log() + op.metrics(); strings.Contains(all, "MARKER") {
			t.Errorf("a value is in the log or the metrics:\n%s", all)
		}
		if n := op.count("/secrets?") - op.count("/secrets?", "PartialObjectMetadata"); n > 0 {
			t.Errorf("%d listings of whole Secrets", n)
		}
		if n := op.count("toolkit.fluxcd.io") + op.count("argoproj.io"); n > 0 {
			t.Errorf("%d requests for kinds that are not served", n)
		}
	})
}

func helmReleaseLives(w *world, helm string) {
	w.succeed(helm + "install" + chart + " --set job=true,role=$NS")
	group := w.awaitGenerated("helm-shop", "Ready=False", "Release/shop Current", "ClusterRole/"+w.ns+" Current", "Deployment/web InProgress")
	if !maps.Equal(group.Labels, map[string]string{v1alpha1.LabelSource: "helm"}) || group.Spec.Descriptor.Revision != "shop-1.2.0, revision 1" {
		w.Errorf("got %v and %+v", group.Labels, group.Spec.Descriptor)
	}
	w.delete(w.awaitObject("batch/v1", "Job", "migrate"))
	w.rollOutWeb()

	w.patch(group, `{"metadata":{"annotations":{"rgstatus.dev/ignore-members":"Secret/login"}},"spec":{"resources":null}}`)
	w.succeed("for i in $(seq 2 11); do " + helm + "upgrade" + chart + " --set extra=c$i || exit; done")
	w.expectExit(0, "kubectl rg wait -n $NS helm-shop", "3/3 ready; shop-1.2.0, revision 11")
	w.await("helm-shop", "Ready=True AllCurrent 3/3", "ConfigMap/c11 Current", "Secret/login Current Ignored=True")
	viewer := w.user(`{apiGroups: ["", apps, kpt.dev], resources: [configmaps, deployments, resourcegroups], verbs: [get, list, watch]}`)
	w.expectExit(0, "kubectl rg wait -n $NS helm-shop --as-group=system:serviceaccounts"+viewer, "Relying on the operator for Release/shop")

	w.succeed(helm + "uninstall shop --keep-history")
	w.awaitGroups()
	w.succeed(helm + "uninstall shop && HELM_DRIVER=configmap " + helm + "install" + chart)
	w.awaitGenerated("helm-shop", "Release/shop Current", "2/3 ready")
	w.succeed("HELM_DRIVER=configmap " + helm + "uninstall shop")
	w.awaitGroups()
}

func helmGroupIsTakenOver(w *world, helm string) {
	w.group("mine")
	const own = `{apiVersion: kpt.dev/v1alpha1, kind: ResourceGroup, metadata: {name: helm-%s, labels: {%s}}, spec: {%s}}`
	const members = `subgroups: [{namespace: "", name: mine}]`
	for release, way := range map[string]string{"client": "", "server": "--server-side --force-conflicts"} {
		apply := func(labels, spec string) {
			w.succeed("kubectl -n $NS apply " + way + " -f " + w.file(fmt.Sprintf(own, release, labels, spec)))
		}
		secret := `{apiVersion: v1, kind: Secret, metadata: {name: ` + release + `}}`
		w.succeed(helm + "install " + release + " " + w.chartOf(map[string]string{"templates/a.yaml": secret}))
		w.awaitGenerated("helm-"+release, "Ready=True AllCurrent 2/2")
		// A manifest with no members only adds its metadata.
		apply("a: b", "resources: []")
		w.awaitGenerated("helm-"+release, "Ready=True AllCurrent 2/2")

		apply("c: d", members)
		w.await("helm-"+release, "Ready=True AllCurrent 1/1")
		source := v1alpha1.ObjectRef{Group: "helm.sh", Kind: "Release", Name: release}
		w.awaitGenerated(autogroup.Names(source)[1], "Ready=True AllCurrent 2/2")
		w.succeed(helm + "uninstall " + release)
	}
	w.awaitGroups("helm-client", "helm-server", "mine")
}

func helmReleaseFails(w *world, helm string) {
	w.succeed(helm + "install" + chart + " --set fillers=1")
	w.rollOutWeb()
	w.awaitGenerated("helm-shop", "Ready=True")

	w.expectExit(1, helm+"upgrade"+chart+" --set fillers=1,invalid=true", "MARKER")
	w.await("helm-shop", "Stalled=True", "Release/shop Failed Stalled=True ReleaseFailed", `imagePullPolicy: Unsupported value: "[redacted]"`)
	w.eventually(patience, func() string { return lacks(strings.Join(w.events("helm-shop"), "\n"), "Warning ComponentFailed") })
	for _, user := range []string{"", w.user(`{apiGroups: [""], resources: [events], verbs: [list]}`)} {
		w.expectExit(0, "kubectl rg history -n $NS helm/shop"+user, "Failed", "Release/shop: ReleaseFailed")
	}
	if out := w.succeed("kubectl -n $NS get rg,events -o yaml"); strings.Contains(out, "MARKER") {
		w.Errorf("a value is in a group or an Event:\n%s", out)
	}

	_, helmExit := w.background(helm + "upgrade" + chart + " --set hook=pre-upgrade,fillers=1,extra=new")
	hook := w.awaitObject("batch/v1", "Job", "migrate")
	w.pod("migrate-aaaaa", hook, "", `{phase: Failed, containerStatuses: [{name: app, state: {terminated: {exitCode: 3}}}]}`)
	w.setStatus(hook, localcluster.JobFailed)
	helmExit()
	w.await("helm-shop", "ComponentFailed 3/5 ready; Job/migrate: BackoffLimitExceeded, exit code 3", "ConfigMap/filler-0 Current", "Release/shop Failed")

	w.succeed(helm + "rollback shop 1")
	w.await("helm-shop", "Ready=True AllCurrent 4/4", "Warning=True RolledBack")

	w.delete(hook)
	w.succeed(helm + "upgrade" + chart + " --set hook=pre-upgrade & until kubectl -n $NS get job/migrate; do sleep 0.1; done; kill -9 $!")
	w.await("helm-shop", "Ready=False", "Release/shop InProgress Reconciling=True ReleasePending")
}

func TestOddReleasesDisturbNoOtherAndTellNothing(t *testing.T) {
	w := autoWorld(t)
	other := w.in(w.namespace())
	other.succeed(w.helm(4) + "install" + chart)
	other.rollOutWeb()
	other.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: sh.helm.release.v1.shop.v1, labels: {owner: helm, name: shop, version: "1", status: uninstalled}}}`)
	w.forge("damaged", "MARKER")
	w.forge("empty", deployedWith(""))
	w.forge("huge", strings.Repeat(" ", helm.MaxRelease+1))
	w.forge("spy", deployedWith(fmt.Sprintf(`{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: login}},
  {apiVersion: v1, kind: Secret, metadata: {namespace: %[1]s, name: absent}}, {apiVersion: kpt.dev/v1alpha1, kind: ResourceGroup, metadata: {namespace: %[1]s, name: helm-shop}}]}`, other.ns)))
	mine := w.group("helm-empty")
	op := w.autoOperator()

	other.awaitGenerated("helm-shop", "Ready=True")
	w.awaitGenerated("helm-damaged", "Ready=Unknown", "UnreadableInventory, cannot read revision 1: it is damaged")
	w.awaitGenerated("helm-huge", "Ready=Unknown", "InventoryTooLarge")
	renamed := autogroup.Names(helm.Ref(w.ns, "empty"))[1]
	w.awaitGenerated(renamed, "Ready=Unknown", "EmptyInventory")
	const nothing = " NotFound Reconciling=True NotFound does not exist, or does not belong to the release\n"
	w.awaitGenerated("helm-spy", "Secret/login"+nothing, "Secret/absent"+nothing, "ResourceGroup/helm-shop"+nothing)

	// A restart writes nothing, also while releases cannot be read. What went meanwhile is the exception.
	op.Stop(syscall.SIGTERM)
	w.succeed("kubectl -n $NS delete secret -l name=empty")
	link := w.operatorProxy()
	link.inject(func(rw http.ResponseWriter, r *http.Request) bool {
		return delay("/secrets", time.Second)(rw, r) || refuse("shop.v1", apierrors.NewServiceUnavailable("down"))(rw, r)
	})
	op = w.operatorBehind(link, op.flags...)
	w.awaitGroups("helm-damaged", "helm-empty", "helm-huge", "helm-spy")
	op.settle()
	if n := op.groupWrites(); n != 1 || w.get("helm-empty").Generation != mine.Generation {
		t.Errorf("%d writes, and a group that is not ours is %+v", n, w.get("helm-empty"))
	}
	other.await("helm-shop", "Ready=Unknown", "Release/shop Unknown Reconciling=True WatchFailed cannot read revision 1: down")
	link.inject(nil)
	other.awaitWithin(recovery, "helm-shop", "Ready=True")

	// Left behind, a group does not go on saying Ready.
	op.Stop(syscall.SIGTERM)
	w.operator("--watch-label-selector=")
	other.await("helm-shop", "Ready=Unknown", "SourceNotFollowed the operator runs without --auto-groups=helm")
}

func TestRollbackDoesNotUndoAnOptOut(t *testing.T) {
	w := autoWorld(t)
	op, helm := w.autoOperator(), w.helm(3)
	w.succeed(helm + "install" + chart)
	w.awaitGroups("helm-shop")
	w.succeed(helm + "upgrade" + chart + " --labels rgstatus.dev/auto-group=false")
	w.awaitGroups()
	w.succeed(helm + "rollback shop 1 && " + helm + "upgrade" + chart)
	// The group of a later release shows that the operator has seen the rollback.
	w.forge("other", deployedWith(""))
	w.awaitGenerated("helm-other", "EmptyInventory")
	op.settle()
	w.awaitGroups("helm-other")
	w.succeed(helm + "upgrade" + chart + " --labels rgstatus.dev/auto-group=true")
	w.awaitGroups("helm-other", "helm-shop")
}
