package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

const gateAccount = `{apiVersion: v1, kind: Namespace, metadata: {name: helm}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: gate}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: gate},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: gate, namespace: helm}]}`

func (b *bench) shell(ctx context.Context, script string) (*exec.Cmd, error) {
	cmd := b.cluster.Shell(ctx, filepath.Join(b.cluster.Root, "bin"), "exec "+script)
	cmd.Stderr = os.Stderr
	return cmd, cmd.Start()
}

func (b *bench) runShell(ctx context.Context, script string) error {
	cmd, err := b.shell(ctx, script)
	if err != nil {
		return err
	}
	return cmd.Wait()
}

// gateKubeconfig is for a user whose requests are in the audit log.
func (b *bench) gateKubeconfig(ctx context.Context) (string, error) {
	if _, err := b.cluster.Apply(ctx, "helm", gateAccount); err != nil {
		return "", err
	}
	gate, err := b.cluster.As(ctx, "helm", "gate")
	if err != nil {
		return "", err
	}
	return b.cluster.WriteKubeconfig(gate)
}

// helm compares `kubectl rg wait` with Helm's own wait, on one release and with no operator.
func (b *bench) helm(ctx context.Context) error {
	helm, err := b.cluster.Helm(4)
	if err != nil {
		return err
	}
	kubeconfig, err := b.gateKubeconfig(ctx)
	if err != nil {
		return err
	}
	upgrade := fmt.Sprintf("%s -n helm upgrade --install shop test/e2e/testdata/chart --qps 1000 --set fillers=%d", helm, b.release-2)
	ourWait := "kubectl-rg wait -n helm helm/shop --kubeconfig " + kubeconfig

	var ours, theirs []time.Duration
	for i := range b.runs {
		took, err := b.lastMemberToExit(ctx, fmt.Sprintf("%s --wait --set image=a:%d", upgrade, i), int64(2*i+1))
		if err = cmp.Or(err, b.runShell(ctx, fmt.Sprintf("%s --set image=b:%d", upgrade, i))); err != nil {
			return err
		}
		theirs = append(theirs, took)
		if took, err = b.lastMemberToExit(ctx, ourWait, int64(2*i+2)); err != nil {
			return err
		}
		ours = append(ours, took)
	}
	b.reportRatio(fmt.Sprintf("`wait helm/…` on %d objects, from the last member becoming ready until it exits", b.release), quantile(ours, 0.5), quantile(theirs, 0.5), 1)

	audit := &process{auditLog: b.cluster.AuditLog()}
	_, err = audit.requests()
	if err = cmp.Or(err, b.runShell(ctx, ourWait)); err != nil {
		return err
	}
	made, err := audit.requests()
	b.report("… requests, when the release is already ready", "%.0f", made.reads, 50)
	return err
}

// lastMemberToExit runs a gate, and makes the release's Deployment ready once the gate has had time to start waiting.
func (b *bench) lastMemberToExit(ctx context.Context, gate string, generation int64) (time.Duration, error) {
	cmd, err := b.shell(ctx, gate)
	if err != nil {
		return 0, err
	}
	web := &appsv1.Deployment{ObjectMeta: named("helm", "web")}
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		err := b.cluster.Client.Get(ctx, client.ObjectKeyFromObject(web), web)
		return web.Generation == generation, client.IgnoreNotFound(err)
	})
	time.Sleep(min(b.steady, 5*time.Second))
	began := time.Now()
	if err = cmp.Or(err, b.cluster.SetStatus(ctx, web, localcluster.Available(generation, 1))); err != nil {
		return 0, errors.Join(err, cmd.Process.Kill())
	}
	err = cmd.Wait()
	return time.Since(began), err
}

// createAtTheLimit measures `create --append` on enough Services to reach the input limit.
func (b *bench) createAtTheLimit(ctx context.Context) error {
	var manifests bytes.Buffer
	for i := 0; manifests.Len() < b.input-200; i++ {
		fmt.Fprintf(&manifests, "apiVersion: v1\nkind: Service\nmetadata:\n  name: service-%d\nspec:\n  selector:\n    app: web\n  ports:\n    - port: 80\n---\n", i)
	}
	cmd := exec.CommandContext(ctx, filepath.Join(b.cluster.Root, "bin", "kubectl-rg"), "create", "all", "--append", "-f", "-")
	cmd.Stdin, cmd.Stderr = &manifests, os.Stderr
	out, err := cmd.StdoutPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return err
	}
	// It prints only when all else is done, and cannot end before its output has been read.
	_, err = out.Read(make([]byte, 1))
	used, usageErr := usageOf(cmd.Process.Pid)
	_, copyErr := io.Copy(io.Discard, out)
	b.report(fmt.Sprintf("`create --append` on %d MiB of Services, peak resident memory", b.input>>20), "%.0f MiB", used.peakMiB, 200)
	return errors.Join(err, usageErr, copyErr, cmd.Wait())
}
