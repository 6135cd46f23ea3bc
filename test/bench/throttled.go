package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

// overload is a proxy on loopback that can answer every request as an overloaded API server does.
type overload struct {
	*httptest.Server
	refusing atomic.Bool
	refused  atomic.Int64
}

func newOverload(upstream *rest.Config) (*overload, error) {
	target, urlErr := url.Parse(upstream.Host)
	transport, err := rest.TransportFor(upstream)
	if err := errors.Join(urlErr, err); err != nil {
		return nil, err
	}
	forward := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
	}
	o := &overload{}
	o.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !o.refusing.Load() {
			forward.ServeHTTP(w, r)
			return
		}
		o.refused.Add(1)
		w.Header().Set("Retry-After", "1")
		http.Error(w, "Too many requests, please try again later.", http.StatusTooManyRequests)
	}))
	return o, nil
}

// throttled refuses every request of the operator, with and without leader election.
func (b *bench) throttled(ctx context.Context) error {
	return b.onFleet(ctx, func(f *fleet) error {
		// One line a minute makes two in 60 s at most. Two more say that the lease is lost, and is sought again.
		const maxLines, leaseLines = 2, 2
		if err := f.grow(ctx, b.fleet); err != nil {
			return err
		}
		if err := f.measureThrottled(ctx, fmt.Sprintf("Every request refused with 429, in %d namespaces", b.fleet), maxLines); err != nil {
			return err
		}
		if err := f.heal(ctx); err != nil {
			return err
		}
		return f.measureThrottled(ctx, "The same with leader election", maxLines+leaseLines, "--leader-elect", "--leader-election-namespace=resourcegroup-system")
	})
}

// measureThrottled breaks half of the applications before the overload, and the other half during it.
func (f *fleet) measureThrottled(ctx context.Context, workload string, maxLines float64, flags ...string) error {
	proxy, err := newOverload(f.operator)
	if err != nil {
		return err
	}
	defer proxy.Close()
	operator, err := f.startWith(&rest.Config{Host: proxy.URL}, flags...)
	if err != nil {
		return err
	}
	defer operator.stop()
	if _, err := f.await(ctx, f.apps, isReady); err != nil {
		return err
	}
	if err := f.breakApps(ctx, 0, f.apps/2); err != nil {
		return err
	}
	if _, err := f.await(ctx, f.apps/2, namesCause); err != nil {
		return err
	}

	logged, began, half := len(operator.Log()), time.Now(), 2*f.steady
	proxy.refusing.Store(true)
	proxy.CloseClientConnections()
	breakErr := f.breakApps(ctx, f.apps/2, f.apps)
	time.Sleep(time.Until(began.Add(half)))
	early := proxy.refused.Load()
	cores, loadErr := operator.load(half)
	refused, lines := proxy.refused.Load(), strings.Count(operator.Log()[logged:], "\n")
	proxy.refusing.Store(false)
	corrected, err := f.await(ctx, f.apps, isNotReady)
	page, scrapeErr := fetch(operator.Metrics + "/metrics")

	f.report(fmt.Sprintf("%s: requests a second after %.0f s", workload, half.Seconds()), "%.1f", float64(refused-early)/half.Seconds(), 10)
	f.report("… CPU use", "%.3f cores", cores, noTarget)
	f.report(fmt.Sprintf("… log lines in %.0f s", 2*half.Seconds()), "%.0f", float64(lines), maxLines)
	f.report("… refusals that its metric missed", "%.0f", float64(proxy.refused.Load())-sumOf(page, "resourcegroup_throttled_requests_total"), 0)
	f.report("… from the end of it until no broken group says Ready", "%.1f s", corrected.Seconds(), 10)
	return errors.Join(breakErr, loadErr, err, scrapeErr)
}
