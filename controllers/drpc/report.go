package drpc

import (
	"context"
	"errors"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/bounded"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/semantic"
)

// warnedOf are the conditions whose turning False is worth an event.
var warnedOf = []string{
	wire.ConditionPeerClassesCurrent, wire.ConditionWorksApplied, wire.ConditionSpecImplemented, wire.ConditionMaintenanceModes,
	wire.ConditionVolumesRecovered, wire.ConditionWorkHasRoom, wire.ConditionStartOrderValid,
}

const whatDisablingDoes = "DR is being disabled: replication stops, and the peer's copy and the objects in S3 are deleted. " +
	"The workload and its PVCs stay where they run"

// report writes the status, with this reconcile's failures in it, and then the events for what is news.
func (s *scope) report(ctx context.Context, status ramen.DRPlacementControlStatus) error {
	was := s.DRPC.Status.DeepCopy()

	if err := s.fault(); err != nil {
		since := time.Now()
		if old := meta.FindStatusCondition(was.Conditions, wire.ConditionWorksApplied); old != nil {
			since = old.LastTransitionTime.Time
		}

		plan.SetCondition(&status, s.DRPC.Generation, since, conditions.False(wire.ConditionWorksApplied, wire.ReasonError, err.Error()))
	}

	// A failure that is retried must not be written again each time.
	status.LastUpdateTime = was.LastUpdateTime
	if semantic.Equal(was, &status) {
		return nil
	}

	status.LastUpdateTime = new(metav1.Now())

	if err := kube.PatchStatus(ctx, s.client, s.DRPC, func() { s.DRPC.Status = status }); err != nil {
		// The cache can show a DRPC once more after its last finalizer has gone.
		return client.IgnoreNotFound(err)
	}

	if status.Phase == ramen.Deleting && was.Phase != ramen.Deleting {
		s.warn(wire.ReasonDisablingDR, whatDisablingDoes)
	}

	for _, condition := range status.Conditions {
		paused := condition.Type == ramen.ConditionAvailable && status.Phase == ramen.WaitForUser
		old := meta.FindStatusCondition(was.Conditions, condition.Type)

		switch {
		case old != nil && old.Message == condition.Message:
		case paused:
			s.warn(string(ramen.WaitForUser), condition.Message)
		case condition.Status == metav1.ConditionFalse && slices.Contains(warnedOf, condition.Type), condition.Reason == wire.ReasonTimedOut:
			s.warn(condition.Reason, condition.Message)
		}
	}

	return nil
}

// reportErrors returns the reconcile's failures, and shows them on the DRPC even if the plan's own status was not written.
func (s *scope) reportErrors(ctx context.Context) error {
	if s.fault() != nil {
		return errors.Join(errors.Join(s.failures...), s.report(ctx, *s.DRPC.Status.DeepCopy()))
	}

	return errors.Join(s.failures...)
}

// fault joins the failures that were more than a cache running behind.
func (s *scope) fault() error {
	return errors.Join(slices.DeleteFunc(slices.Clone(s.failures), kube.IsStaleWrite)...)
}

func (s *scope) warn(reason, note string) {
	s.events.Eventf(s.DRPC, nil, corev1.EventTypeWarning, reason, "Reconcile", "%s", bounded.Text(bounded.EventNote, note))
}
