package clusterplan

import (
	"slices"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/feature"
)

// Cluster is everything that a DRCluster's works and status follow from.
type Cluster struct {
	Now       time.Time
	DRCluster *ramen.DRCluster
	// Policies are those that list the cluster.
	Policies []ramen.DRPolicy

	// ID is the ManagedCluster's identity, or empty with the reason in IDError.
	ID      string
	IDError error
	// DesiredConfig is the DRClusterConfig in ConfigWork, if any. ObservedConfig is the one that the dr-cluster operator
	// has filled in, or nil with the reason in ConfigError.
	DesiredConfig, ObservedConfig *ramen.DRClusterConfig
	ConfigError                   error
	// Operator is what the dr-cluster operator can do, unless OperatorError says why that is not known.
	Operator      feature.Support
	OperatorError error
	Available     bool
	// ClusterWork and ConfigWork are the works wire.ClusterWork and wire.ClusterConfigWork.
	ClusterWork, ConfigWork Work

	// Fences are the cluster's NetworkFences, which its peer runs.
	Fences []FenceWork
	// Peer needs to be filled in only if NeedsPeer.
	Peer Peer

	// Modes are the maintenance modes that have been sent to the cluster. They are left as they are if ModesUnknown.
	Modes        []ModeWork
	ModesUnknown bool
	// ModeRequesters are the DRPCs that ask for a maintenance mode on the cluster.
	ModeRequesters []ramen.DRPlacementControl
	// UnknownModesNeeded is whether a DRPC that MayNeedAnyMode is on its way to the cluster. It matters only if there are Modes.
	UnknownModesNeeded bool

	// WriteErrors are the failures of the works that this reconcile has already tried to send.
	WriteErrors map[types.NamespacedName]error
}

// ClusterPlan is what to write for a DRCluster. The status goes last.
type ClusterPlan struct {
	Writes

	Status ramen.DRClusterStatus
}

// clusterPlanner builds the plan for one observation.
type clusterPlanner struct {
	*Cluster
	ClusterPlan
}

// Next plans every part whatever the state of the others: a cluster that is dead, misconfigured or being deleted must still
// be fenced.
func (c *Cluster) Next() ClusterPlan {
	p := &clusterPlanner{Cluster: c, ClusterPlan: ClusterPlan{Status: *c.DRCluster.Status.DeepCopy()}}

	p.fence()
	p.maintenanceModes()
	p.clusterConfig()
	p.validateCIDRs()
	p.set(p.validated())
	p.discoverOperator()

	if c.DRCluster.DeletionTimestamp != nil {
		var names []string
		for i := range c.Policies {
			names = append(names, c.Policies[i].Name)
		}

		slices.Sort(names)
		p.set(conditions.True(wire.ConditionDeletionHeld, wire.ReasonInUse, "Delete the DRPolicies that list it: "+strings.Join(names, ", ")))
	}

	return p.ClusterPlan
}

// set keeps the message of a settled condition, so that a takeover does not rewrite what Ramen's hub worded differently.
func (p *clusterPlanner) set(condition metav1.Condition) {
	old := meta.FindStatusCondition(p.Status.Conditions, condition.Type)

	settled := slices.Contains([]string{wire.ReasonSucceeded, wire.ReasonClean, wire.ReasonFenced}, condition.Reason)
	if settled && old != nil && old.Reason == condition.Reason && old.ObservedGeneration == p.DRCluster.Generation {
		condition.Message = old.Message
	}

	conditions.Set(&p.Status.Conditions, p.DRCluster.Generation, p.Now, condition)
}

// clusterConfig tells the cluster its identity and its policies' intervals. The dr-cluster operator answers with the
// cluster's classes.
func (p *clusterPlanner) clusterConfig() {
	// A cluster that has not joined the hub has no namespace to write to.
	if p.IDError != nil {
		return
	}

	var intervals []string

	for i := range p.Policies {
		if policy := &p.Policies[i]; policy.Spec.SchedulingInterval != "" && policy.DeletionTimestamp == nil {
			intervals = append(intervals, policy.Spec.SchedulingInterval)
		}
	}

	slices.Sort(intervals)
	intervals = slices.Compact(intervals)

	// Ramen's hub lists the same intervals in another order.
	sent := p.DesiredConfig
	if sent != nil && sent.Spec.ClusterID == p.ID && slices.Equal(slices.Sorted(slices.Values(sent.Spec.ReplicationSchedules)), intervals) {
		return
	}

	p.Send = append(p.Send, DesiredWork{
		Key: types.NamespacedName{Namespace: p.DRCluster.Name, Name: wire.ClusterConfigWork},
		Object: &ramen.DRClusterConfig{
			TypeMeta:   metav1.TypeMeta{APIVersion: ramen.GroupVersion.String(), Kind: "DRClusterConfig"},
			ObjectMeta: deliveredMeta(p.DRCluster.Name),
			Spec:       ramen.DRClusterConfigSpec{ClusterID: p.ID, ReplicationSchedules: intervals},
		},
	})
}
