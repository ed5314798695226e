package clusterplan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

// Probe is the outcome of a check that the hub can list a bucket.
type Probe struct {
	// Passed is whether the store works with its current profile and keys. Until the first check there is no Fault either.
	Passed bool
	Fault  *Fault
}

// ProfileToProbe returns the cluster's own profile, if it has one that the config describes.
func (d *Delivery) ProfileToProbe() (ramen.S3StoreProfile, bool) {
	profile, exists := d.Config.Profile(d.DRCluster.Spec.S3ProfileName)

	return profile, exists && profile.S3ProfileName != wire.NoS3
}

// changedFor is how long the condition S3ProfileChanging stays False before it is removed. That is time to read it, and
// `ramenctl validate clusters` takes any False condition of a DRCluster for a fault.
const changedFor = time.Hour

// dropOldChange removes the condition of a change that ended long ago, or else has the cluster planned again by then.
func (d *Delivery) dropOldChange(plan *DeliveryPlan) {
	changing := conditions.Find(plan.Conditions, wire.ConditionS3ProfileChanging)
	if changing.Status != no {
		return
	}

	plan.RecheckAfter = max(0, changing.LastTransitionTime.Add(changedFor).Sub(d.Now))
	if plan.RecheckAfter == 0 {
		meta.RemoveStatusCondition(&plan.Conditions, wire.ConditionS3ProfileChanging)
	}
}

// conditions returns the DRCluster's conditions with the S3 ones updated, and those of them that report a new fault.
func (d *Delivery) conditions(short shortfall) (all, warnings []metav1.Condition) {
	all = slices.Clone(d.DRCluster.Status.Conditions)

	set := func(condition metav1.Condition, faulty bool) {
		if old := meta.FindStatusCondition(all, condition.Type); faulty && (old == nil || old.Reason != condition.Reason) {
			warnings = append(warnings, condition)
		}

		conditions.Set(&all, d.DRCluster.Generation, d.Now, condition)
	}

	delivered := d.deliveredCondition(short)
	set(delivered, delivered.Status == no && delivered.Reason != wire.ReasonDeliveryPending)

	if reachable, known := d.reachableCondition(); known {
		set(reachable, reachable.Status == no)
	}

	if changing, known := d.changingCondition(); known {
		set(changing, changing.Reason == wire.ReasonCopyFailed)
	}

	return all, warnings
}

func (d *Delivery) deliveredCondition(short shortfall) metav1.Condition {
	const delivered, held = wire.ConditionS3ProfilesDelivered, "Nothing is removed from the cluster until this is fixed: "

	switch {
	case d.Config == nil:
		return conditions.False(delivered, wire.ReasonConfigUnreadable, held+d.ConfigError.Error())
	case len(short.faults) > 0:
		messages := make([]string, len(short.faults))
		for i, fault := range short.faults {
			messages[i] = fault.Message
		}

		return conditions.False(delivered, short.faults[0].Reason, held+strings.Join(slices.Compact(messages), "; "))
	case d.WriteError != nil:
		return conditions.False(delivered, wire.ReasonDeliveryFailed, d.WriteError.Error())
	case !ramenconfig.ShipsProfiles(d.Config.RamenConfig):
		return conditions.True(delivered, wire.ReasonDistributionOff,
			"deploymentAutomationEnabled and s3SecretDistributionEnabled are both off, so the cluster's profiles and secrets are yours to install")
	case len(short.pending) > 0:
		return conditions.False(delivered, wire.ReasonDeliveryPending, "The cluster has not confirmed "+strings.Join(short.pending, ", "))
	case len(short.pendingVelero) > 0:
		return conditions.True(delivered, wire.ReasonDeliveredWithoutVelero,
			fmt.Sprintf("The cluster holds profiles %q. It has not confirmed %s, which only kube object protection needs: is Velero installed?",
				d.neededProfiles(), strings.Join(short.pendingVelero, ", ")))
	case len(d.Needs) == 0:
		return conditions.True(delivered, wire.ReasonDelivered, "The cluster needs no profile")
	default:
		return conditions.True(delivered, wire.ReasonDelivered, fmt.Sprintf("The cluster holds profiles %q", d.neededProfiles()))
	}
}

// reachableCondition is not known until the store has been probed. So a restart leaves the last verdict standing, and a
// verdict on an earlier profile never carries the DRCluster's new generation.
func (d *Delivery) reachableCondition() (condition metav1.Condition, known bool) {
	const reachable = wire.ConditionS3Reachable

	name, fault := d.DRCluster.Spec.S3ProfileName, d.Probe.Fault

	switch _, exists := d.ProfileToProbe(); {
	case name == wire.NoS3:
		return conditions.True(reachable, wire.ReasonNoStore, "The cluster uses no S3 store"), true
	case d.Config == nil:
		fault = &Fault{Reason: wire.ReasonConfigUnreadable, Message: d.ConfigError.Error()}
	case !exists:
		fault = new(missingProfile(name))
	case fault == nil:
		return conditions.True(reachable, wire.ReasonStoreReachable, fmt.Sprintf("The hub can list the bucket of S3 profile %q", name)),
			d.Probe.Passed
	}

	return conditions.False(reachable, fault.Reason, fault.Message), true
}

// changingCondition is not known on a cluster that has seen no change of profile lately.
func (d *Delivery) changingCondition() (condition metav1.Condition, known bool) {
	const changing = wire.ConditionS3ProfileChanging

	if len(d.Migrations) > 0 {
		reason, candidates := wire.ReasonCopyFailed, slices.DeleteFunc(slices.Clone(d.Migrations), func(m MigrationStatus) bool {
			return !m.Failing
		})
		if len(candidates) == 0 {
			reason, candidates = wire.ReasonCopying, d.Migrations
		}

		first := slices.MinFunc(candidates, func(a, b MigrationStatus) int {
			return cmp.Or(cmp.Compare(a.DRPC.Namespace, b.DRPC.Namespace), cmp.Compare(a.DRPC.Name, b.DRPC.Name))
		})

		return conditions.True(changing, reason,
			fmt.Sprintf("Applications left to move: %d. Among them, %s: %s", len(d.Migrations), first.DRPC, first.Message)), true
	}

	// Just after a restart no migration is known yet, but its VRGs still name a profile that no policy does.
	lingering := slices.ContainsFunc(d.Needs, func(need ramenconfig.Need) bool { return len(need.Policies) == 0 })

	return conditions.False(changing, wire.ReasonProfileChanged, "Every application uses the profiles of its policy"),
		!lingering && meta.FindStatusCondition(d.DRCluster.Status.Conditions, changing) != nil
}
