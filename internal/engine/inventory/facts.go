package inventory

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// Facts are what a Flux or Argo CD object comes down to. These tools do not write their status in one piece, and they stamp
// old results with new generations. So a result counts only if its attempt was for what is wanted.
type Facts struct {
	// Tool is the tool's name in a message, and BehindReason the reason of a source whose attempt is not for what is wanted.
	Tool, BehindReason string

	Wanted  Wanted
	Attempt Attempt
	Applied Applied
}

// Wanted is what a source should run.
type Wanted struct {
	// Revision is the last that was fetched or asked for, or zero if that is not known. Feeds are where revisions come from.
	Revision Revision
	Feeds    []Feed
	// Branches are those of its feeds that are known to be branches.
	Branches []string
	// Spec changes with the source's own spec, which last happened at SpecChanged.
	Spec        string
	SpecChanged time.Time
	// Values are the ConfigMaps and Secrets that it takes values from. They are read only for a wait.
	Values []Values
	// Appliers are the sources that apply this one, or an object that it depends on.
	Appliers []Applier
	// Poll is set for a source that reads feeds without recording what it has read.
	Poll *Poll

	// Fetching says what may be about to bring a new revision, and Rereading what may be about to bring any other change.
	Fetching, Rereading string
	// Obstacle says what keeps the tool from going on.
	Obstacle string
	// NeedsPerson is whether the tool will apply no change by itself. The last result then stands, and only a wait is held back.
	NeedsPerson bool

	// IsCompared is whether the tool has compared Revision with the cluster. It has then found only the members in Unmet to differ.
	IsCompared bool
	Unmet      sets.Set[v1alpha1.ObjectRef]
}

// Poll is how an ApplicationSet reads Git.
type Poll struct {
	Feeds    []Feed
	Interval time.Duration
	// IsAsked is whether a refresh is open, and SetsSpecs whether a commit can change a member, and not only add or remove one.
	IsAsked, SetsSpecs bool
}

// Values is a ConfigMap or a Secret that a source reads each time it runs.
type Values struct {
	Ref v1alpha1.ObjectRef
	// Changed is when its data last changed. It is zero if the user may not read that.
	Changed time.Time
	// PromptsRun is whether a run followed that change at once, without waiting for the source's interval.
	PromptsRun bool
}

// Attempt is the last or running one.
type Attempt struct {
	// Revision is zero if the attempt is for an earlier spec, or the tool does not say.
	Revision Revision
	Scope    Scope
	// Result is how it stands, and whether a retry is to come.
	Result health.Verdict
	// IsRunning is whether the tool has begun it, and has not finished.
	IsRunning bool
	// WillWrite is whether it may yet write members. If WritingSince is set, a member written since then has its change.
	WillWrite    bool
	WritingSince time.Time
	// Read is when it read its inputs, or a little earlier. Reported is when the tool last said anything of it.
	Read, Reported time.Time
}

// Scope says which revisions the result of an attempt is about.
type Scope uint8

const (
	// ItsRevision is the usual scope.
	ItsRevision Scope = iota
	// AnyRevision is for a failure that keeps the tool from fetching anything.
	AnyRevision
	// UnnamedRevision is for a failure of whichever revision was the newest at Attempt.Read.
	UnnamedRevision
)

// Applied is what runs.
type Applied struct {
	Revision Revision
	// Succeeded is whether it was applied whole, with the present spec, and its hooks and the tool's checks have passed.
	Succeeded bool
	// Differs says how it is not what is wanted, where the revisions do not show that.
	Differs string
}

// IsBehind reports whether the attempt is for another revision than the wanted one.
func (f *Facts) IsBehind() bool {
	wanted, attempted := f.Wanted.Revision.ID, f.Attempt.Revision.ID
	return wanted != "" && attempted != "" && wanted != attempted
}

// Verdict is the attempt's result, if that counts.
func (f *Facts) Verdict() health.Verdict {
	if !f.IsBehind() || f.Wanted.NeedsPerson {
		return f.Attempt.Result
	}
	verdict := health.InProgress(f.BehindReason, f.WhyBehind())
	if last := f.Attempt.Result.Attempt; f.Attempt.IsRunning && last.Checking {
		// The tool first finishes these checks, which may be waiting for the source's own group.
		verdict.Attempt = health.Attempt{Checking: true, Began: last.Began}
	}
	verdict.Attempt.AwaitedGroups = f.Attempt.Result.Attempt.AwaitedGroups
	return verdict
}

// WhyBehind says what is wanted, and what is in the way.
func (f *Facts) WhyBehind() string {
	var inTheWay string
	if f.Attempt.IsRunning {
		inTheWay = text.Join(": ", "its attempt at the older "+f.Attempt.Revision.String()+" is in the way", f.Attempt.Result.Message)
	}
	return text.Join("; ", f.Tool+" has yet to apply "+f.Wanted.Revision.String(), f.Wanted.Obstacle, inTheWay)
}

// NameOf is an object's name in a message.
func NameOf(ref v1alpha1.ObjectRef) string { return ref.Kind + "/" + ref.Name }

// Conclude sets the source's state by its facts.
func (inv *Inventory) Conclude() {
	inv.Applying, inv.ApplyingSince = inv.Attempt.WillWrite, inv.Attempt.WritingSince
	if inv.IsBehind() {
		inv.Applying, inv.ApplyingSince = true, time.Time{}
	}
	if inv.Unusable == nil && inv.State.Status != v1alpha1.Terminating {
		inv.State.Verdict = inv.Verdict()
	}
}
