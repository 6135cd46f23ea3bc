package preflight

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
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
	Severity Severity `json:"severity"`
	Reason   string   `json:"reason"`
	Message  string   `json:"message"`
	// ObjectRef, File and Line are zero if the diagnostic is about no single object.
	v1alpha1.ObjectRef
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

// Cluster is what the manifests are laid over. Its Catalog and Finder are nil without a cluster.
type Cluster struct {
	Catalog *kinds.Catalog
	Finder  lookup.Finder
	Now     time.Time
}

type checker struct {
	Cluster
	Result
	manifests   *Manifests
	overlay     *overlay
	application *check.Application
	env         check.Env
	// said has the messages that addOnce has given.
	said sets.Set[string]
}

// Check needs the manifests to have been resolved, and given their dry runs. Its result is complete once no lookup is pending.
func (m *Manifests) Check(cluster Cluster) Result {
	c := &checker{Cluster: cluster, Result: Result{Counts: map[Severity]int{}}, manifests: m, said: sets.New[string]()}
	c.overlay = &overlay{cluster: cmp.Or[lookup.Finder](cluster.Finder, lookup.NoCluster{}), indexes: map[lookup.Scope]*lookup.Index{}}
	c.env = check.Env{Finder: c.overlay, Access: check.Wiring | check.Listings | check.SecretData, Clock: &instant.Clock{Now: cluster.Now}}
	members := make([]member.Member, len(m.Objects))
	for i, o := range m.Objects {
		members[i] = o.Member
		c.overlay.add(o)
	}
	c.application = check.NewApplication(members)
	c.application.MayBeCreated, c.application.MayGetPods = m.creators.mayCreate, len(m.creators.owners) > 0
	if cluster.Catalog != nil {
		c.application.Serves = cluster.Catalog.Serves
	}
	for _, o := range m.Objects {
		c.checkKind(o)
		c.checkDryRun(o)
		c.checkWiring(o)
		c.checkWorkload(o)
		c.checkClaims(o)
	}
	c.noteForbidden()
	if c.application.Incomplete() {
		c.skip(v1alpha1.ReasonOverLimit, "some of the selectors, ports and policies, since there are too many to compare each with each")
	}
	return c.result()
}

func (c *checker) add(o *Object, severity Severity, reason, value, message string) {
	if o != nil && check.IsSilenced(reason, o.IgnoreWarnings) {
		return
	}
	c.Counts[severity]++
	c.Findings = append(c.Findings, Diagnostic{Severity: severity, Reason: reason, Message: printable(message), object: o, value: value})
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
	serverHasJudgedPod := hasAnswer && !c.manifests.hasNamespaceOf(o)
	found, _ := c.application.Warnings(&o.Member, c.env)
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

func (c *checker) checkKind(o *Object) {
	switch defined, isDefined := c.manifests.defined[o.Key.GroupKind]; {
	case isDefined && !slices.Contains(defined.versions, o.version):
		c.add(o, Blocks, v1alpha1.ReasonKindNotFound, "apiVersion",
			"its CRD has no version "+o.version+", only "+text.List(defined.versions, 3))
	case c.Catalog == nil || !o.Resource.Empty():
	case isDefined:
		c.skip(v1alpha1.ReasonKindNotFound, "the fields of each "+o.Key.Kind+", since its CRD is not installed yet")
	default:
		// A manifest must spell its kind exactly, which a group need not.
		resolved := c.Catalog.Resolve(o.Key.Ref(), o.Key.Namespace)
		if resolved.Reason == v1alpha1.ReasonAPIUnavailable {
			c.Undecided = true
			c.add(o, Unchecked, resolved.Reason, "apiVersion", resolved.Message)
		} else {
			message := strings.NewReplacer("set group to", "it is in the API group", "the reference", "the kind").Replace(resolved.Message)
			c.add(o, Blocks, v1alpha1.ReasonKindNotFound, "kind", cmp.Or(message, "its kind must be spelt "+resolved.Key.Kind))
		}
	}
}

func (c *checker) noteForbidden() {
	unread := sets.New[string]()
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
