package standin

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// workAgent stands in for OCM's work agent: it applies the ManifestWorks of one cluster.
type workAgent struct {
	site         *Site
	hub, managed client.Client
	queue        queue
}

func startWorkAgent(c *crew, s *Site) error {
	toHub, toSelf := s.hub, s.managed
	if s.paced {
		toHub, toSelf = toHub.limited(), toSelf.limited()
	}

	hub, err := toHub.as(s.hubGroup()+":agent", s.hubGroup(), "system:open-cluster-management:managed-clusters")
	if err != nil {
		return err
	}

	managed, err := toSelf.as(WorkAgentUser)
	if err != nil {
		return err
	}

	a := &workAgent{site: s, hub: hub, managed: managed}
	a.queue = c.loop("work agent", a.reconcile)

	if err := startStatusReader(c, a); err != nil {
		return err
	}

	return c.watch(s.hub, &workv1.ManifestWork{}, func(old, work client.Object) {
		// A change of annotations alone applies nothing.
		if work.GetNamespace() == s.name && (specChanged(old, work) || !maps.Equal(old.GetLabels(), work.GetLabels())) {
			a.queue.Forget(client.ObjectKeyFromObject(work))
			a.queue.Add(client.ObjectKeyFromObject(work))
		}
	})
}

// resyncInterval is the time between repairs of drift. The tests that follow data wait for one, so theirs is short.
func (a *workAgent) resyncInterval() time.Duration {
	if a.site.data != nil {
		return time.Minute
	}

	return 5 * time.Minute
}

func (a *workAgent) reconcile(ctx context.Context, key client.ObjectKey) error {
	if a.site.frozenWorks.hits(key, a.queue) {
		return nil
	}

	work := &workv1.ManifestWork{}
	if err := a.hub.Get(ctx, key, work); err != nil {
		// The objects of a work that vanished stay: the real agent waits an hour for it to come back.
		return client.IgnoreNotFound(err)
	}

	if deleting(work) {
		return a.finalize(ctx, work)
	}

	if err := addFinalizer(ctx, a.hub, work, workv1.ManifestWorkFinalizer); err != nil {
		return err
	}

	a.queue.AddAfter(key, a.resyncInterval())

	outcomes := a.applyAll(ctx, work)

	errs := []error{a.prune(ctx, work, outcomes)}
	for _, o := range outcomes {
		errs = append(errs, o.err)
	}

	return errors.Join(append(errs, a.report(ctx, work, func() { describe(work, outcomes) }))...)
}

// prune records what the work has delivered, and removes what it no longer holds.
func (a *workAgent) prune(ctx context.Context, work *workv1.ManifestWork, outcomes []outcome) error {
	key := client.ObjectKeyFromObject(work)

	known := a.site.delivered.get(key)
	for _, o := range outcomes {
		if o.exists && !slices.Contains(known, o.delivery) {
			known = append(known, o.delivery)
		}
	}

	a.site.delivered.set(key, known)

	if slices.ContainsFunc(outcomes, func(o outcome) bool { return o.resource == "" }) {
		return nil // A manifest of unknown kind blocks pruning.
	}

	return a.withdraw(ctx, work, func(d delivery) bool {
		return !slices.ContainsFunc(outcomes, func(o outcome) bool { return o.identifier() == d.identifier() })
	})
}

// withdraw removes the chosen deliveries of a work, and fails until all of them are gone.
func (a *workAgent) withdraw(ctx context.Context, work *workv1.ManifestWork, chosen func(delivery) bool) error {
	key := client.ObjectKeyFromObject(work)

	var errs []error

	a.site.delivered.set(key, slices.DeleteFunc(a.site.delivered.get(key), func(d delivery) bool {
		if !chosen(d) {
			return false
		}

		err := a.remove(ctx, work, d)
		errs = append(errs, err)

		return err == nil
	}))

	return errors.Join(errs...)
}

// finalize does not look at deleteOption: orphaning counts only once an apply has taken the owner reference off.
func (a *workAgent) finalize(ctx context.Context, work *workv1.ManifestWork) error {
	if !controllerutil.ContainsFinalizer(work, workv1.ManifestWorkFinalizer) {
		return nil
	}

	err := a.report(ctx, work, func() {
		setConditions(&work.Status.Conditions, work.Generation,
			condition(workv1.WorkDeleting, true, "WorkDeleting", "ManifestWork is being deleted"))
	})
	if err != nil {
		return err
	}

	if err := a.withdraw(ctx, work, func(delivery) bool { return true }); err != nil {
		return err
	}

	return removeFinalizer(ctx, a.hub, work, workv1.ManifestWorkFinalizer)
}

func (a *workAgent) report(ctx context.Context, work *workv1.ManifestWork, change func()) error {
	before := work.DeepCopy()

	change()

	if equality.Semantic.DeepEqual(before.Status, work.Status) {
		return nil
	}

	return a.hub.Status().Patch(ctx, work, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

func describe(work *workv1.ManifestWork, outcomes []outcome) {
	applied := condition(workv1.WorkApplied, true, "AppliedManifestWorkComplete", "Apply manifest work complete")
	available := condition(workv1.WorkAvailable, true, "ResourcesAvailable", "All resources are available")
	previous := work.Status.ResourceStatus.Manifests

	manifests := make([]workv1.ManifestCondition, len(outcomes))
	for i, o := range outcomes {
		m := &manifests[i]

		m.ResourceMeta = workv1.ManifestResourceMeta{
			Ordinal: int32(i), Group: o.gvk.Group, Version: o.gvk.Version, Kind: o.gvk.Kind,
			Resource: o.resource, Namespace: o.key.Namespace, Name: o.key.Name,
		}
		if i < len(previous) && previous[i].ResourceMeta == m.ResourceMeta {
			m.Conditions, m.StatusFeedbacks = previous[i].Conditions, previous[i].StatusFeedbacks
		}

		setConditions(&m.Conditions, work.Generation, o.applied())
		meta.SetStatusCondition(&m.Conditions, o.available())

		if o.err != nil {
			applied = condition(workv1.WorkApplied, false, "AppliedManifestWorkFailed", "Failed to apply manifest work")
		}

		if !o.exists {
			available = condition(workv1.WorkAvailable, false, "ResourcesNotAvailable", "Some resources are not available")
		}
	}

	work.Status.ResourceStatus.Manifests = manifests
	setConditions(&work.Status.Conditions, work.Generation, applied, available)
}
