package informer

import "k8s.io/client-go/tools/cache"

// OnReplace is a handler that gets the old and the new object. An object that does not exist is the zero value.
func OnReplace[T Object](replace func(old, now T)) cache.ResourceEventHandler {
	var none T
	return cache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { replace(none, obj.(T)) },
		UpdateFunc: func(old, obj any) { replace(old.(T), obj.(T)) },
		DeleteFunc: func(obj any) { replace(DeletedObject[T](obj), none) },
	}
}

// OnChange is a handler for callers that care only that something changed.
func OnChange(changed func()) cache.ResourceEventHandler {
	return OnReplace(func(_, _ Object) { changed() })
}

// DeletedObject returns the object of a delete event, which may come in a tombstone.
func DeletedObject[T Object](obj any) T {
	if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
		obj = tombstone.Obj
	}
	return obj.(T)
}
