# The states that helm-controller 1.5 goes through.
source: HelmRelease/shop
settle: 1s
given: {HelmRelease/shop: {spec: {test: {enable: true}}, status: {observedGeneration: -1, helmChart: ns/chart}}}
fixtures:
  upgrading:
    HelmRelease/shop:
      conditions: {Ready: Unknown Progressing Running 'upgrade' action, Stalled: null}
      status: {storageNamespace: ns, lastAttemptedRevision: $1}
  deployed:
    HelmRelease/shop: {status: {history: [{name: shop, version: $1, chartName: shop, chartVersion: $2, status: deployed, lastDeployed: now}]}}
  released:
    - [upgrading $2, deployed $1 $2]
    - HelmRelease/shop:
        conditions:
          Ready: &succeeded True UpgradeSucceeded Helm upgrade succeeded for release ns/shop.v$1 with chart shop@$2
          Released: *succeeded
        status: {observedGeneration: 1}
  lists: {HelmRelease/shop: {status: {inventory: {entries: [id: $1]}}}}
  installed: [settings, released 1 1.0.0, lists ns_settings__ConfigMap]
  upgrade-fails:
    HelmRelease/shop:
      conditions:
        Ready: &failed "False UpgradeFailed Helm upgrade failed for release ns/shop with chart shop@2.0.0: $2"
        Released: *failed
      status:
        failures: 1
        history:
          - {name: shop, version: 2, chartName: shop, chartVersion: 2.0.0, status: failed, lastDeployed: $1 ago}
          - {name: shop, version: 1, chartName: shop, chartVersion: 1.0.0, status: deployed, lastDeployed: 1h ago}
  gives-up: {HelmRelease/shop: {conditions: {Stalled: True RetriesExceeded Failed to upgrade after 1 attempt(s)}}}
  retries: {HelmRelease/shop: {generation: 1, spec: {upgrade: {remediation: {retries: $1}}}}}
  failures: {HelmRelease/shop: {status: {failures: $1, upgradeFailures: $1}}}
  failed-hook: [revision 2 failed ConfigMap/settings, hook 2 Job/migrate pre-upgrade Failed, failed-job migrate BackoffLimitExceeded]
  from-registry:
    - HelmRelease/shop: {generation: 1, spec: {chartRef: {kind: OCIRepository, name: oci}}, status: {lastAttemptedRevisionDigest: "sha256:1"}}
      OCIRepository/oci:
        {spec: {url: "oci://r/shop", ref: {tag: 1.0.0}}, status: {observedGeneration: 1, artifact: {revision: "1.0.0@sha256:1"}}, conditions: {Ready: true}}
  index:
    HelmRepository/charts: {spec: {url: "https://r", interval: $1}, status: {observedGeneration: 1, artifact: {revision: i}}, conditions: {Ready: true}}
    HelmChart/chart: {spec: {sourceRef: {kind: HelmRepository, name: charts}}}
  lacks-version: ["ready False SourceNotReady HelmChart 'ns/chart' is not ready: no version 9", HelmChart/chart: {conditions: {Ready: False InvalidChartReference no version 9}}]
  ready: {HelmRelease/shop: {conditions: {Ready: $1}}}
  chart: {HelmChart/chart: {status: {observedGeneration: 1, artifact: {revision: $1}}, conditions: {Ready: $2}}}
  chart-in-git:
    - chart 1.0.0 $2
    - HelmChart/chart: {generation: 1, spec: {sourceRef: {kind: GitRepository, name: git}}, status: {observedSourceArtifactRevision: "main@sha1:$1"}}
  builds: [fetched $1, chart-in-git $1 True, chart 1.0.0+$1 True]
scenarios:
  a new chart, with no new generation, adds a broken workload:
    steps:
      - {set: [upgrading 1.0.0, settings], want: InProgress}
      - {set: installed, want: Current}
      - {set: chart 2.0.0 True, want: InProgress | 2.0.0}
      - {set: [upgrading 2.0.0, broken-database], want: InProgress}
      - {set: [released 2 2.0.0, lists ns_db_apps_StatefulSet], want: Failed | ImagePullBackOff}
  a hook fails:
    final: true
    steps:
      - {set: installed, want: Current}
      - {set: upgrading 2.0.0, want: InProgress}
      - {set: upgrade-fails 5s pre-upgrade hooks failed, want: InProgress}
      - {set: gives-up, want: Failed | UpgradeFailed | pre-upgrade | shop-1.0.0 is what runs}
  it is rolled back until no retry is left:
    steps:
      - {set: [installed, retries 1], want: Current}
      - {set: upgrading 2.0.0, want: InProgress}
      - {set: [upgrade-fails 40s timeout waiting, failures 1], want: InProgress | timeout waiting}
      - set: ready False RollbackSucceeded Helm rollback succeeded
        want: InProgress | UpgradeFailed | timeout waiting | shop-1.0.0 is what runs
      - {after: 1m, set: upgrading 2.0.0, want: InProgress | timeout waiting}
      - {after: 1m, set: [upgrade-fails 40s timeout waiting, failures 2], want: Failed | timeout waiting}
      - {set: chart 2.0.1 True, want: InProgress | 2.0.1}
  a hook fails, and passes at the retry:
    steps:
      - {set: [installed, retries 3], want: Current}
      - {set: upgrading 2.0.0, want: InProgress}
      - {after: 1m, set: failed-hook, want: InProgress | BackoffLimitExceeded}
      - {set: [upgrade-fails 1m pre-upgrade hooks failed, failures 1], want: InProgress}
      - {after: 1m, set: upgrading 2.0.0, want: "InProgress | !BackoffLimitExceeded, BackoffLimitExceeded"}
      - {set: [revision 3 deployed ConfigMap/settings, released 3 2.0.0], want: Current}
  with RetryOnFailure, the failure must repeat:
    steps:
      - set: [installed, HelmRelease/shop: {generation: 1, spec: {upgrade: {strategy: {name: RetryOnFailure, retryInterval: 1m}}}}]
        want: Current
      - {set: [upgrading 2.0.0, upgrade-fails 40s timeout waiting], want: InProgress}
      - {after: 1m, set: upgrading 2.0.0, want: InProgress}
      - {after: 1m, set: [upgrade-fails 40s timeout waiting, failures 2], want: Failed}
  the fix comes during the upgrade, whose failure gets the new generation:
    steps:
      - {set: [installed, HelmRelease/shop: {status: {lastAttemptedGeneration: 1}}], want: Current}
      - {set: upgrading 2.0.0, want: InProgress}
      - {set: {HelmRelease/shop: {spec: {values: {image: fixed}}}}, want: InProgress | older one is in the way}
      - {set: [upgrade-fails 40s timeout waiting, gives-up], want: InProgress}
      - {after: 1m, set: upgrading 2.0.0, want: InProgress}
      - {set: [released 3 2.0.0, HelmRelease/shop: {status: {lastAttemptedGeneration: 2, observedGeneration: 2}}], want: Current}
  Stalled stays beside a later success:
    set: [installed, gives-up]
    want: Current
  an upgrade that was cancelled has not failed:
    steps:
      - {set: [installed, upgrading 2.0.0], want: InProgress}
      - {set: [upgrade-fails 5s context canceled, gives-up, ready False HealthCheckCanceled], want: InProgress}
      - {after: 1m, want: InProgress}
  a chart in Git reports the fix before its artifact:
    except: {two writes: Flux announces an action before it records what that is for}
    revision: bbbbbbb
    final: true
    steps:
      - set: [installed, upgrade-fails 5s pre-upgrade hooks failed, gives-up, fetched aaaaaaa, chart-in-git aaaaaaa True]
        want: Failed
        wait: InProgress
      - set: [fetched bbbbbbb, "chart-in-git bbbbbbb True Succeeded packaged 'shop' chart with version '1.0.0+bbbbbbb'"]
        want: InProgress | 1.0.0+bbbbbbb
      - {set: [upgrading 1.0.0+bbbbbbb, failures 0], want: InProgress}
      - {set: released 3 1.0.0+bbbbbbb, want: Current}
  a tag that does not exist:
    revision: 9.9.9
    steps:
      - {set: [installed, from-registry], want: Current, wait: InProgress}
      - {set: {OCIRepository/oci: {spec: {ref: {tag: 9.9.9}}}}, want: Current, wait: InProgress}
      - {set: {OCIRepository/oci: {conditions: {Ready: False OCIArtifactPullFailed manifest unknown}}}, want: InProgress}
      - {after: 30s, want: Failed | OCIRepository/oci | manifest unknown}
  a version that the index has yet to list:
    steps:
      - {set: [installed, index 1m, chart 1.0.0 True], want: Current}
      - {set: [HelmRelease/shop: {spec: {chart: {}}}, HelmChart/chart: {spec: {version: "9"}}, lacks-version], want: InProgress | every 1m}
      - {after: 1m, want: InProgress}
      - {after: 30s, want: Failed | no version 9}
  one that only waits for its chart:
    steps:
      - {set: ready False SourceNotReady the chart is being fetched, want: InProgress}
      - {after: 1h, want: InProgress | SourceNotReady}
  a quick failure heals at the next try:
    steps:
      - {set: installed, want: Current}
      - {set: upgrading 2.0.0, want: InProgress}
      - {set: upgrade-fails 1s no endpoints for the webhook, want: InProgress | webhook}
      - {after: 10s, set: upgrading 2.0.0, want: InProgress}
      - {after: 1m, want: InProgress}
      - {set: released 3 2.0.0, want: Current}
  its test fails:
    final: true
    steps:
      - {set: installed, want: Current}
      - {set: upgrading 2.0.0, want: InProgress}
      - {set: [ready Unknown AwaitingTests, deployed 2 2.0.0], want: InProgress}
      - set: [ready False TestFailed smoke, gives-up, HelmRelease/shop: {conditions: {TestSuccess: False TestFailed smoke}, status: {failures: 1}}]
        want: Failed | TestFailed | smoke
  no such chart version:
    steps:
      - {set: installed, want: Current}
      - {set: {HelmRelease/shop: {spec: {chart: {spec: {version: "9"}}}}}, want: InProgress}
      - set:
          - "ready False SourceNotReady HelmChart 'ns/chart' is not ready: latest generation of object has not been reconciled"
          - chart 1.0.0 False InvalidChartReference no version 9
        want: InProgress
      - {after: 30s, want: Failed | SourceFailed | HelmChart/chart | no version 9}
  no such version, and the HelmChart cannot be seen:
    steps:
      - {set: "ready False SourceNotReady HelmChart 'ns/chart' is not ready: no version 9", want: InProgress}
      - {after: 30s, want: Failed | no version 9}
  the registry is down, and nothing has changed:
    steps:
      - {set: installed, want: Current}
      - {after: 1h, set: chart v1.0.0 False ChartPullError down, want: Current, warning: &down SourceFailed | HelmChart/chart}
      - {set: "ready False SourceNotReady HelmChart 'ns/chart' is not ready: down", want: Current, warning: *down}
      - {after: 1h, want: Current, warning: *down}
  a commit breaks a chart in Git:
    steps:
      - {set: installed, want: Current}
      - {set: [fetched bbbbbbb, chart-in-git aaaaaaa True], want: Current, wait: InProgress}
      - {set: {HelmChart/chart: {conditions: {Ready: Unknown}, status: {observedSourceArtifactRevision: "main@sha1:bbbbbbb"}}}, want: Current, wait: InProgress}
      - {set: chart 1.0.0 False InvalidChartReference no Chart.yaml, want: InProgress}
      - {after: 30s, want: Failed | SourceFailed}
  a hook that is a workload:
    steps:
      - {set: installed, want: Current}
      - set: [revision 1 deployed ConfigMap/settings, hook 1 StatefulSet/db post-install Succeeded, broken-database]
        want: Failed | ImagePullBackOff
  a first install has its members from Helm:
    steps:
      - {set: upgrading 1.0.0, want: InProgress}
      - {set: [revision 1 pending-install StatefulSet/db, broken-database], want: Failed | ImagePullBackOff, wait: InProgress}
      - {set: {StatefulSet/db: {applied: now}}, want: InProgress}
      - {after: 30s, want: Failed | ImagePullBackOff}
  a test that cannot start:
    steps:
      - {set: installed, want: Current}
      - {set: upgrading 2.0.0, want: InProgress}
      - set:
          - [ready Unknown AwaitingTests, revision 2 deployed ConfigMap/settings, hook 2 Pod/smoke test Running]
          - [pod smoke, waiting smoke ErrImagePull manifest unknown]
        want: Failed | Pod/smoke | ImagePullBackOff
  CRDs that it skips:
    steps:
      - {set: {HelmRelease/shop: {spec: {install: {crds: Skip}}}}, want: InProgress}
      - {set: [released 1 1.0.0, lists _a.x.test_apiextensions.k8s.io_CustomResourceDefinition], want: InProgress}
      - {after: 1s, want: Current}
  one commit changes the values and the chart's tag:
    steps:
      - set:
          - [installed, from-registry, ConfigMap/values: {created: 1h ago, data: {a: b}}]
          - HelmRelease/shop: {generation: 1, spec: {interval: 1h, valuesFrom: [{kind: ConfigMap, name: values}]}}
        want: Current
      - {after: 10m, set: {ConfigMap/values: {applied: now, data: {a: c}}, OCIRepository/oci: {spec: {ref: {tag: 2.0.0}}}}}
      - after: 1s
        set:
          - OCIRepository/oci: {status: {observedGeneration: 2, artifact: {revision: "2.0.0@sha256:2", lastUpdateTime: now}}, conditions: {Ready: true}}
          - released 2 2.0.0
          - HelmRelease/shop:
              reported: now
              status:
                lastAttemptedRevisionDigest: "sha256:2"
                lastAttemptedConfigDigest: new
                history:
                  - {name: shop, version: 2, chartName: shop, chartVersion: 2.0.0, status: deployed, lastDeployed: now, configDigest: new}
                  - {name: shop, version: 1, chartName: shop, chartVersion: 1.0.0, status: superseded, lastDeployed: 10m ago, configDigest: old}
      - {after: 5s, want: Current}
  a commit to another directory is queued behind ours, and gives the chart a new version:
    revision: bbbbbbbbbbbb
    steps:
      - {set: [installed, revision 1 deployed ConfigMap/settings, builds bbbbbbbbbbbb], want: InProgress}
      - {set: [upgrading 1.0.0+bbbbbbbbbbbb, ready-statefulset db, revision 2 pending-upgrade StatefulSet/db], want: InProgress}
      - {set: builds cccccccccccc, want: InProgress}
      - set:
          - [deployed 2 1.0.0+bbbbbbbbbbbb, upgrading 1.0.0+cccccccccccc]
          - [revision 2 deployed StatefulSet/db, revision 3 pending-upgrade StatefulSet/db]
        want: InProgress
      - {set: [released 3 1.0.0+cccccccccccc, lists ns_db_apps_StatefulSet, revision 3 deployed StatefulSet/db], want: Current}
