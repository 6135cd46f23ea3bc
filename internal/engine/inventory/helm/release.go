package helm

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/manifests"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/redact"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// revision is the body of one revision of a release. It keeps only names, and is read-only.
type revision struct {
	release       v1alpha1.ObjectRef
	number        int
	status, chart string
	// failure is the redacted description of a failed revision.
	failure string
	// rollbackTo is the number of the revision that a rollback restores, unless the rollback has failed.
	rollbackTo string
	// appliedNothing is whether a hook failed so early that the objects of an earlier revision still run.
	appliedNothing bool
	// mayBeEmpty is whether the chart has hooks or CRDs, and so needs no other object.
	mayBeEmpty bool
	// managedFrom is the namespace of the HelmRelease that has deployed the release, if any. Flux labels each object of the manifest.
	managedFrom string
	// detailed is Tool.Detailed.
	detailed bool
	// objects lists the manifest, and hooks lists the hooks that are worth watching.
	objects, hooks inventory.Inventory
	// digests has a digest for each of objects.Members.
	digests []uint32
	// hooksDigest is that of the hooks' manifests, and inputs that of the chart and the values.
	hooksDigest, inputs uint32
	// started is when Helm began this revision, and lastActive when it last recorded a step.
	started, lastActive, hooksEnded time.Time
	err                             error
}

func readRevision(obj *unstructured.Unstructured, record *inventory.Record, detailed bool) *revision {
	r := &revision{release: record.Source, number: record.Sequence, status: record.Phase, detailed: detailed}
	r.err = withStoredRelease(obj, r.read)
	if r.err != nil {
		r.objects, r.digests = inventory.Inventory{}, nil // A part of the list is of no use.
	}
	return r
}

func (r *revision) read(stored *storedRelease) error {
	r.status = text.Line(stored.Info.Status, health.MaxReason)
	r.chart = text.Line(text.Join("-", stored.Chart.Metadata.Name, stored.Chart.Metadata.Version), health.MaxMessage)
	hasFailed := r.status == "failed"
	// A failed revision has been applied only in part, which needs no proof.
	needsProof := r.status == "deployed" || r.isPending()
	skim := &skimmer{namespace: cmp.Or(stored.Namespace, r.release.Namespace), withSecrets: hasFailed, withSpecs: r.detailed}
	policy := redact.Policy{Values: stored.values, Quotations: true, Names: []string{skim.namespace, r.release.Name}}
	err := skim.each(stored.Manifest, func(o *document.Object) error {
		r.managedFrom = cmp.Or(r.managedFrom, text.Line(o.Label(member.LabelHelmRelease), health.MaxReason))
		if o.Annotation(resourcePolicy) == "keep" {
			r.objects.Kept = append(r.objects.Kept, o.Ref())
		}
		if o.GetKind() == "Secret" {
			policy.Values = append(policy.Values, redact.DataOf(o.Object)...)
		}
		if r.detailed && needsProof {
			manifests.AddSpec(&r.objects, o)
		}
		err := manifests.Add(&r.objects, o)
		if len(r.digests) < len(r.objects.Members) {
			r.digests = append(r.digests, skim.digest())
		}
		return err
	})
	r.started, r.mayBeEmpty = stored.Info.LastDeployed.time(), stored.hasMoreThanManifest()
	r.inputs = crc32.ChecksumIEEE(fmt.Append(nil, stored.Chart, stored.Config))
	r.readHooks(stored.Hooks, skim)
	for _, hook := range stored.Hooks {
		r.hooksDigest = crc32.Update(r.hooksDigest, crc32.IEEETable, []byte(hook.Manifest))
	}
	if hasFailed {
		for _, ref := range slices.Concat(r.objects.Members, r.hooks.Members) {
			policy.Names = append(policy.Names, ref.Group, ref.Kind, ref.Namespace, ref.Name)
		}
		// The Secrets that were not read may hold anything.
		policy.FreeText = err != nil
		r.failure = policy.Apply(stored.Info.Description)
		r.appliedNothing = AppliedNothing(r.failure) || r.wasCancelledEarly(stored)
	} else if match := rollback.FindStringSubmatch(stored.Info.Description); match != nil {
		r.rollbackTo = strings.Clone(match[1])
	}
	return err
}

// Resolve implements inventory.Body.
func (r *revision) Resolve(history inventory.History, reader inventory.Reader) (*inventory.Inventory, error) {
	applied := r
	if r.appliedNothing {
		applied = &revision{}
		if at := indexOfPhase(history.Records[1:], "deployed"); at >= 0 {
			body, err := reader.BodyOf(history, at+1)
			if err != nil {
				return nil, err
			}
			applied = body.(*revision)
		}
	}
	return r.inventory(history.Records, applied), nil
}

// Consent implements inventory.Body.
func (r *revision) Consent() member.Consent { return member.Consent{DeployedFrom: r.managedFrom} }

// inventory returns the inventory of a release whose newest revision is r, and whose objects come from applied.
func (r *revision) inventory(history []*inventory.Record, applied *revision) *inventory.Inventory {
	inv := &inventory.Inventory{
		Source:   r.release,
		State:    member.State{Verdict: r.verdict(history), Exists: true, Unshared: member.Unshared{Changed: r.hooksEnded}},
		Revision: text.Line(text.Join(", ", r.chart, fmt.Sprint("revision ", r.number)), health.MaxMessage),
		Sequence: r.number, Rollback: r.rollbackTo != "",
		Applying: r.isPending(),

		Members: slices.Concat(applied.objects.Members, r.hooks.Members),
		Ignored: applied.objects.Ignored, Kept: applied.objects.Kept, IfAbsent: maps.Clone(applied.objects.IfAbsent),
		Specs: r.objects.Specs, Hooks: r.hooks.Hooks, HookRuns: r.hooks.HookRuns,
		UnattendedSince: instant.Latest(r.started, r.hooksEnded),
	}
	if r.detailed {
		inv.Applied.Revision = inventory.Revision{Digests: []string{fmt.Sprintf("%x %x", r.digests, r.hooksDigest)}}
	}
	if r.status == "deployed" {
		// At this point IfAbsent holds only Jobs with a TTL.
		for job := range inv.IfAbsent {
			inv.MayExpire(job)
		}
	}
	if inv.Applying {
		inv.ApplyingSince = r.started
	}
	inv.Warn(r.warning(history))
	if err := cmp.Or(r.err, applied.err); err != nil {
		reason := v1alpha1.ReasonUnreadableInventory
		if isTooLarge(err) {
			reason = v1alpha1.ReasonInventoryTooLarge
		}
		inv.MarkUnusable(reason, fmt.Errorf("cannot read revision %d: %w", r.number, err))
	} else if !r.mayBeEmpty {
		inv.RequireMembers()
	}
	return inv
}
