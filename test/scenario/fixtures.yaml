# The fixtures that every file in cases/ may use.
fixtures:
  # A StatefulSet with no ready Pod.
  statefulset:
    StatefulSet/$1: {spec: {replicas: 2}, status: {replicas: 2}}
  # A StatefulSet that says it is ready.
  ready-statefulset:
    StatefulSet/$1: {spec: {replicas: 1}, status: {replicas: 1, readyReplicas: 1, currentReplicas: 1, updatedReplicas: 1}}
  # A ReplicaSet that has been ready for a day.
  server:
    ReplicaSet/$1:
      applied: 24h ago
      container: {image: $1}
      spec: {replicas: 1, template: {metadata: {labels: {app: web}}}}
      status: {replicas: 1, fullyLabeledReplicas: 1, readyReplicas: 1, availableReplicas: 1}
  # A Deployment whose old ReplicaSet is still scaled up, and stays so until a new Pod is ready.
  rolling-update:
    Deployment/web:
      annotations: {deployment.kubernetes.io/revision: "2"}
      spec: {replicas: 1, strategy: {rollingUpdate: {maxUnavailable: 25%}}}
    ReplicaSet/old: {owner: Deployment/web, annotations: {deployment.kubernetes.io/revision: "1"}, spec: {replicas: 1}}
    ReplicaSet/new: {owner: Deployment/web, annotations: {deployment.kubernetes.io/revision: "2"}, spec: {replicas: 1}}
  old-pod:
    - running web-old 1h
    - Pod/web-old: {owner: ReplicaSet/old, created: 1h ago, labels: {app: web}, container: {}, spec: {nodeName: a1}}
  # The new Pod of the rolling update, with what the scheduler says.
  unschedulable:
    Pod/web-new:
      owner: ReplicaSet/new
      created: 1h ago
      labels: {app: web}
      container: {}
      status: {phase: Pending}
      conditions: {PodScheduled: "False Unschedulable 0/5 nodes are available: $1"}

  # A Pod of the StatefulSet db, and the states that its container may be in.
  pod:
    Pod/$1: {owner: StatefulSet/db, created: 72h ago, container: {image: "web:2"}, status: {phase: Running}}
  running:
    Pod/$1: {status: {phase: Running}, app: {ready: true, state: {running: {startedAt: $2 ago}}}}
  # The second argument is the kubelet's back-off.
  crashing:
    Pod/$1:
      app:
        restartCount: 40
        state: {waiting: {reason: CrashLoopBackOff, message: back-off $2 restarting}}
        lastState: {terminated: {exitCode: 1, startedAt: 12s ago, finishedAt: 10s ago}}
  waiting:
    Pod/$1: {app: {state: {waiting: {reason: $2, message: $3}}}}
  broken-database: [statefulset db, pod a, waiting a ErrImagePull manifest unknown]
  mended-database: {Pod/a: null, StatefulSet/db: {spec: {replicas: 0}, status: {replicas: 0}}}
  # A Job's Pod, in a phase.
  job-pod:
    Pod/$1: {owner: Job/job, created: 1h ago, container: {}, spec: {restartPolicy: Never}, status: {phase: $2}}
  failed-job:
    Job/$1: {conditions: {Failed: True $2}}

  # A Flux repository that has fetched a commit, or cannot fetch.
  fetched:
    GitRepository/git: {status: {observedGeneration: 1, artifact: {revision: "main@sha1:$1"}}, conditions: {Ready: true}}
  fetch-fails:
    GitRepository/git: {status: {observedGeneration: 1}, conditions: {Ready: False GitOperationFailed no such branch}}
  settings: {ConfigMap/settings: {}}
  # A revision of the Helm release shop, with its status and its objects.
  revision:
    Release/shop.v$1: {status: $2, objects: $3}
  hook:
    Release/shop.v$1: {hooks: {$2: $3}}
