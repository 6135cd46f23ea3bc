package informer

import (
	"context"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// outage is a spell without a watch.
type outage struct {
	err    error
	expiry *time.Timer
	// shown is whether it has changed the phase.
	shown bool
}

// lose records a failure. It shows at once if the server has refused a kind
// that is being listed, and otherwise when the outage has outlasted Grace.
func (i *Informer[T]) lose(ctx context.Context, config Config[T], err error, since time.Time) {
	i.mu.Lock()
	if i.outage == nil {
		o := &outage{}
		o.expiry = time.AfterFunc(Grace-time.Since(since), func() { i.show(ctx, config, o) })
		i.outage = o
	}
	o := i.outage
	o.err = err
	showNow := o.shown || i.stateLocked().Phase == Syncing && isRefusal(err)
	i.mu.Unlock()
	if showNow {
		i.show(ctx, config, o)
	}
}

// show lets an outage change the phase, unless it is over. The cause is replaced
// only by one of another sort, since texts vary by port or request and each change wakes groups.
func (i *Informer[T]) show(ctx context.Context, config Config[T], o *outage) {
	i.mu.Lock()
	state := State{Phase: Failing, Err: o.err}
	if asksForNewListing(o.err) && i.state.Phase != Failing {
		state = State{Phase: Syncing}
	}
	news := i.outage == o && (i.state.Phase != state.Phase || apierrors.ReasonForError(state.Err) != apierrors.ReasonForError(i.state.Err))
	o.shown = true
	if news {
		i.state = state
	}
	i.mu.Unlock()
	if news && state.Phase == Failing {
		ctrllog.FromContext(ctx).Info("Cannot watch; retrying", "cause", state.Err.Error())
	}
	if news {
		config.OnState()
	}
}

// heal is called when the store is fresh and a watch is open.
func (i *Informer[T]) heal(ctx context.Context, config Config[T]) {
	interrupted := i.endOutage()
	i.mu.Lock()
	was := i.state.Phase
	i.state = State{Phase: Ready}
	i.mu.Unlock()
	if was == Failing {
		ctrllog.FromContext(ctx).Info("Watching again")
	}
	if was != Ready {
		config.OnState()
	} else if interrupted && config.OnResume != nil {
		config.OnResume()
	}
}

// endOutage reports whether there was one.
func (i *Informer[T]) endOutage() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.outage == nil {
		return false
	}
	i.outage.expiry.Stop()
	i.outage = nil
	return true
}

// isRefusal tells an answer from a hiccup that the next attempt may not meet.
func isRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsInternalError(err) || apierrors.IsBadRequest(err)
}

// asksForNewListing tells a healthy server that has rebuilt its cache, as it does
// after each edit of a CRD, from a fault. The listing may take longer than Grace.
func asksForNewListing(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) ||
		apierrors.IsTooManyRequests(err) && strings.Contains(err.Error(), "storage is (re)initializing")
}
