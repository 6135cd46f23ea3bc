package informer

import (
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/watchdog"
)

// item carries a transformed object through a Reflector, which reads its metadata.
type item[T Object] struct {
	value           T
	resourceVersion string
	// late is set if value is a placeholder.
	late *lateValue[T]
}

func (it *item[T]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject may share the value: stored objects are never changed.
func (it *item[T]) DeepCopyObject() runtime.Object { return it }

func (it *item[T]) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: it.value.GetNamespace(), Name: it.value.GetName(), ResourceVersion: it.resourceVersion}
}

func keyOf(obj Object) types.NamespacedName {
	return types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// storeKey is smaller than a NamespacedName, which counts since up to half of a map's slots are empty.
type storeKey struct {
	namespace unique.Handle[string]
	name      string
}

func storeKeyOf(key types.NamespacedName) storeKey {
	return storeKey{unique.Make(key.Namespace), key.Name}
}

// storeWriter is the Reflector's view of an informer's store. Its methods accept only the items that Config.transform returns.
type storeWriter[T Object] struct {
	informer   *Informer[T]
	config     Config[T]
	onReplaced func()
}

func (w storeWriter[T]) Add(obj any) error { return w.write(obj, true) }

func (w storeWriter[T]) Update(obj any) error { return w.write(obj, true) }

func (w storeWriter[T]) Delete(obj any) error { return w.write(obj, false) }

func (w storeWriter[T]) write(obj any, exists bool) error {
	it, i := obj.(*item[T]), w.informer
	defer w.config.Watchdog.Track(watchdog.Task{Work: watchdog.Watch})()
	i.writing.Lock()
	defer i.writing.Unlock()
	if i.touched != nil {
		i.touched.Insert(keyOf(it.value))
	}
	if !exists {
		it = &item[T]{value: i.deletedValue(it)}
	}
	i.followLate(w.config, it)
	i.apply(w.config, it.value, exists)
	return nil
}

// apply stores or removes a value, and tells the handler. It needs the lock on writing.
func (i *Informer[T]) apply(config Config[T], value T, exists bool) {
	switch {
	case exists && config.keeps(value):
		i.put(config.Handler, value)
	case config.Keep == nil:
		i.remove(config.Handler, value)
	default:
		// The handler has not seen this version, and may never have seen the object.
		if stored, found, _ := i.Get(keyOf(value)); found {
			i.remove(config.Handler, stored)
		}
	}
}

func (i *Informer[T]) put(handler cache.ResourceEventHandler, value T) {
	i.mu.Lock()
	old := i.store[storeKeyOf(keyOf(value))]
	i.store[storeKeyOf(keyOf(value))] = &value
	i.mu.Unlock()
	notify(handler, old, value)
}

func (i *Informer[T]) remove(handler cache.ResourceEventHandler, value T) {
	i.mu.Lock()
	delete(i.store, storeKeyOf(keyOf(value)))
	i.mu.Unlock()
	handler.OnDelete(value)
}

// Replace swaps in a fresh listing and notifies the handler of the differences.
func (w storeWriter[T]) Replace(objs []any, _ string) error {
	fresh, i := make(map[storeKey]*T, len(objs)), w.informer
	for _, obj := range objs {
		// A copy of each value would be the peak of the process's memory.
		it := obj.(*item[T])
		fresh[storeKeyOf(keyOf(it.value))], it.resourceVersion = &it.value, ""
	}
	defer w.config.Watchdog.Track(watchdog.Task{Work: watchdog.Watch})()
	defer w.onReplaced()
	i.writing.Lock()
	defer i.writing.Unlock()
	i.mu.Lock()
	stale := i.store
	i.store, i.touched = fresh, nil
	i.mu.Unlock()
	i.dropLate()
	for _, obj := range objs {
		i.followLate(w.config, obj.(*item[T]))
	}
	if stale != nil || w.config.NotifyInitialList {
		w.notifyChanges(stale, fresh)
	}
	return nil
}

func (w storeWriter[T]) Resync() error { return nil }

func (w storeWriter[T]) notifyChanges(stale, fresh map[storeKey]*T) {
	for key, old := range stale {
		if _, kept := fresh[key]; !kept {
			name := cache.NewObjectName(key.namespace.Value(), key.name)
			w.config.Handler.OnDelete(cache.DeletedFinalStateUnknown{Key: name.String(), Obj: *old})
		}
	}
	for key, value := range fresh {
		notify(w.config.Handler, stale[key], *value)
	}
}

func notify[T Object](handler cache.ResourceEventHandler, old *T, value T) {
	if old != nil {
		handler.OnUpdate(*old, value)
	} else {
		handler.OnAdd(value, false)
	}
}
