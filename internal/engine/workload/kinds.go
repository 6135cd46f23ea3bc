package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// kind says how to read the objects of one kind.
type kind struct {
	lifetime Lifetime
	// template finds the Pod template, if that is not spec.template.
	template func(root fields.Map) fields.Map
	// read completes what all kinds have in common.
	read func(b *base, obj *unstructured.Unstructured) Workload
}

// kinds is filled when the program starts.
var kinds = map[string]kind{}

// Kinds returns those that have a file here, as "Kind.group".
func Kinds() []string { return slices.Sorted(maps.Keys(kinds)) }

// LifetimeOf is Unknown for a kind that has no file here.
func LifetimeOf(groupKind schema.GroupKind) Lifetime { return kinds[groupKind.String()].lifetime }

// Of reads an object of any kind.
func Of(obj *unstructured.Unstructured) Workload {
	b := newBase(obj)
	b.spec.RunsTemplate = RunsTemplate(obj)
	b.template = templateOf(obj, b.spec.RunsTemplate)
	return b.complete(obj)
}

// WithoutTemplate is a cheaper Of, for a workload that only explains another.
func WithoutTemplate(obj *unstructured.Unstructured) Workload { return newBase(obj).complete(obj) }

// base is a Workload of a kind that has no file. The others embed it.
type base struct {
	identity Identity
	spec     Spec
	progress Progress
	template *wiring.Template
}

func (b *base) Identity() *Identity        { return &b.identity }
func (b *base) Spec() *Spec                { return &b.spec }
func (b *base) Progress() *Progress        { return &b.progress }
func (b *base) Template() *wiring.Template { return b.template }
func (b *base) Creator(Cluster) Workload   { return b }

// Pods follows owner references, and knows of no revisions.
func (b *base) Pods(c Cluster, of Revisions) []*Pod {
	return selectPods(c.PodsOf(b.identity.UID), of, func(*Pod) bool { return true })
}

func selectPods(pods []*Pod, of Revisions, isCurrent func(*Pod) bool) []*Pod {
	return slices.DeleteFunc(pods, func(p *Pod) bool {
		switch of {
		case Current:
			return p.Deletion != nil || !isCurrent(p)
		case Old:
			return !p.IsLive() || isCurrent(p)
		default:
			return false
		}
	})
}

func newBase(obj *unstructured.Unstructured) *base {
	name := unique.Make(obj.GroupVersionKind().GroupKind().String()).Value()
	b := &base{identity: Identity{Kind: name, Name: obj.GetName(), UID: obj.GetUID(), Generation: obj.GetGeneration()}}
	b.identity.Created, b.spec.Lifetime = obj.GetCreationTimestamp().Time, kinds[name].lifetime
	return b
}

func (b *base) complete(obj *unstructured.Unstructured) Workload {
	root := fields.Map(obj.Object)
	if b.identity.Kind == ControllerRevisionKind {
		b.identity.Revision, b.identity.Hash = int(root.Count("revision")), obj.GetLabels()[appsv1.ControllerRevisionHashLabelKey]
	}
	read := kinds[b.identity.Kind].read
	if read == nil && !b.spec.RunsTemplate {
		return b
	}
	spec := root.Child("spec")
	replicas, isCounted := spec.Number("replicas")
	b.spec.Replicas, b.spec.IsIdle = int(replicas), isCounted && replicas == 0
	b.spec.IsEdited, b.spec.IsParked = obj.GetGeneration() > 1, root.Child("metadata")["ownerReferences"] != nil
	for key := range root.Child("metadata").Child("annotations") {
		// A tool that scales down for the night notes what to scale back to.
		b.spec.IsParked = b.spec.IsParked || strings.Contains(strings.ToLower(key), "replica")
		if strings.Contains(key, "reloader.stakater.com/") || strings.HasPrefix(key, "wave.pusher.com/") {
			b.spec.IsReloaded = true
		}
	}
	if read == nil {
		return b
	}
	if RunsPods(b) {
		b.spec.Applied, b.progress.Reported = wiring.LastChange(obj), wiring.LastWrite(obj, "status")
		b.spec.IsScaled = slices.ContainsFunc(root.Child("metadata").List("managedFields"), func(entry fields.Map) bool {
			return entry.Text("subresource") == "scale"
		})
	}
	return read(b, obj)
}

// readAvailability is for a kind that keeps some Pods running.
func (b *base) readAvailability(obj *unstructured.Unstructured, ready, wanted int64) {
	b.progress.ReadyPods, b.progress.IsDown = int32(ready), ready == 0 && wanted > 0
	_, status := fields.SpecAndStatus(obj.Object)
	switch rolledOut := b.progress.RolledOut; {
	case ready == 0:
	case wiring.LastWrite(obj, "scale").After(b.spec.Applied):
		b.progress.UpSince = cmp.Or(rolledOut, b.spec.Applied)
	case !rolledOut.IsZero():
		b.progress.UpSince = instant.Latest(rolledOut, status.Condition("Available").Time("lastTransitionTime"))
	}
}

// readUpdateStrategy is for a kind that has ControllerRevisions. outdated counts the Pods that are not of the newest.
func (b *base) readUpdateStrategy(obj *unstructured.Unstructured, outdated int64) {
	spec, status := fields.SpecAndStatus(obj.Object)
	strategy := spec.Child("updateStrategy")
	onDelete := strategy.Text("type") == "OnDelete"
	b.spec.StopsFirst, b.spec.KeepsOldPods = true, onDelete || strategy.Child("rollingUpdate").Count("partition") > 0
	b.spec.RevisionKind, b.spec.Label = ControllerRevisionKind, firstLabel(spec)
	if onDelete && status.Count("observedGeneration") == obj.GetGeneration() {
		b.progress.OutdatedPods = int32(outdated)
	}
}

func firstLabel(spec fields.Map) string {
	return append(wiring.LabelPairs(spec.Child("selector").Child("matchLabels").Strings()), "")[0]
}
