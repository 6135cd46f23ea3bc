package informer

import "k8s.io/client-go/tools/cache"

// OnChange is a handler for those who care only that something changed.
func OnChange(changed func()) cache.ResourceEventHandler {
	return cache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { changed() },
		UpdateFunc: func(any, any) { changed() },
		DeleteFunc: func(any) { changed() },
	}
}

// Last returns the object of a delete event, which may come in a tombstone.
func Last[T Object](obj any) T {
	if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
		obj = tombstone.Obj
	}
	return obj.(T)
}
