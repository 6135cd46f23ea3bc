# States that the recordings lack, because their node has no limits, no history and one registry.
golden: true
members: [StatefulSet/db]
given: [statefulset db, pod a]
fixtures:
  event:
    Event/e: {about: Pod/a app, firstTimestamp: $1 ago, reason: $2, message: $3}
  pull-secret:
    Pod/a: {spec: {imagePullSecrets: [name: pull]}}
  serving: [ready-statefulset db, running a 10s, Pod/a: {created: 5m ago, conditions: {Ready: True since 8s ago}}]
  unready:
    Pod/a:
      created: 1h ago
      status: {startTime: 1h ago}
      conditions: {Ready: False since $1 ago}
      app: {state: {running: {startedAt: 1h ago}}}
  # Its last run has ended 10 s ago with a code. The second argument is when it began.
  ended: [crashing a 2m40s, Pod/a: {app: {lastState: {terminated: {exitCode: $1, startedAt: $2 ago}}}}]
  mounts-config:
    Pod/a:
      container: {volumeMounts: [name: v]}
      spec: {volumes: [{name: v, configMap: {name: c, items: [key: k]}}]}
      status: {phase: Pending}
  liveness:
    Pod/a: {container: {ports: [containerPort: 80], readinessProbe: {}, livenessProbe: {tcpSocket: {port: $1}, initialDelaySeconds: $2}}}
scenarios:
  out of memory:
    set:
      - crashing a 40s
      - Pod/a: {container: {resources: {limits: {memory: 64Mi}}}, app: {lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}}
    want: Failed | CrashLoopBackOff | OOMKilled | 64Mi
  old restarts do not count towards the third: {set: crashing a 10s, want: InProgress | CrashLoopBackOff | exit code 1}
  a reboot does not make old restarts new:
    set: [crashing a 10s, Pod/a: {conditions: {PodReadyToStartContainers: True since 2m ago}}]
    want: InProgress | CrashLoopBackOff | exit code 1
  a reboot under CRI-O is no crash:
    set: {Pod/a: {app: {restartCount: 4, state: {waiting: {}}, lastState: {terminated: {reason: ContainerStatusUnknown, exitCode: 137}}}}}
    want: InProgress Less
  a short back-off hides no crash loop:
    steps:
      - {set: crashing a 2s, want: InProgress}
      - {after: 1m, set: crashing a 2s, want: InProgress}
      - {after: 1m, set: crashing a 2s, want: Failed}
  a termination message that may be the log stays out:
    set:
      - crashing a 40s
      - Pod/a: {container: {terminationMessagePolicy: FallbackToLogsOnError}, app: {lastState: {terminated: {message: SECRET}}}}
    want: Failed | CrashLoopBackOff | exit code 1 | !SECRET
  one of two Pods crashes: {set: [crashing a 2m40s, pod b, running b 72h], want: InProgress | CrashLoopBackOff | exit code 1}
  one of two has crashed for over ten minutes: {set: [crashing a 5m0s, pod b, running b 72h], want: Failed | CrashLoopBackOff}
  a crash loop is seen although the workload says it is ready:
    set:
      - ready-statefulset db
      - running a 30s
      - StatefulSet/db: {reported: 30s ago}
        Pod/a: {app: {restartCount: 2, lastState: {terminated: {exitCode: 1, startedAt: 100s ago, finishedAt: 40s ago}}}}
    want: InProgress | CrashLoopBackOff
  a container may end by its own policy:
    set:
      - ready-statefulset db
      - Pod/a: {container: {restartPolicy: OnFailure}, app: {restartCount: 4, state: {terminated: {exitCode: 0, finishedAt: 1m ago}}}}
    want: Current
  a bare Pod has no limit on its restarts:
    members: [Pod/a]
    set: [crashing a 40s, Pod/a: {created: 5m ago, spec: {restartPolicy: OnFailure}}]
    want: Failed | CrashLoopBackOff

  the registry throttles:
    set: 'waiting a ErrImagePull pulling "not-found:1": 429 Too Many Requests'
    want: InProgress | ImagePullBackOff | 429
  the registry is down:
    set: "waiting a ErrImagePull failed to authorize: unexpected status: 503 Service Unavailable"
    want: InProgress | ImagePullBackOff | 503
  the registry refuses:
    set: [pull-secret, "waiting a ErrImagePull failed to authorize: 401 Unauthorized"]
    want: Failed | ImagePullBackOff | 401 | pull secret pull does not exist
  the pull secret has just been created:
    set: [pull-secret, waiting a ErrImagePull 401 Unauthorized, Secret/pull: {created: 1m ago}]
    want: InProgress | AwaitingRetry | Secret pull
  an old Pod's first failed pull gets its grace:
    set: [waiting a ErrImagePull manifest unknown, Pod/a: {app: {lastState: {terminated: {finishedAt: 5s ago}}}}]
    want: InProgress | ImagePullBackOff | manifest unknown
  the image of a volume:
    set:
      - "waiting a ErrImagePull failed to resolve image: weights:9: not found"
      - Pod/a: {spec: {volumes: [{name: model, image: {reference: "weights:9"}}]}, container: {volumeMounts: [name: model]}}
    want: Failed | weights:9 for volume model

  an old Pod's first failed start gets its grace:
    set: [crashing a 10s, Pod/a: {app: {lastState: {terminated: {exitCode: 128, reason: StartError, message: no cgroup}}}}]
    want: InProgress | RunContainerError | no cgroup
  an error that reads differently at each try:
    set:
      - "waiting a CreateContainerError mount callback failed on /tmp/containerd-mount123: no users found"
      - "event 1m Failed Error: no users found"
      - Pod/a: {reported: 1s ago}
    want: Failed | CreateContainerError | no users found
  a slow pull leaves the whole grace period:
    except: {events: only an Event shows when the pull ended}
    steps:
      - set: [waiting a CreateContainerError no command specified, "event 5s Failed Error: no command", Pod/a: {created: 5m ago}]
        want: InProgress | CreateContainerError
      - {after: 26s, want: Failed}
  a key that has since been added fails nothing:
    set:
      Pod/a: {spec: {volumes: [{name: v, configMap: {name: c}}]}, status: {phase: Pending}}
      ConfigMap/c: {created: 30m ago}
      Event/e:
        about: Pod/a
        firstTimestamp: 31m ago
        reason: FailedMount
        message: 'for volume "v" : configmap references non-existent config key: k'
    want: InProgress | !FailedMount

  a volume's ConfigMap is missing, and no Event says so:
    steps:
      - {set: [mounts-config, Pod/a: {created: now}], want: InProgress Less, reads: [Event, Pod]}
      - {after: 5s, want: InProgress FailedMount | volume v | ConfigMap c | does not exist}
      - {after: 25s, want: Failed FailedMount}
      - {after: 1m, set: {ConfigMap/c: {created: now, data: {k: a}}}, want: InProgress AwaitingRetry | ConfigMap c}
  or its key: {set: [mounts-config, ConfigMap/c: {data: {j: a}}], want: Failed FailedMount | key k | has j}
  an optional one holds nothing up:
    set: [mounts-config, Pod/a: {spec: {volumes: [{name: v, configMap: {name: c, optional: true}}]}}]
    want: InProgress Less
  one that may not be read is known by its Event:
    forbidden: [ConfigMap]
    set: [mounts-config, Event/e: {about: Pod/a, firstTimestamp: 1m ago, reason: FailedMount, message: configmap "c" not found}]
    want: Failed FailedMount | not found
  a postStart hook hangs:
    steps:
      - set: [waiting a ContainerCreating -, Pod/a: {created: now, container: {lifecycle: {postStart: {}}}, status: {phase: Pending}}]
        want: InProgress Less
      - {after: 10s, want: InProgress Initializing | postStart hook}

  a startup probe kills it, and no Event says so:
    set: [ended 137 32s, Pod/a: {container: {ports: [containerPort: 80], startupProbe: {tcpSocket: {port: 81}}}}]
    want: Failed CrashLoopBackOff | 137 | startup probe (TCP port 81) | declares port 80
  a liveness probe stops a server that then exits cleanly:
    set: [ended 0 32s, liveness 80 0]
    want: Failed CrashLoopBackOff | liveness probe
  no probe could have killed it so soon: {set: [ended 137 15s, liveness 80 0], want: Failed CrashLoopBackOff | 137 | !probe}
  an error of its own is no probe's doing: {set: [ended 1 32s, liveness 80 0], want: Failed CrashLoopBackOff | !probe}
  a full disk names the claim:
    set:
      - ended 1 12s
      - Pod/a:
          container: {volumeMounts: [name: v]}
          spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]}
          app: {lastState: {terminated: {message: "write /data/wal: no space left on device"}}}
        PersistentVolumeClaim/data: {spec: {resources: {requests: {storage: 1Gi}}}}
    want: Failed CrashLoopBackOff | claim data (1Gi)

  a probe's command stays out:
    set:
      - Pod/a: {container: {readinessProbe: {exec: {}}}, app: {state: {running: {startedAt: 1h ago}}}}
      - 'event 1s Unhealthy Readiness probe failed: command timed out: "mysql -pSECRET" timed out after 1s'
    want: InProgress | Unhealthy | timed out | !SECRET
  so does a probe's query:
    set:
      - Pod/a: {container: {readinessProbe: {httpGet: {port: 80, path: "/x?token=SECRET"}}}, app: {state: {running: {startedAt: 1h ago}}}}
      - 'event 1s Unhealthy Readiness probe failed: Get "http://[fd00::1]:80/x?token=SECRET": EOF'
    want: InProgress | Unhealthy | /x | EOF | !SECRET
  a liveness probe on an unknown port must have had the time to kill:
    steps:
      - {set: [serving, liveness 81 20, StatefulSet/db: {reported: now}], want: InProgress | liveness | 81 | declares port 80}
      - {after: 1m, want: InProgress | liveness}
      - {after: 15s, want: Current}
  one on a port that an argument has delays nothing:
    set: [serving, liveness 81 20, StatefulSet/db: {reported: now}, Pod/a: {container: {args: ["--health=:81"]}}]
    want: Current
  one that kills only after a minute is waited for too:
    steps:
      - {set: [serving, liveness 81 60, StatefulSet/db: {reported: now}], want: InProgress}
      - {after: 100s, want: InProgress | liveness}
      - {after: 10s, want: Current}
  nor does one whose first result is minutes away: {set: [serving, liveness 81 300, StatefulSet/db: {reported: now}], want: Current}
  with no readiness probe, any liveness probe must have run once:
    steps:
      - {set: [serving, liveness 80 20, StatefulSet/db: {reported: now}, Pod/a: {container: {readinessProbe: null}}], want: InProgress}
      - {after: 22s, want: InProgress | liveness}
      - {after: 1s, want: Current}
  a restarted container with a readiness probe must outlast its last run by 5 s:
    set:
      - [serving, StatefulSet/db: {reported: now}]
      - Pod/a:
          container: {readinessProbe: {}}
          app: {restartCount: 1, lastState: {terminated: {exitCode: 1, startedAt: 15s ago, finishedAt: 11s ago}}}
    want: Current
  one on a declared port delays nothing: {set: [serving, liveness 80 20, StatefulSet/db: {reported: now}], want: Current}
  a liveness probe fails:
    except: {events: only an Event shows that a probe fails}
    set: [serving, liveness 80 0, StatefulSet/db: {reported: now}, "event 3s Unhealthy Liveness probe failed: 404"]
    want: InProgress | Unhealthy | 404

  a Pod still runs its old image:
    members: [Pod/a]
    set: [serving, Pod/a: {generation: 2, applied: 2s ago, app: {image: "web:1"}}]
    want: InProgress | web:2
  a Pod has just stopped its old image:
    members: [Pod/a]
    set:
      - serving
      - Pod/a:
          generation: 2
          applied: 2s ago
          app: {image: "web:1", state: {terminated: {exitCode: 137, startedAt: 10s ago, finishedAt: 1s ago}}}
    want: InProgress | web:2
  an image has two tags:
    members: [Pod/a]
    set: [serving, Pod/a: {applied: 2s ago, container: {readinessProbe: {}}, app: {image: "web:1"}}]
    want: Current

  a Pod is seen to be unready before its workload is:
    set: [ready-statefulset db, StatefulSet/db: {reported: 3s ago}, unready 1s]
    want: InProgress
  its only Pod stops being ready:
    steps:
      - {set: unready 1m, want: InProgress}
      - {after: 5m, want: Failed}
  its only Pod has never been ready: {set: unready 1h, want: InProgress}
