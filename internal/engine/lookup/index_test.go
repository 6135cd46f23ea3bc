package lookup

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func eventAbout(name string, uid types.UID, message string) *Object {
	return NewObject(Warnings, &corev1.Event{ObjectMeta: metav1.ObjectMeta{Name: name}, InvolvedObject: corev1.ObjectReference{UID: uid}, Message: message})
}

func TestIndexTellsOnlyWhatAChangeTouches(t *testing.T) {
	var index Index
	first, same, reworded, moved := eventAbout("e", "a", "x"), eventAbout("e", "a", "x"), eventAbout("e", "a", "y"), eventAbout("e", "b", "y")
	index.Replace(nil, eventAbout("bystander", "c", "x"))
	for i, step := range []struct {
		old, now *Object
		changed  []Key
		aboutA   []*Object
	}{
		{nil, first, []Key{ByOwner("a")}, []*Object{first}},
		{first, same, nil, []*Object{same}},
		{same, reworded, []Key{ByOwner("a")}, []*Object{reworded}},
		{reworded, moved, []Key{ByOwner("a"), ByOwner("b")}, nil},
		{moved, nil, []Key{ByOwner("b")}, nil},
	} {
		if changed := index.Replace(step.old, step.now); !slices.Equal(changed, step.changed) || !slices.Equal(index.Find(ByOwner("a")), step.aboutA) {
			t.Errorf("step %d: changed %v, and has %v", i, changed, index.Find(ByOwner("a")))
		}
	}
	if len(index.byKey) != 1 {
		t.Errorf("keys are left behind: %v", index.byKey)
	}
}

// BenchmarkUnrelatedEvent should take as long however many Events are stored.
func BenchmarkUnrelatedEvent(b *testing.B) {
	for _, stored := range []int{10, 6000} {
		b.Run(fmt.Sprint("stored=", stored), func(b *testing.B) {
			var index Index
			for i := range stored {
				index.Replace(nil, eventAbout(fmt.Sprint(i), types.UID(fmt.Sprint(i)), "x"))
			}
			for b.Loop() {
				related := eventAbout("new", "unrelated", "x")
				index.Replace(nil, related)
				index.Replace(related, nil)
			}
		})
	}
}
