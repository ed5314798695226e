package drcluster

import (
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/csiaddons"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
)

const (
	yes     = metav1.ConditionTrue
	no      = metav1.ConditionFalse
	unknown = metav1.ConditionUnknown
)

// fenceObservation is all that fencing follows from.
type fenceObservation struct {
	cluster *ramen.DRCluster
	orders  []fenceOrder
	// peer is filled in only if needsPeer.
	peer peer
}

type fencePlan struct {
	send    []fenceWrite
	remove  []*workv1.ManifestWork
	outcome fenceOutcome
}

type fenceWrite struct {
	work  client.ObjectKey
	fence *csiaddons.NetworkFence
}

// fenceOutcome is a DRCluster's phase, and its conditions Fenced and Clean. Fenced is True only while a fence is known to
// hold: Ramen's hub leaves it True while unfencing, which would let a failover start beside a cluster that can write.
type fenceOutcome struct {
	phase           ramen.DRClusterPhase
	fenced, clean   metav1.ConditionStatus
	reason, message string
}

func planFence(seen fenceObservation) fencePlan {
	switch seen.cluster.Spec.ClusterFence {
	case ramen.ClusterFenceStateFenced:
		return seen.drive(csiaddons.Fenced)
	case ramen.ClusterFenceStateUnfenced:
		if seen.lifted() {
			return seen.cleanUp(ramen.Unfenced)
		}
		return seen.drive(csiaddons.Unfenced)
	case ramen.ClusterFenceStateManuallyFenced:
		// An order to unfence, carried out late, would undo the administrator's work.
		return fencePlan{
			remove:  seen.works(func(o fenceOrder) bool { return o.sent.Spec.State == csiaddons.Unfenced }),
			outcome: fenceOutcome{ramen.Fenced, yes, no, wire.ReasonFenced, "An administrator has fenced the cluster"},
		}
	case ramen.ClusterFenceStateManuallyUnfenced:
		return seen.cleanUp(ramen.Unfenced)
	default:
		if len(seen.orders) == 0 || seen.lifted() {
			return seen.cleanUp(ramen.Available)
		}
		// A field that was merely dropped, by a GitOps sync for one, lifts no fence.
		return fencePlan{outcome: fenceOutcome{
			ramen.Available, unknown, no, wire.ReasonFenceLeftInPlace,
			"spec.clusterFence is empty, but a NetworkFence is still in place: set Fenced to keep it, or Unfenced to lift it",
		}}
	}
}

func (seen fenceObservation) needsPeer() bool {
	asked := seen.cluster.Spec.ClusterFence
	return asked == ramen.ClusterFenceStateFenced || asked == ramen.ClusterFenceStateUnfenced && len(seen.orders) == 0 && !seen.lifted()
}

// lifted reports whether the stored status says that no fence is left. Works go only after that is stored: a fence
// whose works are merely missing is lifted anew.
func (seen fenceObservation) lifted() bool {
	fenced := meta.FindStatusCondition(seen.cluster.Status.Conditions, ramen.DRClusterConditionTypeFenced)
	if len(seen.orders) == 0 {
		return fenced == nil || fenced.Status == no || fenced.Reason == wire.ReasonInitializing
	}
	standing := seen.works(func(o fenceOrder) bool { return o.sent.Spec.State == csiaddons.Fenced && !kube.Deleting(o.work) })
	return len(standing) == 0 && fenced != nil && fenced.Status == no && fenced.Reason == wire.ReasonCleaning
}

func (seen fenceObservation) cleanUp(phase ramen.DRClusterPhase) fencePlan {
	if len(seen.orders) == 0 {
		return fencePlan{outcome: fenceOutcome{phase, no, yes, wire.ReasonClean, "The cluster is not fenced, and has no NetworkFence"}}
	}
	return fencePlan{remove: seen.works(func(fenceOrder) bool { return true }), outcome: cleaning(phase)}
}

func cleaning(phase ramen.DRClusterPhase) fenceOutcome {
	return fenceOutcome{phase, no, no, wire.ReasonCleaning, "The cluster is not fenced; its NetworkFences are being removed"}
}

// drive brings every NetworkFence to the state, and reports it reached once all have confirmed it.
func (seen fenceObservation) drive(state csiaddons.FenceState) fencePlan {
	var plan fencePlan
	missing, failure := seen.missing(state)
	plan.send = missing
	waiting := ""
	if seen.needsPeer() && seen.peer.unknown != nil {
		waiting = fmt.Sprintf("The NetworkFenceClasses of %s are not known, because %v", seen.peer.name, seen.peer.unknown)
	}
	for _, o := range seen.orders {
		if next := seen.reordered(o, state); next != nil {
			plan.send = append(plan.send, fenceWrite{client.ObjectKeyFromObject(o.work), next})
			continue
		}
		if why := refusal(o); why != "" {
			failure = fmt.Errorf("NetworkFence %s on %s: %s", o.sent.Name, o.work.Namespace, why)
			if state == csiaddons.Fenced && seen.corrected(o) {
				plan.remove = append(plan.remove, o.work)
			}
		} else if !confirmed(o) {
			waiting = awaiting(o.work.Namespace, o.sent)
		}
	}
	if len(plan.send) > 0 {
		waiting = awaiting(plan.send[0].work.Namespace, plan.send[0].fence)
	}

	switch {
	case failure != nil:
		plan.outcome = seen.failed(state, failure.Error())
	case waiting != "":
		plan.outcome = seen.pending(state, waiting)
	case state == csiaddons.Fenced:
		plan.outcome = fenceOutcome{ramen.Fenced, yes, no, wire.ReasonFenced, "Every NetworkFence on " + seen.peer.name + " holds"}
	default:
		plan.outcome = cleaning(ramen.Unfenced)
	}
	return plan
}

func awaiting(host string, fence *csiaddons.NetworkFence) string {
	return fmt.Sprintf("Waiting for NetworkFence %s on %s to confirm the state %s", fence.Name, host, fence.Spec.State)
}

func (seen fenceObservation) pending(state csiaddons.FenceState, message string) fenceOutcome {
	switch {
	case state == csiaddons.Unfenced:
		return fenceOutcome{ramen.Unfencing, unknown, no, wire.ReasonUnfencing, message}
	case seen.cluster.Status.Phase == ramen.Fenced:
		return fenceOutcome{ramen.Fenced, unknown, no, wire.ReasonFenceUnconfirmed, message}
	default:
		return fenceOutcome{ramen.Fencing, no, no, wire.ReasonFencing, message}
	}
}

func (seen fenceObservation) failed(state csiaddons.FenceState, why string) fenceOutcome {
	if state == csiaddons.Unfenced {
		return fenceOutcome{
			ramen.Unfencing, unknown, no, wire.ReasonUnfenceError,
			"Cannot unfence: " + why + ". If you lift the fence yourself, set spec.clusterFence to ManuallyUnfenced",
		}
	}
	clean := no
	if len(seen.orders) == 0 {
		clean = yes
	}
	return fenceOutcome{
		ramen.Fencing, no, clean, wire.ReasonFenceError,
		"Cannot fence: " + why + ". If you cut the cluster off its storage yourself, set spec.clusterFence to ManuallyFenced",
	}
}

func (seen fenceObservation) works(keep func(fenceOrder) bool) []*workv1.ManifestWork {
	var works []*workv1.ManifestWork
	for _, o := range seen.orders {
		if keep(o) {
			works = append(works, o.work)
		}
	}
	return works
}

// missing returns the fences that have no work yet: one for each of the peer's classes, or else one without a class.
func (seen fenceObservation) missing(state csiaddons.FenceState) ([]fenceWrite, error) {
	switch {
	case !seen.needsPeer():
		return nil, nil
	case seen.peer.name == "":
		return nil, seen.peer.unknown
	}
	if err := checkCIDRs(seen.cluster.Spec.CIDRs); err != nil {
		return nil, err
	}
	classes := seen.peer.classes
	if len(classes) == 0 && len(seen.orders) == 0 && seen.peer.unknown == nil {
		classes = []string{""}
	}
	var writes []fenceWrite
	for _, class := range classes {
		if slices.ContainsFunc(seen.orders, func(o fenceOrder) bool { return o.sent.Spec.Class == class }) {
			continue
		}
		fence, err := newFence(seen.cluster, class, state)
		if err != nil {
			return nil, err
		}
		writes = append(writes, fenceWrite{fenceWorkKey(seen.cluster.Name, class, seen.peer.name), fence})
	}
	return writes, nil
}
