package drpc

import (
	"context"
	"errors"
	"fmt"
	"slices"

	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
)

// act makes the plan's writes, and asks for what the next observation should include.
func (s *scope) act(ctx context.Context) {
	if s.next.NeedsS3VRG {
		s.s3VRGs.Ensure(ctx, s.Key(), s3VRGQuery{client.ObjectKey{Namespace: s.Namespace, Name: s.DRPC.Name}, s.profiles()})
	} else {
		s.s3VRGs.Forget(s.Key())
	}

	for _, step := range s.next.Steps {
		err := s.applyStep(ctx, step)
		s.recordError(err)

		// A VRG that has changed since it was read leaves the rest of the plan out of date too.
		if err != nil && (!step.BestEffort || step.VRG != nil && kube.IsStaleWrite(err)) {
			break
		}
	}

	if !slices.ContainsFunc(s.next.Steps, func(step plan.Step) bool { return step.Op == plan.RemoveFinalizers }) {
		s.syncViews(ctx)
	}
}

func (s *scope) applyStep(ctx context.Context, step plan.Step) error {
	err := s.write(ctx, step)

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

func (s *scope) write(ctx context.Context, step plan.Step) error {
	latch, slot := ocm.VRGWorks{Client: s.client}, s.Slots[step.Cluster]

	switch step.Op {
	case plan.PatchMetadata:
		return kube.Patch(ctx, s.client, s.DRPC, func() { s.DRPC.Labels, s.DRPC.Annotations = s.next.Labels, s.next.Annotations })
	case plan.PatchStatus:
		return s.report(ctx, s.next.Status)
	case plan.SetPlacementDecision:
		return s.Placer.Decide(ctx, s.client, step.Decision.Current, step.Decision.Retained)
	case plan.Create:
		return ignoreExists(latch.Create(ctx, slot, step.VRG))
	case plan.Ensure:
		return latch.Ensure(ctx, slot, step.VRG)
	case plan.Adopt:
		return latch.Adopt(ctx, slot, step.VRG)
	case plan.SetRole:
		return latch.SetRole(ctx, slot, step.VRG, step.FeedbackVolumes...)
	case plan.EndFeedback:
		return latch.EndFeedback(ctx, slot.Stored)
	case plan.Remove:
		return kube.Delete(ctx, s.client, slot.Stored.Work.DeepCopy())
	case plan.ReopenView:
		return s.deleteViews(ctx, s.Key(), func(v *view.ManagedClusterView) bool { return v.UID == s.Cluster(step.Cluster).ViewUID })
	case plan.DeliverAuxiliary:
		return s.deliverAuxiliary(ctx, step.Cluster, step.Auxiliary)
	case plan.Orphan, plan.RemoveAuxiliaryWork:
		return s.removeAuxiliaryWork(ctx, step)
	case plan.DeliverKey:
		return s.Courier.EnsureVolSyncKey(ctx, s.DRPC, s.Namespace, s.clusterNames())
	case plan.RemoveKey:
		return s.Courier.RemoveVolSyncKey(ctx, s.DRPC, s.Namespace, s.clusterNames())
	case plan.RemoveFinalizers:
		return s.removeFinalizers(ctx)
	default:
		return errors.New("the plan has a step that this reconciler does not know")
	}
}

// ignoreExists takes a work that exists for success, so that a deployment which failed at its placement can be retried.
func ignoreExists(err error) error {
	if _, exists := errors.AsType[*ocm.ExistsError](err); exists {
		return nil
	}

	return err
}

// deliverAuxiliary ships an object that stays on the cluster when its work goes.
func (s *scope) deliverAuxiliary(ctx context.Context, cluster string, object *plan.Auxiliary) error {
	name, stored, err := s.FindAuxiliaryWork(ctx, cluster, object.Ref())
	if err != nil {
		return err
	}

	work, err := ocm.NewWork(cluster, name, ocm.DRPCAnnotations(s.DRPC), object)
	if err != nil {
		return err
	}

	if object.Kind == plan.RecipeKind.Kind {
		work.Labels[wire.LabelRecipe] = object.Name
	}

	ocm.Orphan(work)
	_, err = ocm.WriteWork(ctx, s.client, stored, work)

	return err
}

func (s *scope) removeAuxiliaryWork(ctx context.Context, step plan.Step) error {
	work, err := kube.GetOrNil[workv1.ManifestWork](ctx, s.client, step.Cluster, step.AuxiliaryWork)
	if err != nil || work == nil {
		return err
	}

	// A work that Ramen's own hub left unmarked would bring no event when it is applied, or when it has gone.
	work, err = ocm.MarkWork(ctx, s.client, work, s.DRPC)

	switch {
	case err != nil:
		return err
	case step.Op == plan.Orphan:
		return ocm.OrphanWork(ctx, s.client, work)
	default:
		return kube.Delete(ctx, s.client, work)
	}
}
