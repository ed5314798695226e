package readiness

import (
	"context"
	"fmt"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/plan"
)

const onlyReported = "This is what the hub last wrote on the DRPC. Left out, since you may not read them: " +
	"the clusters, works, classes and S3 stores, and whether the hub's operator runs."

// ReadAsAllowed is ReadApplications, but makes do with the DRPCs for a user who has rights in one namespace only.
func ReadAsAllowed(ctx context.Context, c client.Reader, selection Selection) ([]*Application, error) {
	whole, denied := ReadApplications(ctx, c, selection)
	if !apierrors.IsForbidden(denied) {
		return whole, denied
	}

	drpcs, err := ListDRPCs(ctx, c, selection.ListOptions()...)
	if err != nil {
		return nil, fmt.Errorf("%w; %w", denied, err)
	}

	apps := selection.applications(drpcs, func(drpc *ramen.DRPlacementControl) *Application { return Reported(drpc, time.Now()) })

	return apps, selection.require(apps)
}

// Reported describes an application from its DRPC alone.
func Reported(drpc *ramen.DRPlacementControl, now time.Time) *Application {
	app := newApplication(drpc)
	app.Home, app.LeftOut = plan.LastPlacedOn(drpc), onlyReported

	if latched := plan.LatchedOf(drpc); latched != nil {
		app.Metro, app.Interval = latched.Sync, latched.Interval
	}

	resource := &drpc.Status.ResourceConditions.ResourceMeta
	for _, name := range resource.ProtectedPVCs {
		app.PVCs = append(app.PVCs, PVC{Name: name})
	}

	app.findLastSync(now)
	app.protection = app.condition(ramen.ConditionProtected)
	app.Protected = app.protection.Status

	drift := app.condition(wire.ConditionPeerClassesCurrent).Reason
	app.NeedsReprotect = drift == wire.ReasonSchemeLatched || drift == wire.ReasonStaleIdentifiers
	app.Obstacles = app.reportedObstacles()
	app.CanFailOver = len(app.Obstacles) == 0

	return app
}

func (a *Application) condition(conditionType string) metav1.Condition {
	if condition := meta.FindStatusCondition(a.DRPC.Status.Conditions, conditionType); condition != nil {
		return *condition
	}

	return metav1.Condition{Status: metav1.ConditionUnknown, Message: "The hub has not reported " + conditionType}
}

// reportedObstacles takes every doubt for a no, since nothing can be looked up to settle it.
func (a *Application) reportedObstacles() []Obstacle {
	reported := func(reason plan.Reason, condition metav1.Condition) []Obstacle {
		return []Obstacle{obstacle(reason, "%s", clause(condition.Message))}
	}
	available, peer := a.condition(ramen.ConditionAvailable), a.condition(ramen.ConditionPeerReady)
	works, classes := a.condition(wire.ConditionWorksApplied), a.condition(wire.ConditionPeerClassesCurrent)

	switch {
	case kube.Deleting(a.DRPC):
		return []Obstacle{obstacle(plan.Disabling, "DR is being disabled")}
	case a.UnderWay(ramen.ActionFailover):
		return []Obstacle{obstacle(FailoverUnderWay, "a failover is under way")}
	case available.Status != metav1.ConditionTrue:
		return reported(plan.NotDeployed, available)
	case works.Status == metav1.ConditionFalse:
		return reported(plan.WorkRefused, works)
	case classes.Reason == wire.ReasonStaleIdentifiers:
		return reported(StaleIdentifiers, classes)
	case classes.Reason == wire.ReasonClassNotOffered:
		return reported(ClassNotOffered, classes)
	case a.protection.Reason == wire.ReasonNoPVCs || a.Protected == metav1.ConditionTrue && len(a.PVCs) == 0:
		return []Obstacle{a.noPVCs()}
	case a.Protected != metav1.ConditionTrue && a.protection.Reason != wire.ReasonSyncOverdue:
		return reported(NotProtected, a.protection)
	case peer.Status != metav1.ConditionTrue:
		return reported(plan.TargetNotReady, peer)
	default:
		return nil
	}
}
