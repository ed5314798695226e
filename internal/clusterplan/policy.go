package clusterplan

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// Policy is everything that a DRPolicy's status follows from.
type Policy struct {
	Now      time.Time
	DRPolicy *ramen.DRPolicy
	Members  []Member
	// Neighbors are the policies that list one of the members.
	Neighbors []ramen.DRPolicy
}

// Member is one of a policy's clusters.
type Member struct {
	Name string
	// DRCluster is nil if there is none.
	DRCluster *ramen.DRCluster
	// Inventory is the cluster's classes, unless InventoryError says why they are not known.
	Inventory      peerclass.Inventory
	InventoryError error
}

// NextStatus discovers the peerClasses before it validates, and returns both at once, so that no DRPC finds a policy valid
// whose classes conflict. A policy that is being deleted keeps its status, for its remaining DRPCs to fail over by.
func (p *Policy) NextStatus() ramen.DRPolicyStatus {
	policy := p.DRPolicy.DeepCopy()
	set := func(condition metav1.Condition) {
		conditions.Set(&policy.Status.Conditions, policy.Generation, p.Now, condition)
	}

	switch {
	case policy.DeletionTimestamp != nil:
		set(conditions.True(wire.ConditionDeletionHeld, wire.ReasonInUse,
			"DRPlacementControls still name this policy in spec.drPolicyRef; it goes with the last of them"))

		return policy.Status
	case len(p.Members) != 2 || p.Members[0].Name == p.Members[1].Name:
		set(conditions.False(ramen.DRPolicyValidated, wire.ReasonValidationFailed, "spec.drClusters must name two different clusters"))

		return policy.Status
	}

	discovered, withheld := discover(policy, p.Members[0], p.Members[1])
	set(p.validated(policy))
	set(discovered)

	if len(withheld) > 0 {
		set(conditions.False(wire.ConditionPeerClassesSupported, wire.ReasonOperatorTooOld, strings.Join(withheld, "; ")))
	} else if discovered.Reason != wire.ReasonLastKnown {
		meta.RemoveStatusCondition(&policy.Status.Conditions, wire.ConditionPeerClassesSupported)
	}

	if unlabeled := p.unlabeledClasses(policy); len(unlabeled) > 0 {
		set(conditions.False(wire.ConditionStorageClassesLabeled, wire.ReasonReplicationIDMissing,
			"The dr-cluster operator replicates no PVC of a class until its labels are added: "+strings.Join(unlabeled, "; ")))
	} else if discovered.Reason != wire.ReasonLastKnown {
		meta.RemoveStatusCondition(&policy.Status.Conditions, wire.ConditionStorageClassesLabeled)
	}

	if ref := policy.Spec.NetworkMappingRef; ref != nil && ref.Name != "" {
		set(conditions.False(wire.ConditionSpecImplemented, wire.ReasonNotImplemented,
			"spec.networkMappingRef is not implemented: virtual machines keep their static IP addresses when they move"))
	} else {
		meta.RemoveStatusCondition(&policy.Status.Conditions, wire.ConditionSpecImplemented)
	}

	return policy.Status
}

// discover updates the policy's peerClasses if all that they follow from is known, and leaves them alone otherwise. It
// also says which it has withheld.
func discover(policy *ramen.DRPolicy, first, second Member) (condition metav1.Condition, withheld []string) {
	const discovered = wire.ConditionPeerClassesDiscovered

	sync, async := &policy.Status.Sync.PeerClasses, &policy.Status.Async.PeerClasses

	foundSync, foundAsync := peerclass.Discover(first.Inventory, second.Inventory, policy.Spec.SchedulingInterval)
	foundAsync, withheld, operatorErr := withoutUnsupported(foundAsync, first, second)

	if err := cmp.Or(first.InventoryError, second.InventoryError, operatorErr); err != nil {
		// Ramen's own hub writes the peerClasses without the condition.
		if len(*sync)+len(*async) > 0 || meta.IsStatusConditionTrue(policy.Status.Conditions, discovered) {
			return conditions.True(discovered, wire.ReasonLastKnown, "The peerClasses are as last discovered, because "+err.Error()), nil
		}

		return conditions.False(discovered, wire.ReasonWaitingForClasses, "Waiting, because "+err.Error()), nil
	}

	*sync, *async = peerclass.InOrderOf(*sync, foundSync), peerclass.InOrderOf(*async, foundAsync)

	if len(*sync)+len(*async) == 0 {
		return conditions.True(discovered, wire.ReasonNoPeerClasses, fmt.Sprintf(
			"No StorageClass labelled %s has the same name on %s and %s, and a way to replicate between them",
			wire.LabelStorageID, first.Name, second.Name)), withheld
	}

	return conditions.True(discovered, wire.ReasonSucceeded, "The peerClasses follow both clusters' classes"), withheld
}

func (p *Policy) unlabeledClasses(policy *ramen.DRPolicy) []string {
	var findings []string

	for _, entry := range policy.Status.Async.PeerClasses {
		for _, member := range p.Members {
			if missing := peerclass.MissingLabels(member.Inventory, entry, policy.Spec.SchedulingInterval); len(missing) > 0 {
				findings = append(findings,
					fmt.Sprintf("StorageClass %s on %s needs %s", entry.StorageClassName, member.Name, strings.Join(missing, " and ")))
			}
		}
	}

	return findings
}

// validated asks for only one valid cluster, so that the loss of a cluster does not invalidate its policies.
func (p *Policy) validated(policy *ramen.DRPolicy) metav1.Condition {
	const validated = ramen.DRPolicyValidated

	var missing []string

	anyValid := false

	for _, member := range p.Members {
		if member.DRCluster == nil {
			missing = append(missing, member.Name)
		} else if meta.IsStatusConditionTrue(member.DRCluster.Status.Conditions, ramen.DRClusterValidated) {
			anyValid = true
		}
	}

	switch older := peerclass.MetroConflict(policy, p.Neighbors); {
	case len(missing) > 0:
		return conditions.False(validated, wire.ReasonDRClusterNotFound, "There is no DRCluster "+strings.Join(missing, " or "))
	case len(policy.Status.Sync.PeerClasses) > 0 && len(policy.Status.Async.PeerClasses) > 0:
		return conditions.False(validated, wire.ReasonPolicyConflict, fmt.Sprintf(
			"StorageClass %s is shared by both clusters and %s is replicated between them; a policy cannot be both Metro and Regional",
			policy.Status.Sync.PeerClasses[0].StorageClassName, policy.Status.Async.PeerClasses[0].StorageClassName))
	case older != nil:
		return conditions.False(validated, wire.ReasonPolicyConflict, fmt.Sprintf(
			"The policy shares a cluster with the older DRPolicy %s, and a Metro cluster can be in only one policy", older.Name))
	case !anyValid:
		return conditions.False(validated, wire.ReasonDRClustersUnavailable, fmt.Sprintf(
			"Neither DRCluster %s nor %s is validated; see their conditions", p.Members[0].Name, p.Members[1].Name))
	default:
		return conditions.True(validated, wire.ReasonSucceeded, "Both DRClusters exist, and at least one is validated")
	}
}
