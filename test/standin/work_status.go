package standin

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/standin/agents"
)

// statusReader is the half of the work agent that reads delivered objects back, for status feedback. Unless it is paced,
// it skips the works that have no feedback and ask for none.
type statusReader struct {
	*workAgent

	reads queue

	mu sync.Mutex
	// watched gives the work of each VRG that is watched.
	watched map[client.ObjectKey]client.ObjectKey
}

func startStatusReader(c *crew, a *workAgent) error {
	r := &statusReader{workAgent: a, watched: map[client.ObjectKey]client.ObjectKey{}}
	r.reads = c.loop("work status", r.read)

	return errors.Join(
		c.watch(a.site.hub, &workv1.ManifestWork{}, func(_, work client.Object) {
			if work.GetNamespace() == a.site.name && r.concerns(work.(*workv1.ManifestWork)) {
				r.reads.Add(client.ObjectKeyFromObject(work))
			}
		}),
		c.watchIfServed(a.site.managed, &ramen.VolumeReplicationGroup{}, func(_, vrg client.Object) {
			r.mu.Lock()
			defer r.mu.Unlock()

			if work, isWatched := r.watched[client.ObjectKeyFromObject(vrg)]; isWatched {
				r.reads.Add(work)
			}
		}))
}

func (r *statusReader) concerns(work *workv1.ManifestWork) bool {
	return r.site.paced || slices.ContainsFunc(work.Status.ResourceStatus.Manifests, func(m workv1.ManifestCondition) bool {
		return len(m.StatusFeedbacks.Values) > 0 || agents.FeedbackConfig(work, m.ResourceMeta) != nil
	})
}

func (r *statusReader) read(ctx context.Context, key client.ObjectKey) error {
	work := &workv1.ManifestWork{}
	if err := r.site.hub.cache.Get(ctx, key, work); err != nil || !r.concerns(work) || r.site.frozenWorks.hits(key, r.reads) {
		return client.IgnoreNotFound(err)
	}

	r.reads.AddAfter(key, agents.UntilStatusSync())

	var failed error

	err := r.report(ctx, work, func() {
		for i := range work.Status.ResourceStatus.Manifests {
			failed = errors.Join(failed, r.readManifest(ctx, work, &work.Status.ResourceStatus.Manifests[i]))
		}
	})

	return errors.Join(failed, client.IgnoreNotFound(err))
}

// readManifest leaves the old values standing if the object is gone.
func (r *statusReader) readManifest(ctx context.Context, work *workv1.ManifestWork, manifest *workv1.ManifestCondition) error {
	of := manifest.ResourceMeta
	live := object(schema.GroupVersionKind{Group: of.Group, Version: of.Version, Kind: of.Kind})
	config := agents.FeedbackConfig(work, of)

	// The watch comes first, or a change just after the read would be missed.
	if err := r.follow(ctx, work, of, config != nil && config.FeedbackScrapeType == workv1.FeedbackWatchType); err != nil {
		return err
	}

	err := r.managed.Get(ctx, client.ObjectKey{Namespace: of.Namespace, Name: of.Name}, live)
	if apierrors.IsNotFound(err) {
		meta.SetStatusCondition(&manifest.Conditions, outcome{}.available())
	}

	if err != nil {
		return client.IgnoreNotFound(err)
	}

	if r.site.withholds(live) {
		r.reads.AddAfter(client.ObjectKeyFromObject(work), withheldPoll)

		return nil
	}

	values, synced := agents.ReadFeedback(live.Object, config)
	manifest.StatusFeedbacks.Values = values
	meta.SetStatusCondition(&manifest.Conditions, outcome{exists: true}.available())
	meta.SetStatusCondition(&manifest.Conditions, synced)

	return nil
}

// follow starts or ends a watch. Without the permission, or with all its watches taken, the agent polls.
func (r *statusReader) follow(ctx context.Context, work *workv1.ManifestWork, of workv1.ManifestResourceMeta, wanted bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()

	key, workKey := client.ObjectKey{Namespace: of.Namespace, Name: of.Name}, client.ObjectKeyFromObject(work)

	if !wanted || deleting(work) {
		maps.DeleteFunc(r.watched, func(object, by client.ObjectKey) bool { return object == key && by == workKey })

		return nil
	}

	if _, isWatched := r.watched[key]; isWatched || len(r.watched) >= agents.MaxWatches {
		return nil
	}

	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "watch", Group: of.Group, Resource: of.Resource, Namespace: of.Namespace},
	}}

	err := r.managed.Create(ctx, review)
	if review.Status.Allowed {
		r.watched[key] = workKey
	}

	return err
}
