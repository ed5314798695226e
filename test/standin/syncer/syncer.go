// Package syncer is a stand-in for the part of the vSphere CSI driver's syncer that writes snapshot usages.
//
// It keeps the habits that make the real one hard to work beside: it adds differences to whatever is recorded,
// patches without a resourceVersion, charges the StorageClass even after a volume has migrated, ignores deletions,
// and resets used when it finds no reserved.
package syncer

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/cns"
)

// Syncer writes the snapshot usages of one namespace.
type Syncer struct {
	client    client.WithWatch
	namespace string

	mu   sync.Mutex
	seen map[string]cns.VolumeInfo
	err  error
}

// Start follows the namespace's volumes until the context ends. The client's scheme must hold the CNS kinds.
func Start(ctx context.Context, c client.WithWatch, namespace string) (*Syncer, error) {
	var volumes cns.VolumeInfoList
	if err := c.List(ctx, &volumes); err != nil {
		return nil, fmt.Errorf("listing volumes: %w", err)
	}

	// The API server may end a watch at any time. The real syncer's informer goes on from the last version too.
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, volumes.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return c.Watch(ctx, &cns.VolumeInfoList{}, &client.ListOptions{Raw: &options})
		},
	})
	if err != nil {
		return nil, fmt.Errorf("watching volumes: %w", err)
	}

	s := &Syncer{client: c, namespace: namespace, seen: map[string]cns.VolumeInfo{}}
	for _, volume := range volumes.Items {
		s.seen[volume.Name] = volume
	}

	go func() {
		defer watcher.Stop()

		for event := range watcher.ResultChan() {
			if volume, ok := event.Object.(*cns.VolumeInfo); ok && volume.Spec.Namespace == namespace {
				s.observe(ctx, volume)
			}
		}
	}()

	return s, nil
}

// Handled reports whether the syncer has acted on this version of a volume, and the first error that it has met.
func (s *Syncer) Handled(volume *cns.VolumeInfo) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()

	return s.seen[volume.Name].ResourceVersion == volume.ResourceVersion, s.err
}

func (s *Syncer) observe(ctx context.Context, volume *cns.VolumeInfo) {
	s.mu.Lock()
	defer s.mu.Unlock()

	old, updated := s.seen[volume.Name]
	s.seen[volume.Name] = *volume

	delta := bytesOf(volume.Spec.SnapshotSize) - bytesOf(old.Spec.SnapshotSize)
	if !updated || !volume.Spec.ValidSnapshotSize || delta == 0 || s.err != nil {
		return
	}

	s.err = s.patch(ctx, volume.Spec.StorageClassName, func(recorded cns.QuotaUsage) map[string]any {
		if recorded.Used == "" {
			return map[string]any{"used": cns.QuantityOf(delta), "reserved": nil}
		}

		return map[string]any{"used": cns.QuantityOf(bytesOf(recorded.Used) + delta)}
	})
}

// Reserve does what the syncer does on first seeing a request for a snapshot of a volume of the given size.
func (s *Syncer) Reserve(ctx context.Context, storageClass string, bytes int64) error {
	return s.patch(ctx, storageClass, func(recorded cns.QuotaUsage) map[string]any {
		if recorded.Reserved == "" {
			return map[string]any{"used": "0", "reserved": cns.QuantityOf(bytes)}
		}

		return map[string]any{"reserved": cns.QuantityOf(bytesOf(recorded.Reserved) + bytes)}
	})
}

func (s *Syncer) patch(ctx context.Context, storageClass string, change func(cns.QuotaUsage) map[string]any) error {
	var usage cns.StoragePolicyUsage

	key := client.ObjectKey{Namespace: s.namespace, Name: storageClass + "-snapshot-usage"}
	if err := s.client.Get(ctx, key, &usage); err != nil {
		return err
	}

	patch, err := json.Marshal(map[string]any{"status": map[string]any{"quotaUsage": change(usage.Status.QuotaUsage)}})
	if err != nil {
		return err
	}

	return s.client.Status().Patch(ctx, &usage, client.RawPatch(types.MergePatchType, patch))
}

// bytesOf keeps the sign, since adding differences can take a total below zero.
func bytesOf(q cns.Quantity) int64 {
	parsed, err := resource.ParseQuantity(string(q))
	if err != nil {
		return 0
	}

	return parsed.Value()
}
