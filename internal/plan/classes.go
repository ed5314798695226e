package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// classOf returns a reported PVC's StorageClass, or "" until it is known. The dr-cluster operator leaves the class out
// of its report for just those PVCs whose class has no entry.
func (p *planner) classOf(cluster *ClusterState, report *ramen.VolumeReplicationGroup, pvc *ramen.ProtectedPVC) string {
	if class := ptr.Deref(pvc.StorageClassName, ""); class != "" || report != cluster.ObservedVRG {
		return class
	}

	viewed, _ := p.viewPVC(cluster, keyOf(report, pvc))
	if viewed == nil {
		return ""
	}

	return ClassOfPVC(viewed)
}

// ClassOfPVC returns a PVC's StorageClass, or "".
func ClassOfPVC(pvc *corev1.PersistentVolumeClaim) string {
	return ptr.Deref(pvc.Spec.StorageClassName, pvc.Annotations[corev1.BetaStorageClassAnnotation])
}

// classesInUse returns the classes of the application's PVCs. A primary that is stalled on a stale identifier lists no
// PVC, so the last primary's report counts too, and failing that every class does.
func (p *planner) classesInUse() []string {
	var classes []string

	primary := p.primaryCluster()

	for _, cluster := range p.clusters {
		report := cluster.LastSeenVRG()
		if report == nil || primary != nil && primary != cluster && primary.ready() {
			continue
		}

		for i := range report.Status.ProtectedPVCs {
			classes = append(classes, p.classOf(cluster, report, &report.Status.ProtectedPVCs[i]))
		}
	}

	if len(classes) == 0 && primary != nil && primary.stalled() {
		classes = peerclass.OfVRG(&primary.DesiredVRG.Spec).Classes()
	}

	slices.Sort(classes)

	return slices.DeleteFunc(slices.Compact(classes), func(class string) bool { return class == "" })
}

func (s *ClusterState) stalled() bool {
	return s.ObservedVRG != nil && meta.IsStatusConditionFalse(s.ObservedVRG.Status.Conditions, wire.ConditionDataReady)
}

// extendClasses adds the entries that a VRG lacks. The peer's and the latched ones come before the policy's, which may
// have changed since.
func (p *planner) extendClasses(cluster *ClusterState, vrg *ramen.VolumeReplicationGroup) {
	own := peerclass.OfVRG(&vrg.Spec)
	if len(own.Entries) == 0 && cluster != p.primaryCluster() {
		return
	}

	classes := own

	if peer := p.peer(cluster).DesiredVRG; peer != nil {
		classes = classes.Union(peerclass.OfVRG(&peer.Spec))
	}

	inUse := p.classesInUse()
	classes = classes.Extend(p.latched.Classes(), inUse).Extend(own.Offered(p.Policy), inUse)

	if len(own.Entries) > 0 || p.runsAs(cluster, classes) {
		classes.StoreIn(&vrg.Spec)
		p.refreshIdentifiers(vrg)
	}
}

// refreshIdentifiers applies to a secondary too: stale identifiers can stall it, and its primary may be lost.
func (p *planner) refreshIdentifiers(vrg *ramen.VolumeReplicationGroup) {
	if classes := peerclass.OfVRG(&vrg.Spec); p.RefreshIdentifiers {
		classes.FollowIdentifiers(classes.Offered(p.Policy), p.classesInUse()).StoreIn(&vrg.Spec)
	}
}

// runsAs reports whether a first list covers every PVC, with the mechanism that protects it now.
func (p *planner) runsAs(s *ClusterState, classes peerclass.List) bool {
	forced := peerclass.ForcesVolSync(s.DesiredVRG.Annotations)

	return s.ready() && !slices.ContainsFunc(s.ObservedVRG.Status.ProtectedPVCs, func(pvc ramen.ProtectedPVC) bool {
		entry, ok := classes.Find(p.classOf(s, s.ObservedVRG, &pvc))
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

	for _, class := range p.classesInUse() {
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
