package faults

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/test/sandbox"
)

// In each case, the list that follows the gap has no trace of what the cached client did.
func TestReadsGoOnAfterAWatchHasMissedOurWrite(t *testing.T) {
	tests := map[string]struct {
		finalizers []string
		inTheGap   func(ctx context.Context, cached client.Client, known *corev1.ConfigMap) error
		left       int
	}{
		"finalized": {
			finalizers: []string{"example.com/hold"},
			inTheGap: func(ctx context.Context, cached client.Client, known *corev1.ConfigMap) error {
				return errors.Join(kube.Delete(ctx, cached, known), sb.Hub.Get(ctx, client.ObjectKeyFromObject(known), known),
					kube.Patch(ctx, sb.Hub, known, func() { known.Finalizers = nil }))
			},
		},
		"never-seen": {
			inTheGap: func(ctx context.Context, cached client.Client, known *corev1.ConfigMap) error {
				brief := configMap(known.Namespace, "brief")

				return errors.Join(cached.Create(ctx, brief), sb.Hub.Delete(ctx, brief))
			},
			left: 1,
		},
		"replaced": {
			inTheGap: func(ctx context.Context, cached client.Client, known *corev1.ConfigMap) error {
				return errors.Join(kube.Delete(ctx, cached, known), sb.Hub.Create(ctx, configMap(known.Namespace, known.Name)))
			},
			left: 1,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, namespace := t.Context(), "gap-"+name
			known := configMap(namespace, "known")
			known.Finalizers = test.finalizers
			sandbox.Must(t, errors.Join(sb.Hub.EnsureNamespace(ctx, namespace), sb.Hub.Create(ctx, known)))
			cached := newGappedClient(t, namespace)

			var found corev1.ConfigMapList

			listWithin := func(patience time.Duration) error {
				ctx, cancel := context.WithTimeout(ctx, patience)
				defer cancel()

				return cached.List(ctx, &found)
			}
			sandbox.Must(t, listWithin(time.Minute))

			marker := configMap(namespace, gapMarker)
			sandbox.Must(t, errors.Join(sb.Hub.Create(ctx, marker), test.inTheGap(ctx, cached, known)))

			if err := listWithin(2 * time.Second); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("a read in the gap did not wait for the write: %v", err)
			}

			sandbox.Must(t, sb.Hub.Delete(ctx, marker))
			sandbox.Must(t, listWithin(30*time.Second))

			if len(found.Items) != test.left {
				t.Errorf("found %d objects, want %d", len(found.Items), test.left)
			}
		})
	}
}

const gapMarker = "marker"

func newGappedClient(t *testing.T, namespace string) client.Client {
	t.Helper()

	informers, err := cache.New(sb.Hub.Config, cache.Options{
		DefaultNamespaces: map[string]cache.Config{namespace: {}},
		NewInformer:       newGappedInformer,
	})
	sandbox.Must(t, err)

	var running sync.WaitGroup
	running.Go(func() {
		if err := informers.Start(t.Context()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(running.Wait)

	if !informers.WaitForCacheSync(t.Context()) {
		t.Fatal("the cache did not start")
	}

	cached, err := client.New(sb.Hub.Config, client.Options{
		Cache: &client.CacheOptions{Reader: informers, EnableReadYourWritesConsistency: new(true)},
	})
	sandbox.Must(t, err)

	return cached
}

// newGappedInformer loses events for as long as the object gapMarker exists, and then has its watch expire.
func newGappedInformer(
	source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers,
) toolscache.SharedIndexInformer {
	server := toolscache.ToListerWatcherWithContext(source)
	gapped := func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		events, err := server.WatchWithContext(ctx, options)
		if err != nil {
			return nil, err
		}

		inGap := false

		return watch.Filter(events, func(event watch.Event) (watch.Event, bool) {
			if object, ok := event.Object.(client.Object); ok && object.GetName() == gapMarker {
				if event.Type == watch.Deleted {
					return watch.Event{Type: watch.Error, Object: &apierrors.NewResourceExpired("the gap").ErrStatus}, true
				}

				inGap = true
			}

			return event, !inGap
		}), nil
	}

	return kube.NewInformer(
		&toolscache.ListWatch{ListWithContextFunc: server.ListWithContext, WatchFuncWithContext: gapped}, kind, resync, indexers)
}

func configMap(namespace, name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}
