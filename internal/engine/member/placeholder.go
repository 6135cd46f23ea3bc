package member

import (
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
)

// Placeholder is the state of a member that is absent or cannot be read. A failure is someone else's verdict, and so is final.
func Placeholder(status v1alpha1.Status, reason, message string) State {
	if status == v1alpha1.Failed {
		return State{Verdict: health.Final(reason, message)}
	}
	return State{Verdict: health.New(status, reason, message)}
}

// Absent is the state of a member that is known not to exist.
func Absent(key identity.GKNN) State {
	if key.Namespace == "" {
		return Placeholder(v1alpha1.NotFound, v1alpha1.ReasonNotFound, "does not exist")
	}
	if len(content.IsDNS1123Label(key.Namespace)) > 0 {
		return Placeholder(v1alpha1.NotFound, v1alpha1.ReasonInvalidReference,
			fmt.Sprintf("%q cannot be a namespace; use lower-case letters, digits and '-'", key.Namespace))
	}
	if strings.TrimSpace(key.Name) != key.Name {
		return Placeholder(v1alpha1.NotFound, v1alpha1.ReasonInvalidReference,
			fmt.Sprintf("remove the spaces around the name %q", key.Name))
	}
	return Placeholder(v1alpha1.NotFound, v1alpha1.ReasonNotFound, "does not exist in namespace "+key.Namespace)
}

// Syncing is the state of a member whose kind is being listed.
func Syncing(resource schema.GroupResource) State {
	return Placeholder(v1alpha1.Unknown, v1alpha1.ReasonSyncing, fmt.Sprintf("the listing of %s has not finished", resource))
}

// WatchFailed is the state of a member whose kind cannot be watched.
func WatchFailed(resource schema.GroupResource, err error) State {
	reason, message := v1alpha1.ReasonWatchFailed, fmt.Sprintf("cannot watch %s: %v", resource, err)
	switch {
	case apierrors.IsForbidden(err):
		reason, message = v1alpha1.ReasonForbidden, fmt.Sprintf("the operator needs list and watch on %s: %v", resource, err)
	case apierrors.IsServiceUnavailable(err):
		reason = v1alpha1.ReasonAPIUnavailable
	}
	return Placeholder(v1alpha1.Unknown, reason, message)
}

// Syncing reports whether the member's kind is still being listed.
func (s State) Syncing() bool { return !s.Exists && s.Reason == v1alpha1.ReasonSyncing }

// KindUnreadable reports whether a state is about the member's kind or namespace, and so says nothing of any object.
func (s State) KindUnreadable() bool {
	return !s.Exists && (s.Status == v1alpha1.Unknown || s.Reason == v1alpha1.ReasonKindNotFound)
}
