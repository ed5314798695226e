package fanout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/bounded"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/objectstore"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

// report writes the DRCluster's S3 conditions, and an event for each fault that is new.
func (r *reconciler) report(ctx context.Context, s *scope, d delivery, deliveryErr error) error {
	conditions := []*metav1.Condition{deliveredCondition(s, d, deliveryErr), r.reachableCondition(ctx, s), r.changingCondition(s)}

	var news []metav1.Condition
	err := kube.PatchStatus(ctx, r.client, s.drCluster, func() {
		for _, condition := range conditions {
			if condition == nil {
				continue
			}
			before := meta.FindStatusCondition(s.drCluster.Status.Conditions, condition.Type)
			if isFault(condition) && (before == nil || before.Reason != condition.Reason) {
				news = append(news, *condition)
			}
			condition.ObservedGeneration = s.drCluster.Generation
			meta.SetStatusCondition(&s.drCluster.Status.Conditions, *condition)
		}
	})
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	for _, condition := range news {
		r.events.Eventf(s.drCluster, nil, corev1.EventTypeWarning, condition.Reason, condition.Type, "%s", condition.Message)
	}
	return nil
}

func isFault(condition *metav1.Condition) bool {
	if condition.Type == wire.ConditionS3ProfileChanging {
		return condition.Reason == wire.ReasonCopyFailed
	}
	return condition.Status == metav1.ConditionFalse && condition.Reason != wire.ReasonDeliveryPending
}

func newCondition(conditionType string, met bool, reason, message string) *metav1.Condition {
	// The message may become an event too.
	message = bounded.Text(bounded.EventNote, message)
	condition := &metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, Message: message}
	if met {
		condition.Status = metav1.ConditionTrue
	}
	return condition
}

func deliveredCondition(s *scope, d delivery, err error) *metav1.Condition {
	const conditionType, held = wire.ConditionS3ProfilesDelivered, "Nothing is removed from the cluster until this is fixed: "

	switch {
	case s.config == nil:
		return newCondition(conditionType, false, wire.ReasonConfigUnreadable, held+s.configErr.Error())
	case len(d.faults) > 0:
		messages := make([]string, len(d.faults))
		for i, fault := range d.faults {
			messages[i] = fault.Message
		}
		return newCondition(conditionType, false, string(d.faults[0].Reason), held+strings.Join(slices.Compact(messages), "; "))
	case err != nil:
		return newCondition(conditionType, false, wire.ReasonDeliveryFailed, err.Error())
	case !ramenconfig.ShipsProfiles(s.config.RamenConfig):
		return newCondition(conditionType, true, wire.ReasonDistributionOff,
			"deploymentAutomationEnabled and s3SecretDistributionEnabled are both off, so the cluster's profiles and secrets are yours to install")
	case len(d.pending) > 0:
		return newCondition(conditionType, false, wire.ReasonDeliveryPending, "The cluster has not confirmed "+strings.Join(d.pending, ", "))
	case len(d.pendingVelero) > 0:
		return newCondition(conditionType, true, wire.ReasonDeliveredWithoutVelero,
			fmt.Sprintf("The cluster holds profiles %q. It has not confirmed %s, which only kube object protection needs: is Velero installed?",
				s.neededProfiles(), strings.Join(d.pendingVelero, ", ")))
	case len(s.needs) == 0:
		return newCondition(conditionType, true, wire.ReasonDelivered, "The cluster needs no profile")
	}
	return newCondition(conditionType, true, wire.ReasonDelivered, fmt.Sprintf("The cluster holds profiles %q", s.neededProfiles()))
}

// reachableCondition is nil until the store has been probed. So a restart leaves the last verdict standing, and no
// verdict is ever stamped with a generation that it was not reached at.
func (r *reconciler) reachableCondition(ctx context.Context, s *scope) *metav1.Condition {
	const conditionType = wire.ConditionS3Reachable

	name := s.drCluster.Spec.S3ProfileName
	if name == wire.NoS3 {
		r.prober.forget(s.key())
		return newCondition(conditionType, true, wire.ReasonNoStore, "The cluster uses no S3 store")
	}

	known := true
	target, err := r.probeTarget(ctx, s)
	if err == nil {
		known, err = r.prober.result(ctx, s.key(), target)
	} else {
		r.prober.forget(s.key())
	}
	if failure, ok := errors.AsType[*objectstore.Error](err); ok {
		return newCondition(conditionType, false, string(failure.Reason), failure.Message)
	}
	if !known || err != nil {
		return nil
	}
	return newCondition(conditionType, true, wire.ReasonStoreReachable, fmt.Sprintf("The hub can list the bucket of S3 profile %q", name))
}

func (r *reconciler) probeTarget(ctx context.Context, s *scope) (probeTarget, error) {
	if s.config == nil {
		return probeTarget{}, &objectstore.Error{Reason: wire.ReasonConfigUnreadable, Message: s.configErr.Error()}
	}
	profile, ok := s.config.Profile(s.drCluster.Spec.S3ProfileName)
	if !ok {
		return probeTarget{}, objectstore.MissingProfile(s.drCluster.Spec.S3ProfileName)
	}
	_, keys, err := r.opener.Secret(ctx, profile)
	return probeTarget{profile: profile, keys: keys}, err
}

// changingCondition is nil on a cluster that has never seen a change of profile.
func (r *reconciler) changingCondition(s *scope) *metav1.Condition {
	const conditionType = wire.ConditionS3ProfileChanging

	if moves := r.progress.movesOn(s.name); len(moves) > 0 {
		reason := wire.ReasonCopying
		if moves[0].failing {
			reason = wire.ReasonCopyFailed
		}
		return newCondition(conditionType, true, reason,
			fmt.Sprintf("Applications left to move: %d. Among them, %s: %s", len(moves), moves[0].drpc, moves[0].doing))
	}

	// Just after a restart no move is known yet, but its VRGs still name a profile that no policy does.
	lingering := slices.ContainsFunc(s.needs, func(need ramenconfig.Need) bool { return len(need.Policies) == 0 })
	if lingering || meta.FindStatusCondition(s.drCluster.Status.Conditions, conditionType) == nil {
		return nil
	}
	return newCondition(conditionType, false, wire.ReasonProfileChanged, "Every application uses the profiles of its policy")
}
