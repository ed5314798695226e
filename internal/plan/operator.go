package plan

import (
	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/feature"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// What an older dr-cluster operator cannot do holds up a first deployment or a dry run, and never a failover or a relocation.

func (s *ClusterState) operator() feature.Support {
	return feature.Of(s.DRCluster)
}

// lacking returns a cluster whose operator is known to lack the feature, or nil.
func (p *planner) lacking(needed feature.Feature) *ClusterState {
	return p.find(func(s *ClusterState) bool { return s.operator().Lacks(needed) })
}

// operatorTooOldToDeploy says why the operators could not protect the application as its DRPC asks.
func (p *planner) operatorTooOldToDeploy() string {
	if cluster := p.lacking(feature.PeerClasses); cluster != nil {
		return "Cannot protect the workload: " + feature.PeerClasses.MissingOn(cluster.Name)
	}

	if finding := p.submarinerNeeded(p.offered().VolSyncDisabled); finding != "" {
		return "Cannot protect the workload: " + finding
	}

	return ""
}

func (p *planner) submarinerNeeded(volSyncDisabled bool) string {
	cluster := p.lacking(feature.NoSubmariner)
	if cluster == nil || volSyncDisabled || !p.withoutSubmariner() {
		return ""
	}

	return feature.NoSubmariner.MissingOn(cluster.Name) + ". Upgrade it, or remove the annotation " + wire.AnnotationSubmariner +
		" and, for volumes that VolSync copies, install Submariner"
}

// unsupported lists what a protected application relies on, and one of its operators ignores.
func (p *planner) unsupported() []string {
	primary := p.primaryCluster()
	if primary == nil {
		return nil
	}

	var findings []string

	if finding := p.submarinerNeeded(!p.usesVolSync()); finding != "" {
		findings = append(findings, finding)
	}

	for _, entry := range peerclass.OfVRG(&primary.DesiredVRG.Spec).Entries {
		findings = append(findings, p.unsupportedIn(entry)...)
	}

	return findings
}

func (p *planner) unsupportedIn(entry ramen.PeerClass) []string {
	for _, needed := range feature.NeededBy(entry) {
		if cluster := p.lacking(needed); cluster != nil {
			return []string{"StorageClass " + entry.StorageClassName + " is not replicated as latched: " + needed.MissingOn(cluster.Name)}
		}
	}

	return nil
}
