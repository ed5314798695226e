package plan

import (
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/drlatch/drlatch/api/wire"
)

// requestMaintenance asks for the maintenance modes that the last primary's storage needs before a Regional failover,
// and reports whether all are active.
func (p *planner) requestMaintenance(source, target *ClusterState) bool {
	last := p.lastReport(source)

	if last == nil && !p.S3VRG.Read {
		p.wait("Reading the last primary VRG from S3")

		return false
	}

	if last == nil {
		p.condition(wire.ConditionMaintenanceModes, false, wire.ReasonLastPrimaryUnknown,
			"Neither a view nor S3 has the last primary VRG, so the failover goes on without storage maintenance modes")

		return true
	}

	meta.RemoveStatusCondition(&p.status.Conditions, wire.ConditionMaintenanceModes)

	requests := maintenanceRequests(last, target.Name)
	if len(requests) == 0 {
		return true
	}

	setJSON(p.plan.Annotations, wire.AnnotationMaintenanceModes, requests, true)

	for _, request := range requests {
		if !target.activated(request) {
			p.progress(ramen.FailingOver, ramen.ProgressionWaitForStorageMaintenanceActivation)
			p.wait(target.waitingFor(fmt.Sprintf("maintenance mode %q of %q", request.TargetID, request.Provisioner)))

			return false
		}
	}

	return true
}

func maintenanceRequests(primary *ramen.VolumeReplicationGroup, cluster string) []wire.MaintenanceModeRequest {
	var requests []wire.MaintenanceModeRequest

	for _, pvc := range primary.Status.ProtectedPVCs {
		request := wire.MaintenanceModeRequest{
			Cluster:     cluster,
			Provisioner: pvc.StorageProvisioner,
			TargetID:    pvc.ReplicationID.ID,
		}
		if slices.Contains(pvc.ReplicationID.Modes, ramen.MModeFailover) && !slices.Contains(requests, request) {
			requests = append(requests, request)
		}
	}

	return requests
}

func (s *ClusterState) activated(request wire.MaintenanceModeRequest) bool {
	return s.DRCluster != nil &&
		slices.ContainsFunc(s.DRCluster.Status.MaintenanceModes, func(mode ramen.ClusterMaintenanceMode) bool {
			return mode.StorageProvisioner == request.Provisioner && mode.TargetID == request.TargetID &&
				meta.IsStatusConditionTrue(mode.Conditions, string(ramen.MModeConditionFailoverActivated))
		})
}
