package readiness

import (
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
)

// Obstacle is one reason why an application cannot fail over now.
type Obstacle = plan.Blocker

func obstacle(reason plan.Reason, format string, args ...any) Obstacle {
	return Obstacle{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// ObstaclesTo returns what stands in the way of a failover to a cluster, the most basic first.
// A dead home is no obstacle, and neither is a sync that lags, or a Metro home that is still to be fenced.
func (a *Application) ObstaclesTo(cluster string) []Obstacle {
	blocker := a.Assessment.FailoverBlocker(cluster)

	for i := range a.Sites {
		// The hub plans nothing for an application while one of its works is of no use.
		if broken := &a.Sites[i]; broken.Work == Malformed {
			blocker = &Obstacle{Reason: plan.WorkRefused, Cluster: broken.Cluster, Message: "the work for " + broken.Cluster + " is malformed"}
		}
	}

	var found []Obstacle

	switch {
	case blocker != nil && (blocker.Cluster == "" || a.Site(cluster) == nil):
		return []Obstacle{*blocker}
	case a.UnderWay(ramen.ActionFailover):
		return []Obstacle{obstacle(FailoverUnderWay, "a failover is under way")}
	case blocker != nil:
		found = append(found, *blocker)
	}

	return slices.Concat(found, a.classObstacles(a.Site(cluster)), a.dataObstacles())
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
