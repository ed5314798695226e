package drpc

import (
	"context"
	"errors"
	"fmt"

	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
)

func (p *scope) act(ctx context.Context, next *plan.Plan) error {
	for _, cluster := range next.EnsureNamespaces {
		p.ensureNamespaces(ctx, cluster, next.Primary)
	}

	keyGone := p.provideKey(ctx, next.Key)

	for _, step := range next.Steps {
		if step.Op == plan.RemoveFinalizers && !keyGone {
			break
		}

		err := p.applyStep(ctx, next, step)
		if p.recordError(err); err != nil && (!step.BestEffort || kube.IsStaleWrite(err)) {
			break
		}
	}

	p.recordError(p.viewPVCs(ctx, next.PVCViews))

	return p.reportErrors(ctx)
}

func (p *scope) applyStep(ctx context.Context, next *plan.Plan, step plan.Step) error {
	err := p.write(ctx, next, step)

	switch {
	case err != nil && step.Cluster != "":
		return fmt.Errorf("failed to %s on %s: %w", step.Op, step.Cluster, err)
	case err != nil:
		return fmt.Errorf("failed to %s: %w", step.Op, err)
	case step.Op == plan.SetPlacementDecision:
		log.FromContext(ctx).Info("Placed the workload", "cluster", step.Decision.Current, "retained", step.Decision.Retained)
	case step.VRG != nil:
		log.FromContext(ctx).Info("Wrote a VRG", "step", step.Op, "cluster", step.Cluster, "role", step.VRG.Spec.ReplicationState)
	}

	return nil
}

func (p *scope) write(ctx context.Context, next *plan.Plan, step plan.Step) error {
	latch, slot := ocm.VRGWorks{Client: p.client}, p.slots[step.Cluster]

	switch step.Op {
	case plan.PatchMetadata:
		return kube.Patch(ctx, p.client, p.drpc, func() { p.drpc.Labels, p.drpc.Annotations = next.Labels, next.Annotations })
	case plan.PatchStatus:
		return p.report(ctx, next.Status)
	case plan.SetPlacementDecision:
		return p.placer.Decide(ctx, p.client, step.Decision.Current, step.Decision.Retained)
	case plan.Create:
		return p.create(ctx, slot, step)
	case plan.Ensure:
		return latch.Ensure(ctx, slot, step.VRG)
	case plan.Adopt:
		return latch.Adopt(ctx, slot, step.VRG)
	case plan.SetRole:
		return latch.SetRole(ctx, slot, step.VRG)
	case plan.ReopenView:
		return p.deleteViews(ctx, p.key(), func(v *view.ManagedClusterView) bool { return v.UID == p.cluster(step.Cluster).ViewUID })
	case plan.Remove:
		return kube.Delete(ctx, p.client, slot.Stored.Work.DeepCopy())
	case plan.Orphan, plan.RemoveAuxiliaryWork:
		return p.removeCompanion(ctx, step)
	case plan.RemoveFinalizers:
		return p.release(ctx)
	default:
		return errors.New("the plan has a step that this reconciler does not know")
	}
}

// create takes a work that exists for success, so that a deployment which failed at its placement can be retried.
func (p *scope) create(ctx context.Context, slot *ocm.Slot, step plan.Step) error {
	err := ocm.VRGWorks{Client: p.client}.Create(ctx, slot, step.VRG)
	if _, exists := errors.AsType[*ocm.ExistsError](err); exists {
		return nil
	}

	return err
}

func (p *scope) removeCompanion(ctx context.Context, step plan.Step) error {
	work, err := kube.GetOrNil[workv1.ManifestWork](ctx, p.client, step.Cluster, step.AuxiliaryWork)

	switch {
	case err != nil || work == nil:
		return err
	case step.Op == plan.Orphan:
		return ocm.OrphanWork(ctx, p.client, work)
	default:
		return kube.Delete(ctx, p.client, work)
	}
}

// provideKey delivers or withdraws VolSync's key, and reports whether it is gone.
func (p *scope) provideKey(ctx context.Context, need plan.KeyNeed) bool {
	clusters := make([]string, len(p.seen.Clusters))
	for i, site := range p.seen.Clusters {
		clusters[i] = site.Name
	}

	switch need {
	case plan.KeyWanted:
		p.recordError(p.Courier.EnsureVolSyncKey(ctx, p.drpc, p.seen.Namespace, clusters))
	case plan.KeyUnwanted:
		gone, err := p.Courier.RemoveVolSyncKey(ctx, p.drpc, p.seen.Namespace, clusters)
		p.recordError(err)

		return gone
	case plan.KeyUndecided:
	}

	return false
}

// release deletes the views last: a DRPC that outlived them would open them again, and wait for new answers. A view
// that outlives its DRPC brings a reconcile of its own.
func (p *scope) release(ctx context.Context) error {
	if p.placer != nil {
		placement := p.placer.Object()

		err := kube.Patch(ctx, p.client, placement, func() { controllerutil.RemoveFinalizer(placement, wire.FinalizerDRPC) })
		if err != nil {
			return err
		}
	}

	err := kube.Patch(ctx, p.client, p.drpc, func() { controllerutil.RemoveFinalizer(p.drpc, wire.FinalizerDRPC) })
	if client.IgnoreNotFound(err) != nil {
		return err
	}

	return p.deleteViews(ctx, p.key(), everyView)
}
