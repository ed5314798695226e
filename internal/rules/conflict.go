package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

// Conflict is a namespace or a virtual machine that no other DRPC on the same clusters may protect.
type Conflict struct {
	// Key is one of the other DRPC's ProtectedKeys, and What is the same in words.
	Key, What string
}

// ProtectedKeys returns index keys for the namespaces and virtual machines that a DRPC protects.
func ProtectedKeys(drpc *ramen.DRPlacementControl) []string {
	var keys []string

	for _, scope := range scopesOf(drpc) {
		keys = append(keys, scope.indexKey())
	}

	return keys
}

// Conflicts returns the ProtectedKeys of other DRPCs that would overlap with this one's workload.
func Conflicts(drpc *ramen.DRPlacementControl) []Conflict {
	var conflicts []Conflict

	for _, scope := range scopesOf(drpc) {
		for _, relation := range scope.excludes {
			conflicts = append(conflicts, Conflict{Key: link{relation, scope.to}.indexKey(), What: scope.what})
		}
	}

	return conflicts
}

func (l link) indexKey() string {
	return fmt.Sprint(l.relation, " ", l.to)
}

// Protector is what decides between two DRPCs that have a Conflict.
type Protector struct {
	key      Key
	uid      string
	created  time.Time
	deployed bool
	policy   string
	clusters []string
}

// ProtectorOf describes a DRPC. The policy is nil if it does not exist.
func ProtectorOf(drpc *ramen.DRPlacementControl, policy *ramen.DRPolicy) Protector {
	return Protector{
		key:      keyOfDRPC(drpc),
		uid:      string(drpc.UID),
		created:  drpc.CreationTimestamp.Time,
		deployed: drpc.Annotations[wire.AnnotationLastCluster] != "",
		policy:   drpc.Spec.DRPolicyRef.Name,
	}.under(policy)
}

func (p Protector) under(policy *ramen.DRPolicy) Protector {
	if policy != nil {
		p.clusters = policy.Spec.DRClusters
	}

	return p
}

// competesWith reports whether two different DRPCs share a cluster. One that is being deleted competes until it is
// gone, because its VRGs still hold the volumes.
func (p Protector) competesWith(other Protector) bool {
	return p.key != other.key && (p.policy == other.policy ||
		slices.ContainsFunc(p.clusters, func(cluster string) bool { return slices.Contains(other.clusters, cluster) }))
}

// YieldsTo reports whether the hub holds this DRPC back for the other. Of two that are not deployed, the older goes
// ahead. Every DRPC yields to a deployed one. So two deployed DRPCs both keep their VRGs, and the hub passes neither one's
// protectedNamespaces on to them.
func (p Protector) YieldsTo(other Protector) bool {
	switch {
	case !p.competesWith(other):
		return false
	case p.deployed || other.deployed:
		return other.deployed
	default:
		return cmp.Or(other.created.Compare(p.created), cmp.Compare(other.uid, p.uid), other.key.Compare(p.key)) < 0
	}
}
