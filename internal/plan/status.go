package plan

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
)

const maxListed = 10

// progress reports where an action stands, and starts its clock if it is a new one.
func (p *planner) progress(phase ramen.DRState, progression ramen.ProgressionStatus) {
	p.status.Phase, p.status.Progression = phase, progression

	// A failover may cut in on an action that has not completed.
	cutsIn := phase == ramen.FailingOver && p.statusFirst &&
		!slices.Contains([]ramen.DRState{ramen.FailingOver, ramen.Initiating, ramen.Deleting}, p.was.Phase)
	if p.was.ActionStartTime == nil || p.was.Progression == ramen.ProgressionCompleted || cutsIn {
		p.status.ActionStartTime, p.status.ActionDuration = p.now(), nil
	}
}

func (p *planner) complete() {
	p.status.Progression = ramen.ProgressionCompleted

	if start := p.status.ActionStartTime; start != nil && p.status.ActionDuration == nil {
		p.status.ActionDuration = &metav1.Duration{Duration: p.Now.Sub(start.Time).Round(time.Millisecond)}
	}
}

func (p *planner) available(available bool, message string) {
	p.condition(ramen.ConditionAvailable, available, string(cmp.Or(p.status.Phase, ramen.Initiating)), message)
}

func (p *planner) wait(message string) {
	p.available(false, message)
}

func (p *planner) fail(message string) {
	p.condition(ramen.ConditionAvailable, false, wire.ReasonError, message)
}

func (p *planner) peerReady(ready bool, reason, message string) {
	p.condition(ramen.ConditionPeerReady, ready, reason, message)
}

func (p *planner) condition(conditionType string, holds bool, reason, message string) {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}

	p.set(metav1.Condition{Type: conditionType, Status: status, Reason: reason, Message: message})
}

func (p *planner) set(condition metav1.Condition) {
	// A pass may set a condition twice. Only its difference from the stored one is a transition.
	since := p.Now
	if was := meta.FindStatusCondition(p.was.Conditions, condition.Type); was != nil && was.Status == condition.Status {
		since = was.LastTransitionTime.Time
	}

	SetCondition(p.status, p.DRPC.Generation, since, condition)
}

// SetCondition sets one of a DRPC's conditions. Available and PeerReady always come first: scripts read them by index.
func SetCondition(status *ramen.DRPlacementControlStatus, generation int64, now time.Time, condition metav1.Condition) {
	for i, first := range []string{ramen.ConditionAvailable, ramen.ConditionPeerReady} {
		if meta.FindStatusCondition(status.Conditions, first) == nil {
			var placeholder []metav1.Condition

			conditions.Set(&placeholder, 0, now, conditions.Unknown(first, ramen.ReasonNotStarted, ""))
			status.Conditions = slices.Insert(status.Conditions, i, placeholder...)
		}
	}

	conditions.Set(&status.Conditions, generation, now, condition)
}

// describe adds what is reported whatever the action.
func (p *planner) describe() {
	p.status.ObservedGeneration = p.DRPC.Generation

	if p.DRPC.Annotations[wire.AnnotationRemovedFrom] == "" && (p.deployed() || p.latched != nil) {
		primary := p.primaryCluster()
		p.set(p.protection(primary))

		if primary != nil {
			p.describeClasses(primary)
			p.describePrimary(primary)
			p.describeUndelivered(primary)
		}
	}

	p.describeWorkSize()
	p.describeOrder()
	p.describeWorkload()

	var refusals []string

	for _, cluster := range p.clusters {
		if cluster.ApplyError != "" {
			refusals = append(refusals, cluster.Name+": "+cluster.ApplyError)
		}
	}

	// Only the steps can show that a failing write works again, so a status that goes before them leaves the error standing.
	if !p.writesFail() || !p.statusFirst || len(p.plan.Steps) == 0 {
		p.problem(wire.ConditionWorksApplied, wire.ReasonRefused, refusals)
	}

	if p.SpecError != "" && p.deployed() {
		p.problem(wire.ConditionSpecImplemented, wire.ReasonError, []string{"Changes to the spec are not applied: " + p.SpecError})
	} else if unsupported := p.unsupported(); len(unsupported) > 0 {
		p.problem(wire.ConditionSpecImplemented, wire.ReasonOperatorTooOld, append(unsupported, p.unimplemented()...))
	} else {
		p.problem(wire.ConditionSpecImplemented, wire.ReasonNotImplemented, p.unimplemented())
	}
}

func (p *planner) writesFail() bool {
	return conditions.Find(p.was.Conditions, wire.ConditionWorksApplied).Reason == wire.ReasonError
}

// describeUndelivered withdraws PeerReady from a secondary that cannot be given its destinations.
func (p *planner) describeUndelivered(primary *ClusterState) {
	peer := p.peer(primary)
	if peer == nil || !peer.updatable() || !p.workFull && !p.writesFail() && peer.ApplyError == "" {
		return
	}

	if keys := withoutDestination(primary.ObservedVRG, peer.ObservedVRG); len(keys) > 0 {
		p.peerReady(false, ramen.ReasonProgressing, peer.waitingFor("the destinations of "+joinFirstTen(keys)))
	}
}

// problem keeps a condition that is there only while it is False.
func (p *planner) problem(conditionType, reason string, findings []string) {
	if len(findings) == 0 {
		meta.RemoveStatusCondition(&p.status.Conditions, conditionType)
	} else {
		p.condition(conditionType, false, reason, joinFirstTen(findings))
	}
}

func (p *planner) unimplemented() []string {
	var findings []string

	translated := p.find(func(s *ClusterState) bool {
		return s.DesiredVRG != nil && s.DesiredVRG.Spec.StaticIPTranslationSpec != nil
	}) != nil
	if translated || p.Policy != nil && p.Policy.Spec.NetworkMappingRef != nil {
		findings = append(findings, "static IP translation (the policy's networkMappingRef) is not implemented: "+
			"a VRG's staticIPTranslationSpec is left as it is, and none is computed")
	}

	if spec := p.DRPC.Spec.VolSyncSpec; spec != nil && (spec.Disabled || len(spec.RDSpec)+len(spec.RSSpec) > 0) {
		findings = append(findings, "of spec.volSyncSpec only moverConfig is used, not disabled, rdSpec or rsSpec")
	}

	return findings
}

// describePrimary copies the primary's own report. It stands when the cluster dies, to tell how much a failover loses.
func (p *planner) describePrimary(primary *ClusterState) {
	vrg := primary.reconciledVRG()
	if vrg == nil {
		return
	}

	resource := ramen.VRGResourceMeta{
		Kind: wire.KindVRG, Name: vrg.Name, Namespace: vrg.Namespace, Generation: vrg.Generation,
		PVCGroups: vrg.Status.PVCGroups,
	}
	for _, pvc := range vrg.Status.ProtectedPVCs {
		resource.ProtectedPVCs = append(resource.ProtectedPVCs, pvc.Name)
	}

	if discovery := vrg.Status.StaticIPDiscoveryStatus; discovery != nil {
		resource.ProtectedStaticIPVMs = discovery.Resources
	}

	p.status.ResourceConditions = ramen.VRGConditions{ResourceMeta: resource, Conditions: vrg.Status.Conditions}

	if !p.promotedAndNotPlaced() {
		p.describeSync(vrg)
	}
}

func (p *planner) describeSync(vrg *ramen.VolumeReplicationGroup) {
	p.status.LastGroupSyncTime = vrg.Status.LastGroupSyncTime
	p.status.LastGroupSyncDuration = vrg.Status.LastGroupSyncDuration
	p.status.LastGroupSyncBytes = vrg.Status.LastGroupSyncBytes

	if capture := vrg.Status.KubeObjectProtection.CaptureToRecoverFrom; capture != nil && !capture.EndTime.IsZero() {
		p.status.LastKubeObjectProtectionTime = &capture.EndTime
	}
}

// now is cut to the second, as the API server stores it.
func (p *planner) now() *metav1.Time {
	return &metav1.Time{Time: p.Now.Truncate(time.Second)}
}

func joinFirstTen(items []string) string {
	if len(items) > maxListed {
		return fmt.Sprintf("%s; and %d more", strings.Join(items[:maxListed], "; "), len(items)-maxListed)
	}

	return strings.Join(items, "; ")
}
