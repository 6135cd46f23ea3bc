package resourcemap

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
)

func TestMapAgreesWithAPlainModel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var universe []identity.GKNN
	for i := range 12 {
		universe = append(universe, identity.GKNN{GroupKind: schema.GroupKind{Kind: fmt.Sprint("K", i%2)}, Namespace: fmt.Sprint("ns", i%3), Name: fmt.Sprint("n", i/6)})
	}
	var m Map
	model := map[types.NamespacedName][]identity.GKNN{}
	expect := func(what string, got []types.NamespacedName, matches func(identity.GKNN) bool) int {
		var want []types.NamespacedName
		for group, members := range model {
			if slices.ContainsFunc(members, matches) {
				want = append(want, group)
			}
		}
		if len(got) != len(want) || !sets.New(got...).HasAll(want...) {
			t.Fatalf("%s = %v, want %v", what, got, want)
		}
		return len(want)
	}

	for range 2000 {
		group := types.NamespacedName{Name: fmt.Sprint("g", random.IntN(4))}
		model[group] = model[group][:random.IntN(len(model[group])+1)]
		for range random.IntN(4) {
			model[group] = append(model[group], universe[random.IntN(len(universe))])
		}
		if random.IntN(2) == 0 {
			m.Set(group, model[group])
		} else {
			update(t, &m, group, model[group])
		}

		probe := universe[random.IntN(len(universe))]
		expect("Groups", m.Groups(probe), func(k identity.GKNN) bool { return k == probe })
		for _, namespace := range []string{"", probe.Namespace} {
			n := expect("GroupsOfKind", m.GroupsOfKind(probe.GroupKind, namespace), func(k identity.GKNN) bool {
				return k.GroupKind == probe.GroupKind && (namespace == "" || k.Namespace == namespace)
			})
			if m.HasKind(probe.GroupKind, namespace) != (n > 0) {
				t.Fatalf("HasKind disagrees with %d groups", n)
			}
		}
	}
	for group := range model {
		m.Set(group, nil)
	}
	if len(m.members)+len(m.buckets) > 0 {
		t.Errorf("left behind: %v %v", m.members, m.buckets)
	}
}

func update(t *testing.T, m *Map, group types.NamespacedName, members []identity.GKNN) {
	t.Helper()
	u := m.Update(group)
	defer u.End()
	for _, member := range members {
		u.Add(member)
		if !slices.Contains(m.Groups(member), group) {
			t.Fatalf("an event about %v would be missed before the update has ended", member)
		}
	}
}
