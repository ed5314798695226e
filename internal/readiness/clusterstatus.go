package readiness

import (
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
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
	case ocm.Refusal(work) != "":
		return Refused
	default:
		return Pending
	}
}

// ClusterStatus is an application on one of its policy's clusters.
type ClusterStatus struct {
	Cluster   string `json:"cluster"`
	Available bool   `json:"available"`
	Fenced    bool   `json:"fenced,omitempty"`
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
	// Role is what the work orders, and State what the cluster reports now.
	Role  ramen.ReplicationState `json:"role,omitempty"`
	State ramen.State            `json:"state,omitempty"`

	ordered *ramen.VolumeReplicationGroup
	// live is nil unless the view is Present. lastSeen is its last answer, even from a cluster that has since died.
	live, lastSeen *ramen.VolumeReplicationGroup
	presence       view.Presence
	fence          conditions.Fence
}

func (x *index) site(at location) ClusterStatus {
	drCluster := x.drClusters[at.cluster]
	site := ClusterStatus{
		Cluster:   at.cluster,
		Available: ocm.Available(x.clusters[at.cluster]),
		Fenced:    conditions.FenceRequested(drCluster),
		Retired:   drCluster == nil || kube.Deleting(drCluster),
		Work:      Missing,
		fence:     conditions.FenceOf(drCluster),
	}

	if work, err := x.vrgWork(at); err != nil {
		site.Work, site.WorkProblem = Malformed, err.Error()
	} else if work != nil {
		site.Work, site.WorkName, site.WorkProblem = deliveryOf(work.Work), work.Work.Name, ocm.Refusal(work.Work)
		site.ordered, site.Role = work.VRG, work.VRG.Spec.ReplicationState
	}

	site.readView(x.vrgViews[at])

	return site
}

func (s *ClusterStatus) readView(v *view.ManagedClusterView) {
	s.live, s.presence = view.Read[ramen.VolumeReplicationGroup](v, s.Available)
	s.View, s.lastSeen = s.presence.String(), s.live

	if v != nil {
		s.ViewName = v.Name
	}

	switch {
	case s.presence == view.Present:
		s.State = ramen.UnknownState
		if s.live.Status.ObservedGeneration == s.live.Generation && s.live.Status.State != "" {
			s.State = s.live.Status.State
		}
	case s.presence == view.Absent:
	case v == nil:
		s.ViewProblem = "the hub has made no view"
	case !s.Available:
		s.ViewProblem = "the cluster is not available"
		s.lastSeen, _ = view.Read[ramen.VolumeReplicationGroup](v, true)
	default:
		s.ViewProblem = "the cluster has given no usable answer"

		answer := meta.FindStatusCondition(v.Status.Conditions, view.ConditionProcessing)
		if answer != nil && answer.Status != metav1.ConditionTrue {
			s.ViewProblem = answer.Message
		}
	}
}

// CanHost reports whether the cluster is up, unfenced and still part of DR.
func (s *ClusterStatus) CanHost() bool {
	return s.Available && !s.maybeFenced() && !s.Retired
}

// maybeFenced also covers a fence that is being lifted, which only Metro storage is subject to.
func (s *ClusterStatus) maybeFenced() bool {
	return s.Fenced || s.fence != conditions.Unfenced && s.vrg() != nil && s.vrg().Spec.Async == nil
}

// vrg is the best account of the site's VRG: what is ordered, or failing that what was seen.
func (s *ClusterStatus) vrg() *ramen.VolumeReplicationGroup {
	if s.ordered != nil {
		return s.ordered
	}

	return s.lastSeen
}

// obstacle returns the first thing that keeps this site from taking over, if any.
func (s *ClusterStatus) obstacle() (Obstacle, bool) {
	because := func(reason Reason, format string, args ...any) (Obstacle, bool) {
		return Obstacle{Reason: reason, Cluster: s.Cluster, Message: fmt.Sprintf(format, args...)}, true
	}

	switch {
	case s.Retired:
		return because(TargetRetired, "DRCluster %s is gone or being deleted", s.Cluster)
	case !s.Available:
		return because(TargetUnavailable, "%s is not available", s.Cluster)
	case s.Fenced:
		return because(TargetFenced, "%s is fenced", s.Cluster)
	case s.maybeFenced():
		return because(TargetFenced, "%s is not yet known to be unfenced", s.Cluster)
	case s.Work == Refused || s.Work == Malformed:
		return because(WorkRefused, "the work for %s is %s", s.Cluster, s.Work)
	case s.presence == view.Unknown:
		return because(TargetUnknown, "the VRG on %s cannot be seen", s.Cluster)
	case s.presence == view.Absent || kube.Deleting(s.live):
		return because(TargetNotReady, "%s has no VRG", s.Cluster)
	case s.State != ramen.SecondaryState && s.Role != ramen.Primary:
		return because(TargetNotReady, "the VRG on %s is not yet secondary", s.Cluster)
	default:
		return Obstacle{}, false
	}
}
