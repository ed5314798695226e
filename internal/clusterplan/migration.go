package clusterplan

import (
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

// Migration is everything that one application's change of S3 profiles follows from. The migration changes the primary
// VRG, and the DRPC's reconciler makes the secondary follow.
type Migration struct {
	DRPC *ramen.DRPlacementControl
	// Clusters are those of the application's policy.
	Clusters []MigrationCluster
	// Filling are the profiles in the DRPC's annotation wire.AnnotationS3Filling.
	Filling []string
	// CapturesDisabled is whether the RamenConfig turns kube object protection off.
	CapturesDisabled bool
}

// MigrationCluster is an application on one cluster.
type MigrationCluster struct {
	DRCluster *ramen.DRCluster
	// DesiredVRG is the VRG in Work, or nil if there is none.
	Work       Work
	DesiredVRG *ramen.VolumeReplicationGroup

	// Next reads the fields below, and Done does not.

	Available bool
	// Usable are the profiles that the cluster has confirmed, with their secrets.
	Usable []string
	// ObservedVRG is nil unless the VRG's view is Present.
	ObservedVRG *ramen.VolumeReplicationGroup
}

// uploadsTo reports whether the dr-cluster operator is known to have reconciled a VRG with the profiles.
func (c MigrationCluster) uploadsTo(profiles []string) bool {
	return plan.Reconciled(c.ObservedVRG) && containsAll(c.ObservedVRG.Spec.S3Profiles, profiles)
}

// captured reports whether the latest capture of kube objects started with the observed VRG's profiles.
func (c MigrationCluster) captured() bool {
	capture := c.ObservedVRG.Status.KubeObjectProtection.CaptureToRecoverFrom
	restored := meta.FindStatusCondition(c.ObservedVRG.Status.Conditions, wire.ConditionKubeObjectsReady)

	// A promoted VRG reports the last primary's capture, with that VRG's generation, until it has made one of its own.
	return capture != nil && capture.StartGeneration == c.ObservedVRG.Generation &&
		(restored == nil || !capture.StartTime.Before(&restored.LastTransitionTime))
}

// restoredObjects reports whether a promoted VRG is known to be past its restore. Older operators have no such condition.
func (c MigrationCluster) restoredObjects() bool {
	if c.ObservedVRG == nil || c.ObservedVRG.Spec.ReplicationState != ramen.Primary {
		return false
	}

	restored := meta.FindStatusCondition(c.ObservedVRG.Status.Conditions, wire.ConditionKubeObjectsReady)

	return restored == nil || restored.Reason == wire.ReasonKubeObjectsRestored
}

// MigrationPlan is the next step of a migration, or else what the migration is waiting for.
type MigrationPlan struct {
	Waiting string

	ramenconfig.Step

	// Primary is the cluster whose VRG takes the step.
	Primary string
	// Outdated is the target, if any, that a failover has skipped. It still holds what has been deleted since.
	Outdated string
	// Last is whether the migration is complete after the step.
	Last bool

	// uncaptured is whether the targets have no capture of their own yet, and leaving are the profiles that the VRG will drop.
	uncaptured bool
	leaving    []string
}

// AwaitsCapture reports whether a step whose objects are copied must still wait. A Velero backup's name ends in its profile's
// name, so a copied one cannot be restored from the new store, and the old profile stays until the next capture.
//
// If none of the leaving stores answers, they protect nothing, and no capture can succeed until they are dropped.
func (p MigrationPlan) AwaitsCapture(silentStores []string) bool {
	return p.uncaptured && (len(p.leaving) == 0 || !containsAll(silentStores, p.leaving))
}

// MigrationStatus is what a DRCluster's status says about an application whose profiles are changing.
type MigrationStatus struct {
	DRPC    types.NamespacedName
	Message string
	Failing bool
}

// Active returns the clusters that are not being retired.
func (m *Migration) Active() []MigrationCluster {
	return slices.DeleteFunc(slices.Clone(m.Clusters), func(c MigrationCluster) bool { return c.DRCluster.DeletionTimestamp != nil })
}

// Done reports whether every VRG has the profiles of the policy's clusters, and every store is complete.
func (m *Migration) Done() bool {
	return !slices.ContainsFunc(m.Active(), func(c MigrationCluster) bool { return c.DesiredVRG != nil && !m.changeOn(c).Done() })
}

// Next returns the next step of a migration that is not Done.
func (m *Migration) Next() MigrationPlan {
	primary, found := m.primary()
	if !found {
		return MigrationPlan{Waiting: "waiting for its failover or relocation to leave one primary"}
	}

	change, name := m.changeOn(primary), primary.DRCluster.Name
	if change.Done() {
		return MigrationPlan{Waiting: "waiting for its secondary to follow"}
	}

	step := change.Next()

	for _, cluster := range m.Active() {
		// A peer that is away gets the profile when it returns, together with the VRG that names the profile.
		if (cluster.Available || cluster.DRCluster.Name == name) && !containsAll(cluster.Usable, step.Targets) {
			return MigrationPlan{Waiting: fmt.Sprintf("waiting for cluster %s to confirm profiles %q", cluster.DRCluster.Name, step.Targets)}
		}
	}

	// A view can be half a minute old, and so show the same profile from before an earlier change dropped it.
	if step.AwaitUploads && (!primary.uploadsTo(step.Targets) || !primary.Work.Applied) {
		return MigrationPlan{Waiting: fmt.Sprintf("waiting for its VRG on cluster %s to take up profiles %q", name, step.Targets)}
	}

	// A restore that is under way could take an added store, which has no Velero backup of its own yet.
	captures := primary.DesiredVRG.Spec.KubeObjectProtection != nil && !m.CapturesDisabled
	if captures && len(step.Sources) > 0 && primary.DesiredVRG.Spec.Action != "" && !primary.restoredObjects() {
		return MigrationPlan{Waiting: fmt.Sprintf("waiting for cluster %s to report its kube objects restored", name)}
	}

	final := change.Final()
	leaving := slices.DeleteFunc(slices.Clone(step.Sources), func(profile string) bool { return slices.Contains(final, profile) })
	change.Current, change.Filling = step.Profiles, step.Filling

	next := MigrationPlan{
		Step: step, Primary: name, Last: change.Done(), uncaptured: step.AwaitUploads && captures && !primary.captured(), leaving: leaving,
	}
	if skipped := m.DRPC.Annotations[wire.AnnotationS3Skipped]; !step.AwaitUploads && slices.Contains(step.Targets, skipped) {
		next.Outdated = skipped
	}

	return next
}

func (m *Migration) changeOn(cluster MigrationCluster) ramenconfig.Change {
	change := ramenconfig.Change{Current: cluster.DesiredVRG.Spec.S3Profiles, Filling: m.Filling}

	for _, member := range m.Clusters {
		if profile := member.DRCluster.Spec.S3ProfileName; member.DRCluster.DeletionTimestamp != nil {
			change.Retired = append(change.Retired, profile)
		} else {
			change.Wanted = append(change.Wanted, profile)
		}
	}

	return change
}

// primary finds none in a final sync, or until a failover's old primary is demoted: a change of profile must not slow them.
// A relocation that has not started is no obstacle, since it may be waiting for the very store that is being replaced.
func (m *Migration) primary() (primary MigrationCluster, found bool) {
	vrgs := map[string]*ramen.VolumeReplicationGroup{}
	for _, cluster := range m.Active() {
		vrgs[cluster.DRCluster.Name] = cluster.DesiredVRG
	}

	name := plan.PrimaryOf(m.DRPC, vrgs)

	for _, cluster := range m.Active() {
		switch vrg := cluster.DesiredVRG; {
		case cluster.DRCluster.Name == name:
			primary, found = cluster, cluster.Work.live() && !vrg.Spec.PrepareForFinalSync && !vrg.Spec.RunFinalSync
		case vrg != nil && vrg.Spec.ReplicationState == ramen.Primary:
			return primary, false
		}
	}

	return primary, found
}

func containsAll(list, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(list, name) })
}
