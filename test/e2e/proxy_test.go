package e2e

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
)

// proxy stands between a client and the API server, on loopback. It counts
// requests, and can delay, refuse or cut them.
type proxy struct {
	server *httptest.Server

	mu       sync.Mutex // guards the fields below
	requests []string
	open     map[*http.Request]context.CancelFunc
	fault    fault
	// lagging has a channel for each resource whose watches deliver nothing until that is closed.
	lagging map[string]<-chan struct{}
}

// fault sees each request first, and reports whether it has answered it.
type fault func(http.ResponseWriter, *http.Request) bool

func (w *world) proxy(upstream *rest.Config) *proxy {
	w.Helper()
	target, err := url.Parse(upstream.Host)
	w.must(err)
	// A dialer of its own keeps client-go from sharing one connection among all proxies.
	upstream = rest.CopyConfig(upstream)
	upstream.Dial = (&net.Dialer{}).DialContext
	transport, err := rest.TransportFor(upstream)
	w.must(err)
	forward := &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
	}
	p := &proxy{open: map[*http.Request]context.CancelFunc{}, lagging: map[string]<-chan struct{}{}}
	p.server = httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		fault := p.begin(r, cancel)
		defer p.end(r)
		// A fault may change its copy.
		if r := r.Clone(ctx); fault == nil || !fault(rw, r) {
			forward.ServeHTTP(laggingWriter{rw, p, r}, r)
		}
	}))
	w.Cleanup(func() {
		p.server.CloseClientConnections()
		p.server.Close()
	})
	return p
}

func (p *proxy) config() *rest.Config { return &rest.Config{Host: p.server.URL, QPS: -1} }

func (p *proxy) begin(r *http.Request, cancel context.CancelFunc) fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, r.Method+" "+r.URL.RequestURI()+" "+r.Header.Get("Accept"))
	p.open[r] = cancel
	return p.fault
}

func (p *proxy) end(r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.open, r)
}

func (p *proxy) inject(f fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = f
}

// count counts the requests so far whose method, address and Accept header hold each of parts.
func (p *proxy) count(parts ...string) (n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, request := range p.requests {
		if lacks(request, parts...) == "" {
			n++
		}
	}
	return n
}

var namespacedWatch = regexp.MustCompile(`/namespaces/([^/]+)/([^/?]+)\?\S*watch=true`)

// watchedNamespaces returns, for each resource, the namespaces that have ever had a watch of their own.
func (p *proxy) watchedNamespaces() map[string]sets.Set[string] {
	p.mu.Lock()
	defer p.mu.Unlock()
	watched := map[string]sets.Set[string]{}
	for _, request := range p.requests {
		if match := namespacedWatch.FindStringSubmatch(request); match != nil {
			watched[match[2]] = watched[match[2]].Union(sets.New(match[1]))
		}
	}
	return watched
}

func isWatch(r *http.Request, resource string) bool {
	return r.URL.Query().Get("watch") == "true" && strings.HasSuffix(r.URL.Path, resource)
}

// watches counts the open watches whose path ends in resource.
func (p *proxy) watches(resource string) (n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for r := range p.open {
		if isWatch(r, resource) {
			n++
		}
	}
	return n
}

// cut ends the open watches whose path ends in resource.
func (p *proxy) cut(resource string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for r, cancel := range p.open {
		if isWatch(r, resource) {
			cancel()
		}
	}
}

// lag keeps the watches on resources open, and holds back their events until released is closed.
func (p *proxy) lag(released <-chan struct{}, resources ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, resource := range resources {
		p.lagging[resource] = released
	}
}

type laggingWriter struct {
	http.ResponseWriter
	proxy   *proxy
	request *http.Request
}

func (l laggingWriter) Unwrap() http.ResponseWriter { return l.ResponseWriter }

func (l laggingWriter) Write(data []byte) (int, error) {
	l.proxy.mu.Lock()
	released := l.proxy.lagging[path.Base(l.request.URL.Path)]
	l.proxy.mu.Unlock()
	if released != nil && isWatch(l.request, "") {
		block("", released)(l, l.request)
	}
	return l.ResponseWriter.Write(data)
}

// refuse answers the requests whose path ends in resource with an error.
func refuse(resource string, err *apierrors.StatusError) fault {
	return func(rw http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, resource) {
			return false
		}
		rw.Header().Set("Content-Type", "application/json")
		if !apierrors.IsServiceUnavailable(err) {
			rw.Header().Set("Retry-After", "30")
		}
		rw.WriteHeader(int(err.ErrStatus.Code))
		_, _ = io.WriteString(rw, statusJSON(err))
		return true
	}
}

func statusJSON(err *apierrors.StatusError) string {
	status := err.ErrStatus
	status.Kind, status.APIVersion = "Status", "v1"
	encoded, _ := json.Marshal(status)
	return string(encoded)
}

// delay holds up the requests whose path ends in resource.
func delay(resource string, by time.Duration) fault {
	return func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, resource) {
			select {
			case <-time.After(by):
			case <-r.Context().Done():
			}
		}
		return false
	}
}

// block holds up the requests whose path ends in resource until released is closed.
func block(resource string, released <-chan struct{}) fault {
	return func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, resource) {
			select {
			case <-released:
			case <-r.Context().Done():
			}
		}
		return false
	}
}
