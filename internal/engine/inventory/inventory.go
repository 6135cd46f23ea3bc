// Package inventory is the model of a source: a deploy tool's record of what it has applied.
// Each tool has a package below this one, and package tools lists them.
package inventory

import (
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// Inventory is what a source has applied, and how that went.
type Inventory struct {
	// Source is the reference under which the source itself is listed as a member, and State is its state. Source is zero
	// for plain manifests.
	Source v1alpha1.ObjectRef
	State  member.State
	// Revision is the chart and its version, or the commit.
	Revision string
	// Generation is a Flux object's. Together with Revision, it identifies what State is about.
	Generation int64
	// Sequence is the number of a Helm release's revision.
	Sequence int
	// Rollback is whether Revision is a rollback.
	Rollback bool
	// Facts are what the state of a GitOps source has been concluded from.
	Facts
	// Caveats are sentences on what a wait cannot know of the source.
	Caveats []string
	// Applying is whether the members may be about to change. If ApplyingSince is set, a member written since then has changed.
	Applying      bool
	ApplyingSince time.Time

	Members []v1alpha1.ObjectRef
	// Ignored holds the members whose manifests have the ignore annotation.
	Ignored sets.Set[v1alpha1.ObjectRef]
	// NamespacesUnrelated is whether the members of each namespace are an application of their own.
	NamespacesUnrelated bool
	// Unsearched names the resources that may have more members, and that may not be listed.
	Unsearched []string
	// IgnoresNone makes every member count, whatever its annotations say.
	IgnoresNone bool
	// Home is the namespace that a user has given with a cluster-scoped object. Its workloads are sought there.
	Home string
	// SkipAnnotationsOf is the tool whose own skip annotation on a live object also makes the member ignored.
	SkipAnnotationsOf member.ToolSet
	// IfAbsent holds the verdicts to use instead of NotFound when these members are absent.
	IfAbsent map[v1alpha1.ObjectRef]health.Verdict
	Hooks    map[v1alpha1.ObjectRef]Hook
	// HookRuns are the hooks that Helm has started for this revision. Only a wait reads them.
	HookRuns []HookRun
	// MaySkip describes the members that the tool may list without ever creating them.
	MaySkip MaySkip
	// UnattendedSince is when the source was last applied, if its tool does not put back a member that is deleted.
	UnattendedSince time.Time
	// Specs holds the specs from the manifests, for a caller that checks whether they are what runs.
	Specs map[v1alpha1.ObjectRef]*member.Spec
	// Kept lists the members that are meant to remain after the source is deleted, and KeepsAll is whether all are.
	// KeepAnnotationsOf are the tools whose annotation on a live object says the same.
	Kept              []v1alpha1.ObjectRef
	KeepsAll          bool
	KeepAnnotationsOf member.ToolSet
	// ConsentedBySource holds the members that need no consent of their own, because a source in their namespace has given it for them.
	ConsentedBySource sets.Set[v1alpha1.ObjectRef]

	// MembersUnknown means that the source cannot list its members now, so an earlier list should be used.
	MembersUnknown bool
	// Unread means that nothing is known of the source, and so of how its members count. State says why.
	Unread bool
	// Unusable is why the members cannot be known. Without this error, the empty group would be Ready.
	Unusable error
}

// MaySkip describes members whose absence may be on purpose.
type MaySkip struct {
	// Kind is their kind, AnyKind, or "" for none.
	Kind string
	// AppliedAt is when the tool last succeeded, or zero if that is not known.
	AppliedAt time.Time
}

// AnyKind is a value of MaySkip.Kind.
const AnyKind = "*"

// OfObject starts the inventory of a source that is an API object.
func OfObject(obj *unstructured.Unstructured, verdict health.Verdict, revision string) Inventory {
	if obj.GetDeletionTimestamp() != nil {
		verdict = health.OfMetadata(obj)
	}
	source := identity.GKNN{GroupKind: obj.GroupVersionKind().GroupKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}.Ref()
	return Inventory{Source: source, State: member.Existing(obj, verdict), Revision: text.Line(revision, health.MaxMessage)}
}

// Resolve implements Body.
func (inv *Inventory) Resolve(History, Reader) (*Inventory, error) { return inv, nil }

// Consent implements Body.
func (inv *Inventory) Consent() member.Consent { return inv.State.Consent }

// Unread is the inventory of a source that cannot be read, or has not been read yet.
func Unread(source v1alpha1.ObjectRef, reason, message string) *Inventory {
	return &Inventory{Source: source, Unread: true, State: member.Placeholder(v1alpha1.Unknown, reason, message)}
}

// Ignore leaves a member out of the roll-up.
func (inv *Inventory) Ignore(ref v1alpha1.ObjectRef) {
	inv.Ignored = with(inv.Ignored, ref, sets.Empty{})
}

// with sets a key in a map that may be nil. An inventory makes each map only when it is needed.
func with[K comparable, V any](entries map[K]V, key K, value V) map[K]V {
	if entries == nil {
		entries = map[K]V{}
	}
	entries[key] = value
	return entries
}

// Skips reports whether a member's own annotations, this project's or the tool's, leave it out of the roll-up.
func (inv *Inventory) Skips(m member.State) bool {
	return m.Ignored || m.SkippedBy&inv.SkipAnnotationsOf != 0
}

// HasWritten reports whether a member that was last written at a time has the revision that is being applied.
func (inv *Inventory) HasWritten(at time.Time) bool {
	return !inv.ApplyingSince.IsZero() && !at.Before(inv.ApplyingSince)
}

// SurvivesDeletion reports whether a member remains after its source is deleted.
func (inv *Inventory) SurvivesDeletion(ref v1alpha1.ObjectRef, m member.State) bool {
	_, isHook := inv.Hooks[ref]
	isKept := inv.KeepsAll || m.KeptBy&inv.KeepAnnotationsOf != 0 || slices.Contains(inv.Kept, ref)
	return isHook || isKept && ref != inv.Source
}

// WhenAbsent says what the absence of a member means.
func (inv *Inventory) WhenAbsent(ref v1alpha1.ObjectRef, status v1alpha1.Status, reason, message string) {
	inv.IfAbsent = with(inv.IfAbsent, ref, health.New(status, reason, message))
}

// MayExpire records that a Job was created. If it is absent, it must have finished and been removed by its TTL.
func (inv *Inventory) MayExpire(job v1alpha1.ObjectRef) {
	inv.IfAbsent = with(inv.IfAbsent, job, ExpiredJobVerdict())
}

// ExpiredJobVerdict is the IfAbsent verdict that MayExpire sets.
func ExpiredJobVerdict() health.Verdict {
	return health.Verdict{Status: v1alpha1.Current, Reason: v1alpha1.ReasonTTLAfterFinished}
}

// MarkUnusable drops the members and records why. A source that already reports a problem keeps its own verdict.
func (inv *Inventory) MarkUnusable(reason string, err error) {
	state := &inv.State
	inv.Members, state.Attempt.KeepsCurrent = nil, false
	isHealthy := state.Status == v1alpha1.Current || state.Later == v1alpha1.Current
	if isHealthy || state.Reason == v1alpha1.ReasonUnreadableStatus || reason == v1alpha1.ReasonOtherCluster {
		inv.Unusable, state.Verdict = err, health.New(v1alpha1.Unknown, reason, err.Error())
	}
}

// Warn sets the source's own warning. An empty reason and message remove it.
func (inv *Inventory) Warn(reason, message string) {
	inv.State.WarningReason, inv.State.WarningMessage = reason, message
}

// RequireMembers marks an empty inventory as unusable.
func (inv *Inventory) RequireMembers() {
	if len(inv.Members) == 0 {
		inv.MarkUnusable(v1alpha1.ReasonEmptyInventory, errors.New("it lists no objects"))
	}
}

// MarkRemote marks the inventory of a source that deploys to another cluster as unusable.
func (inv *Inventory) MarkRemote() {
	inv.MarkUnusable(v1alpha1.ReasonOtherCluster, errors.New("it deploys to another cluster"))
}

// MapMembers returns a copy in which each member has the reference that rename gives it.
func (inv *Inventory) MapMembers(rename func(v1alpha1.ObjectRef) v1alpha1.ObjectRef) *Inventory {
	out := *inv
	out.Members, out.Ignored, out.IfAbsent, out.Hooks, out.Kept = make([]v1alpha1.ObjectRef, len(inv.Members)), nil, nil, nil, nil
	for i, ref := range inv.Members {
		out.Members[i] = rename(ref)
		if inv.Ignored.Has(ref) {
			out.Ignore(out.Members[i])
		}
		if verdict, known := inv.IfAbsent[ref]; known {
			out.IfAbsent = with(out.IfAbsent, out.Members[i], verdict)
		}
	}
	for ref, hook := range inv.Hooks {
		out.Hooks = with(out.Hooks, rename(ref), hook)
	}
	for _, ref := range inv.Kept {
		out.Kept = append(out.Kept, rename(ref))
	}
	return &out
}

// Group returns a group that lists the inventory, sorted and without duplicates, after its source.
func (inv *Inventory) Group(namespace, name string) *v1alpha1.ResourceGroup {
	group := &v1alpha1.ResourceGroup{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
	}
	// A source that lists itself must not count as a cycle.
	members := slices.DeleteFunc(sortedUnique(inv.Members), func(ref v1alpha1.ObjectRef) bool { return ref == inv.Source })
	if inv.Source.Kind != "" {
		members = slices.Insert(members, 0, inv.Source)
	}
	group.Spec.Resources = members
	if len(inv.Ignored) > 0 {
		ignored := member.FormatRefs(sortedUnique(inv.Ignored.UnsortedList()))
		group.Annotations = map[string]string{v1alpha1.AnnotationIgnoreMembers: ignored}
	}
	return group
}

func sortedUnique(refs []v1alpha1.ObjectRef) []v1alpha1.ObjectRef {
	refs = slices.Clone(refs)
	slices.SortFunc(refs, func(a, b v1alpha1.ObjectRef) int {
		return slices.Compare([]string{a.Group, a.Kind, a.Namespace, a.Name}, []string{b.Group, b.Kind, b.Namespace, b.Name})
	})
	return slices.Compact(refs)
}
