# What a real kubelet and real controllers wrote. The manifests are in test/recording/scenarios.
golden: true
members: [Deployment/web]
scenarios:
  healthy: {recording: healthy, phases: [InProgress | JustStarted, Current 10-13s]}
  third-start-works: {recording: third-start-works, phases: [InProgress, Current]}
  slow-init: {recording: slow-init, phases: [InProgress | Initializing | warm, Current 75-85s]}
  migration:
    recording: migration
    members: [Deployment/web, Job/migrate]
    phases: [InProgress, Current 60-120s]
  migration that is no member: {recording: migration, phases: [InProgress, Failed, Current]}

  missing-image:
    recording: missing-image
    phases: [InProgress, Current, InProgress, "Failed 49-52s | ImagePullBackOff | registry.test/shop:2 | not found"]
  invalid-image: {recording: invalid-image, phases: [InProgress, "Failed 29-32s | InvalidImageName | Shop:two words"]}
  never-pulled: {recording: never-pulled, phases: [InProgress, "Failed 29-32s | ErrImageNeverPull | shop:local"]}
  crash:
    recording: crash
    phases: [InProgress, Failed 45-55s | CrashLoopBackOff | exit code 5 | no license key]
  exits-cleanly:
    recording: exits-cleanly
    members: [DaemonSet/web]
    phases: [InProgress, Failed 30-60s | CrashLoopBackOff | exit code 0]
  init-crash: {recording: init-crash, phases: [InProgress, Failed 30-60s | CrashLoopBackOff | exit code 9 | seed]}
  bare-pod:
    recording: bare-pod
    members: [Pod/web]
    phases: [InProgress, Failed 30-60s | CrashLoopBackOff | exit code 1]
  liveness:
    except: {lag: a watch on Pods that is as late as the minimum uptime hides the first crash}
    recording: liveness
    phases: [InProgress, Failed 15-60s | CrashLoopBackOff | liveness | /alive | 8001 | connection refused]
  sidecar-startup:
    recording: sidecar-startup
    phases: [InProgress, Failed 15-60s | CrashLoopBackOff | mesh | startup | no certificate]
  hook: {recording: hook, phases: [InProgress, Failed 30-70s | CrashLoopBackOff | postStart]}
  missing-command: {recording: missing-command, phases: [InProgress, Failed 29-32s | RunContainerError | /bin/shop]}
  runs-as-root: {recording: runs-as-root, phases: [InProgress, Failed 29-32s | CreateContainerConfigError | runAsNonRoot]}
  refused:
    recording: refused
    members: [StatefulSet/web]
    phases: [InProgress, Failed 29-33s | FailedCreate | cpu | 100m]
  old-pod:
    recording: old-pod
    members: [StatefulSet/web]
    phases: [InProgress, "Failed 49-52s | StuckOnOldPod | web-0 | ImagePullBackOff | registry.test/shop:2"]
  # The recording ends with the Job and its Pod removed.
  job-removed:
    recording: job-removed
    members: [Job/web]
    final: true
    phases: [InProgress, Failed | BackoffLimitExceeded | exit code 6]
  evicted:
    recording: evicted
    members: [Job/web]
    final: true
    phases: [InProgress, Failed | BackoffLimitExceeded | Evicted | 1Mi]
  cronjob:
    recording: cronjob
    members: [CronJob/web]
    phases: [Current | LastRunFailed | BackoffLimitExceeded | exit code 7]

  late-secret:
    recording: late-secret
    # Its progress deadline is 15 s.
    final: true
    phases: [InProgress, Failed | CreateContainerConfigError | token, InProgress 59-61s | AwaitingRetry | Secret token, Current]
  late-key:
    recording: late-key
    phases:
      - InProgress
      - Failed 29-32s | CreateContainerConfigError | region | late-key/env
      - InProgress 59-61s | AwaitingRetry | ConfigMap env
      - Current
  late-volume: {recording: late-volume, phases: [InProgress, Failed 29-32s | FailedMount | tls, InProgress 49-51s, Current]}
  late-account: {recording: late-account, phases: [InProgress, Failed 29-32s | FailedCreate | runner, InProgress 49-51s, Current]}
  config-fix: {recording: config-fix, phases: [InProgress, Failed, InProgress 59-61s | AwaitingRetry | ConfigMap env, Current]}

  registry-down: {recording: registry-down, phases: ["InProgress | ImagePullBackOff | 127.0.0.1:1/shop:2 | connection refused"]}
  readiness: {recording: readiness, phases: [InProgress | Unhealthy | readiness | /ready | 8000 | 404]}
  readiness-gate: {recording: readiness-gate, phases: [InProgress | ReadinessGate | example.com/registered]}
  scheduling-gate: {recording: scheduling-gate, phases: [InProgress | SchedulingGated | example.com/budget]}
  unschedulable: {recording: unschedulable, phases: [InProgress | Unschedulable | selector]}
  pod-quota: {recording: pod-quota, phases: [InProgress | FailedCreate | quota | pods=0]}
  replicaset-quota: {recording: replicaset-quota, phases: [InProgress | ReplicaSetCreateError | quota | count/replicasets.apps=0]}
  missing-class:
    recording: missing-class
    members: [StatefulSet/web]
    phases: [InProgress | FailedBinding | v-web-0 | fast]
