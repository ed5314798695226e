package plan

import (
	"cmp"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
)

func (p *planner) blankVRG() *ramen.VolumeReplicationGroup {
	return &ramen.VolumeReplicationGroup{
		TypeMeta: metav1.TypeMeta{APIVersion: ramen.GroupVersion.String(), Kind: wire.KindVRG},
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   p.Namespace,
			Name:        p.DRPC.Name,
			Labels:      map[string]string{wire.LabelCreatedByRamen: wire.True},
			Annotations: map[string]string{},
		},
	}
}

// firstVRG is the only VRG that is not built from its peer. It takes what the policy offers, unless the DRPC has had VRGs before.
func (p *planner) firstVRG(primary *ClusterState) *ramen.VolumeReplicationGroup {
	vrg, latched := p.blankVRG(), cmp.Or(p.latched, p.offered())
	classes := latched.Classes()
	vrg.Annotations[wire.AnnotationUseVolSync] = latched.UseVolSync

	spec := &vrg.Spec
	spec.ReplicationState = ramen.Primary
	spec.PVCSelector = p.DRPC.Spec.PVCSelector
	spec.VolSync.Disabled = latched.VolSyncDisabled

	for _, cluster := range p.clusters {
		spec.S3Profiles = append(spec.S3Profiles, cluster.DRCluster.Spec.S3ProfileName)
	}

	slices.Sort(spec.S3Profiles)
	spec.S3Profiles = slices.Compact(spec.S3Profiles)

	if classes.Sync {
		spec.Sync = &ramen.VRGSyncSpec{}
	} else {
		spec.Async = &ramen.VRGAsyncSpec{SchedulingInterval: latched.Interval}
	}

	classes.StoreIn(spec)
	p.followDRPC(primary, vrg)

	return vrg
}

// counterpart builds a cluster's VRG from the other cluster's, so that both have one scheme.
func (p *planner) counterpart(
	cluster *ClusterState, model *ramen.VolumeReplicationGroup, state ramen.ReplicationState,
) *ramen.VolumeReplicationGroup {
	vrg := p.manifestFrom(model)

	for _, key := range wire.RoleAnnotations() {
		delete(vrg.Annotations, key)
	}

	role{state: state}.storeIn(&vrg.Spec)

	// Addresses are translated for one cluster only.
	vrg.Spec.StaticIPTranslationSpec = nil
	vrg.Spec.VolSync.RDSpec, vrg.Spec.VolSync.RSSpec = nil, nil

	if state == ramen.Secondary {
		vrg.Spec.VolSync.RDSpec = destinations(nil, volSyncPVCs(model.Status.ProtectedPVCs), false)
	}

	p.followDRPC(cluster, vrg)

	return vrg
}

// followDRPC copies to a VRG what its DRPC and policy may change at any time.
func (p *planner) followDRPC(cluster *ClusterState, vrg *ramen.VolumeReplicationGroup) {
	annotate := func(key, value string) { metav1.SetMetaDataAnnotation(&vrg.ObjectMeta, key, value) }

	annotate(wire.AnnotationDestinationCluster, cluster.Name)
	annotate(wire.AnnotationDRPCUID, string(p.DRPC.UID))

	// OCM never removes an annotation that a manifest leaves out, so unset ones go as empty strings.
	for _, key := range []string{wire.AnnotationConsistencyGroups, wire.AnnotationSubmariner, wire.AnnotationEnableDiff} {
		annotate(key, p.DRPC.Annotations[key])
	}

	p.followRetention(vrg)

	if group, ok := p.plan.Labels[wire.LabelGlobalGroup]; ok {
		metav1.SetMetaDataLabel(&vrg.ObjectMeta, wire.LabelGlobalGroup, group)
	}

	if async, policy := vrg.Spec.Async, &p.Policy.Spec; async != nil {
		async.ReplicationClassSelector = policy.ReplicationClassSelector
		async.VolumeSnapshotClassSelector = policy.VolumeSnapshotClassSelector
		async.VolumeGroupSnapshotClassSelector = policy.VolumeGroupSnapshotClassSelector
	}

	if p.SpecError != "" {
		return
	}

	vrg.Spec.ProtectedNamespaces = p.DRPC.Spec.ProtectedNamespaces
	vrg.Spec.KubeObjectProtection = p.DRPC.Spec.KubeObjectProtection
	vrg.Spec.VolSync.MoverConfig = nil

	if volSync := p.DRPC.Spec.VolSyncSpec; volSync != nil {
		vrg.Spec.VolSync.MoverConfig = volSync.MoverConfig
	}
}

// followRetention sets what decides whether deleting the VRG is safe, and can finish.
func (p *planner) followRetention(vrg *ramen.VolumeReplicationGroup) {
	if keep, ok := p.DRPC.Annotations[wire.AnnotationDoNotDeletePVC]; ok {
		metav1.SetMetaDataAnnotation(&vrg.ObjectMeta, wire.AnnotationDoNotDeletePVC, keep)
	}

	var live, retired []string

	for _, cluster := range p.clusters {
		if cluster.retired() {
			retired = append(retired, cluster.DRCluster.Spec.S3ProfileName)
		} else if cluster.DRCluster != nil {
			live = append(live, cluster.DRCluster.Spec.S3ProfileName)
		}
	}

	kept := slices.DeleteFunc(slices.Clone(vrg.Spec.S3Profiles), func(profile string) bool {
		return slices.Contains(retired, profile) && !slices.Contains(live, profile)
	})

	// A VRG with no profile at all cannot be reconciled.
	if len(kept) > 0 {
		vrg.Spec.S3Profiles = kept
	}
}
