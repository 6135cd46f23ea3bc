# An Application, root, applies another, child, from the same repository. Each polls it in its own time. The commit aaaaaaa runs.
source: Application/root
revision: bbbbbbb
settle: 1s
given:
  - [ready-statefulset db, application root HEAD, application child main, lists root Application child]
  - Application/child:
      annotations: {argocd.argoproj.io/tracking-id: "root:argoproj.io/Application:ns/child"}
      status: {resources: [{group: apps, kind: StatefulSet, namespace: ns, name: db, status: Synced}]}
  - [synced root aaaaaaa, synced child aaaaaaa]
fixtures:
  application:
    Application/$1:
      spec: {source: {repoURL: "https://git.test/shop.git", targetRevision: $2}, destination: {name: in-cluster}, syncPolicy: {automated: {}}}
  lists: {Application/$1: {status: {resources: [{group: argoproj.io, kind: $2, namespace: ns, name: $3, status: Synced}]}}}
  sees: {Application/$1: {status: {reconciledAt: now, sync: {status: Synced, revision: $2}}}}
  synced:
    - sees $1 $2
    - Application/$1:
        status:
          history: [revision: $2]
          operationState: {phase: Succeeded, startedAt: now, finishedAt: now, operation: {initiatedBy: {automated: true}}, syncResult: {revision: $2}}
  breaks: [broken-database, StatefulSet/db: {status: {readyReplicas: 0}}]
  through-set:
    - lists root ApplicationSet set
    - ApplicationSet/set: {status: {resources: [name: child]}, conditions: {ResourcesUpToDate: true}}
      Application/child: {owner: ApplicationSet/set, annotations: null}
  generator:
    - through-set
    - ApplicationSet/set:
        {generation: 1, applied: 1h ago, spec: {generators: [matrix: {generators: [git: {repoURL: "git@git.test:shop", revision: HEAD, $1: [path: x]}]}]}}
  both-see: [sees root $1, sees child $1]
scenarios:
  the parent sees a bad commit first:
    except: &lag {lag: the watch on members may trail the one on their source by only half a second}
    steps:
      - {set: sees root bbbbbbb, want: Current, wait: InProgress | Application/child | has not tried}
      - {set: [synced child bbbbbbb, breaks], want: Failed}
  the parent sees the fix first:
    steps:
      - {set: breaks, want: Failed, wait: InProgress}
      - {set: sees root bbbbbbb, want: Failed, wait: InProgress}
      - {set: [synced child bbbbbbb, Pod/a: null, ready-statefulset db], want: Current}
  the child sees the commit first:
    source: Application/child
    steps:
      - {set: sees child bbbbbbb, want: Current, wait: InProgress | waits for Application/root}
      - {set: sees root bbbbbbb, want: Current}
  a child that is pinned to a tag is not bound:
    set: [application child v1, sees root bbbbbbb]
    want: Current
  the child polls only after the next commit, which may be a revert:
    steps:
      - {set: synced root bbbbbbb, want: Current, wait: InProgress}
      - {set: [sees root ccccccc, sees child ccccccc], want: Current, wait: InProgress | skipped bbbbbbb}
  a child fails while the parent's sync waits for it:
    steps:
      - set: [synced root bbbbbbb, Application/root: {status: {operationState: {phase: Running, finishedAt: null}}}, synced child bbbbbbb, breaks]
        want: Failed | ImagePullBackOff
  an ApplicationSet has the Applications:
    except: *lag
    steps:
      - {set: [through-set, sees root bbbbbbb], want: Current, wait: InProgress | ApplicationSet/set | has not tried}
      - {set: [synced child bbbbbbb, breaks], want: Failed | ApplicationSet/set | ImagePullBackOff}
  an ApplicationSet cannot make them:
    steps:
      - set: [through-set, sees root bbbbbbb, ApplicationSet/set: {conditions: {ErrorOccurred: True RenderTemplateParamsError no such key}}]
        want: InProgress
      - {after: 30s, want: Failed | no such key}
  a repository that does not answer does not fail an ApplicationSet:
    steps:
      - set:
          - [through-set, both-see bbbbbbb]
          - ApplicationSet/set: {conditions: {ErrorOccurred: "True ApplicationGenerationFromParamsError dial tcp: connection refused"}}
        want: InProgress
      - {after: 5m, want: InProgress | connection refused}
      - {set: {ApplicationSet/set: {conditions: {ErrorOccurred: false}}}, want: Current}
  a RollingSync is not done, and a step of it fails:
    steps:
      - set: [through-set, both-see bbbbbbb, ApplicationSet/set: {conditions: {RolloutProgressing: True Modified step 1}}]
        want: Current
        wait: InProgress | step 1
      - {set: breaks, want: Failed | ImagePullBackOff}
      - {set: {ApplicationSet/set: {generation: 2, applied: now}}, want: Failed, wait: InProgress}
  an ApplicationSet has yet to pass on its new template:
    steps:
      - set: [through-set, synced root bbbbbbb, sees child bbbbbbb, ApplicationSet/set: {generation: 2, applied: now}]
        want: InProgress | still be updating
      - {after: 5s, want: Current}
  the parent fails before the child's wave, and then syncs the next commit:
    source: Application/child
    steps:
      - set:
          - [sees child bbbbbbb, synced root bbbbbbb]
          - Application/root:
              status:
                history: [revision: aaaaaaa]
                sync: {status: OutOfSync}
                resources: [{group: argoproj.io, kind: Application, namespace: ns, name: child, status: OutOfSync}]
                operationState: {phase: Failed}
        want: Current
        wait: InProgress | Application/root
      - after: 10s
        set:
          Application/root:
            status:
              reconciledAt: now
              sync: {revision: ccccccc}
              operationState: {phase: Running, startedAt: now, finishedAt: null, syncResult: {revision: ccccccc}}
        want: Current
        wait: InProgress | Application/root
  an ApplicationSet's error does not repeat its values:
    source: ApplicationSet/set
    revision: ""
    steps:
      - set:
          - through-set
          - ApplicationSet/set:
              spec: {template: {spec: {source: {helm: {values: "license: hunter2-S3CR3T host: {{.host}}"}}}}}
              conditions:
                ErrorOccurred: "True RenderTemplateParamsError failed to execute go template license: hunter2-S3CR3T host: {{.host}}: no such key"
        want: InProgress | !hunter2
      - {after: 30s, want: Failed | no such key | !hunter2}

  a Git generator may yet add an Application:
    steps:
      - {set: [generator directories, both-see bbbbbbb], want: Current, wait: InProgress | ApplicationSet/set | reads Git every 3m0s}
      - {after: 3m, want: Current, wait: InProgress}
      - {after: 5s, want: Current}
  which does not excuse one that it has:
    set: [generator directories, both-see bbbbbbb, breaks]
    want: Failed | ImagePullBackOff
  nor hold up a wait for that one:
    source: Application/child
    set: [generator directories, both-see bbbbbbb]
    want: Current
  it may yet remove the Application whose directory is gone:
    steps:
      - set:
          - [generator directories, sees root bbbbbbb]
          - Application/child:
              status:
                sync: {status: Unknown, revision: bbbbbbb}
                conditions: [{type: ComparisonError, lastTransitionTime: now, message: "x: app path does not exist"}]
        want: InProgress
      - {after: 1m, want: Failed, wait: InProgress | ApplicationSet/set}
      - {after: 3m, want: Failed | app path}
  a generator of files may yet mend one:
    source: Application/child
    steps:
      - {set: [generator files, both-see bbbbbbb, breaks], want: Failed, wait: InProgress | waits for ApplicationSet/set}
      - {after: 185s, want: Failed}
  a refresh ends the wait for a generator:
    steps:
      - set: [generator files, both-see bbbbbbb, ApplicationSet/set: {annotations: {argocd.argoproj.io/application-set-refresh: "true"}}]
        want: Current
        wait: InProgress
      - {set: {ApplicationSet/set: {annotations: null}}, want: Current}
