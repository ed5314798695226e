# Generated from config/prometheus/dashboard.json by make generate. DO NOT EDIT.
apiVersion: v1
kind: ConfigMap
metadata:
  name: drlatch-dashboard
  namespace: drlatch-system
  labels: {app.kubernetes.io/name: drlatch, grafana_dashboard: "1"}
data:
  drlatch.json: |
    {
      "uid": "drlatch",
      "title": "drlatch",
      "tags": ["drlatch", "ramen"],
      "schemaVersion": 39,
      "refresh": "1m",
      "time": {"from": "now-6h", "to": "now"},
      "templating": {"list": [{"name": "datasource", "label": "Data source", "type": "datasource", "query": "prometheus"}]},
      "panels": [
        {
          "id": 1,
          "type": "stat",
          "title": "Hub operator",
          "description": "1 while a replica of drlatch holds the hub's lease. Otherwise nothing fails over, and the other panels are blind.",
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "gridPos": {"x": 0, "y": 0, "w": 6, "h": 4},
          "targets": [
            {
              "refId": "A",
              "expr": "max(leader_election_master_status{job=\"drlatch\", name=\"hub.ramendr.openshift.io\"}) or vector(0)",
              "legendFormat": "",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {
              "thresholds": {"mode": "absolute", "steps": [{"color": "red", "value": null}, {"color": "green", "value": 1}]},
              "mappings": [{"type": "value", "options": {"0": {"text": "not running"}, "1": {"text": "running"}}}]
            }
          }
        },
        {
          "id": 2,
          "type": "stat",
          "title": "Applications",
          "description": "DRPCs on the hub.",
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "gridPos": {"x": 6, "y": 0, "w": 6, "h": 4},
          "targets": [
            {
              "refId": "A",
              "expr": "sum(max by (management_method) (ramen_dr_protected_apps{job=\"drlatch\"}))",
              "legendFormat": "",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {
              "thresholds": {"mode": "absolute", "steps": [{"color": "blue", "value": null}]},
              "noValue": "no data",
              "mappings": [{"type": "special", "options": {"match": "null", "result": {"color": "orange"}}}]
            }
          }
        },
        {
          "id": 3,
          "type": "stat",
          "title": "Cannot fail over with current data",
          "description": "DRPCs that are not Protected, or whose peerClasses are unusable.",
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "gridPos": {"x": 12, "y": 0, "w": 6, "h": 4},
          "targets": [
            {
              "refId": "A",
              "expr": "count(max by (obj_namespace, obj_name) (ramen_workload_protection_status{job=\"drlatch\"}) == 0 or max by (obj_namespace, obj_name) (drlatch_peer_classes_unusable{job=\"drlatch\"}) == 1) or 0 * count(ramen_dr_protected_apps{job=\"drlatch\"})",
              "legendFormat": "",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {
              "thresholds": {"mode": "absolute", "steps": [{"color": "green", "value": null}, {"color": "red", "value": 1}]},
              "noValue": "no data",
              "mappings": [{"type": "special", "options": {"match": "null", "result": {"color": "orange"}}}]
            }
          }
        },
        {
          "id": 4,
          "type": "stat",
          "title": "Need reprotect",
          "description": "DRPCs that keep a scheme which their policy no longer offers.",
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "gridPos": {"x": 18, "y": 0, "w": 6, "h": 4},
          "targets": [
            {
              "refId": "A",
              "expr": "count(max by (obj_namespace, obj_name) (drlatch_scheme_latched{job=\"drlatch\"}) == 1) or 0 * count(ramen_dr_protected_apps{job=\"drlatch\"})",
              "legendFormat": "",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {
              "thresholds": {"mode": "absolute", "steps": [{"color": "green", "value": null}, {"color": "orange", "value": 1}]},
              "noValue": "no data",
              "mappings": [{"type": "special", "options": {"match": "null", "result": {"color": "orange"}}}]
            }
          }
        },
        {
          "id": 5,
          "type": "stat",
          "title": "What cannot fail over",
          "description": "Run drlatch status APP -n NS for the cause.",
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "gridPos": {"x": 0, "y": 4, "w": 8, "h": 9},
          "targets": [
            {
              "refId": "A",
              "expr": "max by (obj_namespace, obj_name) (ramen_workload_protection_status{job=\"drlatch\"}) == 0 or max by (obj_namespace, obj_name) (drlatch_peer_classes_unusable{job=\"drlatch\"}) == 1",
              "legendFormat": "{{obj_namespace}}/{{obj_name}}",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {
              "thresholds": {"mode": "absolute", "steps": [{"color": "red", "value": null}]},
              "noValue": "none reported",
              "mappings": [{"type": "special", "options": {"match": "null", "result": {"color": "transparent"}}}]
            }
          },
          "options": {"textMode": "name", "colorMode": "background", "orientation": "horizontal"}
        },
        {
          "id": 6,
          "type": "timeseries",
          "title": "Sync lag, in intervals",
          "description": "The age of the last sync over the policy's interval, for the 20 worst. The alerts fire at 2 and 3. An application that has never synced is in the list to the left.",
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "gridPos": {"x": 8, "y": 4, "w": 16, "h": 9},
          "targets": [
            {
              "refId": "A",
              "expr": "topk(20, (time() - (max by (obj_namespace, obj_name, policyname) (ramen_last_sync_timestamp_seconds{job=\"drlatch\"}) > 0)) / on (policyname) group_left () (max by (policyname) (ramen_policy_schedule_interval_seconds{job=\"drlatch\"}) > 0))",
              "legendFormat": "{{obj_namespace}}/{{obj_name}}"
            }
          ],
          "fieldConfig": {
            "defaults": {
              "thresholds": {
                "mode": "absolute",
                "steps": [{"color": "green", "value": null}, {"color": "orange", "value": 2}, {"color": "red", "value": 3}]
              },
              "min": 0,
              "custom": {"thresholdsStyle": {"mode": "line"}}
            }
          }
        },
        {
          "id": 7,
          "type": "bargauge",
          "title": "Recovery times",
          "description": "From the start of each application's last failover or relocation until its workload was placed, for the 20 slowest.",
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "gridPos": {"x": 0, "y": 13, "w": 12, "h": 9},
          "targets": [
            {
              "refId": "A",
              "expr": "topk(20, max by (obj_namespace, obj_name, action) (drlatch_last_recovery_seconds{job=\"drlatch\"}))",
              "legendFormat": "{{obj_namespace}}/{{obj_name}} {{action}}",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {"unit": "s", "thresholds": {"mode": "absolute", "steps": [{"color": "blue", "value": null}]}, "min": 0}
          },
          "options": {"orientation": "horizontal", "displayMode": "basic"}
        },
        {
          "id": 8,
          "type": "timeseries",
          "title": "Refusals and overrides, per hour",
          "description": "Writes that the guard refused, or would have. drlatch explain RULE says why.",
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "gridPos": {"x": 12, "y": 13, "w": 12, "h": 9},
          "targets": [
            {
              "refId": "A",
              "expr": "sum by (rule, outcome) (increase(drlatch_admission_total{job=\"drlatch\", outcome=~\"refused|overridden|unenforced\"}[1h])) > 0",
              "legendFormat": "{{rule}} {{outcome}}"
            }
          ],
          "fieldConfig": {"defaults": {"thresholds": {"mode": "absolute", "steps": [{"color": "blue", "value": null}]}, "min": 0}}
        },
        {
          "id": 9,
          "type": "stat",
          "title": "S3 stores",
          "description": "Whether the hub can use each cluster's store, and has delivered the profiles that the cluster needs.",
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "gridPos": {"x": 0, "y": 22, "w": 8, "h": 9},
          "targets": [
            {
              "refId": "A",
              "expr": "max by (obj_name, profile) (drlatch_s3_store_unreachable{job=\"drlatch\"})",
              "legendFormat": "store {{profile}} of {{obj_name}}",
              "instant": true
            },
            {
              "refId": "B",
              "expr": "max by (obj_name) (drlatch_s3_profiles_undelivered{job=\"drlatch\"})",
              "legendFormat": "profiles on {{obj_name}}",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {
              "thresholds": {"mode": "absolute", "steps": [{"color": "green", "value": null}, {"color": "red", "value": 1}]},
              "noValue": "no data",
              "mappings": [
                {"type": "special", "options": {"match": "null", "result": {"color": "orange"}}},
                {"type": "value", "options": {"0": {"text": "ok"}, "1": {"text": "failing"}}}
              ]
            }
          },
          "options": {"textMode": "value_and_name", "orientation": "horizontal"}
        },
        {
          "id": 10,
          "type": "bargauge",
          "title": "Quota taken",
          "description": "Used and reserved, of the limit, for the 20 fullest StoragePolicyQuotas.",
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "gridPos": {"x": 8, "y": 22, "w": 8, "h": 9},
          "targets": [
            {
              "refId": "A",
              "expr": "topk(20, (max by (obj_namespace, obj_name) (drlatch_quota_used_bytes{job=\"drlatch\"}) + max by (obj_namespace, obj_name) (drlatch_quota_reserved_bytes{job=\"drlatch\"})) / (max by (obj_namespace, obj_name) (drlatch_quota_limit_bytes{job=\"drlatch\"}) > 0))",
              "legendFormat": "{{obj_namespace}}/{{obj_name}}",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {
              "unit": "percentunit",
              "thresholds": {"mode": "absolute", "steps": [{"color": "green", "value": null}, {"color": "red", "value": 0.9}]},
              "min": 0,
              "max": 1
            }
          },
          "options": {"orientation": "horizontal", "displayMode": "basic"}
        },
        {
          "id": 11,
          "type": "timeseries",
          "title": "Snapshot usage drift",
          "description": "What a StoragePolicyUsage records, less the sum of its volumes.",
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "gridPos": {"x": 16, "y": 22, "w": 8, "h": 9},
          "targets": [
            {
              "refId": "A",
              "expr": "max by (obj_namespace, obj_name) (drlatch_quota_drift_bytes{job=\"drlatch\"}) != 0",
              "legendFormat": "{{obj_namespace}}/{{obj_name}}"
            }
          ],
          "fieldConfig": {"defaults": {"unit": "bytes", "thresholds": {"mode": "absolute", "steps": [{"color": "blue", "value": null}]}}}
        }
      ]
    }
