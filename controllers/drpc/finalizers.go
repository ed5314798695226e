package drpc

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
)

// ensureFinalizers ties the DRPC and its placement together: deleting either disables DR, and both wait until it is done.
func (s *scope) ensureFinalizers(ctx context.Context) error {
	if kube.Deleting(s.DRPC) || s.Placer == nil {
		return nil
	}

	placement := s.Placer.Object()

	kind, err := s.client.GroupVersionKindFor(placement)
	if err != nil {
		return err
	}

	asked := s.DRPC.Annotations[wire.AnnotationAppNamespace]

	err = kube.Patch(ctx, s.client, s.DRPC, func() {
		controllerutil.AddFinalizer(s.DRPC, wire.FinalizerDRPC)
		s.DRPC.Labels = labels.Merge(labels.Set{wire.LabelBackup: wire.LabelBackupValue}, s.DRPC.Labels)
		metav1.SetMetaDataAnnotation(&s.DRPC.ObjectMeta, wire.AnnotationAppNamespace, s.Namespace)
		s.DRPC.OwnerReferences = plan.Owners(s.DRPC.OwnerReferences, metav1.OwnerReference{
			APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Name: placement.GetName(), UID: placement.GetUID(),
		})
	})
	if err != nil {
		return fmt.Errorf("adding the finalizer: %w", err)
	}

	if asked != "" && asked != s.Namespace {
		s.warn(wire.ReasonNamespaceLatched, fmt.Sprintf("The annotation %s was set back from %q to %q, where the VRGs are. "+
			"To protect another namespace, create another DRPC", wire.AnnotationAppNamespace, asked, s.Namespace))
	}

	// The label must not hold up a failover, so a failure is only reported.
	s.recordError(s.Placer.KeepOutOfBackups(ctx, s.client))

	err = kube.Patch(ctx, s.client, placement, func() {
		controllerutil.AddFinalizer(placement, wire.FinalizerDRPC)
		placement.SetAnnotations(labels.Merge(placement.GetAnnotations(), ocm.DRPCAnnotations(s.DRPC)))
	})
	if err != nil {
		return fmt.Errorf("adding the finalizer to %s %s: %w", kind.Kind, placement.GetName(), err)
	}

	return nil
}

// followPlacement deletes the DRPC of a placement that is being deleted.
func (s *scope) followPlacement(ctx context.Context) error {
	if err := kube.Delete(ctx, s.client, s.DRPC); err != nil {
		return err
	}

	s.events.Eventf(s.Placer.Object(), s.DRPC, corev1.EventTypeWarning, wire.ReasonDisablingDR, "Reconcile",
		"Deleting this placement deletes DRPC %s. %s", s.DRPC.Name, whatDisablingDoes)

	return nil
}

// removeFinalizers deletes the views last: a DRPC that outlived them would open them again, and wait for new answers.
// A view that outlives its DRPC brings a reconcile of its own.
func (s *scope) removeFinalizers(ctx context.Context) error {
	if err := s.deleteUnmarkedViews(ctx); err != nil {
		return err
	}

	if s.Placer != nil {
		placement := s.Placer.Object()

		err := kube.Patch(ctx, s.client, placement, func() { controllerutil.RemoveFinalizer(placement, wire.FinalizerDRPC) })
		if err != nil {
			return err
		}
	}

	err := kube.Patch(ctx, s.client, s.DRPC, func() { controllerutil.RemoveFinalizer(s.DRPC, wire.FinalizerDRPC) })
	if client.IgnoreNotFound(err) != nil {
		return err
	}

	return s.deleteViews(ctx, s.Key(), everyView)
}
