package drpolicy

import (
	"cmp"
	"fmt"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// observation is all that a policy's status follows from.
type observation struct {
	members []member
	// neighbors are the policies that list one of the members.
	neighbors []ramen.DRPolicy
}

// member is one of a policy's clusters.
type member struct {
	name string
	// cluster is nil if there is no such DRCluster.
	cluster   *ramen.DRCluster
	inventory peerclass.Inventory
	// unknown is why there is no inventory.
	unknown error
}

// setStatus discovers before it validates, and both are written at once, so that no DRPC finds a policy valid whose
// classes conflict.
func setStatus(policy *ramen.DRPolicy, seen observation) {
	conditions := &policy.Status.Conditions
	if len(seen.members) != 2 || seen.members[0].name == seen.members[1].name {
		invalid(wire.ReasonValidationFailed, "spec.drClusters must name two different clusters").
			Set(conditions, ramen.DRPolicyValidated, policy.Generation)
		return
	}
	discovered := discover(policy, seen.members[0], seen.members[1])
	validate(policy, seen).Set(conditions, ramen.DRPolicyValidated, policy.Generation)
	discovered.Set(conditions, wire.ConditionPeerClassesDiscovered, policy.Generation)

	if ref := policy.Spec.NetworkMappingRef; ref != nil && ref.Name != "" {
		invalid(wire.ReasonNotImplemented, "spec.networkMappingRef is not implemented: "+
			"virtual machines keep their static IP addresses when they move").
			Set(conditions, wire.ConditionSpecImplemented, policy.Generation)
	} else {
		meta.RemoveStatusCondition(conditions, wire.ConditionSpecImplemented)
	}
}

// discover updates the policy's lists if both inventories are known, and leaves them alone otherwise.
func discover(policy *ramen.DRPolicy, first, second member) kube.Report {
	sync, async := &policy.Status.Sync.PeerClasses, &policy.Status.Async.PeerClasses
	if unknown := cmp.Or(first.unknown, second.unknown); unknown != nil {
		// Lists without the condition are those of Ramen's own hub.
		if len(*sync)+len(*async) > 0 || meta.IsStatusConditionTrue(policy.Status.Conditions, wire.ConditionPeerClassesDiscovered) {
			return valid(wire.ReasonLastKnown, "The peerClasses are as last discovered, because "+unknown.Error())
		}
		return invalid(wire.ReasonWaitingForClasses, "Waiting, because "+unknown.Error())
	}

	foundSync, foundAsync := peerclass.Discover(first.inventory, second.inventory, policy.Spec.SchedulingInterval)
	*sync, *async = peerclass.InOrderOf(*sync, foundSync), peerclass.InOrderOf(*async, foundAsync)
	if len(*sync)+len(*async) == 0 {
		return valid(wire.ReasonNoPeerClasses, fmt.Sprintf(
			"No StorageClass labelled %s has the same name on %s and %s, and a way to replicate between them",
			wire.LabelStorageID, first.name, second.name))
	}
	return valid(wire.ReasonSucceeded, "The peerClasses follow both clusters' classes")
}

// validate asks for only one valid cluster, so that the loss of a site does not invalidate its policies.
func validate(policy *ramen.DRPolicy, seen observation) kube.Report {
	var missing []string
	anyValid := false
	for _, m := range seen.members {
		if m.cluster == nil {
			missing = append(missing, m.name)
		} else if meta.IsStatusConditionTrue(m.cluster.Status.Conditions, ramen.DRClusterValidated) {
			anyValid = true
		}
	}
	older := peerclass.MetroConflict(policy, seen.neighbors)

	switch {
	case len(missing) > 0:
		return invalid(wire.ReasonDRClusterNotFound, "There is no DRCluster "+strings.Join(missing, " or "))
	case len(policy.Status.Sync.PeerClasses) > 0 && len(policy.Status.Async.PeerClasses) > 0:
		return invalid(wire.ReasonPolicyConflict, fmt.Sprintf(
			"StorageClass %s is shared by both clusters and %s is replicated between them; a policy cannot be both Metro and Regional",
			policy.Status.Sync.PeerClasses[0].StorageClassName, policy.Status.Async.PeerClasses[0].StorageClassName))
	case older != nil:
		return invalid(wire.ReasonPolicyConflict, fmt.Sprintf(
			"It shares a cluster with the older DRPolicy %s, and a Metro cluster can be in only one policy", older.Name))
	case !anyValid:
		return invalid(wire.ReasonDRClustersUnavailable, fmt.Sprintf(
			"Neither DRCluster %s nor %s is validated; see their conditions", seen.members[0].name, seen.members[1].name))
	default:
		return valid(wire.ReasonSucceeded, "Both DRClusters exist, and at least one is validated")
	}
}

func valid(reason, message string) kube.Report {
	return kube.Report{Status: metav1.ConditionTrue, Reason: reason, Message: message}
}

func invalid(reason, message string) kube.Report {
	return kube.Report{Status: metav1.ConditionFalse, Reason: reason, Message: message}
}
