package kube

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
)

const catchUpInterval = time.Second

// writeTracker is the handler with which controller-runtime's client holds reads back until the cache has its writes.
// Its type is not exported, so it is known by a method.
type writeTracker interface {
	cache.ResourceEventHandler
	SetMinimumRV(key types.NamespacedName, version int64)
}

// catchUpInformer tells write trackers the cache's resourceVersion every second. After a broken watch, the new list may
// have no trace of one of our writes, because its object has since been deleted or replaced. No event would then release
// the reads that wait for that write, and on a quiet hub they would wait for ever.
type catchUpInformer struct {
	cache.SharedIndexInformer

	mutex    sync.Mutex
	trackers []writeTracker
}

func (i *catchUpInformer) AddEventHandler(handler cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	tracker, ok := handler.(writeTracker)
	if !ok {
		return i.SharedIndexInformer.AddEventHandler(handler)
	}

	i.mutex.Lock()
	i.trackers = append(i.trackers, tracker)
	i.mutex.Unlock()

	return i.SharedIndexInformer.AddEventHandler(replacementAsDeletion{tracker})
}

func (i *catchUpInformer) RunWithContext(ctx context.Context) {
	go wait.UntilWithContext(ctx, i.announceVersion, catchUpInterval)

	i.SharedIndexInformer.RunWithContext(ctx)
}

// announceVersion takes the store's version, since the informer's own runs ahead of what can be read.
func (i *catchUpInformer) announceVersion(context.Context) {
	version := i.GetStore().LastStoreSyncResourceVersion()
	if version == "" {
		return
	}

	i.mutex.Lock()
	defer i.mutex.Unlock()

	for _, tracker := range i.trackers {
		tracker.OnUpdate(nil, &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ResourceVersion: version}})
	}
}

// replacementAsDeletion reports the deletion that a list hides in an update, when the name now has another object.
type replacementAsDeletion struct{ cache.ResourceEventHandler }

func (h replacementAsDeletion) OnUpdate(before, after any) {
	if uidOf(before) != uidOf(after) {
		h.OnDelete(before)
	}

	h.ResourceEventHandler.OnUpdate(before, after)
}

func uidOf(cached any) types.UID {
	if object, ok := cached.(metav1.Object); ok {
		return object.GetUID()
	}

	return ""
}
