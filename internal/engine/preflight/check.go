package preflight

import (
	"cmp"
	"iter"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// Severity says what a finding means for the deployment.
type Severity string

// The severities, worst first.
const (
	Blocks    Severity = "Blocks"
	Warns     Severity = "Warning"
	Unchecked Severity = "Unchecked"
)

// Diagnostic is a finding as it is shown, or something that could not be checked. All its text is printable.
type Diagnostic struct {
	// Severity is `Blocks`, `Warning` or `Unchecked`.
	Severity Severity `json:"severity"`
	Reason   string   `json:"reason"`
	Message  string   `json:"message"`
	v1alpha1.ObjectRef
	// File and Line are not set if the finding is about no single object. There is no line for `-k` or a chart.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`

	object *Object
	// value is the word of the manifest to point to.
	value string
}

// Result is all that was found.
type Result struct {
	// Findings has the first maxFindings, worst first. Counts has the number of all, by severity.
	Findings []Diagnostic
	Counts   map[Severity]int
	// Undecided is whether the API server could not be asked about some object.
	Undecided bool
}

const maxFindings = 200

// Only returns the result of a preflight that has ended before any check.
func Only(d Diagnostic) Result {
	d.Message, d.File = printable(d.Message), printable(d.File)
	return Result{Findings: []Diagnostic{d}, Counts: map[Severity]int{d.Severity: 1}, Undecided: d.Severity == Unchecked}
}

// Unusable is the result of a preflight that an error has ended.
func Unusable(err error) Result {
	return Only(Diagnostic{Severity: Unchecked, Reason: v1alpha1.ReasonNoDryRun, Message: err.Error()})
}

// Cluster is what the manifests are laid over. Its Catalog and Finder are nil without a cluster.
type Cluster struct {
	Catalog *kinds.Catalog
	Finder  lookup.Finder
	Now     time.Time
	// BuiltIn has Kubernetes' own kinds, for a caller with no Catalog.
	BuiltIn iter.Seq[schema.GroupVersionKind]
}

type checker struct {
	Cluster
	Result
	manifests  *Manifests
	overlay    *overlay
	spellings  map[schema.GroupKind]string
	views      map[moment]*view
	admissions map[admissionScope]*admission
	// demands is by namespace. replaced has the workloads whose Pods will make way.
	demands  map[string][]demand
	replaced sets.Set[types.NamespacedName]
	// refused has the objects for which one refusal has been reported, and said the messages that addOnce has given.
	refused sets.Set[*Object]
	said    sets.Set[string]
	// unwritable has the kinds of which the user may have no dry run.
	unwritable sets.Set[string]
}

// Check needs the manifests to have been resolved, and given their dry runs. Its result is complete once no lookup is pending.
func (m *Manifests) Check(cluster Cluster) Result {
	c := &checker{
		Cluster: cluster, Result: Result{Counts: map[Severity]int{}}, manifests: m,
		overlay:   &overlay{cluster: cmp.Or[lookup.Finder](cluster.Finder, lookup.NoCluster{}), indexes: map[lookup.Scope]*lookup.Index{}},
		spellings: spellingsOf(cluster.BuiltIn), views: map[moment]*view{}, admissions: map[admissionScope]*admission{},
		demands: map[string][]demand{}, replaced: m.replacedWorkloads(),
		refused: sets.New[*Object](), said: sets.New[string](), unwritable: sets.New[string](),
	}
	// A user may be allowed to get a namespace, and not to list it.
	for name, namespace := range m.Namespaces {
		if namespace.Metadata.Name == name {
			c.overlay.index(lookup.Of(wiring.NamespaceKind), "", &metav1.PartialObjectMetadata{ObjectMeta: namespace.Metadata})
		}
	}
	for _, o := range m.Objects {
		c.overlay.add(o)
		if o.Key.GroupKind.String() == wiring.NamespaceKind {
			o.Facts.Wiring = wiring.NamespaceOf(o.metadata())
		}
	}
	for _, o := range m.Objects {
		c.checkKind(o)
		c.checkCreation(o)
		c.checkDryRun(o)
		c.checkWiring(o)
		c.checkWorkload(o)
		c.checkClaims(o)
		c.demandObject(o)
	}
	c.checkQuotas()
	c.noteOmissions()
	return c.result()
}

func (c *checker) envOf(finder lookup.Finder) check.Env {
	return check.Env{Finder: finder, Access: check.Wiring | check.Listings | check.SecretData, Clock: &instant.Clock{Now: c.Now}}
}

func (c *checker) add(o *Object, severity Severity, reason, value, message string) {
	if o != nil && check.IsSilenced(reason, o.IgnoreWarnings) {
		return
	}
	c.Counts[severity]++
	c.Findings = append(c.Findings, Diagnostic{Severity: severity, Reason: reason, Message: printable(message), object: o, value: value})
}

// refuse reports that an object or its Pods would be refused, and records that for the checks that follow.
func (c *checker) refuse(o *Object, severity Severity, value, message string) {
	c.refused.Insert(o)
	c.add(o, severity, v1alpha1.ReasonRefused, value, message)
}

// addOnce gives a message only for the first object that it applies to.
func (c *checker) addOnce(o *Object, severity Severity, reason, value, message string) {
	if !c.said.Has(message) {
		c.said.Insert(message)
		c.add(o, severity, reason, value, message)
	}
}

// skip says what could not be checked.
func (c *checker) skip(reason, what string) { c.addOnce(nil, Unchecked, reason, "", what) }

// checkWiring runs the checks that give a running application its warnings.
func (c *checker) checkWiring(o *Object) {
	dryRun := cmp.Or(o.DryRun, &DryRun{})
	// The server knows its exemptions and webhooks.
	hasAnswer := dryRun.Pod != nil || isRefusal(dryRun.PodErr)
	serverHasJudgedPod := hasAnswer && !c.admissionOf(o).changed.Has(wiring.NamespaceKind)
	v := c.viewFor(o)
	found, _ := v.application.Warnings(&o.Member, c.envOf(v))
	for _, f := range found {
		severity := Warns
		if check.Of(f.Reason).Rank >= check.RankCannotStart {
			severity = o.severityWithoutPods()
		}
		if f.Reason != check.ReasonPodSecurity || !serverHasJudgedPod {
			c.add(o, severity, f.Reason, f.Value, f.Message)
		}
	}
}

// noteOmissions says each kind of omission once.
func (c *checker) noteOmissions() {
	release := cmp.Or(c.manifests.Release, &Release{})
	if release.Offline != nil {
		c.skip(v1alpha1.ReasonNoDryRun, "what the chart looks up in the cluster, since "+release.Offline.Why)
	}
	if release.MayBeUpgrade {
		c.skip(v1alpha1.ReasonForbidden, "what an upgrade would do, since the release may not be read, and counts as a first install")
	}
	if len(c.unwritable) > 0 {
		unwritable := text.List(sets.List(c.unwritable), 10)
		c.skip(v1alpha1.ReasonNoDryRun, "what the API server would refuse, since you may not write these: "+unwritable)
	}
	for _, v := range c.views {
		if v.application.Incomplete() {
			c.skip(v1alpha1.ReasonOverLimit, "some of the selectors, ports and policies, since there are too many to compare")
		}
	}
	unread := sets.New[string]()
	for _, namespace := range c.manifests.Namespaces {
		unread.Insert(namespace.Unread...)
	}
	for _, kind := range c.overlay.forbidden {
		if _, served := cmp.Or(c.Catalog, &kinds.Catalog{}).Kind(kind); served {
			unread.Insert(kind.Kind)
		}
	}
	if len(unread) > 0 {
		c.skip(v1alpha1.ReasonForbidden, "whatever depends on these, which you may not list: "+text.List(sets.List(unread), 10))
	}
}

func (c *checker) result() Result {
	order := []Severity{Blocks, Warns, Unchecked}
	slices.SortStableFunc(c.Findings, func(a, b Diagnostic) int {
		return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
	})
	c.Findings = c.Findings[:min(len(c.Findings), maxFindings)]
	for i := range c.Findings {
		if f := &c.Findings[i]; f.object != nil {
			key, position := f.object.Key, f.object.position
			f.Group, f.Kind, f.Namespace, f.Name = printable(key.Group), key.Kind, printable(key.Namespace), printable(key.Name)
			f.File, f.Line = printable(position.File), position.LineOf(key.Name, f.value)
		}
	}
	return c.Result
}

func printable(s string) string { return text.Line(s, health.MaxMessage) }
