# What excuses a failure, and what does not.
members: [StatefulSet/db, Widget/other]
given: [statefulset db, pod a, crashing a 40s]
fixtures:
  widget:
    Widget/other: {conditions: {Ready: $1 since $2 ago}}
  store:
    Service/store: {spec: {selector: {app: store}}}
    Pod/store: {labels: {app: store}, created: $1 ago, container: {}}
  names-store:
    Pod/a: {container: {env: [{name: URL, value: "postgres://me@store:5432/shop"}]}}
  reads-settings:
    Pod/a: {container: {envFrom: [configMapRef: {name: settings}]}}
    ConfigMap/settings: {data: {DB_HOST: $1}}
  reads-secret:
    Pod/$1: {container: {envFrom: [secretRef: {name: login}]}}
  neighbour:
    ReplicaSet/api: {applied: 1h ago, spec: {replicas: 2}, status: {readyReplicas: 1}}
  removed-job:
    Job/migrate: {spec: {ttlSecondsAfterFinished: 0}, conditions: {Complete: True since $1 ago}}
scenarios:
  a custom resource on its way: {set: widget False 1h, want: InProgress}
  one that came up since the last try: {set: widget True 5s, want: InProgress}
  one that came up before it: {set: widget True 20s, want: Failed}
  one that is ignored: {set: [widget False 1h, Widget/other: {annotations: {rgstatus.dev/ignore: "true"}}], want: Failed}
  a bad image has no excuse:
    set: [widget False 1h, waiting a ErrImagePull manifest unknown, Pod/a: {app: {lastState: null}}]
    want: Failed
  what waits for the workload is no excuse:
    members: [StatefulSet/db, Service/front]
    set: {Service/front: {spec: {type: LoadBalancer}}}
    want: Failed
  nor is what is suspended:
    members: [StatefulSet/db, Job/seed]
    set: {Job/seed: {spec: {suspend: true}}}
    want: Failed
  nor a workload that is only being scaled:
    members: [StatefulSet/db, ReplicaSet/api]
    set: [neighbour, ReplicaSet/api: {scaled: now}]
    want: Failed
  a workload that awaits its own retry excuses the next in the chain:
    members: [StatefulSet/db, StatefulSet/api, Widget/other]
    set:
      - [widget True 20s, statefulset api, pod b, crashing b 40s]
      - Pod/b: {owner: StatefulSet/api, app: {lastState: {terminated: {startedAt: 32s ago, finishedAt: 30s ago}}}}
    want: InProgress
  a neighbour ends no failure, but a deploy may bring what was missing:
    members: [StatefulSet/db, ReplicaSet/api]
    steps:
      - {want: Failed}
      - {after: 1s, set: [neighbour, ReplicaSet/api: {reported: now}], want: Failed, wait: InProgress}
      - {after: 1s, set: {StatefulSet/db: {applied: now}}, want: InProgress}
  the group blames a failed migration, and not the crash that follows from it:
    members: [StatefulSet/db, Job/migrate]
    ofGroup: true
    final: true
    set: failed-job migrate BackoffLimitExceeded
    want: "Failed 0/2 ready; Job/migrate: BackoffLimitExceeded"
  a label on its ConfigMap is no change, and new data is:
    members: [StatefulSet/db]
    set: {Pod/a: {container: {envFrom: [configMapRef: {name: settings}]}}, ConfigMap/settings: {data: {a: b}}}
    want: Failed CrashLoopBackOff
    steps:
      - {after: 1s, set: {ConfigMap/settings: {labelled: now}}, want: Failed CrashLoopBackOff}
      - {after: 1s, set: {ConfigMap/settings: {applied: now}}, want: InProgress AwaitingRetry}
  a Job that its TTL has removed excuses until the next try:
    members: [StatefulSet/db, Job/migrate]
    steps:
      - {set: removed-job 1s, want: InProgress}
      - {set: {Job/migrate: null}, want: InProgress}
      - {after: 20s, set: crashing a 40s, want: Failed}

  a Service that it names is starting:
    members: [StatefulSet/db]
    set: [names-store, store 1m]
    want: InProgress | CrashLoopBackOff | Service store
  or has just come up:
    members: [StatefulSet/db]
    set: [names-store, store 1m, running store 10s, Pod/store: {conditions: {Ready: True since 8s ago}}]
    want: InProgress
  but not one that is hopeless too:
    members: [StatefulSet/db]
    set: [names-store, store 1m, waiting store ErrImagePull manifest unknown]
    want: Failed
  or has been starting for an hour: {members: [StatefulSet/db], set: [names-store, store 1h], want: Failed}
  or is not named: {members: [StatefulSet/db], set: store 1m, want: Failed}
  a script names the Service:
    members: [StatefulSet/db]
    set: [store 1m, Pod/a: {container: {args: ["migrate --dsn 'me:secret@tcp(store:3306)/shop' && serve"]}}]
    want: InProgress | Service store
  a variable of the kubelet names it:
    members: [StatefulSet/db]
    set: [store 1m, Pod/a: {container: {args: [--host=$(STORE_SERVICE_HOST)]}}]
    want: InProgress | Service store
  a ConfigMap names it, in any namespace:
    members: [StatefulSet/db]
    set: [store 1m, reads-settings store.ns.svc]
    want: InProgress | Service store
  so does a line of a file, among words that look like addresses:
    members: [StatefulSet/db]
    set:
      - [store 1m, reads-settings basket]
      - ConfigMap/settings: {data: {A.ini: "log=app.log\nindex=index.html\ncache=redis://store.data:6379\nadmin=ops@example.com\n"}}
        data/Service/store: {spec: {selector: {app: store}}}
        data/Pod/store: {labels: {app: store}, created: 1m ago, container: {}}
        Service/store: null
        Namespace/data: {annotations: {rgstatus.dev/allow-groups-from: ns}}
    want: InProgress | Service store.data
  a Service that it names may itself wait for what a Secret names:
    members: [StatefulSet/db]
    set:
      - [names-store, store 5m, crashing store 40s, reads-secret store]
      - {Service/pg: {spec: {selector: {app: pg}}}, Pod/pg: {labels: {app: pg}, created: 1m ago, container: {}}}
    want: InProgress | Service store
  a ConfigMap that names another is no excuse: {members: [StatefulSet/db], set: [store 1m, reads-settings basket], want: Failed}
  one that may not be read may name any:
    members: [StatefulSet/db]
    forbidden: [ConfigMap]
    set: [store 1m, reads-settings basket]
    want: InProgress | Service store
  and so may a Secret: {members: [StatefulSet/db], set: [store 1m, reads-secret a], want: InProgress | Service store}
  but that guess ends no failure:
    members: [StatefulSet/db]
    steps: [{set: reads-secret a, want: Failed}, {after: 1s, set: store 0s, want: Failed}]
  two that crash with a Secret do not excuse each other:
    members: [StatefulSet/db]
    set: [store 5m, crashing store 40s, reads-secret store, reads-secret a, Service/db: {spec: {selector: {app: db}}}, Pod/a: {labels: {app: db}}]
    want: Failed

  the group names the cause, and not the symptom:
    members: [Service/front, StatefulSet/db]
    ofGroup: true
    set: [crashing a 10s, Service/front: {spec: {type: LoadBalancer}}]
    want: InProgress | StatefulSet/db | CrashLoopBackOff | +1 | !Service
