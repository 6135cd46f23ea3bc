# A Rollout of Argo's, whose numbered ReplicaSets are its revisions.
golden: true
members: [Rollout/web]
given:
  - Rollout/web: {created: 24h ago, generation: 2, applied: now, spec: {replicas: 1}}
  - [first 24h, serves 1 24h, phase Progressing more replicas need to be updated]
fixtures:
  phase: {Rollout/web: {reported: now, status: {observedGeneration: "2", phase: $1, message: $2}}}
  first: [replicaset 1 $1, ReplicaSet/web-1: {annotations: {rollout.argoproj.io/revision: "1"}}]
  second: [replicaset 2 $1, ReplicaSet/web-2: {annotations: {rollout.argoproj.io/revision: "2"}}]
  third: [replicaset 3 $1, ReplicaSet/web-3: {annotations: {rollout.argoproj.io/revision: "3"}}]
  replicaset:
    ReplicaSet/web-$1:
      owner: Rollout/web
      created: $2 ago
      applied: $2 ago
      spec: {replicas: 1}
      status: {replicas: 1, fullyLabeledReplicas: 1}
    Pod/web-$1-x: {owner: ReplicaSet/web-$1, created: $2 ago, container: {image: "web:$1"}, status: {phase: Pending}}
  serves:
    - ReplicaSet/web-$1: {reported: $2 ago, status: {readyReplicas: 1, availableReplicas: 1}}
    - [running web-$1-x $2, "Pod/web-$1-x": {conditions: {Ready: True since $2 ago}}]
  scaled-down: {ReplicaSet/web-$1: {applied: now, spec: {replicas: 0}}, Pod/web-$1-x: null}
  no-image: waiting web-$1-x ErrImagePull manifest unknown
  aborted:
    - phase Degraded RolloutAborted
    - Rollout/web:
        status: {abort: true, abortedAt: now}
        conditions: {Healthy: False RolloutHealthy, Progressing: False RolloutAborted Rollout aborted update}
  paused:
    - phase Paused CanaryPauseStep
    - Rollout/web: {status: {currentStepIndex: 1}, conditions: {Healthy: False RolloutHealthy}}
  steps: {Rollout/web: {spec: {strategy: {canary: {steps: [setWeight: 50, pause: {}, setWeight: 80, pause: {duration: 1m}]}}}}}
  lacks-service:
    - phase Degraded InvalidSpec
    - Rollout/web: {conditions: {InvalidSpec: True InvalidSpec service "stable" not found since $1 ago}}
scenarios:
  a canary that cannot start fails it, though the stable revision serves:
    steps:
      - {set: [second 0s, no-image 2], want: InProgress ImagePullBackOff | ReplicaSet/web-2 | web:2}
      - {after: 35s, want: Failed ImagePullBackOff}
  a broken revision that a later one replaces does not:
    set: [second 1h, no-image 2, third 0s]
    steps: [{after: 2m, want: InProgress | more replicas}]
  it is healthy at each restart of a crash loop:
    set: [second 0s, serves 2 0s, scaled-down 1, phase Healthy -]
    given: [Rollout/web: {created: 24h ago, generation: 2, applied: now}, first 24h]
    want: InProgress JustStarted
  a paused canary says where it is:
    set: [steps, second 1m, serves 2 1m, paused]
    want: InProgress Paused | step 2 of 4 | waits to be promoted
    steps: [{set: {Rollout/web: {status: {currentStepIndex: 3}}}, want: InProgress Paused | step 4 of 4 | for 1m}]
  a paused canary that crashes has failed:
    set: [steps, second 0s, paused]
    steps: [{after: 2m, set: crashing web-2-x 5m0s, want: Failed CrashLoopBackOff}]
  a preview waits to be promoted:
    set: [Rollout/web: {spec: {strategy: {blueGreen: {autoPromotionEnabled: false}}}}, phase Paused BlueGreenPause]
    want: InProgress Paused | preview waits to be promoted
  an abort is final, and the cause outlives its Pod:
    final: true
    steps:
      - {set: [second 0s, no-image 2], want: InProgress ImagePullBackOff}
      - {after: 20s, set: scaled-down 2, want: InProgress}
      - {after: 1s, set: aborted, want: Failed RolloutAborted | ImagePullBackOff | web:2}
      - {after: 1h, want: Failed RolloutAborted | ImagePullBackOff | web:2}
  after an abort, an Event is all that is left:
    final: true
    set:
      - [second 0s, aborted, ReplicaSet/web-2: {spec: {replicas: 0}}, Pod/web-2-x: {owner: null}]
      - Event/pull: {about: Pod/web-2-x app, reason: Failed, message: 'Failed to pull image "web:2": not found', lastTimestamp: now}
    want: Failed RolloutAborted | ErrImagePull | web:2
  an abort that someone has asked to retry is not:
    set: [aborted, Rollout/web: {status: {abort: false}}]
    want: InProgress
  a spec that is invalid after an abort is named:
    given: [Rollout/web: {created: 24h ago, generation: 2, applied: now}, aborted]
    set:
      - Rollout/web: {conditions: {Progressing: False RolloutAborted Rollout aborted update since 1m ago}}
      - Rollout/web: {conditions: {InvalidSpec: True InvalidSpec service "stable" not found}}
    want: InProgress InvalidSpec | stable
    steps: [{after: 30s, want: Failed InvalidSpec | stable}]
  the Service that it lacked has just been applied:
    members: [Rollout/web, Service/stable]
    given: [Rollout/web: {created: 24h ago, generation: 2, applied: 1h ago}, lacks-service 1h, Rollout/web: {reported: 1h ago}]
    steps:
      - {set: {Service/stable: {created: now}}, want: InProgress InvalidSpec}
      - {after: 29s, want: InProgress}
      - {after: 1s, want: Failed InvalidSpec}
  its template is in a Deployment that has changed:
    given:
      - Rollout/web: {created: 24h ago, generation: 2, spec: {workloadRef: {apiVersion: apps/v1, kind: Deployment, name: template}}}
      - [first 24h, serves 1 24h, phase Healthy -, Rollout/web: {status: {workloadObservedGeneration: "4"}}]
      - Deployment/template: {generation: 5, spec: {replicas: 0}}
    steps:
      - {want: InProgress LatestGenerationNotObserved | Deployment/template | 5 | 4}
      - {after: 1m, set: {Rollout/web: {status: {workloadObservedGeneration: "5"}}}, want: Current}
  its template needs a Secret that does not exist:
    preflight: true
    given: []
    set:
      - Rollout/web:
          generation: 2
          container: {image: web, envFrom: [secretRef: {name: web-db}]}
          spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}}}
      - phase Healthy -
    want: Current
    warning: ReferenceNotFound | Secret web-db
  a Service leads to a port that its template lacks:
    preflight: true
    members: [Service/front, Rollout/web]
    given: []
    set:
      - Rollout/web:
          generation: 2
          container: {image: web, ports: [containerPort: 8080]}
          spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}}}
        Service/front: {spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8008}]}}
      - phase Healthy -
    want: Current
    warning: TargetPortNotFound | 8008 | Rollout/web
