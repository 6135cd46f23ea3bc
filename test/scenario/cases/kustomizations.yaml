# The states that kustomize-controller 1.9 goes through. The commits are aaaaaaa, which works, bbbbbbb, and its fix ccccccc.
source: Kustomization/app
# A wait lets the watches on members catch up.
settle: 1s
given: {Kustomization/app: {spec: {interval: 10m, timeout: 50s, sourceRef: {kind: GitRepository, name: git}}, status: {observedGeneration: -1}}}
fixtures:
  stage:
    Kustomization/app:
      conditions:
        Ready: Unknown Progressing Reconciliation in progress
        Reconciling: True Progressing $2 for revision main@sha1:$1 with a timeout of 1m0s
  attempts: {Kustomization/app: {status: {lastAttemptedRevision: "main@sha1:$1"}}}
  fetching: stage $1 Fetching manifests
  building: [stage $1 Building manifests, attempts $1]
  checking: [stage $1 Running health checks, attempts $1]
  ran:
    Kustomization/app:
      status:
        history:
          - {digest: $1, metadata: {revision: "main@sha1:$2"}, lastReconciledStatus: $3, lastReconciledDuration: $4, firstReconciled: now, lastReconciled: now}
  applied:
    - [attempts $1, ran $1 $1 ReconciliationSucceeded 1s]
    - Kustomization/app:
        conditions: {Ready: "True ReconciliationSucceeded Applied revision: main@sha1:$1", Reconciling: null}
        status: {observedGeneration: 1, lastAppliedRevision: "main@sha1:$1"}
  second-generation: {Kustomization/app: {status: {observedGeneration: 2}}}
  lists: {Kustomization/app: {status: {inventory: {entries: [id: $1]}}}}
  lists-database: lists ns_db_apps_StatefulSet
  lists-both: {Kustomization/app: {status: {inventory: {entries: [id: ns_settings__ConfigMap, id: ns_db_apps_StatefulSet]}}}}
  installed: [settings, lists ns_settings__ConfigMap, applied aaaaaaa]
  fails: {Kustomization/app: {conditions: {Ready: False $1}}}
  retries-after: {Kustomization/app: {generation: 1, spec: {retryInterval: $1}}}
  fails-again: [times-out $1, twice $1]
  twice:
    Kustomization/app:
      status:
        history:
          - {digest: $1, metadata: {revision: "main@sha1:$1"}, lastReconciledStatus: HealthCheckFailed, totalReconciliations: 2, firstReconciled: 62s ago}
  does-not-build: "fails BuildFailed kustomize build failed: open /tmp/kustomization-$1/app/x.yaml: no such file"
  lacks-path: "fails ArtifactFailed kustomization path not found: stat /tmp/kustomization-$1/app: no such file or directory"
  lacks-secret: 'fails BuildFailed post build failed: secrets "vars" not found'
  times-out:
    - "fails HealthCheckFailed health check failed after 50.02s: timeout waiting for: [StatefulSet/ns/db status: 'InProgress']"
    - ran $1 $1 HealthCheckFailed 50s
  waits: fails DependencyNotReady dependency 'ns/b' is not ready
  depends: {Kustomization/$1: {spec: {dependsOn: [name: $2]}}}
  other: {Kustomization/$1: {conditions: {Ready: $2}}}
scenarios:
  an install:
    steps:
      - {set: fetching aaaaaaa, want: InProgress}
      - {set: [building aaaaaaa, settings], want: InProgress}
      - {set: installed, want: Current}
  a routine reconciliation:
    steps:
      - {set: installed, want: Current}
      - {after: 1m, set: fetching aaaaaaa, want: Current}
      - {set: building aaaaaaa, want: Current}
      - {set: checking aaaaaaa, want: Current}
      - {set: applied aaaaaaa, want: Current}
  a commit adds a broken workload:
    steps:
      - {set: installed, want: Current}
      - {set: fetching bbbbbbb, want: InProgress}
      - {set: [building bbbbbbb, broken-database], want: InProgress}
      - {set: [applied bbbbbbb, lists-both], want: Failed | ImagePullBackOff}
  a new path adds a broken workload:
    steps:
      - {set: installed, want: Current}
      - {set: {Kustomization/app: {spec: {path: new}}}, want: InProgress}
      - {set: [fetching aaaaaaa, broken-database], want: InProgress}
      - {set: [applied aaaaaaa, second-generation, lists-both], want: Failed | ImagePullBackOff}
  the fix is not failed for the fault before it:
    steps:
      - {set: [settings, broken-database, applied bbbbbbb, lists-both], want: Failed}
      - {set: fetched ccccccc, want: Failed, wait: InProgress | ccccccc}
      - {set: building ccccccc, want: Failed, wait: InProgress}
      - {set: [applied ccccccc, mended-database], want: Current}
  a slow start passes at the retry, however late that is:
    steps:
      - {set: installed, want: Current}
      - {set: checking bbbbbbb, want: InProgress}
      - {after: 50s, set: times-out bbbbbbb, want: InProgress | HealthCheckFailed}
      - {after: 10m, set: checking bbbbbbb, want: InProgress}
      - {after: 5m, set: applied bbbbbbb, want: Current}
  a retry that never comes is not waited for:
    steps:
      - {set: [installed, retries-after 10s, times-out bbbbbbb], want: InProgress}
      - {after: 90s, want: Failed | HealthCheckFailed}
  a CRD comes from another Kustomization before the retry:
    steps:
      - {set: [installed, retries-after 1m, building bbbbbbb], want: InProgress}
      - {set: &no-kind fails ReconciliationFailed no matches for kind "Widget", want: InProgress}
      - {after: 58s, want: InProgress}
      - {set: building bbbbbbb, want: InProgress}
      - {set: applied bbbbbbb, want: Current}
  but no retry is waited for that is far off, or cannot help:
    steps:
      - {set: [installed, building bbbbbbb], want: InProgress}
      - {set: *no-kind, want: InProgress}
      - {after: 30s, want: Failed | Widget}
      - {set: [retries-after 1m, building ccccccc], want: InProgress}
      - {set: "fails ReconciliationFailed Deployment/ns/web dry-run failed (Invalid): spec.replicas", want: InProgress}
      - {after: 30s, want: Failed | spec.replicas}
  the spec is fixed during a health check, whose failure gets the new generation:
    steps:
      - {set: [installed, lists-database, broken-database, checking aaaaaaa], want: Failed}
      - after: 30s
        set: {Kustomization/app: {applied: now, spec: {path: fixed}}}
        want: Failed
        wait: InProgress | older one is in the way
      - {after: 18s, set: times-out aaaaaaa, want: Failed, wait: InProgress}
      - {after: 20s, set: fetching aaaaaaa, want: Failed, wait: InProgress}
      - {set: [applied aaaaaaa, second-generation, mended-database], want: Current}
  the run of the fix leaves the old failure in Ready:
    final: true
    steps:
      - {set: [installed, building bbbbbbb], want: InProgress}
      - {set: does-not-build 1, want: Failed}
      - set: {Kustomization/app: {conditions: {Reconciling: True Progressing Fetching manifests for revision main@sha1:ccccccc with a timeout}}}
        want: InProgress | ccccccc
      - {after: 1m, set: applied ccccccc, want: Current}
  a health check fails twice, and is fixed:
    steps:
      - {set: [installed, retries-after 10s], want: Current}
      - {set: checking bbbbbbb, want: InProgress}
      - {after: 50s, set: times-out bbbbbbb, want: "InProgress | HealthCheckFailed | after 50s:"}
      - {after: 10s, set: checking bbbbbbb, want: InProgress | HealthCheckFailed}
      - {after: 50s, set: fails-again bbbbbbb, want: Failed | HealthCheckFailed}
      - {after: 10s, set: fetching bbbbbbb, want: Failed | HealthCheckFailed}
      - {set: checking bbbbbbb, want: Failed | HealthCheckFailed}
      - {set: fetched ccccccc, want: InProgress | NotApplied}
      - {set: fetching ccccccc, want: InProgress}
      - {set: applied ccccccc, want: Current}
  a build fails at once, and without a break:
    final: true
    steps:
      - {set: installed, want: Current}
      - {set: building bbbbbbb, want: InProgress}
      - {set: does-not-build 1, want: Failed | BuildFailed |  ./app/x.yaml}
      - {after: 10s, set: fetching bbbbbbb, want: Failed | BuildFailed}
      - {set: does-not-build 2, want: Failed |  ./app/x.yaml}
      - {set: fetching ccccccc, want: InProgress}
      - {set: applied ccccccc, want: Current}
  a remote base may come back:
    steps:
      - {set: [installed, building bbbbbbb], want: InProgress}
      - {set: "fails BuildFailed kustomize build failed: git fetch https://example.com/base: exit 128", want: InProgress}
      - {after: 30s, want: Failed}
  a commit removes the path:
    steps:
      - {set: [installed, fetching bbbbbbb], want: InProgress}
      - {set: lacks-path 1, want: InProgress | path not found}
      - {after: 15s, set: fetching bbbbbbb, want: InProgress | path not found}
      - {set: lacks-path 2, want: InProgress}
      - {after: 5s, set: fetching bbbbbbb, want: InProgress}
      - {after: 10s, set: lacks-path 3, want: Failed | stat ./app}
      - {set: fetching bbbbbbb, want: Failed | stat ./app}
  a Secret comes late, and the rollout is slow:
    steps:
      - {set: building aaaaaaa, want: InProgress}
      - {set: lacks-secret, want: InProgress | vars}
      - {after: 5s, set: fetching aaaaaaa, want: InProgress}
      - {after: 1m, want: InProgress}
      - {set: installed, want: Current}
  a retry gets past the failure:
    steps:
      - {set: building aaaaaaa, want: InProgress}
      - {set: lacks-secret, want: InProgress}
      - {after: 1m, want: Failed}
      - {set: building aaaaaaa, want: Failed}
      - {set: [checking aaaaaaa, settings, lists ns_settings__ConfigMap], want: InProgress}
  values may have changed:
    steps:
      - {set: installed, want: Current}
      - {set: {Kustomization/app: {spec: {postBuild: {substituteFrom: [kind: ConfigMap]}}}}, want: InProgress}
      - {set: [applied aaaaaaa, second-generation], want: Current}
      - {set: fetching aaaaaaa, want: Current, wait: InProgress}

  a misspelt source:
    steps:
      - {set: fails ArtifactFailed GitRepository.source.toolkit.fluxcd.io "git" not found, want: InProgress}
      - {after: 30s, want: Failed | "git" not found}
      - {set: fetched aaaaaaa, want: InProgress | GitRepository/git}
  a source that is slow:
    steps:
      - {set: "fails ArtifactFailed Source artifact not found, retrying in 30s", want: InProgress}
      - {after: 1h, want: InProgress}
      - {set: fetch-fails, want: InProgress}
      - {after: 30s, want: Failed | SourceFailed | GitRepository/git | no such branch}
  a source that can no longer fetch:
    steps:
      - {set: installed, want: Current}
      - {after: 1h, set: [fetched aaaaaaa, fetch-fails], want: Current, warning: SourceFailed | GitRepository/git | no such branch}

  a dependency is only busy:
    steps:
      - {set: [installed, fetched aaaaaaa], want: Current}
      - {set: waits, want: Current}
      - {set: fetching aaaaaaa, want: Current}
  a commit waits for a dependency:
    steps:
      - {set: installed, want: Current}
      - {set: [waits, fetched bbbbbbb], want: InProgress}
      - {after: 30s, set: fetching bbbbbbb, want: InProgress}
  a wait for a dependency, with no repository to be seen:
    steps:
      - {set: installed, want: Current}
      - {set: waits, want: InProgress}
  the root of a chain does not build:
    steps:
      - {set: installed, want: Current}
      - {set: depends app b, want: InProgress}
      - set:
          - [waits, fetched bbbbbbb, other b False DependencyNotReady, "other a False BuildFailed kustomize build failed: no x.yaml"]
          - Kustomization/b: {spec: {dependsOn: [name: a, name: app]}}
        want: InProgress
      - {after: 30s, want: "Failed | DependencyFailed | Kustomization/a: BuildFailed | x.yaml"}
      - {set: other a Unknown Progressing, want: Failed | Kustomization/a}
      - {set: other a True, want: InProgress}
  a chain through one that has nothing new:
    steps:
      - {set: installed, want: Current}
      - {set: depends app b, want: InProgress}
      - set:
          - [waits, fetched aaaaaaa, other a False BuildFailed, other b False DependencyNotReady, depends b a]
          - Kustomization/b:
              spec: {sourceRef: {kind: GitRepository, name: git}}
              status: {observedGeneration: 1, lastAppliedRevision: "main@sha1:aaaaaaa"}
        want: InProgress
      - {after: 30s, want: "Failed | Kustomization/a: BuildFailed"}
  a suspended dependency is named:
    steps:
      - {set: [installed, fetched aaaaaaa], want: Current}
      - {set: depends app b, want: InProgress}
      - set:
          - [waits, fetched bbbbbbb, other b False DependencyNotReady, depends b a, other a True]
          - Kustomization/a: {spec: {suspend: true, sourceRef: {kind: GitRepository, name: git}}, status: {lastAppliedRevision: "main@sha1:aaaaaaa"}}
        want: InProgress | Kustomization/a is suspended
  a misspelt dependency:
    steps:
      - {set: fails DependencyNotReady dependency 'ns/b' not found, want: InProgress}
      - {after: 5m, want: Failed | ns/b}
  a failure in another namespace is hidden from a tenant:
    tenancy: {requireConsent: true}
    steps:
      - set:
          - waits
          - Kustomization/app: {spec: {dependsOn: [{name: a, namespace: other}]}}
            other/Kustomization/a: {conditions: {Ready: False BuildFailed PRIVATE}}
        want: InProgress | DependencyNotReady | !PRIVATE
        wait: InProgress | PRIVATE
  a wait for a dependency is routine for a minute, if the source is hidden:
    tenancy: {requireConsent: true}
    steps:
      - {set: [installed, depends app a, Kustomization/app: {spec: {sourceRef: {namespace: other}}}], want: Current}
      - {set: waits}
      - {after: 40s, want: Current, wait: InProgress}
      - {after: 40s, want: InProgress}

  an object that Flux leaves out:
    steps:
      - {set: [checking aaaaaaa, lists-both], want: InProgress}
      - {set: applied aaaaaaa, want: InProgress}
      - {after: 1s, want: Current}
      - {set: fetching ccccccc, want: InProgress}
      - {set: applied ccccccc, want: Current}
  a member that is deleted is not taken for one:
    except: {late wait: with no history a ConfigMap that is gone looks like one that Flux leaves out}
    steps:
      - {set: [installed, lists-both, StatefulSet/db: {spec: {replicas: 0}}], want: Current}
      - {set: {ConfigMap/settings: null}, want: InProgress | NotFound}
      - {after: 1m, want: InProgress | NotFound}
      - {set: [settings, StatefulSet/db: null], want: InProgress | NotFound}
      - {after: 1m, want: InProgress | NotFound}
  nor is one that is hidden:
    source: tenant/Kustomization/app
    tenancy: {requireConsent: true}
    steps:
      - set:
          - ready-statefulset db
          - tenant/Kustomization/app:
              conditions: {Ready: True ReconciliationSucceeded}
              status: {observedGeneration: 1, inventory: {entries: [id: ns_db_apps_StatefulSet, id: ns_seed_batch_Job]}}
      - after: 2m
        want: InProgress | does not belong
        warning: OutcomeUnknown | annotate the namespace ns
        wait: Current
        waitWarning: OutcomeUnknown | no Event says
  a Job that its TTL has removed:
    set: [applied aaaaaaa, lists ns_migrate_batch_Job]
    want: Current
    warning: OutcomeUnknown | TTL
  a Job that its TTL has removed had failed:
    final: true
    except: {events: the Job is gone and only its Events are left}
    set:
      - [applied aaaaaaa, lists ns_migrate_batch_Job]
      - Event/e: {about: Job/migrate, firstTimestamp: 1m ago, reason: BackoffLimitExceeded, message: too many tries}
    want: Failed | Job/migrate | BackoffLimitExceeded

  one that checks the health of its own group does not deadlock:
    steps:
      - set:
          - building bbbbbbb
          - Kustomization/app: {spec: {healthChecks: [{kind: ResourceGroup, namespace: ns, name: app}]}}
        want: InProgress
      - {after: 1s, set: [checking bbbbbbb, lists-database, broken-database], want: InProgress, wait: Failed}
      - {after: 1s, want: Failed}
      - {set: times-out bbbbbbb, want: Failed, wait: InProgress}
      - {after: 10s, set: fetching bbbbbbb, want: Failed, wait: InProgress}
      # Flux would take the old failure for that of the fix.
      - {after: 10s, set: building ccccccc, want: InProgress}
      - {set: [checking ccccccc, mended-database], want: InProgress}
      - {after: 1s, want: Current, wait: InProgress}
      - {set: fetched aaaaaaa, want: Current, wait: InProgress}
  nor does one that waits for all it has applied:
    group: {labels: {kustomize.toolkit.fluxcd.io/name: app, kustomize.toolkit.fluxcd.io/namespace: ns}}
    steps:
      - {set: [building ccccccc, Kustomization/app: {spec: {wait: true}}], want: InProgress}
      - {set: [checking ccccccc, settings, lists ns_settings__ConfigMap], want: InProgress}
      - {after: 1s, want: Current, wait: InProgress}

  the wait for a commit passes:
    revision: bbbbbbb
    steps:
      - &before {set: [applied aaaaaaa, lists-database, broken-database], want: Failed, wait: InProgress | bbbbbbb | aaaaaaa}
      - &builds {set: building bbbbbbb, want: Failed, wait: InProgress}
      - {set: [applied bbbbbbb, mended-database], want: Current}
  the wait for a commit fails:
    revision: bbbbbbb
    steps: [*before, *builds, {set: applied bbbbbbb, want: Failed}]
  the wait for a commit is overtaken:
    except: {lag: the members are mended before the source is seen to move on}
    revision: bbbbbbb
    steps:
      - *before
      - *builds
      - &slow {set: [applied bbbbbbb, waiting a ContainerCreating slow], want: InProgress}
      - {set: building ccccccc, want: InProgress}
      - {set: [applied ccccccc, mended-database], want: Current, wait: Unknown | Superseded | ccccccc}
  a commit that changes nothing does not overtake it:
    except: {lag: the watch on members may trail the one on their source by only half a second}
    revision: bbbbbbb
    steps:
      - *before
      - *builds
      - *slow
      - {set: building ccccccc, want: InProgress}
      - {set: [applied ccccccc, ran bbbbbbb ccccccc ReconciliationSucceeded 1s, mended-database], want: Current}
  a later commit that does not build does not overtake it:
    except: {lag: the members come up before the source is seen to move on}
    revision: bbbbbbb
    final: true
    steps:
      - {set: [applied bbbbbbb, lists-database, statefulset db], want: InProgress}
      - {set: building ccccccc, want: InProgress, wait: InProgress | gone on from bbbbbbb}
      - {set: [does-not-build 1, StatefulSet/db: {spec: {replicas: 0}, status: {replicas: 0}}], want: Failed, wait: Current}
  the commit from before the wait does not overtake it:
    revision: bbbbbbb
    steps:
      - {set: [installed, fetched aaaaaaa], want: Current, wait: InProgress}
      - {set: [waits, fetched bbbbbbb], want: InProgress}
      - {set: {Kustomization/app: {spec: {interval: 5m}}}, want: InProgress, wait: InProgress | !overtaken}
      - {set: [applied bbbbbbb, second-generation], want: Current}
  it may come back after a later one:
    revision: aaaaaaa
    steps:
      - set:
          - [installed, applied bbbbbbb, fetched bbbbbbb]
          - Kustomization/app: {status: {history: [{digest: b, metadata: {revision: "main@sha1:bbbbbbb"}, lastReconciledStatus: ReconciliationSucceeded},
              {digest: a, metadata: {revision: "main@sha1:aaaaaaa"}, lastReconciledStatus: ReconciliationSucceeded}]}}
        want: Current
        wait: InProgress | no longer records
      - {set: [fetched aaaaaaa, applied aaaaaaa], want: Current}
  its repository is suspended:
    revision: bbbbbbb
    set: [installed, fetched aaaaaaa, GitRepository/git: {spec: {suspend: true}}]
    want: Current
    warning: Suspended | GitRepository/git
    wait: InProgress | GitRepository/git is suspended
    waitWarning: none
  its repository has never been fetched:
    revision: bbbbbbb
    steps:
      - {set: ["fails ArtifactFailed Source artifact not found", fetch-fails], want: InProgress}
      - {after: 30s, want: Failed | no such branch}
