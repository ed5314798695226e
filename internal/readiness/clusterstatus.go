package readiness

import (
	"cmp"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
)

// Delivery is how far something has got on its way to a cluster.
type Delivery string

// The states of a delivery.
const (
	Missing   Delivery = "missing"
	Pending   Delivery = "pending"
	Applied   Delivery = "applied"
	Refused   Delivery = "refused"
	Removing  Delivery = "being removed"
	Malformed Delivery = "malformed"
)

func deliveryOf(work *workv1.ManifestWork) Delivery {
	switch {
	case kube.Deleting(work):
		return Removing
	case ocm.Applied(work):
		return Applied
	case ocm.ApplyError(work) != "":
		return Refused
	default:
		return Pending
	}
}

// ClusterStatus is an application on one of its policy's clusters.
type ClusterStatus struct {
	Cluster   string `json:"cluster"`
	Available bool   `json:"available"`
	// Fenced means that the cluster's DRCluster asks for a fence, whether or not it holds yet.
	Fenced bool `json:"fenced,omitempty"`
	// Retired means that the cluster's DRCluster is gone or being deleted.
	Retired bool `json:"retired,omitempty"`

	Work     Delivery `json:"work"`
	WorkName string   `json:"workName,omitempty"`
	// WorkProblem says why the work is refused or malformed.
	WorkProblem string `json:"workProblem,omitempty"`
	// View is Present, Absent or Unknown.
	View        string `json:"view"`
	ViewName    string `json:"viewName,omitempty"`
	ViewProblem string `json:"viewProblem,omitempty"`
	// Role is what the work asks for, and State what the cluster reports now.
	Role  ramen.ReplicationState `json:"role,omitempty"`
	State ramen.State            `json:"state,omitempty"`

	observed *plan.ClusterState
}

func clusterStatus(app *hub.Application, cluster *plan.ClusterState) ClusterStatus {
	status := ClusterStatus{
		Cluster:   cluster.Name,
		Available: cluster.Available,
		Fenced:    conditions.FenceRequested(cluster.DRCluster),
		Retired:   cluster.DRCluster == nil || kube.Deleting(cluster.DRCluster),
		Work:      Missing,
		View:      cluster.Presence.String(),
		observed:  cluster,
	}

	if fault := app.WorkFaults[cluster.Name]; fault != nil {
		status.Work, status.WorkProblem = Malformed, fault.Error()
	} else if stored := app.Slots[cluster.Name].Stored; stored != nil {
		status.Work, status.WorkName, status.WorkProblem = deliveryOf(stored.Work), stored.Work.Name, cluster.ApplyError
		status.Role = stored.VRG.Spec.ReplicationState
	}

	viewed := app.VRGViews[cluster.Name]
	if viewed != nil {
		status.ViewName = viewed.Name
	}

	switch vrg := cluster.ObservedVRG; {
	case vrg != nil && vrg.Status.ObservedGeneration == vrg.Generation:
		status.State = cmp.Or(vrg.Status.State, ramen.UnknownState)
	case vrg != nil:
		status.State = ramen.UnknownState
	case cluster.Presence == view.Absent:
	case viewed == nil:
		status.ViewProblem = "the hub has made no view"
	case !cluster.Available:
		status.ViewProblem = "the cluster is not available"
	default:
		status.ViewProblem = cmp.Or(cluster.ViewError, "the cluster has given no usable answer")
	}

	return status
}

// CanHost reports whether the cluster is up, unfenced and still part of DR.
func (s *ClusterStatus) CanHost() bool {
	return s.Available && !s.observed.MaybeFenced() && !s.Retired
}

// vrg is the best account of the cluster's VRG: what its work asks for, or failing that what was last seen.
func (s *ClusterStatus) vrg() *ramen.VolumeReplicationGroup {
	return cmp.Or(s.observed.DesiredVRG, s.observed.LastSeenVRG())
}

// unapplied says that a cluster which the hub hears from has not taken the VRG's work, or returns "".
func (s *ClusterStatus) unapplied() string {
	switch {
	case !s.Available:
		return ""
	case s.WorkProblem != "":
		return fmt.Sprintf("the work for %s is refused: %s", s.Cluster, s.WorkProblem)
	case s.Work == Pending:
		return fmt.Sprintf("%s has not applied work %s", s.Cluster, s.WorkName)
	default:
		return ""
	}
}

// LacksVRG reports whether the cluster is seen to have no VRG, or one that is being deleted.
func (s *ClusterStatus) LacksVRG() bool {
	return s.observed.Presence == view.Absent || s.observed.ObservedVRG != nil && kube.Deleting(s.observed.ObservedVRG)
}

// DesiredVRG returns the VRG in the cluster's work, or nil.
func (s *ClusterStatus) DesiredVRG() *ramen.VolumeReplicationGroup {
	return s.observed.DesiredVRG
}
