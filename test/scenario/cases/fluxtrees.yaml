# A Kustomization, app, applies another, child, from the same repository. The commit aaaaaaa runs, bbbbbbb is pushed, and ccccccc follows.
source: Kustomization/app
revision: bbbbbbb
settle: 1s
given:
  - [fetched aaaaaaa, GitRepository/git: {spec: {url: "https://git.test/shop"}}, ready-statefulset db]
  - Kustomization/app:
      spec: &follows {interval: 10m, sourceRef: {kind: GitRepository, name: git}}
      status: {inventory: {entries: [id: ns_child_kustomize.toolkit.fluxcd.io_Kustomization]}}
    Kustomization/child:
      labels: &applied-by-app {kustomize.toolkit.fluxcd.io/name: app, kustomize.toolkit.fluxcd.io/namespace: ns}
      spec: *follows
      status: {inventory: {entries: [id: ns_db_apps_StatefulSet]}}
  - [applied app aaaaaaa same, applied child aaaaaaa old]
fixtures:
  building:
    Kustomization/$1:
      conditions: {Ready: Unknown Progressing, Reconciling: True Progressing Building manifests for revision main@sha1:$2}
      status: {lastAttemptedRevision: "main@sha1:$2"}
  # The last argument is the digest of its manifests.
  applied:
    Kustomization/$1:
      conditions: {Ready: "True ReconciliationSucceeded Applied revision: main@sha1:$2", Reconciling: null}
      status:
        observedGeneration: 1
        lastAttemptedRevision: "main@sha1:$2"
        lastAppliedRevision: "main@sha1:$2"
        history: [{digest: $3, metadata: {revision: "main@sha1:$2"}, lastReconciledStatus: ReconciliationSucceeded, lastReconciled: now}]
  second-generation: {Kustomization/child: {status: {observedGeneration: 2}}}
  both-apply: [fetched $1, applied app $1 same, applied child $1 $2]
  does-not-build: [building $1 $2, Kustomization/$1: {conditions: {Ready: False BuildFailed kustomize build failed, Reconciling: null}}]
  blocked: {Kustomization/$1: {conditions: {Ready: False DependencyNotReady dependency 'ns/infra' is not ready}}}
  breaks: [broken-database, StatefulSet/db: {status: {readyReplicas: 0}}]
  mends: [Pod/a: null, ready-statefulset db]
  starts: {StatefulSet/db: {status: {readyReplicas: 0}}}
  own-repository:
    GitRepository/team: {spec: {url: $1}, status: {observedGeneration: 1, artifact: {revision: "main@sha1:$2"}}, conditions: {Ready: true}, generation: 1}
    Kustomization/child: {generation: 1, spec: {sourceRef: {name: team}}}
  team-fetches: {GitRepository/team: {status: {artifact: {revision: "main@sha1:$1"}}}}
  substitutes:
    Kustomization/child: {generation: 1, spec: {postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}}}
    ConfigMap/vars: {labels: *applied-by-app, created: 1h ago, data: {tag: good}}
  changes-values: {ConfigMap/vars: {applied: now, data: {tag: bad}}}
scenarios:
  the child has yet to fetch the commit:
    except: &lag {lag: the watch on members may trail the one on their source by only half a second}
    steps:
      - {set: [own-repository git@git.test:shop.git aaaaaaa, fetched bbbbbbb, applied app bbbbbbb same], want: Current, wait: InProgress | has not tried}
      - {set: [team-fetches bbbbbbb, applied child bbbbbbb new, breaks], want: Failed}
  a child of another repository is not bound:
    set: [own-repository https://git.test/other aaaaaaa, fetched bbbbbbb, applied app bbbbbbb same]
    want: Current
  the commit is of the child's repository alone:
    steps:
      - {set: own-repository https://git.test/other aaaaaaa, want: Current, wait: InProgress}
      - {set: [team-fetches bbbbbbb, applied child bbbbbbb new], want: Current}
  the parent has yet to change the child's spec:
    except: *lag
    source: Kustomization/child
    steps:
      - {set: [fetched bbbbbbb, blocked app, applied child bbbbbbb old], want: Current, wait: InProgress | waits for Kustomization/app | infra}
      - {set: [applied app bbbbbbb new, Kustomization/child: {spec: {images: [newTag: bad]}}], want: InProgress}
      - {set: [applied child bbbbbbb new, second-generation, breaks], want: Failed}
  so its failure does not count either:
    final: true
    steps:
      - set: [fetched bbbbbbb, building app bbbbbbb, does-not-build child bbbbbbb]
        want: Failed
        wait: InProgress
      - {after: 1m, set: [applied app bbbbbbb new, Kustomization/child: {spec: {path: renamed}}], want: InProgress}
      - {set: [applied child bbbbbbb old, second-generation], want: Current}
  with no revision, a parent that is stuck holds nothing back:
    source: Kustomization/child
    revision: ""
    steps:
      - {set: [fetched bbbbbbb, building app bbbbbbb, applied child bbbbbbb old], want: Current, wait: InProgress | Kustomization/app}
      - {set: does-not-build app bbbbbbb, want: Current}
  a later commit fixes the child:
    except: {lag: the members are mended before the child is seen to move on}
    steps:
      - {set: [both-apply bbbbbbb bad, starts], want: InProgress}
      - {set: [both-apply ccccccc fixed, ready-statefulset db], want: Current, wait: Unknown | overtaken by main@sha1:ccccccc}
  a later commit breaks the child:
    except: {lag: the members break before the child is seen to move on}
    steps:
      - {set: [both-apply bbbbbbb good, starts], want: InProgress}
      - {set: [both-apply ccccccc bad, breaks], want: Failed, wait: Unknown | overtaken}
  a later commit changes neither:
    steps:
      - {set: [both-apply bbbbbbb good, starts], want: InProgress}
      - {set: [both-apply ccccccc good, ready-statefulset db], want: Current}
  the child skips the commit, and nothing in it changes:
    steps:
      - {set: [fetched bbbbbbb, applied app bbbbbbb same, blocked child], want: InProgress}
      - {set: both-apply ccccccc old, want: Current, wait: InProgress | skipped bbbbbbb}
  the child skips the commit, and has changed:
    steps:
      - {set: [fetched bbbbbbb, applied app bbbbbbb same, blocked child], want: InProgress}
      - {set: both-apply ccccccc new, want: Current, wait: Unknown | overtaken}
  a later commit changes something else in the parent:
    source: Kustomization/child
    steps:
      - {set: [both-apply bbbbbbb good, starts], want: InProgress}
      - {set: [both-apply ccccccc good, applied app ccccccc other, ready-statefulset db], want: Current}
  a later commit changes the child through the parent:
    source: Kustomization/child
    steps:
      - {set: [own-repository https://git.test/other aaaaaaa, fetched bbbbbbb, applied app bbbbbbb same, starts], want: InProgress}
      - set: [fetched ccccccc, applied app ccccccc other, Kustomization/child: {spec: {path: new}}]
        want: InProgress
        wait: Unknown | overtaken in Kustomization/app

  the commit changes only the child's values:
    except: *lag
    steps:
      - {set: substitutes, want: Current, wait: InProgress}
      - {after: 1m, set: [both-apply bbbbbbb old, changes-values], want: Current, wait: InProgress | ConfigMap/vars | interval}
      - {after: 10m, set: [applied child bbbbbbb new, breaks], want: Failed}
  or fixes them:
    revision: ""
    steps:
      - {set: [substitutes, breaks], want: Failed}
      - {after: 1m, set: changes-values, want: Failed, wait: InProgress | ConfigMap/vars}
      - {after: 10m, set: [applied child aaaaaaa new, mends], want: Current}
  values that Flux watches are read at once:
    revision: ""
    steps:
      - {set: [substitutes, ConfigMap/vars: {labels: {reconcile.fluxcd.io/watch: Enabled}}], want: Current}
      - {after: 1m, set: changes-values, want: Current, wait: InProgress | yet to read}
      - {set: applied child aaaaaaa new, want: Current}
      - {after: 1m, set: [changes-values, applied child aaaaaaa new], want: Current, wait: InProgress | read ConfigMap/vars again}
      - {after: 2s, want: Current}
  values that come with the child need no second run:
    revision: ""
    steps:
      - {set: [substitutes, ConfigMap/vars: {created: now}]}
      - {after: 3s, want: Current}
  values that may not be read hold nothing back:
    revision: ""
    forbidden: [ConfigMap]
    set: [substitutes, changes-values]
    want: Current

  the parent fails to apply the commit, and then begins the next:
    source: Kustomization/child
    steps:
      - set:
          - [fetched bbbbbbb, applied child bbbbbbb old]
          - Kustomization/app:
              conditions: {Ready: False ReconciliationFailed Service/x dry-run failed}
              status:
                lastAttemptedRevision: "main@sha1:bbbbbbb"
                history: [{digest: new, metadata: {revision: "main@sha1:bbbbbbb"}, lastReconciledStatus: ReconciliationFailed, lastReconciled: now}]
        want: Current
        wait: InProgress | Kustomization/app
      - {after: 10s, set: [fetched ccccccc, building app ccccccc, applied child ccccccc old], want: Current, wait: InProgress | Kustomization/app}
  the commit does not build, and is reverted:
    steps:
      - {set: [fetched bbbbbbb, applied child bbbbbbb old, building app bbbbbbb], want: InProgress}
      - {set: {Kustomization/app: {conditions: {Ready: False ArtifactFailed kustomization path not found, Reconciling: null}}}, want: InProgress}
      - {after: 5s, set: both-apply ccccccc old}
      - {after: 10m, want: Current, wait: Unknown | overtaken}
  before Flux 2.7, nothing shows that a later commit has the same manifests:
    source: Kustomization/child
    steps:
      - {set: [both-apply bbbbbbb old, &no-history {Kustomization/child: {status: {history: null}}}, starts], want: InProgress}
      - {set: [both-apply ccccccc old, *no-history], want: InProgress, wait: Unknown | overtaken}
  a child that applies its parent's repository still fails:
    final: true
    set:
      - GitRepository/git: {labels: {kustomize.toolkit.fluxcd.io/name: child, kustomize.toolkit.fluxcd.io/namespace: ns}}
      - [fetched bbbbbbb, applied app bbbbbbb same, does-not-build child bbbbbbb]
    want: Failed | BuildFailed
  so does one that applies its parent's values:
    final: true
    steps:
      - set:
          - [substitutes, ConfigMap/vars: {labels: {kustomize.toolkit.fluxcd.io/name: child}}]
          - Kustomization/app: {generation: 1, spec: {postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}}}
          - [fetched bbbbbbb, applied app bbbbbbb same, does-not-build child bbbbbbb]
      - {after: 5s, want: Failed | BuildFailed}
