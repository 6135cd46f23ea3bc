package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// Release is one revision of a Helm release, cut down to names. It must not be changed.
type Release struct {
	Revision
	chart, description string
	// objects are those of its manifest, and hooks those that are running or have failed.
	objects, hooks Inventory
	hooksEnded     time.Time
	err            error
}

// HelmRef stands for a release among the members. No API serves it.
func HelmRef(namespace, name string) v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef{Group: "helm.sh", Kind: "Release", Namespace: namespace, Name: name}
}

// ReadRelease reads a whole Secret or ConfigMap.
func ReadRelease(obj *unstructured.Unstructured) *Release {
	r := &Release{Revision: RevisionOf(obj)}
	record, err := decode(obj)
	if r.err = err; err != nil {
		return r
	}
	r.Status, r.description = record.Info.Status, text.Line(record.Info.Description, health.MaxMessage)
	r.chart = text.Join("-", record.Chart.Metadata.Name, record.Chart.Metadata.Version)
	namespace := cmp.Or(record.Namespace, r.Namespace)
	r.err = eachObject(record.Manifest, namespace, func(o *document.Object) error {
		if o.Annotation("helm.sh/resource-policy") == "keep" {
			r.objects.Kept = append(r.objects.Kept, o.Ref())
		}
		return r.objects.Add(o)
	})
	for _, hook := range record.Hooks {
		if !slices.ContainsFunc(hook.Events, func(event string) bool { return event != "test" }) {
			continue
		}
		ended, _ := time.Parse(time.RFC3339, hook.LastRun.CompletedAt)
		r.hooksEnded = instant.Latest(r.hooksEnded, ended)
		if phase := hook.LastRun.Phase; r.Status != "deployed" && (phase == "Failed" || phase == "Running") {
			// One that cannot be read only costs us its cause.
			_ = eachObject(hook.Manifest, namespace, func(o *document.Object) error {
				r.hooks.Members = append(r.hooks.Members, o.Ref())
				return nil
			})
		}
	}
	return r
}

var earlyHook = regexp.MustCompile(`failed pre-(install|upgrade|rollback)|pre-(install|upgrade|rollback) hooks failed`)

// eachObject leaves out the objects with generateName, which nobody can look up.
func eachObject(manifest, namespace string, visit func(*document.Object) error) error {
	named := func(o *document.Object) error {
		if o.GetName() == "" && o.GetGenerateName() != "" {
			return nil
		}
		o.SetNamespace(cmp.Or(o.GetNamespace(), namespace))
		return visit(o)
	}
	for d, err := range new(document.Reader).Documents("", strings.NewReader(manifest)) {
		if err != nil || d.Each(named) != nil {
			return errors.New("its manifest cannot be read") // A parser's own error may quote a value.
		}
	}
	return nil
}

// NeedsLastDeployed reports whether a hook failed before anything was applied, so that the objects of an earlier revision still run.
func (r *Release) NeedsLastDeployed() bool {
	return r.Status == "failed" && earlyHook.MatchString(r.description)
}

// Inventory is that of a release whose newest revision this is. lastDeployed may be nil.
func (r *Release) Inventory(history History, lastDeployed *Release) *Inventory {
	applied := r
	if r.NeedsLastDeployed() {
		applied = cmp.Or(lastDeployed, &Release{})
	}
	inv := &Inventory{
		Source: HelmRef(r.Namespace, r.Release), Revision: text.Line(text.Join(", ", r.chart, fmt.Sprint("revision ", r.Number)), health.MaxMessage),
		State:   member.State{Verdict: r.verdict(), Exists: true, Particulars: member.Particulars{Changed: r.hooksEnded}},
		Members: slices.Concat(applied.objects.Members, r.hooks.Members), Ignored: applied.objects.Ignored, Kept: applied.objects.Kept,
		IfAbsent: maps.Clone(applied.objects.IfAbsent),
	}
	if r.Status == "deployed" {
		// Only Jobs with a TTL are in it so far.
		for job := range inv.IfAbsent {
			inv.ifAbsent(job, v1alpha1.Current, "", "")
		}
	}
	for _, hook := range r.hooks.Members {
		inv.ifAbsent(hook, v1alpha1.NotFound, v1alpha1.ReasonNotFound, "the hook does not exist, as when its delete policy has removed it")
	}
	if r.Status == "deployed" && strings.HasPrefix(r.description, "Rollback to") && len(history) > 1 && history[1].Status == "failed" {
		inv.State.WarningReason = v1alpha1.ReasonRolledBack
		inv.State.WarningMessage = fmt.Sprintf("revision %d failed, and what runs is a %s", history[1].Number, strings.ToLower(r.description))
	}
	if err := cmp.Or(r.err, applied.err); err != nil {
		inv.Refuse(v1alpha1.ReasonUnreadableInventory, fmt.Errorf("cannot read revision %d: %w", r.Number, err))
	} else {
		inv.refuseIfEmpty()
	}
	return inv
}

func (r *Release) verdict() health.Verdict {
	switch {
	case r.Status == "deployed":
		return health.New(v1alpha1.Current, "", "")
	case r.Status == "failed":
		return health.New(v1alpha1.Failed, v1alpha1.ReasonReleaseFailed, r.description)
	case strings.HasPrefix(r.Status, "pending-"):
		return health.New(v1alpha1.InProgress, v1alpha1.ReasonReleasePending, "Helm says "+r.Status+", which stays so if Helm was interrupted")
	case r.Status == "uninstalling":
		return health.New(v1alpha1.Terminating, v1alpha1.ReasonTerminating, "it is being uninstalled")
	case r.Status == "uninstalled":
		return health.New(v1alpha1.NotFound, v1alpha1.ReasonNotFound, "it has been uninstalled")
	default:
		return health.New(v1alpha1.Unknown, v1alpha1.ReasonUnreadableStatus, "Helm says "+cmp.Or(r.Status, "nothing of it"))
	}
}
