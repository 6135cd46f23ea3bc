source: Release/shop
settle: 1s
given: [revision 1 deployed ConfigMap/settings, settings]
scenarios:
  a hook that has deleted itself hides nothing:
    steps:
      - set: [revision 2 pending-upgrade StatefulSet/db, hook 2 Job/migrate pre-upgrade Running, Job/migrate: {status: {startTime: now}}]
        want: InProgress | Job/migrate
      - set: [Job/migrate: null, statefulset db, pod a, crashing a 10s]
        want: "InProgress | 1/3 ready; StatefulSet/db: CrashLoopBackOff"
  the hook of the last try fails nothing:
    set: [revision 2 pending-upgrade ConfigMap/settings, hook 2 Job/migrate pre-upgrade Running, failed-job migrate BackoffLimitExceeded]
    want: InProgress
  a hook that is a workload:
    steps:
      - set: [revision 2 deployed ConfigMap/settings, hook 2 StatefulSet/db pre-install, broken-database]
        want: Failed | ImagePullBackOff
      - {set: {StatefulSet/db: null}, want: Current}
  a hook that is a Pod has to end:
    set:
      - [revision 2 pending-upgrade ConfigMap/settings, hook 2 Pod/seed pre-upgrade Running]
      - Pod/seed: {status: {phase: Running}, conditions: {Ready: true}}
    want: "InProgress | Pod/seed: HookRunning"
  a failed hook has been removed:
    final: true
    set:
      - [revision 2 failed ConfigMap/settings, hook 2 Job/migrate pre-upgrade Failed]
      - Event/e: {about: Job/migrate, firstTimestamp: now, reason: BackoffLimitExceeded, message: too many tries}
    want: "Failed | Job/migrate: BackoffLimitExceeded"
  a failed test:
    set: [hook 1 Job/migrate test Failed, failed-job migrate BackoffLimitExceeded]
    want: Current | BackoffLimitExceeded
    warning: TestFailed | its test Job/migrate
  a failed pre-delete hook:
    final: true
    set: [revision 1 uninstalling ConfigMap/settings, hook 1 Job/migrate pre-delete Running, failed-job migrate BackoffLimitExceeded]
    want: Failed | BackoffLimitExceeded
  someone deletes a member:
    steps:
      - {want: Current}
      - {set: {ConfigMap/settings: null}, want: InProgress | NotFound}
      - {after: 30s, want: Failed | NotFound}
      - {set: settings, want: Current}
  a killed upgrade:
    steps:
      - {set: revision 2 pending-upgrade ConfigMap/settings, want: InProgress | pending-upgrade}
      - {after: 6m, want: InProgress | 5 minutes | helm -n ns rollback shop 1}
  a killed install:
    steps:
      - {set: revision 1 pending-install ConfigMap/settings, want: InProgress}
      - {after: 6m, want: InProgress | helm -n ns uninstall shop}
  a rollback onto a failure:
    steps:
      - {want: Current}
      - set:
          - [revision 1 failed ConfigMap/settings, revision 2 superseded ConfigMap/settings, revision 3 deployed ConfigMap/settings]
          - Release/shop.v3: {description: Rollback to 1}
        want: Current
        warning: RolledBack | rollback to 1, which had itself failed
        wait: Failed | RolledBack
        waitWarning: none
