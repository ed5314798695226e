package check

import (
	"cmp"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/rules"
)

// decoded returns nil for no object. What does not decode is a finding of the rules.
func decoded[T any](o *object) *T {
	if o == nil {
		return nil
	}

	value := new(T)
	_ = wire.Decode(o.json, value)

	return value
}

// placementOf leaves out the kind, as a placementRef may.
func placementOf(drpc *object) types.NamespacedName {
	return types.NamespacedName{Namespace: drpc.key.Namespace, Name: decoded[ramen.DRPlacementControl](drpc).Spec.PlacementRef.Name}
}

// describeEffects says what the hub and the clusters will do about a change, whether or not it is refused.
func (r *run) describeEffects(old, proposed *objects, deleted []*object) {
	deletedDRPCs, deletedPlacements := map[types.NamespacedName]*object{}, map[types.NamespacedName]*object{}

	for _, o := range deleted {
		switch o.key.Kind {
		case rules.KindDRPC:
			deletedDRPCs[placementOf(o)] = o
		case rules.KindPlacement, rules.KindPlacementRule:
			deletedPlacements[types.NamespacedName{Namespace: o.key.Namespace, Name: o.key.Name}] = o
		}
	}

	renamed := map[*object]bool{}

	for _, o := range proposed.list {
		before := old.byKey[o.key]

		switch o.key.Kind {
		case rules.KindDRPC:
			placement := placementOf(o)

			// A DRPC that takes over the Placement of a deleted one is the same application under a new name.
			if former := deletedDRPCs[placement]; former != nil && before == nil {
				renamed[former] = true
				r.effect(o, "metadata.name", "renames a DRPC, which syncs it again in full: DR is disabled for %s, and enabled for %s",
					former.key.Name, o.key.Name)
			} else if deletedPlacements[placement] != nil {
				r.effect(deletedPlacements[placement], "", "disables DR for %s", o.key.Name)
			} else {
				r.drpcEffect(o, before)
			}
		case rules.KindDRCluster:
			r.clusterEffects(o, before)
		case rules.KindVRG:
			r.vrgEffect(o, before)
		}
	}

	for _, o := range deleted {
		switch {
		case o.key.Kind == rules.KindDRPC && !renamed[o]:
			r.effect(o, "", "disables DR for %s", o.key.Name)
		case o.key.Kind == rules.KindDRCluster:
			r.effect(o, "", "retires %s", o.key.Name)
		}
	}
}

func (r *run) drpcEffect(o, old *object) {
	before, after := decoded[ramen.DRPlacementControl](old), decoded[ramen.DRPlacementControl](o)
	name, target := o.key.Name, cmp.Or(plan.Destination(after), "its peer")

	if before == nil {
		r.effect(o, "", "enables DR for %s under DRPolicy %s", name, after.Spec.DRPolicyRef.Name)

		before = &ramen.DRPlacementControl{}
	}

	sameTarget := plan.Destination(before) == plan.Destination(after)
	sameAction := sameTarget && before.Spec.Action == after.Spec.Action
	wasTest, isTest := plan.Testing(before), plan.Testing(after)

	// The files do not say where it runs, only where it was last asked to.
	unlessThere := ""
	if sameTarget && !wasTest {
		unlessThere = ", unless it runs there already"
	}

	if wasTest && !sameAction {
		r.effect(o, "spec.dryRun", "ends the test failover of %s", name)
	}

	switch {
	case sameAction && wasTest == isTest:
	case isTest:
		r.effect(o, "spec.dryRun", "tests a failover of %s to %s", name, target)
	case sameAction:
		r.effect(o, "spec.action", "fails %s over to %s: the test becomes real", name, target)
	case after.Spec.Action == ramen.ActionFailover:
		r.effect(o, "spec.action", "fails %s over to %s%s", name, target, unlessThere)
	case after.Spec.Action == ramen.ActionRelocate:
		r.effect(o, "spec.action", "relocates %s to %s%s", name, target, unlessThere)
	case after.Spec.Action == "" && before.Spec.Action != "" && !wasTest:
		r.effect(o, "spec", "withdraws the action %s from %s: one that has finished is not undone", before.Spec.Action, name)
	}
}

var fenceEffects = map[ramen.ClusterFenceState]string{
	ramen.ClusterFenceStateFenced:           "fences %s, which cuts it off from its storage",
	ramen.ClusterFenceStateUnfenced:         "unfences %s",
	ramen.ClusterFenceStateManuallyFenced:   "tells the hub that %s has been fenced by hand",
	ramen.ClusterFenceStateManuallyUnfenced: "tells the hub that %s has been unfenced by hand",
}

func (r *run) clusterEffects(o, old *object) {
	before, after := cmp.Or(decoded[ramen.DRCluster](old), &ramen.DRCluster{}).Spec, decoded[ramen.DRCluster](o).Spec

	// A cluster that was never fenced has no fence to remove.
	neverFenced := before.ClusterFence == "" && after.ClusterFence == ramen.ClusterFenceStateUnfenced

	if format := fenceEffects[after.ClusterFence]; format != "" && before.ClusterFence != after.ClusterFence && !neverFenced {
		r.effect(o, "spec.clusterFence", format, o.key.Name)
	}

	if before.S3ProfileName != "" && after.S3ProfileName != "" && before.S3ProfileName != after.S3ProfileName {
		r.effect(o, "spec.s3ProfileName", "moves %s and its applications from S3 profile %s to %s",
			o.key.Name, before.S3ProfileName, after.S3ProfileName)
	}
}

func (r *run) vrgEffect(o, old *object) {
	type role struct {
		Spec struct {
			State ramen.ReplicationState `json:"replicationState"`
		} `json:"spec"`
	}

	if before, after := decoded[role](old), decoded[role](o); before != nil && *before != *after {
		r.effect(o, "spec.replicationState", "makes the volumes of %s %s", o.key.Name, after.Spec.State)
	}
}

func (r *run) effect(o *object, field, format string, args ...any) {
	r.Effects = append(r.Effects, effect{
		place:   placeOf(o, r.lineOf(o, rules.Finding{Field: field})),
		Message: rules.Plain(fmt.Sprintf(format, args...)),
	})
}
