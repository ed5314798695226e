# Copied from config/prometheus/alerts.yaml by make generate. DO NOT EDIT.
# Every rule aggregates the pod away, so that a change of leader neither repeats an alert nor restarts its clock.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: drlatch
  namespace: drlatch-system
  labels:
    app.kubernetes.io/name: drlatch
spec:
  groups:
  - name: drlatch
    rules:
    - alert: DrlatchDown
      expr: absent(up{job="drlatch"} == 1)
      for: 5m
      labels: {severity: critical}
      annotations:
        description: No replica of drlatch answers, so the other alerts are blind.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#drlatchdown
    - alert: DrlatchNotLeading
      expr: max by (name) (leader_election_master_status{job="drlatch"}) == 0
      for: 5m
      labels: {severity: critical}
      annotations:
        description: No replica of drlatch holds the lease {{ $labels.name }}, so nothing is reconciled.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#drlatchnotleading
  - name: drlatch-applications
    rules:
    - record: drlatch:sync_lag:intervals
      expr: |-
        (time() - max by (obj_namespace, obj_name, policyname) (ramen_last_sync_timestamp_seconds{job="drlatch"}))
        / on (policyname) group_left ()
        (max by (policyname) (ramen_policy_schedule_interval_seconds{job="drlatch"}) > 0)
    - alert: VolumeSynchronizationDelay
      expr: drlatch:sync_lag:intervals > 2
      for: 5m
      labels: {severity: warning}
      annotations:
        description: DRPC {{ $labels.obj_namespace }}/{{ $labels.obj_name }} has not synced for more than two of its intervals.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#volumesynchronizationdelay
    - alert: VolumeSynchronizationDelay
      expr: drlatch:sync_lag:intervals >= 3
      for: 5m
      labels: {severity: critical}
      annotations:
        description: DRPC {{ $labels.obj_namespace }}/{{ $labels.obj_name }} has not synced for three of its intervals or more.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#volumesynchronizationdelay
    - alert: WorkloadUnprotected
      expr: max by (obj_namespace, obj_name) (ramen_workload_protection_status{job="drlatch"}) == 0
      for: 10m
      labels: {severity: critical}
      annotations:
        description: DRPC {{ $labels.obj_namespace }}/{{ $labels.obj_name }} is not protected.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#workloadunprotected
    - alert: ApplicationCleanupPending
      expr: max by (obj_namespace, obj_name) (ramen_progression_state{job="drlatch", state="WaitOnUserToCleanUp"}) == 1
      for: 15m
      labels: {severity: critical}
      annotations:
        description: DRPC {{ $labels.obj_namespace }}/{{ $labels.obj_name }} waits for you to remove the application from its old cluster.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#applicationcleanuppending
    - alert: GlobalActionConsensusBlocked
      expr: max by (obj_namespace, obj_name) (ramen_global_action_consensus_status{job="drlatch"}) == 0
      for: 10m
      labels: {severity: warning}
      annotations:
        description: DRPC {{ $labels.obj_namespace }}/{{ $labels.obj_name }} waits for the rest of its global group to ask for the same action.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#globalactionconsensusblocked
    - alert: UnsupportedConsistencyGroupingEnabled
      expr: max by (obj_namespace, obj_name) (ramen_unsupported_consistency_grouping_enabled{job="drlatch"}) == 1
      for: 5m
      labels: {severity: warning}
      annotations:
        description: DRPC {{ $labels.obj_namespace }}/{{ $labels.obj_name }} turns on consistency groups by an annotation that Ramen does not support.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#unsupportedconsistencygroupingenabled
    - alert: SchemeLatched
      expr: max by (obj_namespace, obj_name) (drlatch_scheme_latched{job="drlatch"}) == 1
      for: 1h
      labels: {severity: info}
      annotations:
        description: DRPC {{ $labels.obj_namespace }}/{{ $labels.obj_name }} keeps a replication scheme that its policy no longer offers.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#schemelatched
    - alert: PeerClassesUnusable
      expr: max by (obj_namespace, obj_name) (drlatch_peer_classes_unusable{job="drlatch"}) == 1
      for: 15m
      labels: {severity: critical}
      annotations:
        description: DRPC {{ $labels.obj_namespace }}/{{ $labels.obj_name }} has stale storage identifiers, or a PVC of a class that cannot be replicated.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#peerclassesunusable
  - name: drlatch-clusters
    rules:
    - alert: InvalidCIDRsDetected
      expr: max by (obj_name) (ramen_invalid_cidrs_detected{job="drlatch"}) == 1
      for: 5m
      labels: {severity: critical}
      annotations:
        description: The CIDRs of DRCluster {{ $labels.obj_name }} are malformed, or a fence would miss some of its nodes.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#invalidcidrsdetected
    - alert: UndetectedCIDRsFound
      expr: max by (obj_name) (ramen_undetected_cidrs_found{job="drlatch"}) == 1
      for: 5m
      labels: {severity: warning}
      annotations:
        description: DRCluster {{ $labels.obj_name }} lists a network in which the storage sees no client.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#undetectedcidrsfound
    - alert: S3ProfilesUndelivered
      expr: max by (obj_name) (drlatch_s3_profiles_undelivered{job="drlatch"}) == 1
      for: 15m
      labels: {severity: warning}
      annotations:
        description: Cluster {{ $labels.obj_name }} lacks an S3 profile or secret that it needs.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#s3profilesundelivered
    - alert: S3StoreUnreachable
      expr: max by (obj_name, profile) (drlatch_s3_store_unreachable{job="drlatch"}) == 1
      for: 10m
      labels: {severity: critical}
      annotations:
        description: The hub cannot use the S3 store {{ $labels.profile }} of DRCluster {{ $labels.obj_name }}.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#s3storeunreachable
  - name: drlatch-admission
    rules:
    - alert: AdmissionRefusalsRepeating
      expr: sum by (rule) (increase(drlatch_admission_total{job="drlatch", outcome="refused"}[30m])) > 0
      for: 1h
      labels: {severity: warning}
      annotations:
        description: Rule {{ $labels.rule }} has been refusing writes for an hour.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#admissionrefusalsrepeating
    - alert: AdmissionOverridden
      expr: sum by (rule) (increase(drlatch_admission_total{job="drlatch", outcome="overridden"}[1h])) > 0
      labels: {severity: warning}
      annotations:
        description: Someone overrode rule {{ $labels.rule }} in the last hour.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#admissionoverridden
    - alert: AdmissionUnenforced
      expr: sum by (rule) (increase(drlatch_admission_total{job="drlatch", outcome="unenforced"}[1h])) > 0
      labels: {severity: warning}
      annotations:
        description: A write that breaks rule {{ $labels.rule }} was admitted in the last hour, because enforcement is off.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#admissionunenforced
  - name: drlatch-quota
    rules:
    - alert: QuotaDrift
      expr: |-
        max by (obj_namespace, obj_name) (drlatch_quota_drift_bytes{job="drlatch"}) != 0
        or max by (obj_namespace, obj_name) (drlatch_quota_annotation_drift{job="drlatch"}) == 1
      for: 15m
      labels: {severity: warning}
      annotations:
        description: StoragePolicyUsage {{ $labels.obj_namespace }}/{{ $labels.obj_name }} differs from its volumes.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#quotadrift
    - alert: QuotaUsageMissing
      expr: max by (obj_namespace, obj_name) (drlatch_quota_missing_usage{job="drlatch"}) == 1
      for: 15m
      labels: {severity: warning}
      annotations:
        description: Snapshots are charged to StoragePolicyUsage {{ $labels.obj_namespace }}/{{ $labels.obj_name }}, which does not exist.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#quotausagemissing
    - alert: SnapshotSizeUnknown
      expr: max by (obj_namespace, obj_name) (drlatch_quota_unknown_size_volumes{job="drlatch"}) > 0
      for: 1h
      labels: {severity: warning}
      annotations:
        description: StoragePolicyUsage {{ $labels.obj_namespace }}/{{ $labels.obj_name }} has volumes whose snapshot size is unknown.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#snapshotsizeunknown
    - alert: QuotaNearLimit
      expr: |-
        (max by (obj_namespace, obj_name) (drlatch_quota_used_bytes{job="drlatch"})
          + max by (obj_namespace, obj_name) (drlatch_quota_reserved_bytes{job="drlatch"}))
        / max by (obj_namespace, obj_name) (drlatch_quota_limit_bytes{job="drlatch"}) > 0.9
      for: 15m
      labels: {severity: warning}
      annotations:
        description: StoragePolicyQuota {{ $labels.obj_namespace }}/{{ $labels.obj_name }} is more than 90% taken.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#quotanearlimit
