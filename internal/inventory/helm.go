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
	"k8s.io/apimachinery/pkg/runtime/schema"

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
	chart string
	// description holds no value.
	description string
	// appliedNothing is whether a hook failed so early that the objects of an earlier revision still run.
	appliedNothing bool
	// objects are those of its manifest, and hooks those that are running or have failed.
	objects, hooks Inventory
	hooksEnded     time.Time
	err            error
}

// HelmKind is the kind of a release among the members. No API serves it.
func HelmKind() schema.GroupKind { return schema.GroupKind{Group: "helm.sh", Kind: "Release"} }

// HelmRef stands for a release.
func HelmRef(namespace, name string) v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef{Group: HelmKind().Group, Kind: HelmKind().Kind, Namespace: namespace, Name: name}
}

// ReadRelease reads a whole Secret or ConfigMap.
func ReadRelease(obj *unstructured.Unstructured) *Release {
	r := &Release{Revision: RevisionOf(obj)}
	record, err := decode(obj)
	r.err = err
	if err != nil {
		return r
	}
	r.Status, r.chart = text.Line(record.Info.Status, health.MaxReason), text.Join("-", record.Chart.Metadata.Name, record.Chart.Metadata.Version)
	namespace := cmp.Or(record.Namespace, r.Namespace)
	var secrets []string
	r.err = eachObject(record.Manifest, namespace, func(o *document.Object) error {
		if o.Annotation("helm.sh/resource-policy") == "keep" {
			r.objects.Kept = append(r.objects.Kept, o.Ref())
		}
		secrets = append(secrets, secretValues(o)...)
		return r.objects.Add(o)
	})
	r.readHooks(record, namespace)
	r.description = rollback.FindString(record.Info.Description)
	if r.Status == "failed" {
		names := namesIn(slices.Concat(r.objects.Members, r.hooks.Members, []v1alpha1.ObjectRef{HelmRef(namespace, r.Release)})...)
		r.description = redact(record.Info.Description, names, append(secrets, record.values()...))
		r.appliedNothing = earlyHook.MatchString(record.Info.Description)
	}
	return r
}

func (r *Release) readHooks(record stored, namespace string) {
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
}

var (
	earlyHook = regexp.MustCompile(`failed pre-(install|upgrade|rollback)|pre-(install|upgrade|rollback) hooks failed`)
	rollback  = regexp.MustCompile(`^Rollback to \d{1,9}`)
)

// eachObject leaves out the objects with generateName, which nobody can look up.
func eachObject(manifest, namespace string, visit func(*document.Object) error) error {
	count := 0
	named := func(o *document.Object) error {
		count++
		if count > MaxMembers {
			return errTooMany
		}
		if o.GetName() == "" && o.GetGenerateName() != "" {
			return nil
		}
		o.SetNamespace(cmp.Or(o.GetNamespace(), namespace))
		return visit(o)
	}
	for d, err := range new(document.Reader).Documents("", strings.NewReader(manifest)) {
		if err == nil {
			err = d.Each(named)
		}
		if errors.Is(err, errTooMany) {
			return errTooMany
		} else if err != nil {
			return errors.New("its manifest cannot be read") // A parser's own error may quote a value.
		}
	}
	return nil
}

// inventory is that of a release whose newest revision this is, and of which applied is what runs.
func (r *Release) inventory(history History, applied *Release) *Inventory {
	inv := &Inventory{
		Source: HelmRef(r.Namespace, r.Release), Revision: text.Line(text.Join(", ", r.chart, fmt.Sprint("revision ", r.Number)), health.MaxMessage),
		State:   member.State{Verdict: r.verdict(), Exists: true, Particulars: member.Particulars{Changed: r.hooksEnded}},
		Members: slices.Concat(applied.objects.Members, r.hooks.Members), Ignored: applied.objects.Ignored, Kept: applied.objects.Kept,
		IfAbsent: maps.Clone(applied.objects.IfAbsent),
	}
	if r.Status == "deployed" {
		// Only Jobs with a TTL are in it so far.
		for job := range inv.IfAbsent {
			inv.WhenAbsent(job, v1alpha1.Current, "", "")
		}
	}
	for _, hook := range r.hooks.Members {
		inv.WhenAbsent(hook, v1alpha1.NotFound, v1alpha1.ReasonNotFound, "the hook does not exist, as when its delete policy has removed it")
	}
	if r.Status == "deployed" && r.description != "" && len(history) > 1 && history[1].Status == "failed" {
		inv.State.WarningReason = v1alpha1.ReasonRolledBack
		inv.State.WarningMessage = fmt.Sprintf("revision %d failed, and what runs is a %s", history[1].Number, strings.ToLower(r.description))
	}
	switch err := cmp.Or(r.err, applied.err); {
	case errors.Is(err, errTooMany) || errors.Is(err, errInflated):
		inv.Refuse(v1alpha1.ReasonInventoryTooLarge, fmt.Errorf("cannot read revision %d: %w", r.Number, err))
	case err != nil:
		inv.Refuse(v1alpha1.ReasonUnreadableInventory, fmt.Errorf("cannot read revision %d: %w", r.Number, err))
	default:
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
