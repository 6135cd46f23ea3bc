# What a node or a deletion holds up.
golden: true
members: [Deployment/web]
given: [rolling-update, Node/a1: {}]
fixtures:
  new-pod:
    Pod/web-new: {owner: ReplicaSet/new, created: 1h ago, container: {}, spec: {nodeName: $1}, status: {phase: Pending}}
  dead-node: {Node/a1: {conditions: {Ready: Unknown NodeStatusUnknown Kubelet stopped posting node status.}}}
  abandoned: [new-pod a1, running web-new 1h, Pod/web-new: {conditions: {ContainersReady: true, Ready: False since 1s ago}}]
  unready-under-pressure:
    - [new-pod a1, running web-new 1h]
    - Pod/web-new: {container: {readinessProbe: {tcpSocket: {port: 80}}}, app: {ready: false}, conditions: {Ready: False since $1 ago}}
      Node/a1: {conditions: {MemoryPressure: true}}
  # Its Pods were ready a day ago, and its ReplicaSet was last scaled some time ago.
  rolled-out:
    Deployment/web:
      applied: 24h ago
      status: {replicas: 1, updatedReplicas: 1, conditions: [{type: Progressing, status: "True", reason: NewReplicaSetAvailable, lastUpdateTime: 24h ago}]}
    ReplicaSet/old: null
    ReplicaSet/new: {applied: $1 ago}
  # With the strategy Recreate, the old Pod was to be killed some time ago.
  recreate:
    - old-pod
    - Deployment/web: {spec: {strategy: {type: Recreate, rollingUpdate: null}}}
      Pod/web-old: {deleted: $1 ago, metadata: {deletionGracePeriodSeconds: 90}}
scenarios:
  a dead node: {set: [dead-node, abandoned], want: InProgress NodeNotReady | node a1 | Kubelet stopped}
  a dead node that may not be read:
    forbidden: [Node]
    set: [abandoned, Event/e: {about: Pod/web-new, firstTimestamp: 1s ago, reason: NodeNotReady}]
    want: InProgress NodeNotReady | node a1
  a node that never took the Pod: {set: new-pod a9, want: InProgress | node a9 does not exist}
  a ready node whose kubelet is slow: {set: new-pod a1, want: InProgress Initializing | node a1 | has not reported}
  a node under pressure: {set: unready-under-pressure 2m, want: InProgress | readiness | a1 | memory pressure}
  a Pod that has only just begun: {set: unready-under-pressure 5s, want: InProgress | readiness | !pressure}
  a Pod that replaces one that served is an outage:
    set: [rolled-out 3h, unschedulable 5 Insufficient cpu.]
    want: Failed Unschedulable
  one that is scaled up from zero is none: {set: [rolled-out 1h, unschedulable 5 Insufficient cpu.], want: InProgress Unschedulable}
  nor if that has left no time:
    members: [StatefulSet/db]
    set: [statefulset db, pod a, StatefulSet/db: {applied: 96h ago, scaled: now}]
    want: InProgress
  an old Pod that takes its time: {set: recreate 0s, want: InProgress PodTerminating | web-old | 90s}
  an old Pod with a finalizer:
    set: [recreate 5m, Pod/web-old: {metadata: {finalizers: [example.com/drain]}}]
    want: InProgress | web-old | example.com/drain
  an old Pod on a dead node: {set: [recreate 5m, dead-node], want: InProgress NodeNotReady | web-old | a1}
  a deleted workload waits for its Pod:
    set: [recreate 0s, Deployment/web: {deleted: 1m ago, metadata: {finalizers: [foregroundDeletion]}}]
    want: Terminating | foregroundDeletion | Pod web-old is still terminating
  a namespace:
    members: [Namespace/gone]
    set:
      Namespace/gone:
        deleted: 5m ago
        conditions:
          NamespaceDeletionContentFailure: True Failed payroll is forbidden
          NamespaceDeletionDiscoveryFailure: "True Failed Discovery failed for some groups, 1 failing: metrics.k8s.io/v1beta1"
          NamespaceContentRemaining: "True Remaining Some resources are remaining: widgets.x.test has 2 resource instances"
    want: Terminating | metrics.k8s.io | widgets.x.test | !payroll
