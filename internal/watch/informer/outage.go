package informer

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/throttle"
)

// outage is a period without a watch.
type outage struct {
	err    error
	expiry *time.Timer
	// reported is whether the outage has changed the phase.
	reported bool
}

// recordFailure changes the phase at once if the server has refused a kind that is being listed, and otherwise once the
// outage has lasted for MaxStaleness.
func (i *Informer[T]) recordFailure(ctx context.Context, config Config[T], err error, since time.Time) {
	i.mu.Lock()
	if i.outage == nil {
		o := &outage{}
		o.expiry = time.AfterFunc(MaxStaleness-time.Since(since), func() { i.reportOutage(ctx, config, o) })
		i.outage = o
	}
	o := i.outage
	o.err = err
	isListingRefused := i.stateLocked().Phase == Syncing && isRefusal(err)
	showNow := o.reported || isListingRefused
	i.mu.Unlock()
	if showNow {
		i.reportOutage(ctx, config, o)
	}
}

// reportOutage changes the phase, unless the outage is over. The error is replaced only by one with a different reason,
// since messages vary by port or request, and each change wakes groups.
func (i *Informer[T]) reportOutage(ctx context.Context, config Config[T], o *outage) {
	i.mu.Lock()
	state := State{Phase: Failing, Err: o.err}
	if asksForNewListing(o.err) && i.state.Phase != Failing {
		state = State{Phase: Syncing}
	}
	differs := i.state.Phase != state.Phase || apierrors.ReasonForError(state.Err) != apierrors.ReasonForError(i.state.Err)
	changed := i.outage == o && differs
	o.reported = true
	if changed {
		i.state = state
	}
	i.mu.Unlock()
	if changed && state.Phase == Failing {
		ctrllog.FromContext(ctx).Info("Cannot watch; retrying", "cause", state.Err)
	}
	if changed {
		config.OnState()
	}
}

// markHealthy is called when the store is fresh and a watch is open.
func (i *Informer[T]) markHealthy(ctx context.Context, config Config[T]) {
	interrupted := i.endOutage()
	i.mu.Lock()
	was := i.state
	i.state = State{Phase: Ready}
	i.mu.Unlock()
	if was.Phase == Failing {
		ctrllog.FromContext(ctx).Info("Watching again", "after", was.Err)
	}
	if was.Phase != Ready {
		config.OnState()
	} else if interrupted && config.OnResume != nil {
		config.OnResume()
	}
}

// endOutage reports whether there was an outage to end.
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

// isRefusal distinguishes an error response from a transient failure that the next attempt may not hit.
func isRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsInternalError(err) || apierrors.IsBadRequest(err)
}

// asksForNewListing recognizes a healthy server that has rebuilt its watch cache, as it does after each edit of a CRD.
// That is not a failure, even if the relist takes longer than MaxStaleness.
func asksForNewListing(err error) bool {
	isFillingCache := apierrors.IsTooManyRequests(err) && throttle.IsInitializing(err.Error())
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) || isFillingCache
}
