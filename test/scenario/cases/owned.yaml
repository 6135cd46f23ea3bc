# Custom resources that are judged by what they own.
golden: true
members: [Widget/a]
given: {Widget/a: {created: 24h ago}}
fixtures:
  ready: {Widget/a: {reported: now, status: {observedGeneration: $1}, conditions: {Ready: True since 1h ago}}}
  creating: {Widget/a: {conditions: {Ready: False Creating it is being set up}}}
  fails: {Widget/a: {conditions: {Ready: False ReconcileFailed $1}}}
  edited: {Widget/a: {applied: now, generation: $1}}
  # A StatefulSet that has been ready for a day, with its Pod.
  database:
    - ready-statefulset db
    - StatefulSet/db: {owner: Widget/a, created: 24h ago, applied: 24h ago, reported: 24h ago, status: {observedGeneration: 1}}
    - [pod a, running a 24h, Pod/a: {conditions: {Ready: True since 24h ago}}]
  touched: {StatefulSet/db: {applied: now, generation: 2}}
  down:
    - StatefulSet/db: {reported: now, status: {observedGeneration: $1, readyReplicas: 0}}
    - Pod/a: {created: now, app: {ready: false, state: {waiting: {reason: ContainerCreating}}}, conditions: {Ready: false}}
  up:
    - StatefulSet/db: {reported: now, status: {readyReplicas: 1}}
    - [running a 0s, Pod/a: {conditions: {Ready: true, PodScheduled: true}}]
  no-image: waiting $1 ErrImagePull manifest unknown
  no-node: {Pod/a: {app: null, status: {phase: Pending}, conditions: {PodScheduled: "False Unschedulable 0/1 nodes are available"}}}
  # A Deployment, or a ReplicaSet, with one Pod that is not ready. Its container has the last argument as its name.
  deployment:
    Deployment/$1: {owner: Widget/a, created: $2 ago, applied: $2 ago, container: {name: $3}, spec: {replicas: 1}}
    ReplicaSet/$1: {owner: Deployment/$1, spec: {replicas: 1}}
    Pod/$1: {owner: ReplicaSet/$1, created: $2 ago, container: {image: "$1:2"}, status: {phase: Pending}}
  available:
    - Deployment/$1:
        status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
        conditions: {Available: true, Progressing: True NewReplicaSetAvailable}
    - [running $1 1m, "Pod/$1": {conditions: {Ready: true}}]
  job:
    Job/$1: {owner: $2, created: $3 ago, applied: $3 ago, status: {active: 1, startTime: $3 ago}}
    Pod/$1: {owner: Job/$1, created: $3 ago, container: {image: "$1:9"}, spec: {restartPolicy: Never}, status: {phase: Pending}}
  gives-up:
    Job/$1: {reported: $2 ago, status: {active: 0}, conditions: {Failed: True BackoffLimitExceeded since $2 ago}}
    Pod/$1: {status: {phase: Failed}, app: {state: {terminated: {exitCode: 7, finishedAt: $2 ago}}}}
  bare:
    - Pod/$1: {owner: $2, created: $3 ago, container: {image: "node:1"}, conditions: {Ready: True since $3 ago}}
    - running $1 $3
  on-delete: {StatefulSet/db: {generation: 1, spec: {updateStrategy: {type: OnDelete}}}}
  new-template:
    StatefulSet/db: {reported: now, status: {observedGeneration: 2, updatedReplicas: 0, currentRevision: r1, updateRevision: r2}}
    Pod/a: {labels: {controller-revision-hash: r1}}
  unready: {Pod/$1: {app: {ready: false}, conditions: {Ready: false}}}
scenarios:
  one that owns nothing costs no look at Pods:
    steps: [{set: ready 1, want: Current, reads: [owned]}]
  nor does one whose workloads are at rest:
    steps: [{set: [ready 1, database], want: Current, reads: [owned]}]
  a silent one is as broken as its workload:
    steps:
      - {set: [deployment web 0s app, no-image web], want: InProgress ImagePullBackOff | Deployment/web | web:2}
      - {after: 35s, want: Failed ImagePullBackOff}
      - {set: available web, want: Current}
  a cluster-scoped one is as broken as its workload:
    members: [Platform/a]
    given: {Platform/a: {created: 24h ago, conditions: {Ready: True since 1h ago}}}
    steps:
      - {set: [deployment web 0s app, no-image web, Deployment/web: {owner: Platform/a}], want: InProgress ImagePullBackOff | Deployment/web}
      - {after: 35s, want: Failed ImagePullBackOff}
      - {set: available web, want: Current}
  also through a cluster-scoped owner in between:
    members: [Platform/a]
    given: {Platform/a: {created: 24h ago, conditions: {Ready: True since 1h ago}}, Platform/revision: {owner: Platform/a}}
    set: [deployment web 1h app, no-image web, Deployment/web: {owner: Platform/revision}]
    want: Failed ImagePullBackOff | Deployment/web
  and though another of its kind has workloads in another namespace:
    members: [Platform/a, first/Deployment/web]
    given: {Platform/a: {created: 24h ago, conditions: {Ready: True since 1h ago}}, Platform/b: {}, first/Deployment/web: {owner: Platform/b}}
    set: [deployment web 1h app, no-image web, Deployment/web: {owner: Platform/a}]
    want: Failed ImagePullBackOff | Deployment/web
  a cause is followed through kinds that we do not know:
    set:
      - broken-database
      - Widget/a: {status: {phase: Pending}}
        Gadget/middle: {owner: Widget/a}
        StatefulSet/db: {owner: Gadget/middle}
    want: Failed ImagePullBackOff | StatefulSet/db | web:2
  and through its own kind:
    set: [broken-database, ready 1, Widget/b: {owner: Widget/a}, StatefulSet/db: {owner: Widget/b}]
    want: Failed ImagePullBackOff | StatefulSet/db
  and through a Pod that owns a workload:
    set:
      - [creating, database, deployment workers 1h app, no-image workers]
      - Deployment/workers: {owner: Pod/a}
    want: Failed ImagePullBackOff | Deployment/workers
  owners that form a cycle end the search:
    set: [broken-database, ready 1, Widget/a: {owner: Gadget/b}, Gadget/b: {owner: Widget/a}, StatefulSet/db: {owner: Gadget/b}]
    want: Failed ImagePullBackOff
  what another of its kind owns is not its own:
    set: [broken-database, ready 1, Widget/b: {}, StatefulSet/db: {owner: Widget/b}]
    want: Current
  a workload that is being deleted does not count once it has a successor:
    set: [ready 1, deployment v1 1h app, no-image v1, Deployment/v1: {deleted: now}, deployment v2 1m app, available v2]
    want: Current
  a user's rule has the last word:
    set: [broken-database, StatefulSet/db: {owner: Widget/a}, HealthRule/mine: {spec: {group: x.test, current: "true"}}]
    want: Current

  it says that all is well before its workload has moved:
    given: [Widget/a: {created: 24h ago}, ready 1, database, edited 2]
    steps:
      - {want: InProgress LatestGenerationNotObserved}
      - {after: 3s, set: [touched, ready 2], want: InProgress LatestGenerationNotObserved | StatefulSet/db}
      - {after: 1s, set: [down 2, no-image a], want: InProgress ImagePullBackOff}
      - {after: 35s, want: Failed ImagePullBackOff | StatefulSet/db}
  a change that needs no rollout passes a moment later:
    given: [Widget/a: {created: 24h ago}, ready 1, database, edited 2]
    steps:
      - {after: 1s, set: ready 2, want: InProgress Initializing}
      - {after: 6s, want: Current}
  a silent one waits for its workload to follow its spec:
    given: [Widget/a: {created: 24h ago}, database]
    steps:
      - {want: Current}
      - {after: 1m, set: edited 2, want: InProgress Initializing}
      - {after: 2s, set: touched, want: InProgress LatestGenerationNotObserved}
      - {after: 1s, set: down 2, want: InProgress LessReady}
      - {after: 5s, set: up, want: InProgress JustStarted}
      - {after: 11s, want: Current}
  so does one that is scaled up from zero:
    given: [Widget/a: {created: 24h ago}, database, StatefulSet/db: {generation: 1, spec: {replicas: 0}}, Pod/a: null]
    steps: [{want: Current}, {after: 1m, set: edited 2, want: InProgress Initializing}]
  a Job that it starts first does not end that wait:
    given: [Widget/a: {created: 24h ago}, database]
    steps: [{set: [edited 2, ready 2, job migrate Widget/a 0s], want: InProgress Initializing}]
  its workload is deleted, to be made anew:
    given: [Widget/a: {created: 24h ago}, database, edited 2, ready 2, StatefulSet/db: {deleted: now}]
    except: {late wait: nothing is left to show that it had a workload}
    steps:
      - {after: 20s, want: InProgress PodTerminating | StatefulSet/db | being deleted}
      - {set: {StatefulSet/db: null, Pod/a: null}, want: InProgress PodTerminating}
      - {after: 5s, want: Current}
  it replaces the Pods of its StatefulSet itself, or leaves that to a person:
    given: [Widget/a: {created: 24h ago}, database, on-delete]
    steps:
      - {set: [edited 2, ready 2, touched, new-template], want: InProgress Initializing | 1 Pod from before the last change}
      - {after: 20s, want: Current, warning: OutdatedPods}
  a fix has reached that StatefulSet, and not yet its broken Pod:
    given: [Widget/a: {created: 24h ago}, creating, database, on-delete, down 1, no-image a]
    steps:
      - {after: 1m, want: Failed}
      - {set: [edited 2, touched, new-template, Widget/a: {reported: now}], want: InProgress}
      - {after: 9m, want: InProgress ImagePullBackOff}
      - {after: 1m, want: Failed}
  a fix waits for a controller that tracks no generation, and is busy:
    given: [Widget/a: {created: 24h ago, reported: 5m ago, status: {phase: Updating}}, database, down 1, no-image a]
    steps:
      - {after: 1m, want: Failed}
      - {set: edited 2, want: InProgress}
      - {after: 9m, want: InProgress ImagePullBackOff}
      - {after: 1m, want: Failed}
  the fix may be in another resource of the same controller:
    members: [Widget/a, Gadget/settings]
    given: [Widget/a: {created: 24h ago}, creating, bare a Widget/a 5m, unready a, no-image a, Gadget/settings: {generation: 2, applied: now}]
    steps: [{want: InProgress ImagePullBackOff}, {after: 30s, want: Failed}]
  a fix that its controller has yet to see is not failed by the old workload:
    given: [Widget/a: {created: 24h ago}, ready 1, database, down 1, no-image a]
    steps:
      - {after: 1m, want: Failed ImagePullBackOff}
      - {set: edited 2, want: InProgress ImagePullBackOff}
      - {after: 2m, want: InProgress ImagePullBackOff}
  a controller that advances its generation only on success is failed by its workload:
    given: [Widget/a: {created: 24h ago}, ready 1, database, edited 2]
    steps:
      - {set: touched, want: InProgress LatestGenerationNotObserved}
      - {after: 1s, set: [down 2, no-image a], want: InProgress ImagePullBackOff}
      - {after: 35s, want: Failed ImagePullBackOff}

  a revision that the last change has replaced does not count:
    given: [Widget/a: {created: 24h ago}, deployment v1 1h app, no-image v1, edited 2, deployment v2 0s app]
    steps:
      - {after: 1m, want: InProgress | Deployment/v2}
      - {set: available v2, want: Current}
  nor when its successor is scaled to zero:
    given: [Widget/a: {created: 24h ago}, deployment v1 1h app, no-image v1, edited 2, ready 2, deployment v2 0s app]
    steps: [{after: 1m, set: {Deployment/v2: {spec: {replicas: 0}}, Pod/v2: null}, want: Current}]
  nor after a further change, if each revision has an owner of its own:
    given:
      - [Widget/a: {created: 24h ago, generation: 3, applied: 1m ago}, ready 3, deployment v1 2h app, no-image v1, deployment v2 1h app, available v2]
      - {Gadget/v1: {owner: Widget/a}, Gadget/v2: {owner: Widget/a}, Deployment/v1: {owner: Gadget/v1}, Deployment/v2: {owner: Gadget/v2}}
    want: Current
  a workload with other containers is no revision of it:
    given: [Widget/a: {created: 24h ago}, deployment v1 1h app, no-image v1, edited 2, deployment cache 0s cache, available cache]
    steps: [{after: 1m, want: Failed ImagePullBackOff | Deployment/v1}]
  a crash is excused while another of its workloads is starting:
    given: [Widget/a: {created: 24h ago}, database, down 1, deployment web 5m app, crashing web 5m0s]
    steps:
      - {after: 1m, want: InProgress CrashLoopBackOff | Deployment/web}
      - {set: up, want: InProgress CrashLoopBackOff}
      - {after: 30s, set: crashing web 5m0s, want: Failed CrashLoopBackOff}

  it gives up on a Pod that only waits for a node:
    given: [Widget/a: {created: now}, database, down 1, no-node, Pod/a: {conditions: {Ready: null}}]
    steps:
      - {set: fails no node, want: InProgress ReconcileFailed | no node; Unschedulable}
      - {after: 4m, want: InProgress ReconcileFailed}
      - {set: up, want: InProgress ReconcileFailed}
      - {after: 11s, set: ready 1, want: Current}
  a Job from before the change excuses its error only for a while:
    given: [Widget/a: {created: 24h ago}, job backup Widget/a 1h, running backup 1h, Job/backup: {reported: 1h ago}, edited 2]
    steps:
      - {set: fails invalid spec, want: InProgress ReconcileFailed}
      - {after: 9m, want: InProgress}
      - {after: 2m, want: Failed ReconcileFailed}
  if it goes on saying so, it has failed:
    given: [Widget/a: {created: now}, database, down 1, no-node]
    steps:
      - {set: fails no node, want: InProgress}
      - {after: 1m, set: up, want: InProgress}
      - {after: 40s, want: Failed ReconcileFailed}

  a bootstrap Job has failed for good:
    given: [Widget/a: {created: now}, creating, job restore Widget/a 0s]
    steps:
      - {after: 10s, set: gives-up restore 0s, want: InProgress BackoffLimitExceeded | Job/restore | exit code 7}
      - {after: 30s, want: Failed BackoffLimitExceeded}
      - {set: job again Widget/a 0s, want: InProgress Creating}
  a Job of an earlier generation does not count:
    set: [job restore Widget/a 1h, gives-up restore 0s, Widget/a: {generation: 2, applied: 1m ago}, creating]
    steps: [{after: 1m, want: InProgress Creating}]
  nor does one that failed while it was ready:
    set: [job backup Widget/a 1h, gives-up backup 50m, creating]
    steps: [{after: 1m, want: InProgress Creating}]
  even if it has only a phase:
    given: [Widget/a: {created: 24h ago, reported: 24h ago, status: {phase: Running}}, job backup Widget/a 1h, gives-up backup 50m]
    steps:
      - {set: {Widget/a: {reported: now, status: {phase: Updating}}}, want: InProgress Phase}
      - {after: 1m, want: InProgress Phase}
  nor does the step of a run, which the run may retry:
    set: [creating, Workflow/check: {owner: Widget/a}, job step Workflow/check 0s, gives-up step 0s]
    steps: [{after: 5m, want: InProgress Creating}]
  but a step that cannot start does:
    set: [creating, Workflow/check: {owner: Widget/a}, job step Workflow/check 0s, no-image step]
    steps: [{after: 35s, want: Failed ImagePullBackOff | Job/step | step:9}]
  one that is ready only warns of a Job that cannot start:
    set: [ready 1, job thumbs Widget/a 1m, no-image thumbs]
    want: Current
    warning: RunStuck | thumbs:9
  or that has failed:
    steps:
      - {set: [ready 1, job backup Widget/a 1h, gives-up backup 50m], want: Current, warning: LastRunFailed | exit code 7}
      - {set: [job next Widget/a 0s, Job/next: {status: {active: 0}, conditions: {Complete: true}}], want: Current}
  or of its CronJob's last run:
    set:
      - [ready 1, job backup CronJob/nightly 1h, gives-up backup 50m]
      - CronJob/nightly: {owner: Widget/a, status: {lastScheduleTime: 1h ago}}
    want: Current
    warning: LastRunFailed | exit code 7

  a Pod of its own crashes:
    given: [Widget/a: {created: 1m ago}, creating, Gadget/pods: {owner: Widget/a}, bare a Gadget/pods 1m]
    steps: [{set: [unready a, crashing a 5m0s], want: Failed CrashLoopBackOff | exit code 1}]
  what it repeats of its Pod is said once:
    given: [Widget/a: {created: 1m ago}, bare a Widget/a 1m, unready a, no-image a]
    set: {Widget/a: {conditions: {Ready: False ErrImagePull containers with unready status}}}
    want: Failed ImagePullBackOff | node:1 | !unready
  a new Pod of its own fails it, though the old ones serve:
    given: [Widget/a: {created: 24h ago}, bare a Widget/a 24h, bare b Widget/a 24h, ready 1]
    steps:
      - {after: 1m, set: [edited 2, ready 2, Pod/b: {created: now}, unready b, no-image b], want: InProgress ImagePullBackOff}
      - {after: 35s, want: Failed ImagePullBackOff}
  one broken Pod among its like gets longer:
    given: [Widget/a: {created: 24h ago}, bare a Widget/a 24h, bare b Widget/a 0s, creating]
    steps:
      - {set: [unready b, no-image b], want: InProgress ImagePullBackOff}
      - {after: 9m, want: InProgress ImagePullBackOff}
      - {after: 65s, want: Failed}
  it stops its Pods before it makes new ones, and still says that it is ready:
    given: [Widget/a: {created: 24h ago}, bare a Widget/a 24h, edited 2, ready 2, Pod/a: {deleted: now}]
    except: {late wait: nothing is left to show that it had Pods}
    steps:
      - {want: InProgress PodTerminating}
      - {after: 30s, set: {Pod/a: null}, want: InProgress PodTerminating | about to be replaced}
      - {after: 2s, set: [bare b Widget/a 0s, unready b, no-image b], want: InProgress ImagePullBackOff}
  if none follows, that was what the change asked for:
    given: [Widget/a: {created: 24h ago}, bare a Widget/a 24h, edited 2, ready 2, Pod/a: {deleted: now}]
    except: {late wait: nothing is left to show that it had Pods}
    steps:
      - {want: InProgress PodTerminating}
      - {after: 30s, set: {Pod/a: null}, want: InProgress PodTerminating}
      - {after: 5s, want: Current}
  it pauses between one Pod and the next:
    given: [Widget/a: {created: 24h ago}, bare a Widget/a 24h, bare b Widget/a 24h, edited 2, ready 2, Pod/a: {deleted: now}]
    except: {late wait: nothing is left to show that it had another Pod}
    steps:
      - {want: InProgress PodTerminating}
      - {after: 30s, set: {Pod/a: null}, want: InProgress PodTerminating}
      - {after: 2s, set: bare c Widget/a 0s, want: InProgress JustStarted}
      - {after: 11s, want: InProgress Initializing | 1 Pod from before the last change}
      - {after: 10s, want: Current}
  a Pod that has been replaced does not count while it stops:
    given: [Widget/a: {created: 24h ago, generation: 2, applied: 2m ago}, ready 2, bare a Widget/a 24h, bare b Widget/a 1m]
    set: {Pod/a: {deleted: now}}
    want: Current
  a Pod that is given a missing image in place is no crash loop:
    given: [Widget/a: {created: 24h ago}, bare a Widget/a 24h, creating]
    set:
      - [unready a, waiting a CrashLoopBackOff back-off 40s restarting]
      - Pod/a:
          generation: 2
          applied: 1m ago
          app: {image: "node:0", lastState: {terminated: {exitCode: 137, startedAt: 24h ago, finishedAt: 58s ago}}}
        Event/pull: {about: Pod/a app, reason: Failed, message: 'Failed to pull image "node:1": manifest unknown', firstTimestamp: 57s ago}
    want: Failed ImagePullBackOff | node:1 | manifest unknown
    steps: [{set: [ready 1, Event/pull: null], want: InProgress Initializing | yet to be restarted with the image node:1}]
  its own Pods must have run for a while:
    given: [Widget/a: {created: now}, ready 1, bare a Widget/a 0s]
    steps:
      - {want: InProgress JustStarted}
      - {after: 11s, want: Current}
      - {after: 1m, want: Current, reads: [owned]}
  a paused one ignores changes:
    set: [database, ready 1, Widget/a: {spec: {paused: true}}]
    want: Current
    warning: ReconciliationPaused
