package kube

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
)

// NewInformer returns an informer that keeps a read-your-writes client going after a broken watch, and that reads its
// first list page by page. An API server that cannot stream a list otherwise sends it in one piece, which takes more
// memory to decode than the cache ever will.
func NewInformer(
	source cache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers cache.Indexers,
) cache.SharedIndexInformer {
	server := cache.ToListerWatcherWithContext(source)

	listPage := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		// At version 0, the API server ignores the limit.
		if options.ResourceVersion == "0" {
			options.ResourceVersion = ""
		}

		return server.ListWithContext(ctx, options)
	}

	paged := &cache.ListWatch{ListWithContextFunc: listPage, WatchFuncWithContext: server.WatchWithContext}

	return &catchUpInformer{SharedIndexInformer: cache.NewSharedIndexInformer(paged, kind, resync, indexers)}
}
