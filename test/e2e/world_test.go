package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

const (
	// patience bounds a wait that has no promise of its own behind it.
	patience = 90 * time.Second
	// recovery is how soon a group must be right once a fault has gone.
	recovery = 10 * time.Second
)

// world is one test's namespace. Its groups carry a label that only its own operators select.
type world struct {
	*testing.T
	cluster *localcluster.Cluster
	ns      string
	label   string
	// program, if set, is run in place of the operator that TestMain has built.
	program string
}

var namespaces atomic.Int32

// newWorld is for a test that runs beside others.
func newWorld(t *testing.T) *world {
	t.Parallel()
	return worldIn(t, shared)
}

func worldIn(t *testing.T, cluster *localcluster.Cluster) *world {
	w := &world{T: t, cluster: cluster}
	w.ns = w.namespace()
	w.label = w.ns
	return w
}

// ownCluster is for a test that changes what all others depend on.
func ownCluster(t *testing.T, options localcluster.Options) *world {
	options.Mode, options.GCPercent = listMode, gcPercent
	cluster, err := localcluster.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Stop)
	return worldIn(t, cluster)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) install(kustomization string) string {
	w.Helper()
	out, err := w.cluster.Install(w.Context(), kustomization)
	w.must(err)
	return out
}

func (w *world) namespace() string {
	name := fmt.Sprintf("t%d", namespaces.Add(1))
	w.must(w.cluster.Client.Create(w.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	return name
}

// in is the same world, seen from another namespace.
func (w *world) in(namespace string) *world {
	return &world{T: w.T, cluster: w.cluster, ns: namespace, label: w.label}
}

// apply applies YAML, with "$NS" standing for the namespace, and returns the first object.
func (w *world) apply(format string, args ...any) *unstructured.Unstructured {
	w.Helper()
	manifests := strings.NewReplacer("$NS", w.ns, "\t", "  ").Replace(fmt.Sprintf(format, args...))
	objs, err := w.cluster.Apply(w.Context(), w.ns, manifests)
	w.must(err)
	return objs[0]
}

func (w *world) delete(obj client.Object) {
	w.Helper()
	w.must(w.cluster.Client.Delete(w.Context(), obj, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}

func (w *world) patch(obj client.Object, merge string) {
	w.Helper()
	w.must(w.cluster.Client.Patch(w.Context(), obj, client.RawPatch(types.MergePatchType, []byte(merge))))
}

func (w *world) setStatus(obj client.Object, status string) {
	w.Helper()
	asJSON, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(status, "\t", " ")))
	w.must(errors.Join(err, w.cluster.SetStatus(w.Context(), obj, string(asJSON))))
}

func (w *world) configMap(name string) *unstructured.Unstructured {
	w.Helper()
	return w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}`, name)
}

const podTemplate = `selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "web:1"}]}}`

func (w *world) deployment(name, status string) *unstructured.Unstructured {
	w.Helper()
	return w.apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {%s}, status: %s}`, name, podTemplate, status)
}

// crd defines a kind in an API group of the world's own. extra goes into its one version.
func (w *world) crd(kind, version, scope, extra string) *unstructured.Unstructured {
	w.Helper()
	return w.apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]ss.$NS.test},
		spec: {group: $NS.test, scope: %[4]s, names: {kind: %[2]s, plural: %[1]ss},
		versions: [{name: %[3]s, served: true, storage: true, %[5]s, %[6]s}]}}`,
		strings.ToLower(kind), kind, version, scope, anySchema, extra)
}

const anySchema = `schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`

func (w *world) widget(version, name, status string) *unstructured.Unstructured {
	w.Helper()
	return w.apply(`{apiVersion: $NS.test/%s, kind: Widget, metadata: {name: %s, annotations: {rgstatus.dev/fail-after: 0s}}, status: %s}`, version, name, status)
}

// ref reads "Kind/name", "Kind/name@namespace", or "Group/name" for a subgroup.
func (w *world) ref(short string) v1alpha1.ObjectRef {
	kind, name, _ := strings.Cut(short, "/")
	name, namespace, _ := strings.Cut(name, "@")
	group := map[string]string{
		"Deployment": "apps", "StatefulSet": "apps", "DaemonSet": "apps", "ReplicaSet": "apps", "Job": "batch",
		"ClusterRole": rbacv1.GroupName, "HorizontalPodAutoscaler": "autoscaling",
		"ResourceGroup": "kpt.dev", "Widget": w.ns + ".test", "Gadget": w.ns + ".test",
	}[kind]
	return v1alpha1.ObjectRef{Group: group, Kind: kind, Namespace: namespace, Name: name}
}

// draft is a group that is not stored yet.
func (w *world) draft(name string, members ...string) *v1alpha1.ResourceGroup {
	group := &v1alpha1.ResourceGroup{ObjectMeta: metav1.ObjectMeta{Namespace: w.ns, Name: name, Labels: map[string]string{"test": w.label}}}
	for _, short := range members {
		if ref := w.ref(short); ref.Kind == "Group" {
			group.Spec.Subgroups = append(group.Spec.Subgroups, v1alpha1.GroupRef{Namespace: ref.Namespace, Name: ref.Name})
		} else {
			group.Spec.Resources = append(group.Spec.Resources, ref)
		}
	}
	return group
}

func (w *world) create(group *v1alpha1.ResourceGroup) *v1alpha1.ResourceGroup {
	w.Helper()
	w.must(w.cluster.Client.Create(w.Context(), group))
	return group
}

func (w *world) group(name string, members ...string) *v1alpha1.ResourceGroup {
	w.Helper()
	return w.create(w.draft(name, members...))
}

func (w *world) get(name string) *v1alpha1.ResourceGroup {
	w.Helper()
	group := &v1alpha1.ResourceGroup{}
	w.must(w.cluster.Client.Get(w.Context(), client.ObjectKey{Namespace: w.ns, Name: name}, group))
	return group
}

// render writes a group's status as lines such as "Ready=True AllCurrent 1/1 ready"
// and "Job/a Failed Stalled=True Reason message".
func render(group *v1alpha1.ResourceGroup) string {
	var out strings.Builder
	for _, c := range group.Status.Conditions {
		fmt.Fprintf(&out, "%s=%s %s %s\n", c.Type, c.Status, c.Reason, c.Message)
	}
	for _, entry := range group.Status.Entries() {
		fmt.Fprintf(&out, "%s/%s %s", entry.Kind, entry.Name, entry.Status)
		for _, c := range entry.Conditions {
			fmt.Fprintf(&out, " %s=%s %s %s", c.Type, c.Status, c.Reason, c.Message)
		}
		out.WriteString("\n")
	}
	return out.String()
}

// eventually polls until check has no complaint.
func (w *world) eventually(limit time.Duration, check func() string) {
	w.Helper()
	for deadline, pause := time.Now().Add(limit), 10*time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		late := time.Now().After(deadline)
		complaint := check()
		if complaint == "" {
			return
		}
		if late {
			w.Fatalf("after %s: %.3000s", limit, complaint)
		}
		time.Sleep(pause)
	}
}

func unless(ok bool, format string, args ...any) string {
	if ok {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

func lacks(got string, want ...string) string {
	for _, part := range want {
		if !strings.Contains(got, part) {
			return fmt.Sprintf("no %q in:\n%s", part, got)
		}
	}
	return ""
}

func (w *world) contains(got string, want ...string) {
	w.Helper()
	if complaint := lacks(got, want...); complaint != "" {
		w.Error(complaint)
	}
}

// await waits until a group's status is about its spec, and holds each of want.
func (w *world) await(name string, want ...string) *v1alpha1.ResourceGroup {
	w.Helper()
	return w.awaitWithin(patience, name, want...)
}

func (w *world) awaitWithin(limit time.Duration, name string, want ...string) (group *v1alpha1.ResourceGroup) {
	w.Helper()
	w.eventually(limit, func() string {
		group = w.get(name)
		return cmp.Or(lacks(render(group), want...), unless(group.Status.ObservedGeneration == group.Generation, "the status is of an old spec"))
	})
	return group
}

// shell runs a script with kubectl pointed at the namespace, and returns its output and exit code.
func (w *world) shell(script string) (string, int) {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), 2*patience)
	defer cancel()
	cmd := w.cluster.Shell(ctx, bin, strings.ReplaceAll(script, "$NS", w.ns))
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		w.must(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func (w *world) succeed(script string) string {
	w.Helper()
	out, code := w.shell(script)
	if code != 0 {
		w.Fatalf("%s: exit %d:\n%s", script, code, out)
	}
	return out
}
