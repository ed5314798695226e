package readiness

import (
	"fmt"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/plan"
)

// The plan's reasons say why a failover would not be carried out. These add why it would hang in the storage or come up
// without the data, which the hub does not wait for.
const (
	FailoverUnderWay plan.Reason = "FailoverUnderWay"
	StaleIdentifiers plan.Reason = "StaleIdentifiers"
	ClassNotOffered  plan.Reason = "ClassNotOffered"
	SchemeMismatch   plan.Reason = "SchemeMismatch"
	PVCUnprotected   plan.Reason = "PVCUnprotected"
	NeverSynced      plan.Reason = "NeverSynced"
	NoStoreReachable plan.Reason = "NoStoreReachable"
	NoHubOperator    plan.Reason = "NoHubOperator"
	WorkNotApplied   plan.Reason = "WorkNotApplied"
	PrimaryMissing   plan.Reason = "PrimaryMissing"
	NoPVCs           plan.Reason = "NoPVCs"
	NoDestination    plan.Reason = "NoDestination"
	NotProtected     plan.Reason = "NotProtected"
	VolumesUnknown   plan.Reason = "VolumesUnknown"
	TestingFailover  plan.Reason = "TestingFailover"
)

// Obstacle is one reason why an application cannot fail over now.
type Obstacle = plan.Blocker

func obstacle(reason plan.Reason, format string, args ...any) Obstacle {
	return Obstacle{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// clause makes a condition's message read as a part of a sentence.
func clause(message string) string {
	first, rest, _ := strings.Cut(message, " ")
	if slices.Contains([]string{"The", "No", "Only", "Waiting", "Scheduled"}, first) {
		return strings.ToLower(first) + " " + rest
	}

	return message
}

// ObstaclesTo returns what stands in the way of a failover to a cluster, the most basic first.
// A dead home is no obstacle, and neither is a sync that lags, or a Metro home that is still to be fenced.
func (a *Application) ObstaclesTo(cluster string) []Obstacle {
	var found []Obstacle

	if a.HubStopped() {
		found = append(found, obstacle(NoHubOperator, "no hub operator is running: %s", a.operator.Stopped))
	}

	switch blocker := a.blocker(cluster); {
	case blocker != nil && (blocker.Cluster == "" || a.Cluster(cluster) == nil):
		return append(found, *blocker)
	case a.UnderWay(ramen.ActionFailover):
		return append(found, obstacle(FailoverUnderWay, "a failover is under way"))
	case blocker == nil:
		found = append(found, a.destinationObstacles(a.Cluster(cluster))...)
	case blocker.Reason == plan.NoCopy:
		found = slices.Concat(found, a.destinationObstacles(a.Cluster(cluster)), []Obstacle{*blocker})
	default:
		found = append(found, *blocker)
	}

	return slices.Concat(found, a.classObstacles(a.Cluster(cluster)), a.dataObstacles(), a.storeObstacles())
}

// blocker is the plan's answer, with the work as its cause where the cluster has not taken that.
func (a *Application) blocker(cluster string) *Obstacle {
	for i := range a.Clusters {
		// The hub plans nothing for an application while one of its works is of no use.
		if broken := &a.Clusters[i]; broken.Work == Malformed {
			return &Obstacle{Reason: plan.WorkRefused, Cluster: broken.Cluster, Message: "the work for " + broken.Cluster + " is malformed"}
		}
	}

	blocker, target := a.Assessment.FailoverBlocker(cluster), a.Cluster(cluster)
	if blocker != nil && blocker.Reason == plan.TargetNotReady && target.unapplied() != "" {
		return &Obstacle{Reason: WorkNotApplied, Cluster: cluster, Message: target.unapplied()}
	}

	return blocker
}

func (a *Application) destinationObstacles(target *ClusterStatus) []Obstacle {
	if target.Cluster == a.Home || target.Role != ramen.Secondary {
		return nil
	}

	pvcs := target.observed.WithoutDestination(a.Cluster(a.Home).observed)
	if len(pvcs) == 0 {
		return nil
	}

	found := obstacle(NoDestination, "PVC %s has no destination on %s", pvcs[0], target.Cluster)
	if len(pvcs) > 1 {
		found = obstacle(NoDestination, "%s and %d more PVCs have no destination on %s", pvcs[0], len(pvcs)-1, target.Cluster)
	}

	if cause := target.unapplied(); cause != "" {
		found.Message += ": " + cause
	}

	return []Obstacle{found}
}

func (a *Application) classObstacles(target *ClusterStatus) []Obstacle {
	var found []Obstacle

	for _, class := range a.Classes {
		switch {
		case !class.InUse:
		case class.Standing == peerclass.Stale:
			found = append(found, obstacle(StaleIdentifiers, "class %s has stale identifiers", class.Name))
		case class.Standing == peerclass.Withdrawn:
			found = append(found, obstacle(ClassNotOffered, "the policy no longer offers class %s", class.Name))
		case class.Standing != peerclass.Unlisted && !class.keptBy(target):
			found = append(found, obstacle(SchemeMismatch, "the VRG on %s does not have the scheme of class %s", target.Cluster, class.Name))
		}
	}

	return found
}

// dataObstacles gives one cause, the deepest: a VRG that is missing or stalled also lists no PVC, and completes no sync.
func (a *Application) dataObstacles() []Obstacle {
	home := a.Cluster(a.Home)
	if home == nil {
		return nil
	}

	unlisted := slices.IndexFunc(a.PVCs, func(pvc PVC) bool { return pvc.Unprotected })

	switch {
	case home.LacksVRG() && home.unapplied() != "":
		return []Obstacle{{Reason: WorkNotApplied, Cluster: a.Home, Message: home.unapplied()}}
	case home.LacksVRG():
		return []Obstacle{obstacle(PrimaryMissing, "its primary VRG on %s is missing or being deleted", a.Home)}
	case unlisted >= 0:
		return []Obstacle{obstacle(PVCUnprotected, "the class of PVC %s has no peerClass", a.PVCs[unlisted].Name)}
	case a.hasCopy() || a.onlyObjects():
		return nil
	case a.Protected == metav1.ConditionFalse && a.protection.Reason == ramen.ReasonProtectedError:
		return []Obstacle{obstacle(NotProtected, "%s", clause(a.protection.Message))}
	case a.Empty():
		return []Obstacle{a.noPVCs()}
	case a.Metro:
		return []Obstacle{obstacle(NotProtected, "%s", clause(a.protection.Message))}
	default:
		return []Obstacle{obstacle(NeverSynced, "no sync has completed")}
	}
}

func (a *Application) noPVCs() Obstacle {
	return obstacle(NoPVCs, "no PVC matches its selector %q", SelectorText(&a.DRPC.Spec.PVCSelector))
}

// hasCopy reports whether the peer has been given the application's volumes at some time.
func (a *Application) hasCopy() bool {
	// The dr-cluster operator need not report a sync time for a global group.
	global := slices.ContainsFunc(a.Classes, func(class Class) bool { return class.InUse && class.scheme.Global })

	switch {
	case a.Empty():
		return false
	case a.Metro || global:
		return a.pvcsKnown || !a.Cluster(a.Home).Available
	default:
		return a.LastSync != nil
	}
}

// onlyObjects reports whether the application protects Kubernetes objects and has no PVC that a mistyped selector could miss.
func (a *Application) onlyObjects() bool {
	return a.Empty() && a.vrg().Spec.KubeObjectProtection != nil && SelectorText(&a.DRPC.Spec.PVCSelector) == ""
}

func (a *Application) storeObstacles() []Obstacle {
	mayAnswer := func(store Store) bool { return store.Reachable != metav1.ConditionFalse }
	if len(a.Stores) == 0 || slices.ContainsFunc(a.Stores, mayAnswer) {
		return nil
	}

	return []Obstacle{obstacle(NoStoreReachable, "none of its S3 stores is reachable")}
}

// RisksTo returns what would not stop a failover to a cluster, but could delay it or cost data.
func (a *Application) RisksTo(cluster string) []Obstacle {
	home, target := a.Cluster(a.Home), a.Cluster(cluster)
	if home == nil || target == nil || a.UnderWay(ramen.ActionFailover) {
		return nil
	}

	var found []Obstacle

	switch {
	case len(a.dataObstacles()) > 0:
	case a.Progression == ramen.ProgressionTestingFailover:
		found = append(found, obstacle(TestingFailover, "a test failover runs on %s, and a real one would keep that copy", a.Peer))
	case a.onlyObjects():
		found = append(found, obstacle(NoPVCs, "it has no PVC: only its Kubernetes objects are protected"))
	case a.protection.Reason == wire.ReasonSyncOverdue:
	case a.Protected == metav1.ConditionFalse, a.Protected == metav1.ConditionUnknown && home.Available && target.Available:
		found = append(found, obstacle(NotProtected, "%s", clause(a.protection.Message)))
	}

	if target.Work == Pending && target.Available && a.blocker(cluster) == nil {
		found = append(found, Obstacle{Reason: WorkNotApplied, Cluster: cluster, Message: target.unapplied()})
	}

	if len(a.dataObstacles()) == 0 && a.Assessment.AsksS3(cluster) && a.blocker(cluster) == nil {
		found = append(found, obstacle(VolumesUnknown, "only S3 lists its volumes, and the hub will wait if one has no copy on %s", cluster))
	}

	if a.operator.NeverSeen {
		found = append(found, obstacle(NoHubOperator, "no hub operator holds a lease, so none may be running"))
	}

	return found
}

// MayLackData reports whether a failover to a cluster could start the workload without one of its volumes.
func (a *Application) MayLackData(cluster string) bool {
	return a.Empty() || len(a.dataObstacles()) > 0 ||
		slices.ContainsFunc(a.ObstaclesTo(cluster), func(o Obstacle) bool { return o.Reason == NoDestination })
}

// NeedsFence reports whether a failover would wait for the home to be fenced, which nobody has ordered.
func (a *Application) NeedsFence() bool {
	home := a.Cluster(a.Home)

	return a.Metro && home != nil && !home.Fenced
}

// SelectorText spells a selector as kubectl takes it. The empty one, which matches everything, is the empty string.
func SelectorText(selector *metav1.LabelSelector) string {
	if len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		return ""
	}

	return metav1.FormatLabelSelector(selector)
}
