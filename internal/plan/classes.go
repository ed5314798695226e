package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// UnclassedClaims returns the PVCs that a VRG reports without their StorageClass, as the dr-cluster operator does
// for just those whose class has no entry.
func UnclassedClaims(vrg *ramen.VolumeReplicationGroup) []types.NamespacedName {
	var claims []types.NamespacedName

	for _, pvc := range vrg.Status.ProtectedPVCs {
		if pvc.StorageClassName == nil || *pvc.StorageClassName == "" {
			claims = append(claims, claimOf(vrg, &pvc))
		}
	}

	return claims
}

func claimOf(vrg *ramen.VolumeReplicationGroup, pvc *ramen.ProtectedPVC) types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(pvc.Namespace, vrg.Namespace), Name: pvc.Name}
}

func (s *ClusterState) classOf(pvc *ramen.ProtectedPVC) string {
	if pvc.StorageClassName != nil && *pvc.StorageClassName != "" {
		return *pvc.StorageClassName
	}

	return s.ClaimClasses[claimOf(s.ObservedVRG, pvc)]
}

func (s *ClusterState) classesInUse() []string {
	var classes []string

	for _, pvc := range s.ObservedVRG.Status.ProtectedPVCs {
		if class := s.classOf(&pvc); class != "" && !slices.Contains(classes, class) {
			classes = append(classes, class)
		}
	}

	slices.Sort(classes)

	return classes
}

// extendClasses adds the entries that a VRG lacks. The peer's come before the policy's, which may have changed since.
func (p *planner) extendClasses(cluster *ClusterState, vrg *ramen.VolumeReplicationGroup) {
	own, inUse, isPrimary := peerclass.OfVRG(&vrg.Spec), cluster.classesInUse(), cluster == p.primaryCluster()
	if len(own.Entries) == 0 && !isPrimary {
		return
	}

	classes, offered := own, own.Offered(p.Policy)

	if peer := p.peer(cluster).DesiredVRG; peer != nil {
		theirs := peerclass.OfVRG(&peer.Spec)
		classes = classes.Extend(theirs, theirs.Classes())
	}

	classes = classes.Extend(offered, inUse)

	if p.RefreshIdentifiers && isPrimary {
		classes = classes.FollowIdentifiers(offered, inUse)
	}

	if len(own.Entries) > 0 || cluster.runsAs(classes) {
		classes.StoreIn(&vrg.Spec)
	}
}

// runsAs reports whether a first list covers every PVC, with the mechanism that protects it now.
func (s *ClusterState) runsAs(classes peerclass.List) bool {
	forced := peerclass.ForcesVolSync(s.DesiredVRG.Annotations)

	return s.ready() && !slices.ContainsFunc(s.ObservedVRG.Status.ProtectedPVCs, func(pvc ramen.ProtectedPVC) bool {
		entry, ok := classes.Find(s.classOf(&pvc))
		scheme := classes.Scheme(entry)

		// Without a list, nothing is grouped or offloaded.
		return !ok || scheme.Grouping || scheme.Offloaded ||
			(scheme.Mechanism(forced) == peerclass.VolSync) != pvc.ProtectedByVolSync
	})
}

// describeClasses says where the primary's classes and the policy have parted.
func (p *planner) describeClasses(primary *ClusterState) {
	if primary.ObservedVRG == nil || p.Policy == nil {
		return
	}

	var reason string

	var findings, remedies []string

	note := func(why, finding string) {
		reason = cmp.Or(reason, why)
		findings = append(findings, finding)

		if remedy := p.remedy(why, primary); !slices.Contains(remedies, remedy) {
			remedies = append(remedies, remedy)
		}
	}

	for _, class := range primary.classesInUse() {
		if why, finding := peerclass.OfVRG(&primary.DesiredVRG.Spec).Drift(p.Policy, class); why != "" {
			note(why, finding)
		}
	}

	if p.switchesMechanism(primary.DesiredVRG) {
		note(wire.ReasonSchemeLatched, "the change to the annotation "+wire.AnnotationUseVolSync+" was not applied")
	}

	if reason == "" {
		p.condition(wire.ConditionPeerClassesCurrent, true, wire.ReasonCurrent, "The classes in use are as the policy offers them")

		return
	}

	p.condition(wire.ConditionPeerClassesCurrent, false, reason, joinFirstTen(findings)+". "+strings.Join(remedies, " "))
}

func (p *planner) remedy(reason string, primary *ClusterState) string {
	reprotect := fmt.Sprintf("run `drlatch reprotect %s -n %s`, which sets do-not-delete-pvc, disables DR and enables it again on %s.",
		p.DRPC.Name, p.DRPC.Namespace, primary.Name)

	switch reason {
	case wire.ReasonClassNotOffered:
		return "Give the class a peer on both clusters, or take its PVCs out of the DRPC's selector."
	case wire.ReasonStaleIdentifiers:
		return "To take the new identifiers, start drlatch with --refresh-peer-class-ids, or " + reprotect
	default:
		return "To take the new scheme, " + reprotect
	}
}
