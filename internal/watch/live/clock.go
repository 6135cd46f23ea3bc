package live

import (
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

// maxSkew is the clock skew that is tolerated, since the server's Date header has only whole seconds.
const maxSkew = 2 * time.Second

// serverClock tracks the API server's time, and when it last sent anything.
type serverClock struct {
	// lastByte is when the last byte came, in Unix nanoseconds.
	lastByte atomic.Int64
	// skew is how far the server's clock is ahead of ours.
	skew atomic.Int64
}

// now is the cluster's time. Verdicts compare it with the times in Pods, so a laptop whose clock is a minute fast would
// otherwise skip a grace period.
func (c *serverClock) now() time.Time { return time.Now().Add(time.Duration(c.skew.Load())) }

func (c *serverClock) silence() time.Duration { return time.Since(time.Unix(0, c.lastByte.Load())) }

func (c *serverClock) observe(response *http.Response, sent time.Time) {
	c.lastByte.Store(time.Now().UnixNano())
	response.Body = timedBody{response.Body, c}
	date, err := http.ParseTime(response.Header.Get("Date"))
	// Skip slow replies, whose Date could be from any time during the request.
	if err != nil || time.Since(sent) >= time.Second {
		return
	}
	skew := time.Until(date.Add(time.Second / 2))
	if (skew - time.Duration(c.skew.Load())).Abs() > maxSkew {
		c.skew.Store(int64(skew))
	}
}

// wrap is a transport.WrapperFunc.
func (c *serverClock) wrap(next http.RoundTripper) http.RoundTripper { return timedTransport{next, c} }

type timedTransport struct {
	next  http.RoundTripper
	clock *serverClock
}

func (t timedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	sent := time.Now()
	response, err := t.next.RoundTrip(request)
	if err == nil {
		t.clock.observe(response, sent)
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport underneath.
func (t timedTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

type timedBody struct {
	io.ReadCloser
	clock *serverClock
}

func (b timedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		b.clock.lastByte.Store(time.Now().UnixNano())
	}
	return n, err
}
