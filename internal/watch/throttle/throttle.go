// Package throttle keeps a client from adding to the load of an API server that is refusing requests.
//
// After a 429 or a 503, requests of the same sort get that response again without being sent. Once the pause is over,
// one of them goes through as a retry. So the load does not depend on how many informers and groups keep trying.
// A write pauses only its own namespace, since a webhook there may be what refuses it.
package throttle

import (
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
)

const (
	// MaxRetryAfter caps the pause that the server may ask for, since a group's status may be wrong meanwhile.
	MaxRetryAfter = 5 * time.Second
	// If the server asks for less, the pause is as long as the refusals have lasted, within these bounds.
	minPause, maxPause = 100 * time.Millisecond, time.Second
	// The budget for all retries is one for each retryInterval, and retryBurst at once. A retry that succeeds costs nothing.
	retryInterval = 200 * time.Millisecond
	retryBurst    = 5
	// maxBody bounds what is kept of a refusal.
	maxBody = 16 << 10
)

// Throttle holds the pauses and the retry budget of one client. Its zero value is ready to use.
type Throttle struct {
	// OnThrottled, if set before the first request, is called whenever the server says that it is overloaded.
	OnThrottled func()
	// FailFast, if set before the first request, returns a 429 to the caller at once. Otherwise client-go asks again for about 10 s.
	FailFast bool

	mu     sync.Mutex // guards the fields below, and each pause
	pauses map[requestClass]*pause
	// refusing has the last refusal of each class of writes, without its namespace, until a write to any namespace succeeds.
	refusing map[requestClass]refusal
	// retries pays for the requests of a class that is paused. firstTries pays for writes to other namespaces meanwhile.
	retries, firstTries budget
}

// budget is the time at which the requests so far will have been paid for.
type budget time.Time

func (b *budget) pay(now time.Time) bool {
	if time.Time(*b).Sub(now) > (retryBurst-1)*retryInterval {
		return false
	}
	*b = budget(instant.Latest(time.Time(*b), now).Add(retryInterval))
	return true
}

func (b *budget) refund() { *b = budget(time.Time(*b).Add(-retryInterval)) }

// requestClass is the requests that share a pause. One broken API must not hold up the others.
type requestClass struct {
	method, resource string
	// namespace is set only for a write.
	namespace string
	watch     bool
}

func (c requestClass) inAnyNamespace() requestClass {
	c.namespace = ""
	return c
}

type pause struct {
	since, until time.Time
	refusal      refusal
}

type refusal struct {
	code              int
	contentType, body string
}

// IsRefusal reports whether an error is one that pauses requests.
func IsRefusal(err error) bool {
	return apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err)
}

// IsInitializing recognizes the 429 of a healthy server that is filling its watch cache.
func IsInitializing(message string) bool {
	return strings.Contains(message, "storage is (re)initializing")
}

// Wrap is a transport.WrapperFunc.
func (t *Throttle) Wrap(next http.RoundTripper) http.RoundTripper { return throttled{t, next} }

type throttled struct {
	*Throttle
	next http.RoundTripper
}

// WrappedRoundTripper lets client-go reach the transport underneath.
func (t throttled) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t throttled) RoundTrip(request *http.Request) (*http.Response, error) {
	class := classOf(request)
	last, paid, admitted := t.admit(class)
	if !admitted {
		if request.Body != nil {
			_ = request.Body.Close() // It is in memory.
		}
		return t.respond(request, last), nil
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusTooManyRequests && response.StatusCode != http.StatusServiceUnavailable {
		// A request from before the pause says nothing about now.
		if last != (refusal{}) {
			t.resume(class, paid)
		}
		response.Header.Del("Retry-After") // See respond.
		return response, nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody))
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	last = refusal{response.StatusCode, response.Header.Get("Content-Type"), string(body)}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // Like client-go, this ignores a date.
	t.pause(class, last, time.Duration(seconds)*time.Second)
	if t.OnThrottled != nil && last.code == http.StatusTooManyRequests && !IsInitializing(last.body) {
		t.OnThrottled()
	}
	return t.respond(request, last), nil
}

// inNamespace matches the end of a path, and captures its namespace, and its resource with a slash if a name follows.
var inNamespace = regexp.MustCompile(`/namespaces/([^/]+)(/[^/]+/?).*`)

func classOf(request *http.Request) requestClass {
	path := request.URL.Path
	class := requestClass{
		method:   request.Method,
		resource: inNamespace.ReplaceAllString(path, "$2"),
		watch:    strings.Contains(request.URL.RawQuery, "watch=true"),
	}
	if match := inNamespace.FindStringSubmatch(path); match != nil && request.Method != http.MethodGet {
		class.namespace = match[1]
	}
	return class
}

// respond replaces the server's Retry-After, which client-go would follow ten times, however long it is.
func (t *Throttle) respond(request *http.Request, r refusal) *http.Response {
	header := http.Header{"Content-Type": {r.contentType}}
	// A listing that failed at a later page would start over, and under load might never end.
	mayWait := !t.FailFast || request.URL.Query().Has("continue")
	if r.code == http.StatusTooManyRequests && mayWait {
		header.Set("Retry-After", "1")
	}
	return &http.Response{StatusCode: r.code, Header: header, Body: io.NopCloser(strings.NewReader(r.body)), Request: request}
}

// admit reports whether a request may be sent. It also returns the refusal that the request follows and the budget that
// has paid for the request, if any.
func (t *Throttle) admit(class requestClass) (last refusal, paid *budget, admitted bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	p, now := t.pauses[class], time.Now()
	last, refusing := t.refusing[class.inAnyNamespace()]
	switch {
	case p == nil && !refusing:
		return refusal{}, nil, true
	case p == nil:
		return last, &t.firstTries, t.firstTries.pay(now)
	case now.Before(p.until):
		return p.refusal, nil, false
	case class.namespace == "" || refusing:
		if !t.retries.pay(now) {
			return p.refusal, nil, false
		}
		paid = &t.retries
	}
	p.until = now.Add(minPause)
	return p.refusal, paid, true
}

func (t *Throttle) pause(class requestClass, last refusal, retryAfter time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pauses == nil {
		t.pauses, t.refusing = map[requestClass]*pause{}, map[requestClass]refusal{}
	}
	if class.namespace != "" {
		t.refusing[class.inAnyNamespace()] = last
	}
	now := time.Now()
	since := now
	if earlier := t.pauses[class]; earlier != nil {
		since = earlier.since
	}
	askedFor := min(retryAfter, MaxRetryAfter)
	lasted := min(now.Sub(since), maxPause)
	t.pauses[class] = &pause{since: since, until: now.Add(max(askedFor, lasted, minPause)), refusal: last}
}

func (t *Throttle) resume(class requestClass, paid *budget) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.pauses, class)
	delete(t.refusing, class.inAnyNamespace())
	if paid != nil {
		paid.refund()
	}
}
