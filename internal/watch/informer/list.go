package informer

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// listAll reduces each page before it asks for the next.
func (c Config[T]) listAll(ctx context.Context, source Source, into *metainternal.List) error {
	options := metav1.ListOptions{Limit: source.pageSize}
	for {
		page, err := c.listPage(ctx, source, options, into)
		if err != nil {
			return err
		}
		into.ResourceVersion, options.Continue = page.GetResourceVersion(), page.GetContinue()
		if options.Continue == "" {
			return nil
		}
	}
}

func (c Config[T]) listPage(
	ctx context.Context, source Source, options metav1.ListOptions, into *metainternal.List,
) (metav1.ListInterface, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	page, err := source.List(ctx, options)
	if err != nil {
		return nil, err
	}
	err = meta.EachListItem(page, func(obj runtime.Object) error {
		if c.skip != nil && c.skip(obj) {
			return nil
		}
		if it := c.transform(obj); c.keeps(it.value) {
			into.Items = append(into.Items, it)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return meta.ListAccessor(page)
}
