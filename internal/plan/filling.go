package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
)

// storePatience is how long a promoted VRG waits for a complete store, so that a short outage costs no kube objects.
const storePatience = time.Minute

// FillingStores returns the profiles whose stores may still lack some of a DRPC's objects.
func FillingStores(drpc *ramen.DRPlacementControl) (profiles []string, err error) {
	if annotation := drpc.Annotations[wire.AnnotationS3Filling]; annotation != "" {
		if err := json.Unmarshal([]byte(annotation), &profiles); err != nil {
			return nil, fmt.Errorf("annotation %s is not a JSON list of profiles: %w", wire.AnnotationS3Filling, err)
		}
	}

	return profiles, nil
}

func (p *planner) fillingStores() []string {
	filling, _ := FillingStores(p.DRPC) // The profile change reports an annotation that cannot be read.

	return filling
}

// withoutFillingStores returns the VRG for a promotion that restores kube objects. When a Velero Restore fails, the dr-cluster
// operator tries the next store, and from one without a backup of its own it restores nothing and reports success. The
// profile change adds the stores again after the restore.
func (p *planner) withoutFillingStores(vrg *ramen.VolumeReplicationGroup) *ramen.VolumeReplicationGroup {
	filling := p.fillingStores()
	if len(filling) == 0 || !p.protectsObjects(vrg) {
		return vrg
	}

	complete := slices.DeleteFunc(slices.Clone(vrg.Spec.S3Profiles), func(profile string) bool { return slices.Contains(filling, profile) })
	if p.storesLost(complete) {
		return vrg
	}

	vrg = vrg.DeepCopy()
	vrg.Spec.S3Profiles = complete

	return vrg
}

// needsFillingStores reports whether a primary cannot get its volumes from the stores that withoutFillingStores left it.
func (p *planner) needsFillingStores(primary *ClusterState) bool {
	if !p.protectsObjects(primary.DesiredVRG) || len(p.fillingStores()) == 0 {
		return false
	}

	// The probe covers neither a profile that is being replaced nor the way from the cluster to a store.
	return p.storesLost(primary.DesiredVRG.Spec.S3Profiles) || p.cannotReadStores(primary)
}

func (p *planner) cannotReadStores(primary *ClusterState) bool {
	if primary.ObservedVRG == nil {
		return false
	}

	restored := currentCondition(primary.ObservedVRG, wire.ConditionClusterDataReady)
	if restored == nil || restored.Status != metav1.ConditionFalse || !strings.Contains(restored.Message, wire.MessageNoStore) {
		return false
	}

	left := storePatience - p.Now.Sub(restored.LastTransitionTime.Time)
	if left > 0 {
		p.recheckAfter(left)
	}

	return left <= 0
}

// restoreFillingStores undoes withoutFillingStores.
func (p *planner) restoreFillingStores(vrg *ramen.VolumeReplicationGroup) {
	for _, profile := range p.fillingStores() {
		if p.storeOwner(profile) != nil && !slices.Contains(vrg.Spec.S3Profiles, profile) {
			vrg.Spec.S3Profiles = append(vrg.Spec.S3Profiles, profile)
		}
	}
}

// storesLost reports whether each of the profiles stands for no store, or for one that has failed the hub's probe.
func (p *planner) storesLost(profiles []string) bool {
	return !slices.ContainsFunc(profiles, func(profile string) bool {
		owner := p.storeOwner(profile)

		return profile != wire.NoS3 && (owner == nil || !StoreStateOf(owner.DRCluster).Lost)
	})
}
