package live

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

const (
	// maxLog bounds what is read of one log, and maxLogLine what is kept of a line, in bytes.
	maxLog     = 256 << 10
	maxLogLine = 1000
	logTimeout = 5 * time.Second
)

// Log returns the last lines of a container's log, as printable text. It is safe for concurrent use.
func (c *Cluster) Log(ctx context.Context, namespace, pod string, options corev1.PodLogOptions) ([]string, error) {
	log, err := c.clients.Core.Get().Namespace(namespace).Resource("pods").Name(pod).SubResource("log").
		Param("container", options.Container).Param("previous", strconv.FormatBool(options.Previous)).
		Param("tailLines", strconv.FormatInt(*options.TailLines, 10)).Param("limitBytes", strconv.Itoa(maxLog)).
		SetHeader("Accept", "application/json, */*").Timeout(logTimeout).Do(ctx).Raw()
	if err != nil {
		return nil, err
	}
	// The kubelet says this, with the status 200, of a run whose container it has removed.
	if bytes.HasPrefix(log, []byte("unable to retrieve container logs for ")) {
		return nil, errors.New("the node no longer has it")
	}
	return text.Lines(string(log), maxLogLine), nil
}
