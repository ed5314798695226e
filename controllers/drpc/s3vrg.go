package drpc

import (
	"context"
	"errors"
	"sync"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/internal/objectstore"
	"github.com/drlatch/drlatch/internal/plan"
)

const (
	copyReaders = 32
	copyTimeout = 10 * time.Second
	// copyGrace is how long the other stores get once one has the VRG. The dead site's own store never answers.
	copyGrace = time.Second
	// copyLifetime is how long an answer stands before a DRPC that still needs it has the stores asked again.
	copyLifetime = 30 * time.Second
)

// s3VRGReader reads the VRGs that primaries keep in S3, away from the reconcile workers, which a dead store would
// otherwise hold up one by one. It is a source of the controller: each answer brings a reconcile.
type s3VRGReader struct {
	stores objectstore.Opener
	wanted workqueue.TypedInterface[client.ObjectKey]

	mutex   sync.Mutex
	entries map[client.ObjectKey]*copyEntry
}

type copyEntry struct {
	namespace string
	profiles  []string
	copy      plan.S3VRG
	// expires is zero while the stores are being asked.
	expires time.Time
}

func newCopyReader(stores objectstore.Opener) *s3VRGReader {
	return &s3VRGReader{stores: stores, wanted: workqueue.NewTyped[client.ObjectKey](), entries: map[client.ObjectKey]*copyEntry{}}
}

// result returns the last answer for a DRPC.
func (r *s3VRGReader) result(drpc client.ObjectKey) plan.S3VRG {
	r.mutex.Lock()
	defer r.mutex.Unlock()

	if entry := r.entries[drpc]; entry != nil {
		return entry.copy
	}

	return plan.S3VRG{}
}

// request has the stores asked, unless they are being asked or have just answered.
func (r *s3VRGReader) request(drpc client.ObjectKey, namespace string, profiles []string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()

	next := &copyEntry{namespace: namespace, profiles: profiles}

	if entry := r.entries[drpc]; entry != nil {
		if entry.expires.IsZero() || time.Now().Before(entry.expires) {
			return
		}

		next.copy = entry.copy
	}

	r.entries[drpc] = next
	r.wanted.Add(drpc)
}

// forget drops an answer that is no longer needed, so that a later action never goes by it.
func (r *s3VRGReader) forget(drpc client.ObjectKey) {
	r.mutex.Lock()
	defer r.mutex.Unlock()

	delete(r.entries, drpc)
}

// Start implements source.Source.
func (r *s3VRGReader) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	context.AfterFunc(ctx, r.wanted.ShutDown)

	for range copyReaders {
		go func() {
			for drpc, stopped := r.wanted.Get(); !stopped; drpc, stopped = r.wanted.Get() {
				r.answer(ctx, drpc)
				r.wanted.Done(drpc)
				enqueue(queue, drpc, urgent)
			}
		}()
	}

	return nil
}

func (r *s3VRGReader) answer(ctx context.Context, drpc client.ObjectKey) {
	r.mutex.Lock()
	entry := r.entries[drpc]
	r.mutex.Unlock()

	if entry == nil {
		return
	}

	latest := r.readLatest(ctx, entry.profiles, client.ObjectKey{Namespace: entry.namespace, Name: drpc.Name})

	r.mutex.Lock()
	defer r.mutex.Unlock()

	entry.copy, entry.expires = latest, time.Now().Add(copyLifetime)
}

func (r *s3VRGReader) readLatest(ctx context.Context, profiles []string, vrg client.ObjectKey) plan.S3VRG {
	ctx, cancel := context.WithTimeout(ctx, copyTimeout)
	defer cancel()

	answers := make(chan plan.S3VRG, len(profiles))
	for _, profile := range profiles {
		go func() { answers <- r.read(ctx, profile, vrg) }()
	}

	latest := plan.S3VRG{Read: true}
	if len(profiles) == 0 {
		latest.Presence = view.Absent
	}

	for range profiles {
		switch answer := <-answers; {
		case answer.VRG != nil && latest.VRG == nil:
			latest = answer

			time.AfterFunc(copyGrace, cancel)
		case answer.VRG != nil && latest.VRG.Status.LastUpdateTime.Before(&answer.VRG.Status.LastUpdateTime),
			latest.Presence == view.Unknown:
			latest = answer
		}
	}

	return latest
}

func (r *s3VRGReader) read(ctx context.Context, profile string, key client.ObjectKey) plan.S3VRG {
	var vrg *ramen.VolumeReplicationGroup

	store, err := r.stores.Open(ctx, profile)
	if err == nil {
		defer store.Close()

		vrg, err = store.ReadVRG(ctx, key.Namespace, key.Name)
	}

	switch {
	case err == nil && vrg.Spec.ReplicationState == ramen.Primary:
		return plan.S3VRG{Read: true, Presence: view.Present, VRG: vrg}
	case err == nil || errors.Is(err, objectstore.ErrNotFound):
		return plan.S3VRG{Read: true, Presence: view.Absent}
	default:
		log.FromContext(ctx).Info("Could not read a VRG's copy", "vrg", key, "profile", profile, "cause", err.Error())

		return plan.S3VRG{Read: true}
	}
}
