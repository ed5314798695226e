package metrics

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/plan"
)

var (
	descriptions []*prometheus.Desc

	lastSyncTime = ofDRPC("ramen_last_sync_timestamp_seconds",
		"When the application's volumes were last in sync, or 0.", "policyname", "scheduling_interval")
	lastSyncDuration = ofDRPC("ramen_last_sync_duration_seconds", "How long the last sync took.", "scheduling_interval")
	lastSyncBytes    = ofDRPC("ramen_last_sync_data_bytes", "How much the last sync moved.", "scheduling_interval")
	protection       = ofDRPC("ramen_workload_protection_status", "1 if the DRPC's condition Protected is True, else 0.")
	grouping         = ofDRPC("ramen_unsupported_consistency_grouping_enabled", "1 if the DRPC is annotated is-cg-enabled, else 0.")
	consensus        = ofDRPC("ramen_global_action_consensus_status", "0 while an action waits for the DRPC's global group, else 1.")
	progression      = ofDRPC("ramen_progression_state", "1 while the DRPC waits for a user to clean up, else 0.", "state")
	schemeLatched    = ofDRPC("drlatch_scheme_latched", "1 if the DRPC keeps a scheme that its policy no longer offers, else 0.")
	classesUnusable  = ofDRPC("drlatch_peer_classes_unusable",
		"1 if the DRPC has stale peerClass identifiers, or a PVC whose class is not offered, else 0.")

	recoveryTime = ofDRPC("drlatch_last_recovery_seconds",
		"How long the DRPC's last failover or relocation took to place the workload.", "action")

	invalidCIDRs     = ofDRCluster("ramen_invalid_cidrs_detected", "1 if spec.cidrs is malformed or misses a storage client, else 0.")
	undetectedCIDRs  = ofDRCluster("ramen_undetected_cidrs_found", "1 if spec.cidrs has a network with no storage client, else 0.")
	undelivered      = ofDRCluster("drlatch_s3_profiles_undelivered", "1 while the cluster lacks an S3 profile or secret, else 0.")
	storeUnreachable = ofDRCluster("drlatch_s3_store_unreachable", "1 if the last probe of the cluster's store failed, else 0.", "profile")

	policyInterval = describe("ramen_policy_schedule_interval_seconds", "A Regional policy's scheduling interval.", "policyname")
	policyTypes    = describe("ramen_dr_policy_type", "DRPolicies by type.", "dr_type")
	protectedApps  = describe("ramen_dr_protected_apps", "DRPCs by how their application is managed.", "management_method")
	actions        = describe("ramen_dr_actions", "Actions that the existing DRPCs have started.", "action")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	desc := prometheus.NewDesc(name, help, labels, nil)
	descriptions = append(descriptions, desc)

	return desc
}

func ofDRPC(name, help string, labels ...string) *prometheus.Desc {
	return describe(name, help, append([]string{"obj_type", "obj_name", "obj_namespace"}, labels...)...)
}

func ofDRCluster(name, help string, labels ...string) *prometheus.Desc {
	return describe(name, help, append([]string{"obj_type", "obj_name"}, labels...)...)
}

// scrape receives the series of one scrape.
type scrape chan<- prometheus.Metric

func (s scrape) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (s scrape) drpcGauge(desc *prometheus.Desc, drpc *ramen.DRPlacementControl, value float64, labels ...string) {
	s.gauge(desc, value, append([]string{"DRPlacementControl", drpc.Name, drpc.Namespace}, labels...)...)
}

func (s scrape) cluster(cluster *ramen.DRCluster) {
	const kind = "DRCluster"

	stored := cluster.Status.Conditions
	cidrs := conditions.Find(stored, ramen.DRClusterConditionTypeCIDRsValidated)
	s.gauge(invalidCIDRs, oneIf(cidrs.Status == metav1.ConditionFalse), kind, cluster.Name)
	s.gauge(undetectedCIDRs, oneIf(cidrs.Reason == ramen.ReasonUndetectedCIDRsFound), kind, cluster.Name)

	delivered := conditions.Find(stored, wire.ConditionS3ProfilesDelivered)
	s.gauge(undelivered, oneIf(delivered.Status != metav1.ConditionTrue && delivered.Reason != wire.ReasonDistributionOff), kind, cluster.Name)
	s.gauge(storeUnreachable, oneIf(meta.IsStatusConditionFalse(stored, wire.ConditionS3Reachable)),
		kind, cluster.Name, cluster.Spec.S3ProfileName)
}

// policies returns the Regional ones by name.
func (s scrape) policies(policies []ramen.DRPolicy) map[string]*ramen.DRPolicy {
	regional := map[string]*ramen.DRPolicy{}
	counts := map[string]float64{"metro": 0, "regional": 0, "unknown": 0}

	for i := range policies {
		policy := &policies[i]
		switch {
		case len(policy.Status.Sync.PeerClasses) > 0 && len(policy.Status.Async.PeerClasses) > 0:
			counts["unknown"]++
		case peerclass.Metro(policy):
			counts["metro"]++
		default:
			counts["regional"]++
			regional[policy.Name] = policy
			interval, _ := peerclass.Interval(policy.Spec.SchedulingInterval)
			s.gauge(policyInterval, interval.Seconds(), policy.Name)
		}
	}

	for drType, count := range counts {
		s.gauge(policyTypes, count, drType)
	}

	return regional
}

func (s scrape) application(drpc *ramen.DRPlacementControl) {
	stored := drpc.Status.Conditions
	s.drpcGauge(protection, drpc, oneIf(meta.IsStatusConditionTrue(stored, ramen.ConditionProtected)))
	s.drpcGauge(grouping, drpc, oneIf(drpc.Annotations[wire.AnnotationConsistencyGroups] == wire.True))
	s.drpcGauge(progression, drpc, oneIf(drpc.Status.Progression == ramen.ProgressionWaitOnUserToCleanUp),
		string(ramen.ProgressionWaitOnUserToCleanUp))

	if drpc.Labels[wire.LabelGlobalGroup] != "" {
		s.drpcGauge(consensus, drpc, oneIf(!meta.IsStatusConditionFalse(stored, ramen.ConditionGlobalAction)))
	}

	reason := conditions.Find(stored, wire.ConditionPeerClassesCurrent).Reason
	s.drpcGauge(schemeLatched, drpc, oneIf(reason == wire.ReasonSchemeLatched))
	s.drpcGauge(classesUnusable, drpc, oneIf(slices.Contains([]string{wire.ReasonStaleIdentifiers, wire.ReasonClassNotOffered}, reason)))
}

// sync reports an application that should have synced and never has as synced at time 0, so that it counts as late.
func (s scrape) sync(drpc *ramen.DRPlacementControl, regional *ramen.DRPolicy) {
	if regional == nil || conditions.Find(drpc.Status.Conditions, ramen.ConditionProtected).Reason == wire.ReasonNoPVCs {
		return
	}

	status, interval := &drpc.Status, regional.Spec.SchedulingInterval

	var at float64
	if status.LastGroupSyncTime != nil {
		at = float64(status.LastGroupSyncTime.Unix())
	} else if length, _ := peerclass.Interval(interval); length == 0 {
		return
	}

	s.drpcGauge(lastSyncTime, drpc, at, regional.Name, interval)
	s.drpcGauge(lastSyncDuration, drpc, ptr.Deref(status.LastGroupSyncDuration, metav1.Duration{}).Seconds(), interval)
	s.drpcGauge(lastSyncBytes, drpc, float64(ptr.Deref(status.LastGroupSyncBytes, 0)), interval)
}

// recovery ends when the workload is placed. The DRPC's actionDuration goes on until the old site, which may be lost, has
// been cleaned up, so here it only keeps a later change of Available from counting.
func (s scrape) recovery(drpc *ramen.DRPlacementControl) {
	status := &drpc.Status
	if drpc.Spec.Action == "" || status.ActionStartTime == nil || !plan.Arrived(drpc) {
		return
	}

	took := conditions.Find(status.Conditions, ramen.ConditionAvailable).LastTransitionTime.Sub(status.ActionStartTime.Time)
	if status.ActionDuration != nil {
		took = min(took, status.ActionDuration.Duration)
	}

	if took >= 0 {
		s.drpcGauge(recoveryTime, drpc, took.Seconds(), strings.ToLower(string(drpc.Spec.Action)))
	}
}

func (s scrape) totals(drpcs []ramen.DRPlacementControl) {
	var discovered, failovers, relocations int

	for i := range drpcs {
		if plan.Discovered(&drpcs[i]) {
			discovered++
		}

		var count wire.ActionCount
		if json.Unmarshal([]byte(drpcs[i].Annotations[wire.AnnotationActionCount]), &count) == nil {
			failovers, relocations = failovers+count.Failover, relocations+count.Relocate
		}
	}

	s.gauge(protectedApps, float64(discovered), "discovered")
	s.gauge(protectedApps, float64(len(drpcs)-discovered), "managed")
	s.gauge(actions, float64(failovers), "failover")
	s.gauge(actions, float64(relocations), "relocate")
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}

	return 0
}
