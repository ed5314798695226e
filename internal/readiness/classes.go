package readiness

import (
	"cmp"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// PVC is a claim that the home's VRG last reported.
type PVC struct {
	Namespace string       `json:"namespace"`
	Name      string       `json:"name"`
	Class     string       `json:"storageClassName,omitempty"`
	LastSync  *metav1.Time `json:"lastSync,omitempty"`
	// Unprotected means that the VRG has no peerClass for the claim, which stalls all its other claims too.
	Unprotected bool `json:"unprotected,omitempty"`
}

// Class is a StorageClass that an application has an entry for, or uses.
type Class struct {
	Name  string `json:"name"`
	InUse bool   `json:"inUse"`
	// Scheme is the application's and Offered the policy's, in words. Each is empty where there is no entry.
	Scheme    string              `json:"scheme,omitempty"`
	Offered   string              `json:"offered,omitempty"`
	Mechanism peerclass.Mechanism `json:"mechanism,omitempty"`
	Standing  peerclass.Standing  `json:"standing"`
	// OtherIdentifiers names those that differ from the policy's.
	OtherIdentifiers []string `json:"otherIdentifiers,omitempty"`
	// Forced means that the use-volsync annotation overrides the scheme's own mechanism.
	Forced bool `json:"forced,omitempty"`

	scheme peerclass.Scheme
}

func (a *Application) findPVCs() {
	home := a.Cluster(a.Home)
	if home == nil || home.observed.LastSeenVRG() == nil {
		return
	}

	status := &home.observed.LastSeenVRG().Status
	a.pvcsKnown = len(status.ProtectedPVCs) > 0 || status.State == ramen.PrimaryState

	for i := range status.ProtectedPVCs {
		pvc := &status.ProtectedPVCs[i]
		ready := meta.FindStatusCondition(pvc.Conditions, wire.ConditionDataReady)
		a.PVCs = append(a.PVCs, PVC{
			Namespace:   cmp.Or(pvc.Namespace, home.observed.LastSeenVRG().Namespace),
			Name:        pvc.Name,
			Class:       ptr.Deref(pvc.StorageClassName, ""),
			LastSync:    pvc.LastSyncTime,
			Unprotected: ready != nil && ready.Reason == wire.ReasonPeerClassNotFound,
		})
	}
}

func (a *Application) findClasses() {
	vrg := a.vrg()
	if vrg == nil {
		return
	}

	have, offered := peerclass.OfVRG(&vrg.Spec), peerclass.OfPolicy(a.DRPolicy)

	var used []string

	for _, pvc := range a.PVCs {
		if pvc.Class != "" {
			used = append(used, pvc.Class)
		}
	}

	names := slices.Concat(used, have.Classes())
	slices.Sort(names)

	for _, name := range slices.Compact(names) {
		// While the PVCs cannot be seen, any class may be one that matters.
		class := Class{Name: name, InUse: !a.pvcsKnown || slices.Contains(used, name), Standing: have.Standing(offered, name)}
		if entry, ok := have.Find(name); ok {
			class.scheme = have.Scheme(entry)
			class.Scheme, class.Mechanism = class.scheme.String(), class.scheme.Mechanism(peerclass.ForcesVolSync(vrg.Annotations))
			class.Forced = class.Mechanism != class.scheme.Mechanism(false)
		}

		if entry, ok := offered.Find(name); ok {
			class.Offered, class.OtherIdentifiers = offered.Scheme(entry).String(), have.OtherIdentifiers(offered, name)
		}

		a.Classes = append(a.Classes, class)
	}
}

// needsReprotect reports whether only a new DRPC gives the class what the policy offers. The peer may be nil.
func (c Class) needsReprotect(peer *ClusterStatus) bool {
	return c.InUse && (c.Standing == peerclass.Latched || c.Standing == peerclass.Stale ||
		c.Standing == peerclass.Current && peer != nil && !c.keptBy(peer))
}

// keptBy reports whether a cluster's VRG, if it has one, would recover the class's volumes the way that they were replicated.
func (c Class) keptBy(cluster *ClusterStatus) bool {
	if cluster.vrg() == nil {
		return true
	}

	list := peerclass.OfVRG(&cluster.vrg().Spec)
	entry, listed := list.Find(c.Name)

	return listed && list.Scheme(entry) == c.scheme
}
