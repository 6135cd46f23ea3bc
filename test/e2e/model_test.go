package e2e

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

var (
	soak = flag.Duration("soak", 0, "run TestModel for this long, in place of a few batches")
	seed = flag.Uint64("seed", 0, "seed of TestModel; by default fixed, or random with -soak")
)

const (
	modelGroups  = 5
	modelNames   = 3
	modelBatches = 6
)

// model does random things to a few members, groups and kinds, and to the operator.
type model struct {
	*world
	random *rand.Rand
	// places are the namespaces of members and groups. The world's own is the first, and has every Widget.
	places []string
	// link is the proxy of all the operators: one, or with sharded some shards.
	link      *proxy
	operators []*operator
	sharded   bool
	crd       *unstructured.Unstructured
	// rule, while it exists, fails every Widget.
	rule *unstructured.Unstructured
}

func TestModel(t *testing.T) { runModel(t, false) }

func TestModelWithShards(t *testing.T) { runModel(t, true) }

func runModel(t *testing.T, sharded bool) {
	chosen := cmp.Or(*seed, 1)
	if *soak > 0 && *seed == 0 {
		chosen = rand.Uint64()
	}
	t.Logf("seed %d; repeat with `make soak SEED=%[1]d`", chosen)
	m := &model{world: newWorld(t), random: rand.New(rand.NewPCG(chosen, 0)), sharded: sharded}
	m.places, m.link = []string{m.ns, m.namespace(), m.namespace()}, m.operatorProxy()
	m.succeed("kubectl annotate namespace " + strings.Join(m.places, " ") + " rgstatus.dev/allow-groups-from=" + strings.Join(m.places, ","))
	m.resize(1)
	m.removeJobByTTL()

	batch := 0
	for end := time.Now().Add(*soak); batch < modelBatches || time.Now().Before(end); batch++ {
		for range 12 {
			m.step()
		}
		m.eventually(patience, m.disagreement)
		if m.sharded {
			// From one to three, to two, and back to one.
			m.withoutFlash(func() { m.resize(3 - batch%3) })
		}
		m.meetFault(batch)
		m.eventually(patience, m.disagreement)
	}
	t.Logf("%d batches agreed with the oracle", batch)
}

func pick[T any](m *model, choices ...T) T { return choices[m.random.IntN(len(choices))] }

func (m *model) name(prefix string, n int) string { return fmt.Sprint(prefix, m.random.IntN(n)) }

func (m *model) anyMember() string {
	if kind := pick(m, "ConfigMap", "Deployment", "Widget"); kind != "Widget" {
		return kind + "/" + m.name("m", modelNames) + "@" + pick(m, m.places...)
	}
	return "Widget/" + m.name("m", modelNames) + "@" + m.ns
}

// anyGroup returns a name and its namespace, which goes with the name so that groups meet.
func (m *model) anyGroup() (name, namespace string) {
	i := m.random.IntN(modelGroups)
	return fmt.Sprint("g", i), m.places[i%len(m.places)]
}

func (m *model) anyGroupAs(kind string) string {
	name, namespace := m.anyGroup()
	return kind + "/" + name + "@" + namespace
}

func (m *model) step() {
	switch name, there, roll := m.name("m", modelNames), m.in(pick(m, m.places...)), m.random.IntN(20); {
	case roll < 2:
		there.configMap(name)
	case roll < 6:
		there.deployment(name, pick(m, localcluster.Available(1, 1), localcluster.Available(1, 1), localcluster.Unavailable(1), localcluster.DeadlineExceeded(1)))
	case roll < 9:
		if m.crd == nil {
			m.crd = m.world.crd("Widget", "v1", "Namespaced", "")
		}
		m.widget("v1", name, pick(m, readyStatus, readyStatus, `{conditions: [{type: Stalled, status: "True"}]}`))
	case roll < 11:
		m.remove(pick(m, m.anyMember(), m.anyMember(), m.anyGroupAs("ResourceGroup")))
	case roll < 16:
		m.writeGroup()
	case roll < 17 && m.crd != nil:
		m.deleteAndWait(m.crd)
		m.crd = nil
	case roll < 18:
		m.toggleRule()
	case roll < 19:
		m.link.cut(pick(m, "", "/deployments", "/configmaps", "/resourcegroups"))
	default:
		m.restart()
	}
}

func (m *model) restart() {
	count := len(m.operators)
	m.resize(0)
	m.resize(count)
}

// resize stops or starts operators. Each has a limit of its own, so that the scope of its watches changes as groups do.
func (m *model) resize(count int) {
	for _, op := range m.operators[min(count, len(m.operators)):] {
		// A shard that is killed holds its lease for a quarter of a minute.
		if signal := pick(m, syscall.SIGKILL, syscall.SIGTERM); m.sharded && *soak == 0 {
			op.Stop(syscall.SIGTERM)
		} else {
			op.Stop(signal)
		}
	}
	m.operators = m.operators[:min(count, len(m.operators))]
	for i := len(m.operators); i < count; i++ {
		flags := []string{"--max-scoped-namespaces=" + pick(m, "1", "2", "100")}
		if m.sharded {
			flags = append(flags, fmt.Sprint("--shard=", i), "--leader-election-namespace=resourcegroup-system")
		}
		m.operators = append(m.operators, m.operatorBehind(m.link, flags...))
	}
	// A shard cannot take over groups that it is kept from listing, so the next fault must wait until they agree.
	for _, op := range m.operators {
		m.eventually(patience, func() string {
			shares := strings.Split(op.Log(), `"shards":`)
			return unless(!m.sharded || strings.HasPrefix(shares[len(shares)-1], "[0,1,2"[:2*count]+"]"), "the shards are not yet %d", count)
		})
	}
}

func (m *model) toggleRule() {
	if m.rule == nil {
		m.rule = m.world.rule("model", `group: $NS.test, failed: "true", current: "false"`)
	} else {
		m.delete(m.rule)
		m.rule = nil
	}
}

func (m *model) writeGroup() {
	var members []string
	for range m.random.IntN(3) {
		members = append(members, m.anyMember())
	}
	for range m.random.IntN(4) / 2 {
		members = append(members, m.anyGroupAs(pick(m, "Group", "ResourceGroup")))
	}
	name, namespace := m.anyGroup()
	group := m.draft(name, members...)
	group.Namespace = namespace
	if m.random.IntN(4) == 0 {
		group.Labels[v1alpha1.LabelInventoryID] = "model"
	}
	group.APIVersion, group.Kind = v1alpha1.GroupVersion.String(), v1alpha1.Kind
	encoded, err := json.Marshal(group)
	m.must(err)
	m.in(namespace).apply("%s", encoded)
}

func (m *model) object(ref v1alpha1.ObjectRef) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(schema.GroupVersionKind{Group: ref.Group, Version: "v1", Kind: ref.Kind})
	if ref.Kind == v1alpha1.Kind {
		obj.SetAPIVersion(v1alpha1.GroupVersion.String())
	}
	obj.SetNamespace(cmp.Or(ref.Namespace, m.ns))
	obj.SetName(ref.Name)
	return obj
}

func isAbsent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

func (m *model) remove(short string) {
	if err := m.cluster.Client.Delete(m.Context(), m.object(m.ref(short))); !isAbsent(err) {
		m.must(err)
	}
}

func (m *model) groups() []v1alpha1.ResourceGroup {
	var list v1alpha1.ResourceGroupList
	m.must(m.cluster.Client.List(m.Context(), &list, client.MatchingLabels{"test": m.label}))
	return list.Items
}

// disagreement compares each group with what follows from fresh GETs and plain kstatus.
func (m *model) disagreement() string {
	o := oracle{model: m, groups: map[string]*v1alpha1.ResourceGroup{}}
	for _, group := range m.groups() {
		o.groups[group.Name] = &group
	}
	for name, group := range o.groups {
		var got []v1alpha1.Status
		for _, entry := range group.Status.Entries() {
			got = append(got, entry.Status)
		}
		want, overall := o.judge(name)
		is := func(condition string) bool {
			return v1alpha1.FindCondition(group.Status.Conditions, condition).IsTrue()
		}
		if !slices.Equal(got, want) || group.Status.ObservedGeneration != group.Generation ||
			is("Ready") != (overall == v1alpha1.Current) || is("Stalled") != (overall == v1alpha1.Failed) || is("Reconciling") != (overall == v1alpha1.InProgress) {
			return fmt.Sprintf("%s should be %s %v, and is:\n%s", name, overall, want, render(group))
		}
	}
	return ""
}

type oracle struct {
	*model
	groups map[string]*v1alpha1.ResourceGroup
}

func (o oracle) judge(name string) (entries []v1alpha1.Status, overall v1alpha1.Status) {
	overall = v1alpha1.Current
	for i, ref := range o.groups[name].Spec.Refs() {
		status := o.member(name, ref)
		if status == v1alpha1.Failed && o.isExcused(name, i) {
			status = v1alpha1.InProgress
		}
		entries = append(entries, status)
		if status == v1alpha1.Failed {
			overall = v1alpha1.Failed
		} else if status != v1alpha1.Current && overall == v1alpha1.Current {
			overall = v1alpha1.InProgress
		}
	}
	return entries, overall
}

// isExcused reports whether the i'th member is a Widget whose error may only be a wait for a subgroup. A subgroup delays a failure and
// does not end one, so that depends on which came first, and only the entry knows.
func (o oracle) isExcused(name string, i int) bool {
	entries := o.groups[name].Status.Entries()
	if o.rule != nil || i >= len(entries) || entries[i].Kind != "Widget" || entries[i].Status != v1alpha1.InProgress {
		return false
	}
	return slices.ContainsFunc(o.groups[name].Spec.Refs(), func(ref v1alpha1.ObjectRef) bool {
		return ref.Kind == v1alpha1.Kind && o.member(name, ref) == v1alpha1.InProgress
	})
}

func (o oracle) member(owner string, ref v1alpha1.ObjectRef) v1alpha1.Status {
	if ref.Kind == v1alpha1.Kind && o.groups[ref.Name] != nil {
		if o.reaches(ref.Name, owner, modelGroups) {
			return v1alpha1.Failed
		}
		_, overall := o.judge(ref.Name)
		return overall
	}
	if ref.Kind == "Job" {
		return v1alpha1.Current // The only one has completed, and its TTL has removed it.
	}
	obj := o.object(ref)
	err := o.cluster.Client.Get(o.Context(), client.ObjectKeyFromObject(obj), obj)
	if isAbsent(err) {
		return v1alpha1.NotFound
	}
	o.must(err)
	if ref.Kind == "Widget" && o.rule != nil {
		return v1alpha1.Failed
	}
	result, err := kstatus.Compute(obj)
	o.must(err)
	return v1alpha1.Status(result.Status)
}

func (o oracle) reaches(from, to string, steps int) bool {
	return from == to || steps > 0 && o.groups[from] != nil && slices.ContainsFunc(o.groups[from].Spec.Refs(), func(ref v1alpha1.ObjectRef) bool {
		return ref.Kind == v1alpha1.Kind && o.reaches(ref.Name, to, steps-1)
	})
}
