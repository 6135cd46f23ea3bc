package sources

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
)

func TestRevisionsStayInOrderAndLeaveNothingBehind(t *testing.T) {
	s, shop := newStorage(nil, scope{}), types.NamespacedName{Namespace: "ns", Name: "shop"}
	object := func(number int) string { return fmt.Sprint("sh.helm.release.v1.shop.v", number) }
	for _, number := range []int{9, 10, 2, 10} {
		s.replace(shop, object(number), &revision{Revision: inventory.Revision{Namespace: "ns", Release: "shop", Object: object(number), Number: number}})
	}
	s.replace(shop, "mine", &revision{Revision: inventory.Revision{Namespace: "ns", Release: "shop", Object: "mine", Number: 11}})
	var numbers []int
	for _, r := range s.get(shop).revisions {
		numbers = append(numbers, r.Number)
		s.replace(shop, r.Object, nil)
	}
	if !slices.Equal(numbers, []int{10, 9, 2}) || len(s.releases()) > 0 {
		t.Errorf("got %v, and then %v", numbers, s.releases())
	}
}

func TestOnlyAFreshWatchProvesThatASourceIsGone(t *testing.T) {
	interrupted := informer.State{Phase: informer.Ready, Interruption: errors.New("cut")}
	if doubt(interrupted, true) != nil || !errors.Is(doubt(interrupted, false), autogroup.ErrSyncing) || doubt(informer.State{Phase: informer.Ready}, false) != nil {
		t.Error("an interruption must cast doubt on an absence, and on nothing else")
	}
}
