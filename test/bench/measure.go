package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// process is a running operator, seen from outside.
type process struct {
	*localcluster.Operator
	auditLog string
	// auditStart is the log offset at which counting begins.
	auditStart int
	// profile is the file for its profiles, if any, and pprof the address that serves them.
	profile, pprof string
}

func (b *bench) start(flags ...string) (*process, error) {
	p := &process{auditLog: b.cluster.AuditLog(), profile: b.profile, pprof: localcluster.FreeAddress()}
	if _, err := p.statusWrites(); err != nil {
		return nil, err
	}
	if p.profile != "" {
		flags = append(flags, "--pprof-bind-address="+p.pprof)
	}
	var err error
	p.Operator, err = b.cluster.StartOperator(b.binary, b.operator, append(flags, "--metrics-secure=false")...)
	return p, err
}

func (p *process) stop() { p.Stop(syscall.SIGTERM) }

func fetch(address string) ([]byte, error) {
	response, err := http.Get(address)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	return body, errors.Join(err, response.Body.Close())
}

// statusWrites counts those that the server has logged of the operator since the last call.
func (p *process) statusWrites() (count int, err error) {
	log, err := os.ReadFile(p.auditLog)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return count, err
	}
	end := bytes.LastIndexByte(log, '\n') + 1
	for line := range bytes.Lines(log[p.auditStart:end]) {
		var entry struct {
			Verb      string
			ObjectRef struct{ Subresource string }
		}
		if err := json.Unmarshal(line, &entry); err != nil {
			return count, fmt.Errorf("reading the audit log: %w", err)
		}
		if entry.Verb == "update" && entry.ObjectRef.Subresource == "status" {
			count++
		}
	}
	p.auditStart = end
	return count, nil
}

type usage struct{ peakMiB, cpuSeconds float64 }

// awaitIdle waits until the operator uses almost no CPU.
func (p *process) awaitIdle(ctx context.Context) error {
	before := -1.0
	return wait.PollUntilContextTimeout(ctx, calm, patience, false, func(context.Context) (bool, error) {
		used, err := p.usage()
		idle := used.cpuSeconds-before < 0.025
		before = used.cpuSeconds
		return idle, err
	})
}

// costOf returns the CPU time that the operator takes for an action.
func (p *process) costOf(ctx context.Context, act func() error) (seconds float64, err error) {
	idleErr := p.awaitIdle(ctx)
	before, beforeErr := p.usage()
	err = errors.Join(idleErr, beforeErr, act(), p.awaitIdle(ctx))
	after, afterErr := p.usage()
	return after.cpuSeconds - before.cpuSeconds, errors.Join(err, afterErr)
}

// usage reads /proc, since getrusage would count this process's memory from before the exec.
func (p *process) usage() (usage, error) {
	status, statusErr := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	stat, statErr := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.PID()))
	if err := errors.Join(statusErr, statErr); err != nil {
		return usage{}, err
	}
	_, peak, running := strings.Cut(string(status), "VmHWM:")
	if !running {
		return usage{}, os.ErrProcessDone
	}
	_, counters, _ := strings.Cut(string(stat), ") ")
	var kiB, user, system float64
	statFields := strings.Fields(counters)
	_, err := fmt.Sscan(strings.Fields(peak)[0]+" "+statFields[11]+" "+statFields[12], &kiB, &user, &system)
	const ticksPerSecond = 100
	return usage{peakMiB: kiB / 1024, cpuSeconds: (user + system) / ticksPerSecond}, err
}

// groupChange records when a watcher saw a group change.
type groupChange struct {
	name string
	at   time.Time
}

// watchGroups reports each change to a group in a namespace from now on, until ctx ends.
func (b *bench) watchGroups(ctx context.Context, namespace string) (<-chan groupChange, error) {
	changes := make(chan groupChange, 1<<16)
	return changes, b.follow(ctx, b.clients.Source(kinds.ResourceGroupResource(), namespace, false), func(obj runtime.Object) {
		changes <- groupChange{obj.(metav1.Object).GetName(), time.Now()}
	})
}

// follow calls modified for each update from now on, until ctx ends.
func (b *bench) follow(ctx context.Context, source informer.Source, modified func(runtime.Object)) error {
	page, err := source.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	watcher, err := source.Watch(ctx, metav1.ListOptions{ResourceVersion: page.(metav1.ListInterface).GetResourceVersion()})
	if err != nil {
		return err
	}
	go func() {
		for e := range watcher.ResultChan() {
			if e.Type == watch.Modified {
				modified(e.Object)
			}
		}
	}()
	return nil
}

const patience = 5 * time.Minute

// awaitGroups returns when the last of n distinct groups was seen to change.
func awaitGroups(changes <-chan groupChange, n int) (last time.Time, err error) {
	for seen := sets.New[string](); len(seen) < n; {
		select {
		case s := <-changes:
			seen.Insert(s.name)
			last = s.at
		case <-time.After(patience):
			return last, fmt.Errorf("only %d of %d groups changed", len(seen), n)
		}
	}
	return last, nil
}

// awaitReady waits until Ready's message starts with want on each of the operator's groups in a namespace.
func (b *bench) awaitReady(ctx context.Context, namespace, want string) error {
	return wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		var list v1alpha1.ResourceGroupList
		err := b.cluster.Client.List(ctx, &list, client.InNamespace(namespace))
		return !slices.ContainsFunc(list.Items, func(g v1alpha1.ResourceGroup) bool { return !isFloors(&g) && !says(&g, want) }), err
	})
}

func says(group *v1alpha1.ResourceGroup, want string) bool {
	message := v1alpha1.FindCondition(group.Status.Conditions, v1alpha1.ConditionReady).Message
	return message != "" && strings.HasPrefix(message, want)
}

// atRate calls do n times, evenly spread at a rate a second, without waiting for it.
func atRate(n, rate int, do func(i int) error) error {
	var work errgroup.Group
	work.SetLimit(64)
	for i, start := 0, time.Now(); i < n; i++ {
		time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / time.Duration(rate))))
		work.Go(func() error { return do(i) })
	}
	return work.Wait()
}

func (p *process) saveHeap() error { return p.saveProfile("heap?gc=1", ".heap") }

func (p *process) saveProfile(query, suffix string) error {
	if p.profile == "" {
		return nil
	}
	return retry.OnError(wait.Backoff{Duration: 5 * time.Millisecond, Steps: 1000}, func(err error) bool { return errors.Is(err, syscall.ECONNREFUSED) }, func() error {
		profile, err := fetch("http://" + p.pprof + "/debug/pprof/" + query)
		if err != nil {
			return err
		}
		return os.WriteFile(p.profile+suffix, profile, 0o600)
	})
}
