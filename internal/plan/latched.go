package plan

import (
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// Latched is what stays the same for a DRPC's life. The DRPC carries it, so that it outlives every work and VRG.
type Latched struct {
	// UID is the DRPC's. A DRPC that is restored or created again has another, and takes all this from its VRGs anew.
	UID       types.UID `json:"uid"`
	Namespace string    `json:"namespace"`

	Sync            bool              `json:"sync,omitempty"`
	Interval        string            `json:"interval,omitempty"`
	PeerClasses     []ramen.PeerClass `json:"peerClasses,omitempty"`
	UseVolSync      string            `json:"useVolSync,omitempty"`
	VolSyncDisabled bool              `json:"volSyncDisabled,omitempty"`
}

// LatchedOf returns what this very DRPC has latched, or nil if it has had no VRG yet.
func LatchedOf(drpc *ramen.DRPlacementControl) *Latched {
	if latched := annotated[Latched](drpc, wire.AnnotationLatched); latched != nil && latched.UID == drpc.UID {
		return latched
	}

	return nil
}

// Classes returns the latched peerClasses. A nil Latched has none.
func (l *Latched) Classes() peerclass.List {
	if l == nil {
		return peerclass.List{}
	}

	return peerclass.List{Sync: l.Sync, Entries: l.PeerClasses}
}

// offered is what a DRPC's first VRG latches.
func (p *planner) offered() *Latched {
	classes := peerclass.OfPolicy(p.Policy)

	return &Latched{
		Sync: classes.Sync, Interval: p.Policy.Spec.SchedulingInterval, PeerClasses: classes.Entries,
		UseVolSync:      p.DRPC.Annotations[wire.AnnotationUseVolSync],
		VolSyncDisabled: classes.Sync || p.Config.VolSync.Disabled || p.discovered() && !p.Config.MultiNamespace.VolsyncSupported,
	}
}

// recordLatched follows the primary's work, in which only a user who overrides the guard can change a scheme.
func (p *planner) recordLatched() {
	cluster := p.primaryCluster()
	if cluster == nil && p.latched == nil {
		cluster = p.find(func(s *ClusterState) bool { return s.DesiredVRG != nil })
	}

	if cluster == nil {
		return
	}

	vrg := cluster.DesiredVRG

	classes := peerclass.OfVRG(&vrg.Spec)
	if len(classes.Entries) > 0 {
		classes = classes.Union(p.latched.Classes())

		// While a failover's target is silent, only the old primary is given a new class.
		if peer := p.peer(cluster).DesiredVRG; peer != nil {
			classes = classes.Union(peerclass.OfVRG(&peer.Spec))
		}
	}

	latched := Latched{
		UID: p.DRPC.UID, Namespace: p.Namespace, Sync: classes.Sync, PeerClasses: classes.Entries,
		UseVolSync: vrg.Annotations[wire.AnnotationUseVolSync], VolSyncDisabled: vrg.Spec.VolSync.Disabled,
	}
	if vrg.Spec.Async != nil {
		latched.Interval = vrg.Spec.Async.SchedulingInterval
	}

	setJSON(p.plan.Annotations, wire.AnnotationLatched, latched, true)
}
