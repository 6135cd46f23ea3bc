package e2e

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"k8s.io/client-go/rest"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// operator is a running operator, and the proxy that all its requests pass.
type operator struct {
	*localcluster.Operator
	*proxy
	w     *world
	flags []string
}

// operator starts one for the world's groups, with the rights that it is installed with.
func (w *world) operator(flags ...string) *operator {
	w.Helper()
	return w.operatorBehind(w.operatorProxy(), flags...)
}

func (w *world) operatorProxy() *proxy {
	w.Helper()
	config, err := w.cluster.AsOperator(w.Context())
	w.must(err)
	return w.proxy(config)
}

func (w *world) operatorBehind(p *proxy, flags ...string) *operator {
	w.Helper()
	op := w.startOperator(p.config(), flags...)
	op.proxy = p
	return op
}

func (w *world) startOperator(config *rest.Config, flags ...string) *operator {
	w.Helper()
	flags = append([]string{"--watch-label-selector=test=" + w.label, "--metrics-secure=false"}, flags...)
	process, err := w.cluster.StartOperator(cmp.Or(w.program, filepath.Join(bin, "resourcegroup-operator")), config, flags...)
	w.must(err)
	w.Cleanup(func() {
		process.Stop(syscall.SIGKILL)
		if log := process.Log(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
			w.Errorf("the operator's log:\n%s", log)
		} else if w.Failed() {
			w.Logf("the operator's log:\n%s", log[max(0, len(log)-4000):])
		}
	})
	return &operator{Operator: process, w: w, flags: flags}
}

// fetch returns the status code and body of a URL, or 0 if nothing answers.
func fetch(address string) (int, string) {
	response, err := http.Get(address)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

func (o *operator) metrics() string {
	_, body := fetch(o.Metrics + "/metrics")
	return body
}

// metric returns the value of one series, or 0 if there is none.
func (o *operator) metric(series string) float64 {
	_, rest, _ := strings.Cut(o.metrics(), "\n"+series+" ")
	line, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseFloat(line, 64)
	return value
}

func (o *operator) awaitProbe(path string, want int) {
	o.w.Helper()
	o.w.eventually(patience, func() string {
		code, body := fetch(o.Probes + path)
		return unless(code == want, "%s: %d %s", path, code, body)
	})
}

func (o *operator) awaitLog(want string) {
	o.w.Helper()
	o.w.eventually(patience, func() string { return lacks(o.Log(), want) })
}

// writes counts the status writes to a group of the world.
func (o *operator) writes(group string) int {
	return o.count("PUT /apis/kpt.dev/v1alpha1/namespaces/" + o.w.ns + "/resourcegroups/" + group + "/status")
}

// settle returns once the operator has had its chance to write what it should not:
// a new group of the same members has had two writes, which are a second apart.
func (o *operator) settle(members ...string) {
	o.w.Helper()
	name := fmt.Sprintf("canary-%d", namespaces.Add(1))
	o.w.group(name, append(members, "ConfigMap/"+name)...)
	o.w.await(name, "ConfigMap/"+name+" NotFound")
	o.w.configMap(name)
	o.w.await(name, "ConfigMap/"+name+" Current")
}

func (o *operator) expectWrites(group string, want int) {
	o.w.Helper()
	if got := o.writes(group); got != want {
		o.w.Errorf("%d status writes to %s, want %d", got, group, want)
	}
}

// expectQuietRestart kills the operator, and checks that the next leaves a group alone although a resource is slow to list.
func (o *operator) expectQuietRestart(group, slow string, members ...string) {
	o.w.Helper()
	writes := o.writes(group)
	o.Stop(syscall.SIGKILL)
	o.inject(delay(slow, 2*time.Second))
	next := o.w.operatorBehind(o.proxy, o.flags...)
	next.settle(members...)
	next.expectWrites(group, writes)
}

func (o *operator) expectNoErrors() {
	o.w.Helper()
	if log := o.Log(); strings.Contains(log, `"level":"ERROR"`) {
		o.w.Errorf("the operator logged an error:\n%s", log)
	}
}
