# Warnings about what a ready workload runs.
golden: true
members: [ReplicaSet/web]
given:
  - [server web, running p 2m]
  - Pod/p: {owner: ReplicaSet/web, created: 9m ago, container: {}, conditions: {Ready: True since 2m ago}}
fixtures:
  changed-config:
    ReplicaSet/web: {container: {env: [{name: A, valueFrom: {configMapKeyRef: {name: env, key: region}}}]}}
    ConfigMap/env: {applied: 1m ago, data: {region: eu}}
  mounts:
    ReplicaSet/web:
      container: {env: null, volumeMounts: [{name: v, subPath: $1}]}
      spec: {template: {spec: {volumes: [{name: v, configMap: {name: env}}]}}}
  crashed:
    Pod/p: {app: {restartCount: $1, lastState: {terminated: {exitCode: 7, startedAt: $2 ago, finishedAt: 3m ago}}}}
  run:
    CronJob/web: {container: {}, spec: {concurrencyPolicy: Forbid}, status: {lastScheduleTime: 5m ago}}
    Job/job: {owner: CronJob/web, created: 5m ago, status: {active: 1}}
scenarios:
  its config has changed: {set: changed-config, want: Current, waitWarning: ConfigChanged | ConfigMap env, reads: [ConfigMap]}
  perhaps only the label of its config has:
    set: [changed-config, ConfigMap/env: {labels: {chart: shop-2}}]
    want: Current
    reads: [ConfigMap]
  config that is mounted by subPath has changed:
    set: [changed-config, mounts region]
    want: Current
    waitWarning: ConfigChanged | ConfigMap env | subPath
  a whole volume follows its config: {set: [changed-config, mounts region, ReplicaSet/web: {container: {volumeMounts: [name: v]}}], want: Current}
  three crashes: {set: crashed 3 4m, want: Current, waitWarning: RepeatedCrashes | exit code 7, reads: []}
  two crashes: {set: crashed 2 4m, want: Current, reads: []}
  crashes only at its start: {set: crashed 3 3m, want: Current, reads: []}
  crashes that ended when another member came up:
    members: [ReplicaSet/web, Widget/store]
    set: [crashed 3 4m, Widget/store: {conditions: {Ready: True since 3m ago}}]
    want: Current
  a run is at work: {members: [CronJob/web], set: [run, Job/job: {status: {ready: 1}}], want: Current, reads: [Job]}
  a run is stuck:
    members: [CronJob/web]
    set: [run, job-pod a Pending, waiting a InvalidImageName bad]
    want: Current
    warning: RunStuck | blocks every later | InvalidImageName
    reads: [Event, Job, Pod]
  OnDelete:
    members: [StatefulSet/db]
    set:
      StatefulSet/db:
        container: {}
        spec: {replicas: 2, updateStrategy: {type: OnDelete}}
        status: {observedGeneration: 1, replicas: 2, readyReplicas: 2, availableReplicas: 2}
    want: Current
    warning: OutdatedPods | 2 Pods
    reads: []
