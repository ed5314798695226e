package kube

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
)

// pageSize bounds how many objects are in memory at their full size.
const pageSize = 100

// NewInformer returns an informer that keeps a read-your-writes client going after a broken watch, and that reads its
// first list page by page. An API server that cannot stream a list otherwise sends it in one piece, which takes more
// memory to decode than the cache ever will.
func NewInformer(
	source cache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers cache.Indexers,
) cache.SharedIndexInformer {
	server := cache.ToListerWatcherWithContext(source)
	informer := &pagingInformer{server: server}
	paged := &cache.ListWatch{ListWithContextFunc: informer.listPage, WatchFuncWithContext: server.WatchWithContext}
	informer.SharedIndexInformer = cache.NewSharedIndexInformer(paged, kind, resync, indexers)

	return &catchUpInformer{SharedIndexInformer: informer}
}

// pagingInformer transforms each page as it arrives. client-go holds all the pages before it transforms any.
type pagingInformer struct {
	cache.SharedIndexInformer

	server cache.ListerWatcherWithContext
	// transform must edit in place, and bear being applied twice.
	transform cache.TransformFunc
}

func (i *pagingInformer) SetTransform(transform cache.TransformFunc) error {
	i.transform = transform

	return i.SharedIndexInformer.SetTransform(transform)
}

func (i *pagingInformer) listPage(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	// At version 0, the API server ignores the limit.
	if options.ResourceVersion == "0" {
		options.ResourceVersion = ""
	}

	options.Limit = min(options.Limit, pageSize)

	page, err := i.server.ListWithContext(ctx, options)
	if err != nil || i.transform == nil {
		return page, err
	}

	return page, meta.EachListItem(page, func(object runtime.Object) error {
		_, err := i.transform(object)

		return err
	})
}
