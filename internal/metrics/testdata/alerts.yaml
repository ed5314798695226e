# Tests for promtool. Each alert has a subject "bad" that must fire once its time is up, and "good" ones that never do.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
- name: nothing answers
  interval: 1m
  input_series:
  - {series: 'up{job="drlatch", pod="a"}', values: 0x10}
  - {series: 'up{job="other"}', values: 1x10}
  promql_expr_test:
  - {expr: &firing 'count without (alertstate) (ALERTS{alertstate="firing"})', eval_time: 4m}
  - expr: *firing
    eval_time: 5m
    exp_samples: [{labels: '{alertname="DrlatchDown", severity="critical"}', value: 1}]

- name: leases
  interval: 1m
  input_series:
  - &up {series: 'up{job="drlatch", pod="a"}', values: 1x200}
  - {series: 'up{job="drlatch", pod="b"}', values: 0x10}
  - {series: 'leader_election_master_status{job="drlatch", name="bad", pod="a"}', values: 0x10}
  - {series: 'leader_election_master_status{job="drlatch", name="good", pod="a"}', values: 0x10}
  - {series: 'leader_election_master_status{job="drlatch", name="good", pod="b"}', values: 1x10}
  promql_expr_test:
  - {expr: *firing, eval_time: 4m}
  - expr: *firing
    eval_time: 5m
    exp_samples: [{labels: '{alertname="DrlatchNotLeading", name="bad", severity="critical"}', value: 1}]

- name: sync lag, while two leaders overlap
  interval: 1m
  input_series:
  - *up
  - {series: 'ramen_policy_schedule_interval_seconds{job="drlatch", policyname="p", pod="a"}', values: 600x40}
  - {series: 'ramen_policy_schedule_interval_seconds{job="drlatch", policyname="p", pod="b"}', values: 600x40}
  - {series: 'ramen_policy_schedule_interval_seconds{job="drlatch", policyname="zero"}', values: 0x40}
  - {series: 'ramen_last_sync_timestamp_seconds{job="drlatch", policyname="p", obj_namespace="ns", obj_name="bad"}', values: 0x40}
  - {series: 'ramen_last_sync_timestamp_seconds{job="drlatch", policyname="p", obj_name="good"}', values: 0+60x40}
  - {series: 'ramen_last_sync_timestamp_seconds{job="drlatch", policyname="zero", obj_name="good"}', values: 0x40}
  promql_expr_test:
  - {expr: *firing, eval_time: 25m}
  - expr: count by (alertname, obj_name, severity) (ALERTS{alertstate="firing"})
    eval_time: 35m
    exp_samples:
    - {labels: '{alertname="VolumeSynchronizationDelay", obj_name="bad", severity="warning"}', value: 1}
    - {labels: '{alertname="VolumeSynchronizationDelay", obj_name="bad", severity="critical"}', value: 1}
  alert_rule_test:
  - alertname: VolumeSynchronizationDelay
    eval_time: 34m
    exp_alerts:
    - exp_labels: {obj_namespace: ns, obj_name: bad, policyname: p, severity: warning}
      exp_annotations:
        description: DRPC ns/bad has not synced for more than two of its intervals.
        runbook_url: https://github.com/drlatch/drlatch/blob/main/docs/monitoring.md#volumesynchronizationdelay

- name: a change of leader does not restart the clock, and Ramen's own hub is left to its own rules
  interval: 1m
  input_series:
  - *up
  - {series: 'ramen_workload_protection_status{job="drlatch", obj_name="bad", pod="a"}', values: 0x5 stale}
  - {series: 'ramen_workload_protection_status{job="drlatch", obj_name="bad", pod="b"}', values: _x6 0x10}
  - {series: 'ramen_workload_protection_status{job="drlatch", obj_name="good"}', values: 1x15}
  - {series: 'ramen_workload_protection_status{job="ramen-hub-operator-metrics-service", obj_name="other"}', values: 0x15}
  promql_expr_test:
  - {expr: *firing, eval_time: 9m}
  - expr: *firing
    eval_time: 10m
    exp_samples: [{labels: '{alertname="WorkloadUnprotected", obj_name="bad", severity="critical"}', value: 1}]

- name: ramen_progression_state
  interval: 1m
  input_series:
  - *up
  - {series: 'ramen_progression_state{job="drlatch", obj_name="bad", state="WaitOnUserToCleanUp"}', values: 1x15}
  - {series: 'ramen_progression_state{job="drlatch", obj_name="good", state="WaitOnUserToCleanUp"}', values: 0x15}
  promql_expr_test:
  - {expr: *firing, eval_time: 14m}
  - expr: *firing
    eval_time: 15m
    exp_samples: [{labels: '{alertname="ApplicationCleanupPending", obj_name="bad", severity="critical"}', value: 1}]

- name: ramen_global_action_consensus_status
  interval: 1m
  input_series:
  - *up
  - {series: 'ramen_global_action_consensus_status{job="drlatch", obj_name="bad"}', values: 0x10}
  - {series: 'ramen_global_action_consensus_status{job="drlatch", obj_name="good"}', values: 1x10}
  promql_expr_test:
  - {expr: *firing, eval_time: 9m}
  - expr: *firing
    eval_time: 10m
    exp_samples: [{labels: '{alertname="GlobalActionConsensusBlocked", obj_name="bad", severity="warning"}', value: 1}]

- name: ramen_unsupported_consistency_grouping_enabled
  interval: 1m
  input_series:
  - *up
  - {series: 'ramen_unsupported_consistency_grouping_enabled{job="drlatch", obj_name="bad"}', values: 1x5}
  - {series: 'ramen_unsupported_consistency_grouping_enabled{job="drlatch", obj_name="good"}', values: 0x5}
  promql_expr_test:
  - {expr: *firing, eval_time: 4m}
  - expr: *firing
    eval_time: 5m
    exp_samples: [{labels: '{alertname="UnsupportedConsistencyGroupingEnabled", obj_name="bad", severity="warning"}', value: 1}]

- name: drlatch_scheme_latched
  interval: 1m
  input_series:
  - *up
  - {series: 'drlatch_scheme_latched{job="drlatch", obj_name="bad"}', values: 1x60}
  - {series: 'drlatch_scheme_latched{job="drlatch", obj_name="good"}', values: 0x60}
  promql_expr_test:
  - {expr: *firing, eval_time: 59m}
  - expr: *firing
    eval_time: 60m
    exp_samples: [{labels: '{alertname="SchemeLatched", obj_name="bad", severity="info"}', value: 1}]

- name: drlatch_peer_classes_unusable
  interval: 1m
  input_series:
  - *up
  - {series: 'drlatch_peer_classes_unusable{job="drlatch", obj_name="bad"}', values: 1x15}
  - {series: 'drlatch_peer_classes_unusable{job="drlatch", obj_name="good"}', values: 0x15}
  promql_expr_test:
  - {expr: *firing, eval_time: 14m}
  - expr: *firing
    eval_time: 15m
    exp_samples: [{labels: '{alertname="PeerClassesUnusable", obj_name="bad", severity="critical"}', value: 1}]

- name: ramen_invalid_cidrs_detected
  interval: 1m
  input_series:
  - *up
  - {series: 'ramen_invalid_cidrs_detected{job="drlatch", obj_name="bad"}', values: 1x5}
  - {series: 'ramen_invalid_cidrs_detected{job="drlatch", obj_name="good"}', values: 0x5}
  promql_expr_test:
  - {expr: *firing, eval_time: 4m}
  - expr: *firing
    eval_time: 5m
    exp_samples: [{labels: '{alertname="InvalidCIDRsDetected", obj_name="bad", severity="critical"}', value: 1}]

- name: ramen_undetected_cidrs_found
  interval: 1m
  input_series:
  - *up
  - {series: 'ramen_undetected_cidrs_found{job="drlatch", obj_name="bad"}', values: 1x5}
  - {series: 'ramen_undetected_cidrs_found{job="drlatch", obj_name="good"}', values: 0x5}
  promql_expr_test:
  - {expr: *firing, eval_time: 4m}
  - expr: *firing
    eval_time: 5m
    exp_samples: [{labels: '{alertname="UndetectedCIDRsFound", obj_name="bad", severity="warning"}', value: 1}]

- name: drlatch_s3_profiles_undelivered
  interval: 1m
  input_series:
  - *up
  - {series: 'drlatch_s3_profiles_undelivered{job="drlatch", obj_name="bad"}', values: 1x15}
  - {series: 'drlatch_s3_profiles_undelivered{job="drlatch", obj_name="good"}', values: 0x15}
  promql_expr_test:
  - {expr: *firing, eval_time: 14m}
  - expr: *firing
    eval_time: 15m
    exp_samples: [{labels: '{alertname="S3ProfilesUndelivered", obj_name="bad", severity="warning"}', value: 1}]

- name: drlatch_s3_store_unreachable
  interval: 1m
  input_series:
  - *up
  - {series: 'drlatch_s3_store_unreachable{job="drlatch", obj_name="bad"}', values: 1x10}
  - {series: 'drlatch_s3_store_unreachable{job="drlatch", obj_name="good"}', values: 0x10}
  promql_expr_test:
  - {expr: *firing, eval_time: 9m}
  - expr: *firing
    eval_time: 10m
    exp_samples: [{labels: '{alertname="S3StoreUnreachable", obj_name="bad", severity="critical"}', value: 1}]

- name: drlatch_quota_drift_bytes
  interval: 1m
  input_series:
  - *up
  - {series: 'drlatch_quota_drift_bytes{job="drlatch", obj_name="bad"}', values: -5x15}
  - {series: 'drlatch_quota_drift_bytes{job="drlatch", obj_name="good"}', values: 0x15}
  promql_expr_test:
  - {expr: *firing, eval_time: 14m}
  - expr: *firing
    eval_time: 15m
    exp_samples: [{labels: '{alertname="QuotaDrift", obj_name="bad", severity="warning"}', value: 1}]

- name: drlatch_quota_annotation_drift
  interval: 1m
  input_series:
  - *up
  - {series: 'drlatch_quota_annotation_drift{job="drlatch", obj_name="bad"}', values: 1x15}
  - {series: 'drlatch_quota_annotation_drift{job="drlatch", obj_name="good"}', values: 0x15}
  promql_expr_test:
  - {expr: *firing, eval_time: 14m}
  - expr: *firing
    eval_time: 15m
    exp_samples: [{labels: '{alertname="QuotaDrift", obj_name="bad", severity="warning"}', value: 1}]

- name: drlatch_quota_missing_usage
  interval: 1m
  input_series:
  - *up
  - {series: 'drlatch_quota_missing_usage{job="drlatch", obj_name="bad"}', values: 1x15}
  - {series: 'drlatch_quota_missing_usage{job="drlatch", obj_name="good"}', values: 0x15}
  promql_expr_test:
  - {expr: *firing, eval_time: 14m}
  - expr: *firing
    eval_time: 15m
    exp_samples: [{labels: '{alertname="QuotaUsageMissing", obj_name="bad", severity="warning"}', value: 1}]

- name: drlatch_quota_unknown_size_volumes
  interval: 1m
  input_series:
  - *up
  - {series: 'drlatch_quota_unknown_size_volumes{job="drlatch", obj_name="bad"}', values: 2x60}
  - {series: 'drlatch_quota_unknown_size_volumes{job="drlatch", obj_name="good"}', values: 0x60}
  promql_expr_test:
  - {expr: *firing, eval_time: 59m}
  - expr: *firing
    eval_time: 60m
    exp_samples: [{labels: '{alertname="SnapshotSizeUnknown", obj_name="bad", severity="warning"}', value: 1}]

- name: reservations count against a limit
  interval: 1m
  input_series:
  - *up
  - {series: 'drlatch_quota_limit_bytes{job="drlatch", obj_name="bad"}', values: 100x15}
  - {series: 'drlatch_quota_used_bytes{job="drlatch", obj_name="bad"}', values: 85x15}
  - {series: 'drlatch_quota_reserved_bytes{job="drlatch", obj_name="bad"}', values: 10x15}
  - {series: 'drlatch_quota_limit_bytes{job="drlatch", obj_name="good"}', values: 100x15}
  - {series: 'drlatch_quota_used_bytes{job="drlatch", obj_name="good"}', values: 85x15}
  - {series: 'drlatch_quota_reserved_bytes{job="drlatch", obj_name="good"}', values: 0x15}
  promql_expr_test:
  - {expr: *firing, eval_time: 14m}
  - expr: *firing
    eval_time: 15m
    exp_samples: [{labels: '{alertname="QuotaNearLimit", obj_name="bad", severity="warning"}', value: 1}]

- name: one refusal is the guard at work, but one override is news
  interval: 1m
  input_series:
  - *up
  - {series: 'drlatch_admission_total{job="drlatch", rule="bad", outcome="refused"}', values: 0+1x130}
  - {series: 'drlatch_admission_total{job="drlatch", rule="good", outcome="refused"}', values: 0 1x130}
  - {series: 'drlatch_admission_total{job="drlatch", rule="good", outcome="warned"}', values: 0+1x130}
  - {series: 'drlatch_admission_total{job="drlatch", rule="bad", outcome="overridden"}', values: 0 1x130}
  - {series: 'drlatch_admission_total{job="drlatch", rule="bad", outcome="unenforced"}', values: 0 1x130}
  promql_expr_test:
  - expr: *firing
    eval_time: 2m
    exp_samples:
    - {labels: '{alertname="AdmissionOverridden", rule="bad", severity="warning"}', value: 1}
    - {labels: '{alertname="AdmissionUnenforced", rule="bad", severity="warning"}', value: 1}
  - expr: *firing
    eval_time: 65m
    exp_samples: [{labels: '{alertname="AdmissionRefusalsRepeating", rule="bad", severity="warning"}', value: 1}]
