package localcluster

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"

	"k8s.io/client-go/rest"
)

// Operator is the operator's binary, running as a process of its own.
type Operator struct {
	// Metrics and Probes are the base URLs of its endpoints. Metrics needs --metrics-secure=false.
	Metrics, Probes string

	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// StartOperator runs binary against config. It does not wait for it to be ready.
func (c *Cluster) StartOperator(binary string, config *rest.Config, flags ...string) (*Operator, error) {
	kubeconfig, err := c.WriteKubeconfig(config)
	if err != nil {
		return nil, err
	}
	log, err := os.Create(kubeconfig + ".log")
	if err != nil {
		return nil, err
	}
	metrics, probes := FreeAddress(), FreeAddress()
	o := &Operator{Metrics: "http://" + metrics, Probes: "http://" + probes, log: log.Name(), exited: make(chan struct{})}
	o.cmd = exec.Command(binary, append([]string{
		"--kubeconfig=" + kubeconfig, "--metrics-bind-address=" + metrics, "--health-probe-bind-address=" + probes,
	}, flags...)...)
	o.cmd.Stdout, o.cmd.Stderr = log, log
	if err := errors.Join(o.cmd.Start(), log.Close()); err != nil {
		return nil, fmt.Errorf("starting the operator: %w", err)
	}
	pidFile := c.reaper.pidFile(filepath.Base(kubeconfig))
	err = os.WriteFile(pidFile, []byte(strconv.Itoa(o.PID())), 0o600)
	go func() {
		_ = o.cmd.Wait() // Stop reports how it ended.
		_ = os.Remove(pidFile)
		close(o.exited)
	}()
	return o, err
}

// The ports are handed out in turn, since one is not bound until its process has started. Each test binary starts at its own place.
var (
	firstPort  = rand.N[int32](portCount)
	portsTaken atomic.Int32
)

const lowestPort, portCount = 10000, 20000

// FreeAddress returns a loopback address that nothing listens on. The port is
// below the range that the kernel hands to clients, one of which could take it first.
func FreeAddress() string {
	for {
		address := fmt.Sprintf("127.0.0.1:%d", lowestPort+(firstPort+portsTaken.Add(1))%portCount)
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
}

// PID is the id of the process.
func (o *Operator) PID() int { return o.cmd.Process.Pid }

// Exited is closed when the process has ended.
func (o *Operator) Exited() <-chan struct{} { return o.exited }

// Log returns all that the operator has printed.
func (o *Operator) Log() string {
	log, _ := os.ReadFile(o.log) // It is gone only once the cluster is.
	return string(log)
}

// Stop sends a signal, and returns how the process ended.
func (o *Operator) Stop(signal syscall.Signal) *os.ProcessState {
	_ = o.cmd.Process.Signal(signal) // It may have ended already.
	<-o.exited
	return o.cmd.ProcessState
}
