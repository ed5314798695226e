package clusterplan

import (
	"errors"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drlatch/drlatch/api/csiaddons"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/peerclass"
)

const (
	yes     = metav1.ConditionTrue
	no      = metav1.ConditionFalse
	unknown = metav1.ConditionUnknown
)

// Peer is the cluster that runs another cluster's NetworkFences. Its name is empty if there is none.
type Peer struct {
	Name string
	// Classes are the peer's NetworkFenceClasses, unless ClassesError says why they are not known.
	Classes      []string
	ClassesError error
}

// NeedsPeer reports whether NetworkFences may have to be created, which takes the peer's classes.
func (c *Cluster) NeedsPeer() bool {
	spec := c.DRCluster.Spec.ClusterFence

	return spec == ramen.ClusterFenceStateFenced || spec == ramen.ClusterFenceStateUnfenced && len(c.Fences) == 0 && !c.fenceLifted()
}

// PeerName returns the cluster that already runs the fences, whatever became of the policy. Without fences it is the other
// cluster of the oldest Metro policy, since a newer one is in conflict.
func (c *Cluster) PeerName() string {
	if len(c.Fences) > 0 {
		return c.Fences[0].Namespace
	}

	byAge := slices.SortedFunc(slices.Values(c.Policies), func(a, b ramen.DRPolicy) int { return peerclass.ByAge(&a, &b) })
	for i := range byAge {
		for _, name := range byAge[i].Spec.DRClusters {
			if name != c.DRCluster.Name && peerclass.Metro(&byAge[i]) {
				return name
			}
		}
	}

	return ""
}

// fenceStatus is a DRCluster's phase, and its conditions Fenced and Clean. Fenced is True only while a fence is known to
// hold: Ramen's hub leaves it True while unfencing, which would let a failover start beside a cluster that can write.
type fenceStatus struct {
	phase           ramen.DRClusterPhase
	fenced, clean   metav1.ConditionStatus
	reason, message string
}

// fence carries out spec.clusterFence through the cluster's Metro peer. It needs nothing from the cluster itself.
func (p *clusterPlanner) fence() {
	status := p.planFences()

	p.Status.Phase = status.phase
	p.set(conditions.New(ramen.DRClusterConditionTypeFenced, status.fenced, status.reason, status.message))
	p.set(conditions.New(ramen.DRClusterConditionTypeClean, status.clean, status.reason, status.message))
}

func (p *clusterPlanner) planFences() fenceStatus {
	switch p.DRCluster.Spec.ClusterFence {
	case ramen.ClusterFenceStateFenced:
		return p.setFences(csiaddons.Fenced)
	case ramen.ClusterFenceStateUnfenced:
		if p.fenceLifted() {
			return p.deleteFences(ramen.Unfenced)
		}

		return p.setFences(csiaddons.Unfenced)
	case ramen.ClusterFenceStateManuallyFenced:
		// An unfence that the storage carried out late would undo the administrator's fence.
		for _, fence := range p.Fences {
			if fence.Desired.Spec.State == csiaddons.Unfenced {
				p.Delete = append(p.Delete, fence.ManifestWork)
			}
		}

		return fenceStatus{ramen.Fenced, yes, no, wire.ReasonFenced, "An administrator has fenced the cluster"}
	case ramen.ClusterFenceStateManuallyUnfenced:
		return p.deleteFences(ramen.Unfenced)
	default:
		if len(p.Fences) == 0 || p.fenceLifted() {
			return p.deleteFences(ramen.Available)
		}

		// A field that was merely dropped, by a GitOps sync for one, lifts no fence.
		return fenceStatus{
			ramen.Available, unknown, no, wire.ReasonFenceLeftInPlace,
			"spec.clusterFence is empty, but a NetworkFence is still in place: set Fenced to keep it, or Unfenced to lift it",
		}
	}
}

// fenceLifted reports whether the stored status says that the storage has lifted every fence. The works are deleted only
// after that status is stored. If they go missing sooner, the storage is asked to unfence again.
func (c *Cluster) fenceLifted() bool {
	fenced := meta.FindStatusCondition(c.DRCluster.Status.Conditions, ramen.DRClusterConditionTypeFenced)
	if len(c.Fences) == 0 {
		return fenced == nil || fenced.Status == no || fenced.Reason == wire.ReasonInitializing
	}

	standing := slices.ContainsFunc(c.Fences, func(f FenceWork) bool { return f.Desired.Spec.State == csiaddons.Fenced && f.live() })

	return !standing && fenced != nil && fenced.Status == no && fenced.Reason == wire.ReasonCleaning
}

func (p *clusterPlanner) deleteFences(phase ramen.DRClusterPhase) fenceStatus {
	if len(p.Fences) == 0 {
		return fenceStatus{phase, no, yes, wire.ReasonClean, "The cluster is not fenced, and has no NetworkFence"}
	}

	for _, fence := range p.Fences {
		p.Delete = append(p.Delete, fence.ManifestWork)
	}

	return cleaning(phase)
}

func cleaning(phase ramen.DRClusterPhase) fenceStatus {
	return fenceStatus{phase, no, no, wire.ReasonCleaning, "The cluster is not fenced; its NetworkFences are being removed"}
}

// setFences brings every NetworkFence to the state, and reports the state as reached once all have confirmed it.
func (p *clusterPlanner) setFences(state csiaddons.FenceState) fenceStatus {
	var waiting string

	if p.NeedsPeer() && p.Peer.ClassesError != nil {
		waiting = fmt.Sprintf("The NetworkFenceClasses of %s are not known, because %v", p.Peer.Name, p.Peer.ClassesError)
	}

	await := func(host string, fence *csiaddons.NetworkFence) {
		waiting = fmt.Sprintf("Waiting for NetworkFence %s on %s to confirm the state %s", fence.Name, host, fence.Spec.State)
	}
	missing, failure := p.missingFences(state)
	send := func(key types.NamespacedName, fence *csiaddons.NetworkFence) {
		p.send(FenceKind, p.DRCluster.Name, key, fence)
		await(key.Namespace, fence)

		if err := p.WriteErrors[key]; err != nil {
			failure = err
		}
	}

	for _, fence := range missing {
		send(fenceWorkKey(p.DRCluster.Name, fence.Spec.Class, p.Peer.Name), fence)
	}

	for _, fence := range p.Fences {
		switch next, err := p.updatedFence(fence, state), fenceError(fence); {
		case next != nil:
			send(types.NamespacedName{Namespace: fence.Namespace, Name: fence.Name}, next)
		case err != nil:
			failure = fmt.Errorf("NetworkFence %s on %s: %w", fence.Desired.Name, fence.Namespace, err)

			// A NetworkFence cannot take another driver or secret, so one that has failed is replaced.
			if state == csiaddons.Fenced && p.storageDescriptionChanged(fence) {
				p.Delete = append(p.Delete, fence.ManifestWork)
			}
		case !fenceConfirmed(fence):
			await(fence.Namespace, fence.Desired)
		}
	}

	switch {
	case failure != nil:
		return p.fenceFailed(state, failure)
	case waiting != "":
		return p.fencePending(state, waiting)
	case state == csiaddons.Fenced:
		return fenceStatus{ramen.Fenced, yes, no, wire.ReasonFenced, "Every NetworkFence on " + p.Peer.Name + " holds"}
	default:
		return cleaning(ramen.Unfenced)
	}
}

func (c *Cluster) fencePending(state csiaddons.FenceState, message string) fenceStatus {
	switch {
	case state == csiaddons.Unfenced:
		return fenceStatus{ramen.Unfencing, unknown, no, wire.ReasonUnfencing, message}
	case c.DRCluster.Status.Phase == ramen.Fenced:
		return fenceStatus{ramen.Fenced, unknown, no, wire.ReasonFenceUnconfirmed, message}
	default:
		return fenceStatus{ramen.Fencing, no, no, wire.ReasonFencing, message}
	}
}

func (c *Cluster) fenceFailed(state csiaddons.FenceState, err error) fenceStatus {
	if state == csiaddons.Unfenced {
		return fenceStatus{
			ramen.Unfencing, unknown, no, wire.ReasonUnfenceError,
			"Cannot unfence: " + err.Error() + ". If you lift the fence yourself, set spec.clusterFence to ManuallyUnfenced",
		}
	}

	clean := no
	if len(c.Fences) == 0 {
		clean = yes
	}

	return fenceStatus{
		ramen.Fencing, no, clean, wire.ReasonFenceError,
		"Cannot fence: " + err.Error() + ". If you cut the cluster off its storage yourself, set spec.clusterFence to ManuallyFenced",
	}
}

// missingFences returns the fences that have no work yet: one for each of the peer's classes, or else one without a class.
func (c *Cluster) missingFences(state csiaddons.FenceState) ([]*csiaddons.NetworkFence, error) {
	switch _, malformed := parseCIDRs(c.DRCluster.Spec.CIDRs); {
	case !c.NeedsPeer():
		return nil, nil
	case c.Peer.Name == "":
		return nil, fmt.Errorf("no Metro DRPolicy lists %s, so no peer shares its storage", c.DRCluster.Name)
	case len(c.DRCluster.Spec.CIDRs) == 0:
		return nil, errors.New("spec.cidrs is empty")
	case malformed != nil:
		return nil, malformed
	}

	classes := c.Peer.Classes
	if len(classes) == 0 && len(c.Fences) == 0 && c.Peer.ClassesError == nil {
		classes = []string{""}
	}

	var missing []*csiaddons.NetworkFence

	for _, class := range classes {
		if slices.ContainsFunc(c.Fences, func(f FenceWork) bool { return f.Desired.Spec.Class == class }) {
			continue
		}

		fence, err := newFence(c.DRCluster, class, state)
		if err != nil {
			return nil, err
		}

		missing = append(missing, fence)
	}

	return missing, nil
}
