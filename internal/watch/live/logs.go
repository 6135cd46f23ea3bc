package live

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

const (
	// maxLog bounds what is read of one log, and maxLogLine what is kept of a line, in bytes.
	maxLog     = 4 << 20
	maxLogLine = 1000
	logTimeout = 5 * time.Second
)

// LogReader returns a function that reads the last lines of a container's log, as printable text. It is safe for
// concurrent use, until ctx ends.
func (c *Cluster) LogReader(ctx context.Context) func(namespace, pod string, options corev1.PodLogOptions) ([]string, error) {
	return func(namespace, pod string, options corev1.PodLogOptions) ([]string, error) {
		log, err := c.logRequest(namespace, pod, options.Container, *options.TailLines).
			Param("previous", strconv.FormatBool(options.Previous)).Param("limitBytes", strconv.Itoa(maxLog)).
			Timeout(logTimeout).Do(ctx).Raw()
		if err != nil {
			return nil, err
		}
		// The kubelet returns this, with HTTP status 200, for a container that it has removed.
		if bytes.HasPrefix(log, []byte("unable to retrieve container logs for ")) {
			return nil, errors.New("the node no longer has it")
		}
		return text.Lines(string(log), maxLogLine), nil
	}
}

// LogFollower returns a function that passes on each line of a container's log, as printable text, until the container
// ends. It begins with the last tail lines. It is safe for concurrent use, until ctx ends.
func (c *Cluster) LogFollower(ctx context.Context) func(namespace, pod, container string, tail int64, each func(string)) {
	return func(namespace, pod, container string, tail int64, each func(string)) {
		stream, err := c.logRequest(namespace, pod, container, tail).Param("follow", "true").Stream(ctx)
		if err != nil {
			return // If the log is needed for a report, LogReader says why it cannot be read.
		}
		defer func() { _ = stream.Close() }()
		lines := bufio.NewReader(stream)
		for {
			raw, _, err := lines.ReadLine() // A line that is longer than the buffer comes in parts.
			for _, line := range text.Lines(string(raw), maxLogLine) {
				each(line)
			}
			if err != nil {
				return
			}
		}
	}
}

func (c *Cluster) logRequest(namespace, pod, container string, tail int64) *rest.Request {
	return c.clients.Core.Get().Namespace(namespace).Resource("pods").Name(pod).SubResource("log").
		SetHeader("Accept", "application/json, */*").Param("container", container).Param("tailLines", strconv.FormatInt(tail, 10))
}
