package plan

import (
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/view"
)

// Reason is a stable name for a kind of Blocker.
type Reason string

// The reasons why a failover would not be carried out now.
const (
	Disabling         Reason = "Disabling"
	PolicyMissing     Reason = "PolicyMissing"
	PlacementUnusable Reason = "PlacementUnusable"
	NotDeployed       Reason = "NotDeployed"
	TargetRetired     Reason = "TargetRetired"
	TargetUnavailable Reason = "TargetUnavailable"
	TargetFenced      Reason = "TargetFenced"
	WorkRefused       Reason = "WorkRefused"
	TargetUnknown     Reason = "TargetUnknown"
	TargetNotReady    Reason = "TargetNotReady"
	NoCopy            Reason = "NoCopy"
	LeftoverRestore   Reason = "LeftoverRestore"
	RelocationFirst   Reason = "RelocationFirst"
)

// Blocker is one reason why a failover would not be carried out now.
type Blocker struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
	// Cluster is set where the fault lies with the target.
	Cluster string `json:"cluster,omitempty"`

	// wait is the DRPC's message while the blocker holds up its failover.
	wait string
}

// blocker blames the cluster, whose name fills the message's one verb.
func (s *ClusterState) blocker(reason Reason, wait, message string) *Blocker {
	return &Blocker{Reason: reason, Cluster: s.Name, Message: fmt.Sprintf(message, s.Name), wait: wait}
}

// Assessment answers questions about an observation the way that Next would, and plans nothing.
type Assessment struct {
	observation Observation

	// Primary is the cluster that runs the workload, or last did. It is empty if there is none.
	Primary string
	// Unconfirmed means that the DRPC may be a restored one, which an action alone would only pause.
	Unconfirmed bool
	// Protection is the condition Protected, as the hub would write it now.
	Protection metav1.Condition
}

// Assess reads an observation as Next does.
func Assess(observation Observation) Assessment {
	p := newPlanner(observation)
	p.adopt()

	assessment := Assessment{observation: observation}
	assessment.Unconfirmed = !p.established() && (p.was.Phase == "" || p.was.Phase == ramen.WaitForUser)

	if cluster := p.workloadCluster(); cluster != nil {
		assessment.Primary = cluster.Name
	}

	assessment.Protection = p.protection(p.primaryCluster())

	return assessment
}

// WithoutDestination returns the VolSync PVCs in the peer's last report that this cluster does not receive.
func (s *ClusterState) WithoutDestination(peer *ClusterState) []string {
	return withoutDestination(peer.LastSeenVRG(), s.ObservedVRG)
}

// workloadCluster is where a failover would move the workload from.
func (p *planner) workloadCluster() *ClusterState {
	silent := p.find(func(s *ClusterState) bool { return s.Presence == view.Unknown && s.DesiredVRG == nil })

	switch primary := p.primaryCluster(); {
	case primary != nil:
		return primary
	case len(p.clusters) != 2:
		return nil
	case silent != nil && (p.peer(silent).DesiredVRG != nil || p.was.Phase == ramen.WaitForUser):
		// On a recovered hub, the secondary is all that can be seen of a lost primary.
		return silent
	case p.deployed():
		return p.lastPrimaryCluster()
	default:
		return p.cluster(LastPlacedOn(p.DRPC))
	}
}

// FailoverBlocker says why a failover to a cluster would not be carried out now, or returns nil. A Metro source that is
// still to be fenced is no blocker, and neither is a global group: ordering the failover includes both.
func (a Assessment) FailoverBlocker(cluster string) *Blocker {
	observation := a.observation
	observation.DRPC = observation.DRPC.DeepCopy()

	spec := &observation.DRPC.Spec
	spec.Action, spec.FailoverCluster, spec.DryRun = ramen.ActionFailover, cluster, false

	p := newPlanner(observation)
	p.adopt()

	switch target := p.cluster(cluster); {
	case p.DRPC.DeletionTimestamp != nil:
		return &Blocker{Reason: Disabling, Message: "DR is being disabled"}
	case p.Policy == nil:
		return &Blocker{Reason: PolicyMissing, Message: p.BlockedReason}
	case p.BlockedReason != "":
		return &Blocker{Reason: PlacementUnusable, Message: p.BlockedReason}
	case target == nil || a.Primary == "":
		return &Blocker{Reason: NotDeployed, Message: "it is not deployed yet"}
	default:
		return p.failoverBlocker(target)
	}
}

// DryRunBlocker says why the hub would not start a test copy on one of the DRPC's clusters now, or returns "".
func (a Assessment) DryRunBlocker(cluster string) string {
	observation := a.observation
	observation.DRPC = observation.DRPC.DeepCopy()
	observation.DRPC.Spec.Action, observation.DRPC.Spec.DryRun = ramen.ActionFailover, true

	p := newPlanner(observation)

	// The hub would test the volumes alone, and the record would say that the application came up.
	if !p.Placement.Retains && !p.discovered() {
		return "a PlacementRule holds one cluster only, so no test copy could start"
	}

	return p.cannotDryRun(p.primaryCluster(), p.cluster(cluster))
}

// AsksS3 reports whether a failover to a cluster depends on the VRG that is saved in S3, and the observation lacks it.
// The hub may then find a blocker that FailoverBlocker cannot.
func (a Assessment) AsksS3(cluster string) bool {
	p := newPlanner(a.observation)
	p.adopt()

	if target := p.cluster(cluster); target != nil && len(p.clusters) == 2 {
		p.learnFromLastReport(p.peer(target))
	}

	return p.plan.NeedsS3VRG && !p.S3VRG.Read
}

func (p *planner) failoverBlocker(target *ClusterState) *Blocker {
	if primary := p.primaryCluster(); primary != nil {
		p.recordVolumes(primary)
	}

	p.learnFromLastReport(p.peer(target))

	switch blocker := p.promotionBlocker(target); {
	case p.calledOff() == target && p.mustFinish(target):
		return target.blocker(RelocationFirst, "", "its relocation from %s must finish first")
	case target.Available && target.MaybeFenced():
		return target.blocker(TargetFenced, "", "%s is fenced")
	case target.Available && target.ApplyError != "":
		return target.blocker(WorkRefused, "", "the work for %s is refused")
	default:
		return blocker
	}
}
