package plan

import (
	"encoding/json"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

// FillingStores returns the profiles whose stores may still lack some of a DRPC's objects.
func FillingStores(drpc *ramen.DRPlacementControl) (profiles []string, err error) {
	if annotation := drpc.Annotations[wire.AnnotationS3Filling]; annotation != "" {
		if err := json.Unmarshal([]byte(annotation), &profiles); err != nil {
			return nil, fmt.Errorf("annotation %s is not a JSON list of profiles: %w", wire.AnnotationS3Filling, err)
		}
	}

	return profiles, nil
}

func (p *planner) isFilling(profile string) bool {
	filling, _ := FillingStores(p.DRPC) // The profile change reports an annotation that cannot be read.

	return slices.Contains(filling, profile)
}

// withoutFillingStores returns the VRG for a promotion that restores kube objects. When a Velero Restore fails, the dr-cluster
// operator tries the next store, and from one without a backup of its own it restores nothing and reports success. The
// profile change adds the stores again after the restore.
func (p *planner) withoutFillingStores(vrg *ramen.VolumeReplicationGroup) *ramen.VolumeReplicationGroup {
	vrg = vrg.DeepCopy()

	if complete := slices.DeleteFunc(slices.Clone(vrg.Spec.S3Profiles), p.isFilling); p.protectsObjects(vrg) && !p.storesLost(complete) {
		vrg.Spec.S3Profiles = complete
	}

	return vrg
}

// fallBackOnFillingStores undoes withoutFillingStores once the other stores turn out to be lost, since the volumes need one.
func (p *planner) fallBackOnFillingStores(vrg *ramen.VolumeReplicationGroup) {
	if !p.protectsObjects(vrg) || !p.storesLost(vrg.Spec.S3Profiles) {
		return
	}

	for _, cluster := range p.clusters {
		if own := cluster.DRCluster; own != nil && p.isFilling(own.Spec.S3ProfileName) &&
			!slices.Contains(vrg.Spec.S3Profiles, own.Spec.S3ProfileName) {
			vrg.Spec.S3Profiles = append(vrg.Spec.S3Profiles, own.Spec.S3ProfileName)
		}
	}
}

// storesLost reports whether the hub's probe has failed for every one of the profiles.
func (p *planner) storesLost(profiles []string) bool {
	return !slices.ContainsFunc(profiles, func(profile string) bool {
		owner := p.storeOwner(profile)

		return owner == nil || !StoreStateOf(owner.DRCluster).Lost
	})
}
