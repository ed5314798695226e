kind: DRCluster
metadata: {name: east}
spec: {s3ProfileName: s3-east}
status:
  conditions:
  - {type: CIDRsValidated, status: "False", reason: DetectedCIDRsUnconfigured}
  - {type: S3ProfilesDelivered, status: "False", reason: DeliveryPending}
  - {type: S3Reachable, status: "False", reason: Timeout}
---
kind: DRCluster
metadata: {name: west}
spec: {s3ProfileName: s3-west}
status:
  conditions:
  - {type: CIDRsValidated, status: "True", reason: UndetectedCIDRsFound}
  - {type: S3ProfilesDelivered, status: "True", reason: Delivered}
  - {type: S3Reachable, status: "True", reason: Reachable}
---
kind: DRPolicy
metadata: {name: hourly}
spec: {schedulingInterval: 1h}
---
kind: DRPolicy
metadata: {name: metro}
spec: {schedulingInterval: 5m}
status: {sync: {peerClasses: [{storageClassName: a}]}}
---
kind: DRPolicy
metadata: {name: offloaded}
spec: {schedulingInterval: 0m}
status: {async: {peerClasses: [{storageClassName: a, offloaded: true, global: true}]}}
---
kind: DRPolicy
metadata: {name: mixed}
status: {sync: {peerClasses: [{storageClassName: a}]}, async: {peerClasses: [{storageClassName: b}]}}
---
kind: DRPlacementControl
metadata:
  name: synced
  namespace: apps
  annotations:
    drplacementcontrol.ramendr.openshift.io/dr-action-count: '{"failover":2,"relocate":1}'
    drplacementcontrol.ramendr.openshift.io/is-cg-enabled: "true"
spec: {drPolicyRef: {name: hourly}, action: Failover}
status:
  phase: FailedOver
  actionStartTime: "1970-01-01T00:10:00Z"
  actionDuration: 30m
  lastGroupSyncTime: "1970-01-01T01:00:00Z"
  lastGroupSyncDuration: 1m30s
  lastGroupSyncBytes: 4096
  conditions:
  - {type: Available, status: "True", reason: FailedOver, lastTransitionTime: "1970-01-01T00:10:42Z"}
  - {type: Protected, status: "True", reason: Protected}
  - {type: PeerClassesCurrent, status: "False", reason: SchemeLatched}
---
kind: DRPlacementControl
metadata:
  name: new
  namespace: apps
  annotations: {drplacementcontrol.ramendr.openshift.io/dr-action-count: not JSON}
spec: {drPolicyRef: {name: hourly}}
---
kind: DRPlacementControl
metadata: {name: empty, namespace: apps}
spec: {drPolicyRef: {name: hourly}}
status: {conditions: [{type: Protected, status: "True", reason: NoPVCs}]}
---
kind: DRPlacementControl
metadata:
  name: metro
  namespace: apps
  annotations: {drplacementcontrol.ramendr.openshift.io/dr-action-count: '{"failover":1}'}
spec: {drPolicyRef: {name: metro}, protectedNamespaces: [shop]}
status:
  progression: WaitOnUserToCleanUp
  conditions: [{type: PeerClassesCurrent, status: "False", reason: StaleIdentifiers}]
---
kind: DRPlacementControl
metadata: {name: global, namespace: apps, labels: {ramendr.openshift.io/global-vgr: g}}
spec: {drPolicyRef: {name: offloaded}}
status: {conditions: [{type: GlobalAction, status: "False", reason: ConsensusPending}]}
