package plan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/drlatch/drlatch/api/wire"
)

// DestinationKind is VolSync's receiver of one PVC. A failover's restore pauses it and Ramen never resumes it, so a target
// that is demoted with its rdSpec still in place takes no more syncs.
var DestinationKind = schema.GroupVersionKind{Group: "volsync.backube", Version: "v1alpha1", Kind: "ReplicationDestination"}

const explainPaused = "drlatch explain when-a-secondarys-destinations-stay-paused"

// DestinationView is the view of one ReplicationDestination that a restore may have paused.
type DestinationView struct {
	Ref

	Paused bool
	// Pending is true while the view is new and has had no time to be answered.
	Pending bool
}

// RestoreInterrupted reports whether the cluster was demoted with the destinations that it had when it was promoted.
func (s *ClusterState) RestoreInterrupted() bool {
	vrg := s.DesiredVRG

	return vrg != nil && vrg.Annotations[wire.AnnotationRestoreInterrupted] == wire.True && len(vrg.Spec.VolSync.RDSpec) > 0
}

// viewDestinations opens a view only once the dr-cluster operator knows of the demotion, since that operator may pause a
// destination until then.
func (p *planner) viewDestinations() {
	for _, cluster := range p.clusters {
		switch {
		case !cluster.RestoreInterrupted():
		case cluster.reconciledVRG() != nil:
			p.view(cluster, cluster.sampleDestination())
		case cluster.Destination != nil:
			p.view(cluster, cluster.Destination.Ref)
		}

		if cluster.Destination != nil && cluster.Destination.Pending {
			p.recheckAfter(DefaultViewInterval)
		}
	}
}

// sampleDestination stands for all of a VRG's destinations. A restore pauses each one that has received a sync, and the
// runbook resumes them together.
func (s *ClusterState) sampleDestination() Ref {
	keys, unreceived := destinationKeys(s.DesiredVRG), s.unreceived()
	first := slices.IndexFunc(keys, func(key string) bool { return !slices.Contains(unreceived, key) })

	return Ref{DestinationKind, splitKey(keys[max(0, first)])}
}

func (s *ClusterState) hasPausedDestinations() bool {
	return s.RestoreInterrupted() && s.Destination != nil && s.Destination.Paused
}

// destinationObstacle says why a secondary cannot be trusted to take a sync, or returns "". A view that fails or stays
// silent holds up nothing, unless it has shown a paused destination before.
func (s *ClusterState) destinationObstacle() string {
	switch {
	case s.hasPausedDestinations():
		return fmt.Sprintf("An interrupted failover left the VolSync destinations on %s paused. No sync reaches them, and "+
			"a failover there may hang until one has. To resume them: %s", s.Name, explainPaused)
	case s.RestoreInterrupted() && (s.Destination == nil || s.Destination.Pending):
		return s.waitingFor("confirmation that no VolSync destination is left paused")
	default:
		return ""
	}
}
