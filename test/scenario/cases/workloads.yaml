# Which Pods count for a workload.
golden: true
members: [StatefulSet/db]
given: statefulset db
fixtures:
  hash:
    Pod/$1: {labels: {controller-revision-hash: $2}}
  rejected:
    Pod/$1:
      owner: StatefulSet/db
      created: $2 ago
      container: {}
      status: {phase: Failed, reason: SysctlForbidden, message: "Pod was rejected: forbidden sysctl"}
      app: {state: {terminated: {reason: ContainerStatusUnknown}}}
  # A new revision crashes, and the old one has been restarted some times.
  both-crash:
    - [pod a, crashing a 5m0s, hash a new, pod b, crashing b 5m0s, hash b old]
    - StatefulSet/db: {status: {updateRevision: new}}
      Pod/a: {created: 70s ago, app: {restartCount: 3}}
      Pod/b: {created: 1h ago, app: {restartCount: $1}}
scenarios:
  a live cause beats an eviction:
    set: [pod a, Pod/a: {status: {phase: Failed, reason: Evicted}}, pod b, crashing b 10s]
    want: InProgress | CrashLoopBackOff | exit code 1
  only an eviction is left:
    set: [pod a, Pod/a: {status: {phase: Failed, reason: Evicted, message: no disk}}]
    want: InProgress | Evicted | no disk
  a DaemonSet has been rolled back:
    members: [DaemonSet/db]
    set:
      - [pod a, crashing a 40s, hash a good]
      - DaemonSet/db:
          annotations: {deprecated.daemonset.template.generation: "3"}
          status: {observedGeneration: 1, desiredNumberScheduled: 1, currentNumberScheduled: 1}
        ControllerRevision/good: {owner: DaemonSet/db, labels: {controller-revision-hash: good}, revision: 3}
        ControllerRevision/bad: {owner: DaemonSet/db, labels: {controller-revision-hash: bad}, revision: 2}
        Pod/a: {owner: DaemonSet/db, labels: {pod-template-generation: "1"}}
    want: Failed | CrashLoopBackOff
  a canary has no image:
    set:
      - [pod a, waiting a ErrImagePull manifest unknown, hash a new, pod b, running b 1h, hash b old]
      - StatefulSet/db: {spec: {updateStrategy: {rollingUpdate: {partition: 1}}}, status: {updateRevision: new, readyReplicas: 1}}
        Pod/a: {created: 5m ago}
    want: Failed | ImagePullBackOff
  the refusal of an old ReplicaSet fails nothing:
    members: [Deployment/web]
    set: [rolling-update, Deployment/web: {conditions: {ReplicaFailure: True FailedCreate webhook denied the request since 1h ago}}]
    want: InProgress

  the kubelet rejects each Pod:
    set: [rejected a 5m, pod b, Pod/b: {created: 1s ago, status: {phase: Pending}}]
    want: Failed | SysctlForbidden
  the kubelet has accepted the last Pod:
    set: [rejected a 5m, pod b, Pod/b: {created: 1m ago, app: {state: {waiting: {reason: ContainerCreating}}}}]
    want: InProgress
  a node was only full:
    set: [rejected a 5m, Pod/a: {status: {reason: OutOfcpu, message: "requested: 500, used: 1800, capacity: 2000"}}]
    want: InProgress | OutOfcpu
  rejections are remembered from Pod to Pod:
    steps:
      - {set: rejected a 0s, want: InProgress | SysctlForbidden}
      - {after: 20s, set: {Pod/a: null}, want: InProgress | SysctlForbidden}
      - {after: 15s, set: rejected a 0s, want: Failed | SysctlForbidden}
      - {set: {Pod/a: null}, want: Failed}
      - {set: [pod a, running a 10s], want: InProgress}

  the old Pods have begun to crash too:
    set: both-crash 3
    want: Failed | a rollback cannot help
    wait: InProgress | a rollback cannot help
  the old Pods crashed before the rollout: {set: both-crash 9, want: Failed | !rollback}

  a Deployment moves again after its deadline:
    members: [Deployment/web]
    final: true
    steps:
      - set:
          - rolling-update
          - Deployment/web: {spec: {progressDeadlineSeconds: 60}, conditions: {Progressing: False ProgressDeadlineExceeded}}
        want: Failed | ProgressDeadlineExceeded
      - after: 10s
        set: [pod a, Pod/a: {owner: ReplicaSet/new, created: now, app: {state: {running: {startedAt: now}}}}]
        want: InProgress | moved again
      - {after: 61s, want: Failed}
