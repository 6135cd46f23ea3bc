package informer

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// A server or a proxy that ignores the streaming parameters sends the objects and never the bookmark that ends them. A
// real streaming list does not stall, so give up once its pauses of over shortPause add up to maxStreamStall.
const (
	shortPause     = 100 * time.Millisecond
	maxStreamStall = 5 * time.Second
)

// relay transforms objects as they arrive, and catches errors inside the stream, which a Reflector would swallow.
func (a *attempt[T]) relay(upstream watch.Interface, events chan<- watch.Event, stop <-chan struct{}, streaming bool) {
	defer close(events)
	defer upstream.Stop()
	send := func(e watch.Event) bool {
		select {
		case events <- e:
			return true
		case <-stop:
			return false
		}
	}
	if streaming && !a.relayListing(upstream, send, stop) {
		send(watch.Event{Type: watch.Error, Object: &metav1.Status{Status: metav1.StatusFailure, Message: errNoStream.Error()}})
		return
	}
	for {
		select {
		case <-stop:
			return
		case e, open := <-upstream.ResultChan():
			if e.Type == watch.Error {
				a.abort(apierrors.FromObject(e.Object))
				return
			}
			if !open {
				return
			}
			if e.Type != watch.Bookmark {
				e.Object = a.config.transform(e.Object)
			}
			if !send(e) {
				return
			}
		}
	}
}

// relayListing forwards a streaming list, and reports whether it completed.
func (a *attempt[T]) relayListing(upstream watch.Interface, send func(watch.Event) bool, stop <-chan struct{}) bool {
	timer := time.NewTimer(maxStreamStall)
	defer timer.Stop()
	remaining := maxStreamStall
	for {
		asked := time.Now()
		select {
		case <-stop:
			return false
		case <-timer.C:
			a.cannotStream.Store(true)
			return false
		case e, open := <-upstream.ResultChan():
			if pause := time.Since(asked); pause > shortPause {
				remaining -= pause
			}
			switch {
			case !open || e.Type == watch.Error:
				return false
			case endsListing(e):
				return send(e)
			case e.Type != watch.Added:
				// A streaming list has only Added events, so this is a plain watch.
				a.cannotStream.Store(true)
				return false
			}
			it := a.config.transform(e.Object)
			e.Object = it
			// Filter here, since the Reflector holds a whole listing before the store sees any of it.
			if a.config.keeps(it.value) && !send(e) {
				return false
			}
		}
		timer.Reset(remaining)
	}
}

func endsListing(e watch.Event) bool {
	object, ok := e.Object.(metav1.Object)
	return ok && e.Type == watch.Bookmark && object.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true"
}
