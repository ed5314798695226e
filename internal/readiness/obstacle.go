package readiness

import (
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// Reason is a stable name for a kind of Obstacle.
type Reason string

// The reasons why a failover would not start, would hang, or would come up without the data.
const (
	Disabling         Reason = "Disabling"
	PolicyMissing     Reason = "PolicyMissing"
	NotDeployed       Reason = "NotDeployed"
	FailoverUnderWay  Reason = "FailoverUnderWay"
	TargetRetired     Reason = "TargetRetired"
	TargetUnavailable Reason = "TargetUnavailable"
	TargetFenced      Reason = "TargetFenced"
	WorkRefused       Reason = "WorkRefused"
	TargetUnknown     Reason = "TargetUnknown"
	TargetNotReady    Reason = "TargetNotReady"
	StaleIdentifiers  Reason = "StaleIdentifiers"
	ClassNotOffered   Reason = "ClassNotOffered"
	SchemeMismatch    Reason = "SchemeMismatch"
	PVCUnprotected    Reason = "PVCUnprotected"
	NeverSynced       Reason = "NeverSynced"
	NoStoreReachable  Reason = "NoStoreReachable"
)

// Obstacle is one reason why an application cannot fail over now.
type Obstacle struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
	// Cluster is set where the fault lies with the target.
	Cluster string `json:"cluster,omitempty"`
}

func obstacle(reason Reason, format string, args ...any) Obstacle {
	return Obstacle{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// ObstaclesTo returns what stands in the way of a failover to a cluster, the most basic first.
// A dead home is no obstacle, and neither is a sync that lags, or a Metro home that is still to be fenced.
func (a *Application) ObstaclesTo(cluster string) []Obstacle {
	target := a.Site(cluster)

	switch {
	case kube.Deleting(a.DRPC):
		return []Obstacle{obstacle(Disabling, "DR is being disabled")}
	case a.DRPolicy == nil:
		return []Obstacle{obstacle(PolicyMissing, "DRPolicy %s does not exist", a.Policy)}
	case target == nil:
		return []Obstacle{obstacle(NotDeployed, "it is not deployed yet")}
	case UnderWay(a.DRPC, ramen.ActionFailover):
		return []Obstacle{obstacle(FailoverUnderWay, "a failover is under way")}
	}

	var found []Obstacle
	if first, blocked := target.obstacle(); blocked {
		found = append(found, first)
	}

	return slices.Concat(found, a.classObstacles(target), a.dataObstacles())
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
		case class.Standing != peerclass.Unlisted && target.vrg() != nil && !class.keptBy(target.vrg()):
			found = append(found, obstacle(SchemeMismatch, "the VRG on %s does not have the scheme of class %s", target.Cluster, class.Name))
		}
	}

	return found
}

// keptBy reports whether a VRG would recover the class's volumes the way that they were replicated.
func (c Class) keptBy(vrg *ramen.VolumeReplicationGroup) bool {
	list := peerclass.OfVRG(&vrg.Spec)
	entry, listed := list.Find(c.Name)

	return listed && list.Scheme(entry) == c.scheme
}

func (a *Application) dataObstacles() []Obstacle {
	var found []Obstacle

	if i := slices.IndexFunc(a.PVCs, func(pvc PVC) bool { return pvc.Unprotected }); i >= 0 {
		found = append(found, obstacle(PVCUnprotected, "the class of PVC %s has no peerClass", a.PVCs[i].Name))
	}

	// The dr-cluster operator need not report a sync time for a global group.
	global := slices.ContainsFunc(a.Classes, func(class Class) bool { return class.InUse && class.scheme.Global })
	if !a.Metro && !global && !a.Empty() && a.LastSync == nil {
		found = append(found, obstacle(NeverSynced, "no sync has completed"))
	}

	mayAnswer := func(store Store) bool { return store.Reachable != metav1.ConditionFalse }
	if len(a.Stores) > 0 && !slices.ContainsFunc(a.Stores, mayAnswer) {
		found = append(found, obstacle(NoStoreReachable, "none of its S3 stores is reachable"))
	}

	return found
}

// NeedsFence reports whether a failover would wait for the home to be fenced, which nobody has ordered.
func (a *Application) NeedsFence() bool {
	home := a.Site(a.Home)

	return a.Metro && home != nil && !home.Fenced
}
