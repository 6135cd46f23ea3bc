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
  retries: {Application/app: {status: {operationState: {operation: {initiatedBy: {automated: true}, retry: {limit: $1}}}}}}
  tasks: {Application/app: {status: {operationState: {syncResult: {resources: [{kind: ConfigMap, namespace: ns, name: settings, status: $1, message: $2}]}}}}}
  hook:
    Application/app:
      status: {operationState: {syncResult: {resources: [{group: batch, kind: Job, namespace: ns, name: smoke, hookType: $1, hookPhase: $2}]}}}
  succeeded: [synced Succeeded $1 stock, Application/app: {status: {history: [{revision: $1, deployedAt: now, source: {repoURL: r, helm: {values: stock}}}]}}]
  post-sync-fails: [compared Synced bbbbbbb stock, synced Failed bbbbbbb stock, hook PostSync Failed]
  dry-run: [synced Succeeded bbbbbbb stock, hook PostSync Succeeded, Application/app: {status: {operationState: {operation: {sync: {dryRun: true}}}}}]
  refresh: {Application/app: {annotations: {argocd.argoproj.io/refresh: normal}}}
  refreshed: {Application/app: {annotations: null}}
  does-not-render: [compared Unknown main stock, "error ComparisonError Failed to unmarshal x.yaml"]
  renders: {Application/app: {status: {conditions: null}}}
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
      - {set: compared OutOfSync a new, want: InProgress | yet to apply | as when a sync window}
      - set: {AppProject/default: {spec: {syncWindows: [{kind: deny, schedule: 0 22 * * *, duration: 8h, applications: [a*]}, {kind: allow, applications: [b]}]}}}
        want: 'InProgress | sync window of AppProject/default: deny at "0 22 * * *" for 8h | !allow'
  Argo CD refuses to sync:
    steps:
      - set: [compared OutOfSync b stock, "error SyncError Skipping sync attempt to [b]: auto-sync will wipe out all resources"]
        want: InProgress
      - {after: 30s, want: Failed | SyncError | wipe out}
      - {set: compared OutOfSync fix stock, want: InProgress | yet to apply}
  a hook fails until no retry is left:
    final: true
    steps:
      - {set: compared OutOfSync b stock, want: InProgress}
      - {set: [syncing b stock, retries 5, hook PreSync Running], want: InProgress}
      - {after: 1m, set: failed-job smoke BackoffLimitExceeded, want: InProgress | BackoffLimitExceeded}
      - {after: 1m, set: [hook PreSync Failed, Job/smoke: null], want: InProgress}
      - {after: 1m, set: failed-job smoke BackoffLimitExceeded, want: InProgress}
      - {set: synced Failed b stock, want: Failed | Job/smoke | BackoffLimitExceeded}
  no retry mends an invalid manifest:
    steps:
      - {set: [compared OutOfSync b stock, syncing b stock, retries 5], want: InProgress}
      - {set: "tasks SyncFailed ConfigMap settings is invalid: data", want: InProgress | is invalid}
      - {after: 30s, want: Failed | is invalid}
      - {set: compared Synced c stock, want: "InProgress | yet to apply c | older b is in the way: ConfigMap settings is invalid"}
      - {set: [synced Failed b stock, compared Synced c stock], want: Current}
  but one may bring what is missing:
    steps:
      - {set: [compared OutOfSync b stock, syncing b stock, retries 5, tasks SyncFailed namespaces "ns" not found], want: InProgress}
      - {after: 5m, want: InProgress}
  a failed PostSync hook stands while its manifests run:
    final: true
    steps:
      - {set: [succeeded aaaaaaa, compared Synced aaaaaaa stock], want: Current}
      - {set: [post-sync-fails, failed-job smoke BackoffLimitExceeded], want: Failed}
      - {set: compared Synced ccccccc stock, want: Failed | sync of bbbbbbb has failed}
      - {set: [dry-run, Application/app: {status: {resources: [*settings, {group: batch, kind: Job, namespace: ns, name: smoke, hook: true}]}}], want: Failed}
      - set: [Application/app: {status: {operationState: null}}, succeeded ddddddd, compared Synced ddddddd stock]
        want: Current
  a dry run replaces the only record of it:
    final: true
    steps:
      - {set: [succeeded aaaaaaa, compared Synced aaaaaaa stock], want: Current}
      - {set: post-sync-fails, want: Failed}
      - {set: dry-run, want: Failed, wait: InProgress | dry run}
  the fix of a commit that does not render:
    except: {two writes: Argo CD ends a refresh in the write that has its result}
    steps:
      - {set: [does-not-render, refresh], want: InProgress}
      - {after: 30s, want: Failed | x.yaml, wait: InProgress | refresh}
      - {set: [refreshed, renders, compared Synced c stock], want: Current}
  the wait for a commit that does not render, after a refresh:
    revision: bbbbbbb
    steps:
      - {set: refresh, want: Current, wait: InProgress}
      - {set: [refreshed, does-not-render], want: InProgress}
      - {after: 30s, want: Failed | x.yaml}
  with polling, the error may be that of the commit before:
    revision: bbbbbbb
    steps:
      - {set: does-not-render, want: InProgress}
      - {after: 3m, set: compared Unknown main stock, want: Failed, wait: InProgress | refresh it | x.yaml}
      - {after: 3m, set: compared Unknown main stock, want: Failed}
  a parameter's name says nothing about the error:
    steps:
      - {set: "error ComparisonError `helm template . --set timed out=1` failed exit status 1: nil pointer at .Values.timeout", want: InProgress}
      - {after: 30s, want: Failed}
  neither another commit nor an outage overtakes the one that runs:
    revision: bbbbbbb
    steps:
      - {set: [compared OutOfSync bbbbbbb stock, syncing bbbbbbb stock, retries 5], want: InProgress}
      - {set: compared OutOfSync ccccccc stock, want: InProgress | in the way, wait: InProgress | SyncRunning}
      - {set: [succeeded bbbbbbb, compared Synced ccccccc stock], want: Current}
      - {set: [compared Unknown main stock, error ComparisonError repository not found], want: Unknown, wait: Current}
  a later sync does:
    revision: bbbbbbb
    steps:
      - {set: [succeeded bbbbbbb, compared Synced bbbbbbb stock, lists-database, statefulset db], want: InProgress}
      - {set: [succeeded ccccccc, compared Synced ccccccc stock], want: InProgress, wait: Unknown | overtaken by ccccccc}
  a rollback by hand:
    revision: aaaaaaa
    steps:
      - {set: [manual, succeeded bbbbbbb, compared Synced bbbbbbb stock], want: Current, wait: InProgress}
      - {set: syncing aaaaaaa stock, want: InProgress | SyncRunning}
      - {set: [succeeded aaaaaaa, compared OutOfSync bbbbbbb stock], want: Current, warning: OutOfSync}
  the object that has drifted is named:
    set: [succeeded a, compared OutOfSync a stock, Application/app: {status: {resources: [{kind: ConfigMap, namespace: ns, name: settings, status: OutOfSync}]}}]
    want: Current
    warning: OutOfSync | ConfigMap/settings
    wait: InProgress | ConfigMap/settings
    waitWarning: none
  a Job that its TTL has removed is no drift:
    set: [succeeded a, compared OutOfSync a stock, Application/app: {status: {resources: [{group: batch, kind: Job, namespace: ns, name: seed, status: OutOfSync}]}}]
    want: Current
    warning: OutcomeUnknown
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
      - {set: {ApplicationSet/set: {spec: {strategy: {type: RollingSync}}, conditions: {ResourcesUpToDate: true}}}, want: InProgress | turn | ApplicationSet/set}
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
  a Sync hook that has used up its retries outlasts a commit to another path:
    final: true
    steps:
      - {set: [succeeded aaaaaaa, compared Synced aaaaaaa stock], want: Current}
      - set:
          - [compared Synced bbbbbbb stock, synced Failed bbbbbbb stock]
          - Application/app:
              status:
                operationState:
                  retryCount: 1
                  syncResult:
                    resources:
                      - {kind: ConfigMap, namespace: ns, name: settings, status: Synced, message: configmap/settings unchanged}
                      - {group: batch, kind: Job, namespace: ns, name: smoke, status: Synced, hookType: Sync, hookPhase: Failed}
        want: Failed
      - {after: 1m, set: compared Synced ccccccc stock, want: Failed}
  so does a PostSync hook that the server refuses:
    final: true
    steps:
      - {set: [succeeded aaaaaaa, compared Synced aaaaaaa stock], want: Current}
      - set:
          - [compared Synced bbbbbbb stock, synced Failed bbbbbbb stock]
          - Application/app:
              status:
                operationState:
                  syncResult:
                    resources:
                      - {kind: ConfigMap, namespace: ns, name: settings, status: Synced, message: configmap/settings configured}
                      - {group: batch, kind: Job, namespace: ns, name: smoke, status: SyncFailed, hookType: PostSync, hookPhase: Failed}
        want: Failed
      - {after: 1m, set: compared Synced ccccccc stock, want: Failed}
  another Application may upgrade the CRD that lacks a field:
    steps:
      - set:
          - [compared OutOfSync b stock, syncing b stock, retries 5]
          - "tasks SyncFailed failed to create typed patch object (ns/w; x.test/v1, Kind=Widget): .spec.new: field not declared in schema"
        want: InProgress
      - {after: 40s, want: InProgress}
  but nothing gives a built-in kind a new field:
    steps:
      - set:
          - [compared OutOfSync b stock, syncing b stock, retries 5]
          - "tasks SyncFailed failed to create typed patch object (ns/settings; /v1, Kind=ConfigMap): .dta: field not declared in schema"
        want: InProgress
      - {after: 40s, want: Failed | .dta}
  a sync that begins with the result of the one before:
    revision: bbbbbbb
    steps:
      - {set: [manual, succeeded aaaaaaa, compared OutOfSync bbbbbbb stock], want: Current, warning: OutOfSync, wait: InProgress, waitWarning: none}
      - {set: {Application/app: {operation: &rolling {initiatedBy: {automated: true}, sync: {}}}}, want: InProgress}
      - set:
          - [syncing aaaaaaa stock, tasks Synced configured]
          - Application/app: {status: {operationState: {operation: *rolling, message: successfully synced (all tasks run)}}}
        want: InProgress | about to start
      - {set: [syncing aaaaaaa stock, hook PostSync Succeeded, tasks Synced configured], want: InProgress}
      - {set: [succeeded bbbbbbb, compared Synced bbbbbbb stock, Application/app: {operation: null}], want: Current}
