package live

import (
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

// maxSkew is how far off our clock may be. The server tells its time in whole seconds.
const maxSkew = 2 * time.Second

// contact is what the server's replies tell besides their content.
type contact struct {
	// heard is when the last byte came, in Unix nanoseconds.
	heard atomic.Int64
	// skew is how far its clock is ahead of ours.
	skew atomic.Int64
}

// now is the cluster's time. Verdicts compare it with the times in Pods, so a laptop
// whose clock is a minute fast would skip a grace period.
func (c *contact) now() time.Time { return time.Now().Add(time.Duration(c.skew.Load())) }

func (c *contact) silence() time.Duration { return time.Since(time.Unix(0, c.heard.Load())) }

func (c *contact) wrap(next http.RoundTripper) http.RoundTripper { return listener{next, c} }

type listener struct {
	next    http.RoundTripper
	contact *contact
}

func (l listener) RoundTrip(request *http.Request) (*http.Response, error) {
	sent := time.Now()
	response, err := l.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	l.contact.heard.Store(time.Now().UnixNano())
	response.Body = heardBody{response.Body, l.contact}
	// A slow reply may have been dated at any time while we waited.
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil && time.Since(sent) < time.Second {
		if skew := time.Until(date.Add(time.Second / 2)); (skew - time.Duration(l.contact.skew.Load())).Abs() > maxSkew {
			l.contact.skew.Store(int64(skew))
		}
	}
	return response, nil
}

// WrappedRoundTripper lets client-go reach the transport underneath.
func (l listener) WrappedRoundTripper() http.RoundTripper { return l.next }

type heardBody struct {
	io.ReadCloser
	contact *contact
}

func (b heardBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		b.contact.heard.Store(time.Now().UnixNano())
	}
	return n, err
}
