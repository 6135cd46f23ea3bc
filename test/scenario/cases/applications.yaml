# Argo CD's application controller writes an operation and a comparison separately. The parameter "stock" is the one that works.
source: Application/app
settle: 1s
given:
  - [settings, values stock, compared Synced a stock]
  - Application/app:
      owner: ApplicationSet/set
      spec: {destination: {name: in-cluster}, syncPolicy: {automated: {}}}
      status: {resources: [&settings {kind: ConfigMap, namespace: ns, name: settings, status: Synced}]}
fixtures:
  values: {Application/app: {spec: {source: {repoURL: r, helm: {values: $1}}}}}
  compared:
    Application/app: {status: {reconciledAt: now, sync: {status: $1, revision: $2, comparedTo: {source: {repoURL: r, helm: {values: $3}}}}}}
  syncing:
    Application/app:
      status:
        operationState:
          {phase: Running, message: why, startedAt: now, finishedAt: null, syncResult: {revision: $1, source: {repoURL: r, helm: {values: $2}}}}
  synced: [syncing $2 $3, Application/app: {status: {operationState: {phase: $1, finishedAt: now}}}]
  lists-database:
    Application/app: {status: {resources: [*settings, {group: apps, kind: StatefulSet, namespace: ns, name: db, status: Synced}]}}
  manual: {Application/app: {spec: {syncPolicy: null}}}
  error: {Application/app: {status: {conditions: [{type: $1, lastTransitionTime: now, message: $2}]}}}
scenarios:
  a bad parameter is reverted:
    final: true
    steps:
      - {want: Current}
      - {set: values bad, want: InProgress}
      - {set: compared OutOfSync a bad, want: InProgress}
      - {set: synced Failed a bad, want: Failed | SyncFailed}
      - {set: values stock, want: InProgress}
      - {set: compared Synced a stock, want: Current}
  a closed window holds back a parameter:
    steps:
      - {set: synced Succeeded a stock, want: Current}
      - {set: values new, want: InProgress}
      - {set: compared OutOfSync a new, want: InProgress | yet to sync}
  Argo CD refuses to sync:
    steps:
      - set: [compared OutOfSync b stock, "error SyncError Skipping sync attempt to [b]: auto-sync will wipe out all resources"]
        want: InProgress
      - {after: 30s, want: Failed | SyncError | wipe out}
      - {set: compared OutOfSync fix stock, want: InProgress | yet to sync}
  a hook fails, and may be retried:
    final: true
    steps:
      - {set: compared OutOfSync b stock, want: InProgress}
      - set:
          - [syncing b stock, failed-job migrate-1 BackoffLimitExceeded]
          - Job/migrate-1: {applied: now}
            Application/app:
              status:
                operationState:
                  syncResult: {resources: [{group: batch, kind: Job, namespace: ns, name: migrate-1, hookType: PreSync, hookPhase: Failed}]}
        want: InProgress | BackoffLimitExceeded
      - {set: synced Failed b stock, want: Failed | Job/migrate-1 | BackoffLimitExceeded}
  a sync of a commit that has not been compared:
    steps:
      - {set: manual, want: Current}
      - {set: [synced Succeeded b stock, broken-database], want: InProgress}
      - {set: [compared Synced b stock, lists-database], want: Failed}
  the fix is not failed for the fault before it:
    steps:
      - {set: [lists-database, broken-database], want: Failed}
      - {set: compared OutOfSync b stock, want: Failed, wait: InProgress}
      - {set: syncing b stock, want: Failed, wait: InProgress}
      - {set: [synced Succeeded b stock, mended-database], want: InProgress}
      - {set: compared Synced b stock, want: Current}
  a RollingSync has not reached it:
    steps:
      - {set: manual, want: Current}
      - {set: compared OutOfSync b stock, want: Current, warning: OutOfSync, wait: InProgress | sync it, waitWarning: none}
      - {set: {ApplicationSet/set: {spec: {strategy: {type: RollingSync}}}}, want: InProgress | ApplicationSet/set}
  a new namespace has not been compared:
    steps:
      - {set: {Application/app: {status: {sync: {comparedTo: {destination: {name: in-cluster}}}}}}, want: Current}
      - {set: {Application/app: {spec: {destination: {namespace: new}}}}, want: InProgress}
  a wrong path:
    steps:
      - {set: "error ComparisonError ap: app path does not exist", want: InProgress}
      - {after: 30s, want: Failed | app path}
  a slow repository:
    steps:
      - {set: "error ComparisonError git fetch failed exit status 128: timeout", want: Unknown}
      - {after: 1h, want: Unknown}
