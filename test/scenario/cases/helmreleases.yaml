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
  ready: {HelmRelease/shop: {conditions: {Ready: $1}}}
  chart: {HelmChart/chart: {status: {observedGeneration: 1, artifact: {revision: $1}}, conditions: {Ready: $2}}}
  chart-in-git:
    - chart 1.0.0 $2
    - HelmChart/chart: {generation: 1, spec: {sourceRef: {kind: GitRepository, name: git}}, status: {observedSourceArtifactRevision: "main@sha1:$1"}}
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
  it is rolled back:
    steps:
      - {set: installed, want: Current}
      - {set: upgrading 2.0.0, want: InProgress}
      - {set: upgrade-fails 40s timeout waiting, want: Failed | timeout waiting}
      - set: ready False RollbackSucceeded Helm rollback succeeded
        want: Failed | UpgradeFailed | timeout waiting | shop-1.0.0 is what runs
      - {set: upgrading 2.0.0, want: Failed | timeout waiting}
      - {set: chart 2.0.1 True, want: InProgress | 2.0.1}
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
