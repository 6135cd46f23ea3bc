# Built-in rules, in the format of a user's. A kind is here only if the
# conventions get it wrong. Most kinds of these projects need none, and so it is
# with all of Config Connector.
apiVersion: rgstatus.dev/v1alpha1
kind: HealthRuleList
items:
  # A certificate that is being renewed is still good. One that is not ready has
  # failed only once cert-manager has stopped issuing it.
  - metadata: {name: cert-manager-certificate}
    spec:
      group: cert-manager.io
      kind: Certificate
      failed: >-
        status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False') &&
        !status.conditions.exists(c, c.type == 'Issuing' && c.status == 'True') &&
        status.conditions.exists(c, c.type == 'Issuing' && c.status == 'False' || c.?reason.orValue('') == 'ConfigError')
      current: &ready status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
      message: status.conditions.filter(c, c.type == 'Issuing' && c.status == 'False')[0].message

  # Gateway API: nothing is ready until a controller has taken it.
  - metadata: {name: gateway}
    spec:
      group: gateway.networking.k8s.io
      kind: Gateway
      failed: >-
        ([status] + status.?listeners.orValue([])).exists(s, s.?conditions.orValue([]).exists(c,
          c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False' && c.?reason.orValue('') != 'Pending'))
      current: >-
        status.?conditions.orValue([]).exists(c, c.type == 'Programmed' && c.status == 'True') &&
        status.?listeners.orValue([]).all(l, l.?conditions.orValue([]).all(c, c.type != 'Programmed' || c.status == 'True'))
  - metadata: {name: gateway-http-route}
    spec: &route
      group: gateway.networking.k8s.io
      kind: HTTPRoute
      # A parent that the route has left keeps its entry, at an old generation.
      failed: >-
        status.?parents.orValue([]).exists(p, p.?conditions.orValue([]).exists(c,
          c.?observedGeneration.orValue(metadata.?generation.orValue(0)) >= metadata.?generation.orValue(0) &&
          (c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False' && c.?reason.orValue('') != 'Pending' ||
            c.type == 'PartiallyInvalid' && c.status == 'True')))
      current: >-
        [status.?parents.orValue([]).map(p, p.?conditions.orValue([]).filter(c,
          c.?observedGeneration.orValue(metadata.?generation.orValue(0)) >= metadata.?generation.orValue(0))).filter(fresh, size(fresh) > 0)
        ].all(parents, size(parents) > 0 && parents.all(fresh,
          fresh.all(c, !(c.type in ['Accepted', 'ResolvedRefs', 'Programmed']) || c.status == 'True')))
  - {metadata: {name: gateway-grpc-route}, spec: {<<: *route, kind: GRPCRoute}}
  - {metadata: {name: gateway-tls-route}, spec: {<<: *route, kind: TLSRoute}}
  - {metadata: {name: gateway-tcp-route}, spec: {<<: *route, kind: TCPRoute}}
  - {metadata: {name: gateway-udp-route}, spec: {<<: *route, kind: UDPRoute}}

  # A Crossplane package has no Ready, and needs both of these. Every install
  # passes through Unhealthy, until its revision has reported and its Pod is up.
  - metadata: {name: crossplane-provider}
    spec: &package
      group: pkg.crossplane.io
      kind: Provider
      failed: >-
        status.?conditions.orValue([]).exists(c, c.type == 'Healthy' && c.?reason.orValue('') == 'UnhealthyPackageRevision' &&
          !c.?message.orValue('').matches('"Unknown"|deployment (is unavailable|has no condition)'))
      current: "['Installed', 'Healthy'].all(t, status.?conditions.orValue([]).exists(c, c.type == t && c.status == 'True'))"
  - {metadata: {name: crossplane-configuration}, spec: {<<: *package, kind: Configuration}}
  - {metadata: {name: crossplane-function}, spec: {<<: *package, kind: Function}}

  # For Argo's runs, Running means not finished. A paused Rollout is not done either.
  - metadata: {name: argo-workflow}
    spec: &run
      group: argoproj.io
      kind: Workflow
      failed: status.?phase.orValue('') in ['Failed', 'Error']
      current: status.?phase.orValue('') in ['Succeeded', 'Successful']
      message: "'phase is ' + status.phase + status.?message.optMap(m, ': ' + m).orValue('')"
  - {metadata: {name: argo-analysis-run}, spec: {<<: *run, kind: AnalysisRun}}
  - {metadata: {name: argo-experiment}, spec: {<<: *run, kind: Experiment}}
  - metadata: {name: argo-rollout}
    spec:
      <<: *run
      kind: Rollout
      inProgress: >-
        has(status.workloadObservedGeneration) && status.workloadObservedGeneration !=
          metadata.?annotations[?'rollout.argoproj.io/workload-generation'].orValue(status.workloadObservedGeneration) ||
        status.?phase.orValue('') == 'Degraded' && status.?message.orValue('').startsWith('RolloutAborted') &&
          has(status.abortedAt) && !status.?abort.orValue(false)
      failed: >-
        has(status.phase) ? status.phase == 'Degraded' : status.?conditions.orValue([]).exists(c,
          c.type == 'InvalidSpec' && c.status == 'True' || c.?reason.orValue('') in ['ProgressDeadlineExceeded', 'RolloutAborted'])
      current: >-
        has(status.phase) ? status.phase == 'Healthy' :
          ['replicas', 'updatedReplicas', 'availableReplicas'].all(count, status[?count].orValue(0) == spec.?replicas.orValue(1))
      # After an abort, status.message says nothing of a new spec that is invalid.
      message: >-
        status.?conditions.orValue([]).exists(c, c.type == 'InvalidSpec' && c.status == 'True') ?
          status.conditions.filter(c, c.type == 'InvalidSpec')[0].message :
        status.phase == 'Paused' && status.?message.orValue('') == 'CanaryPauseStep' ?
          'it is paused at step ' + string(status.currentStepIndex + 1) + ' of ' + string(size(spec.strategy.canary.steps)) +
          spec.strategy.canary.steps[status.currentStepIndex].pause.?duration.optMap(d, ', for ' + string(d)).orValue(
            ', and waits to be promoted') :
        status.phase == 'Paused' && status.?message.orValue('') == 'BlueGreenPause' ?
          'it is paused, and its preview ' + (spec.strategy.blueGreen.?autoPromotionEnabled.orValue(true) ?
            'will be promoted by itself' : 'waits to be promoted') :
        'phase is ' + status.phase + status.?message.optMap(m, ': ' + m).orValue('')

  # Cluster API can say Ready before the phase has settled.
  - metadata: {name: cluster-api-cluster}
    spec: &cluster
      group: cluster.x-k8s.io
      kind: Cluster
      failed: >-
        status.?phase.orValue('') == 'Failed' ||
        status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False' && c.?severity.orValue('') == 'Error')
      current: >-
        status.?phase.orValue('') in ['Provisioned', 'Running'] &&
        status.?conditions.orValue([]).all(c, !(c.type in ['Ready', 'Available']) || c.status == 'True')
  - {metadata: {name: cluster-api-machine}, spec: {<<: *cluster, kind: Machine}}
  - metadata: {name: cluster-api-health-check}
    spec:
      group: cluster.x-k8s.io
      kind: MachineHealthCheck
      current: status.?currentHealthy.orValue(0) >= status.?expectedMachines.orValue(0)
      message: string(status.?currentHealthy.orValue(0)) + ' of ' + string(status.expectedMachines) + ' machines are healthy'

  # Older releases append conditions, so only the last one counts.
  - metadata: {name: external-secrets-cluster-secret}
    spec:
      group: external-secrets.io
      kind: ClusterExternalSecret
      failed: status.?conditions.orValue([]).last().optMap(c, (c.type == 'Ready') != (c.status == 'True')).orValue(false)
      current: status.?conditions.orValue([]).last().optMap(c, c.type == 'Ready').orValue(false)

  # KEDA stays Ready while it runs on its fallback, with its triggers failing,
  # and while its autoscaler cannot read metrics.
  - metadata: {name: keda-scaled-object}
    spec: &keda
      group: keda.sh
      kind: ScaledObject
      failed: >-
        status.?conditions.orValue([]).exists(c, c.type == 'Fallback' && c.status == 'True' ||
          c.type == 'Ready' && c.status == 'False' && c.?reason.orValue('') != 'HPAMetricsUnavailable')
      current: >-
        status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True') &&
        !status.conditions.exists(c, c.type == 'HPAActive' && c.status == 'False')
      message: status.conditions.filter(c, c.type == 'Fallback' && c.status == 'True' || c.type == 'HPAActive' && c.status == 'False')[0].message
  - {metadata: {name: keda-scaled-job}, spec: {<<: *keda, kind: ScaledJob}}

  # Strimzi reports a failure as NotReady, with the name of a Java exception.
  - metadata: {name: strimzi-kafka}
    spec: &strimzi
      group: kafka.strimzi.io
      kind: Kafka
      failed: >-
        status.?conditions.orValue([]).exists(c, c.?reason.orValue('') != 'Creating' &&
          (c.type == 'NotReady' && c.status == 'True' || c.type == 'Ready' && c.status == 'False'))
      current: *ready
  - {metadata: {name: strimzi-bridge}, spec: {<<: *strimzi, kind: KafkaBridge}}
  - {metadata: {name: strimzi-connect}, spec: {<<: *strimzi, kind: KafkaConnect}}
  - {metadata: {name: strimzi-connector}, spec: {<<: *strimzi, kind: KafkaConnector}}
  - {metadata: {name: strimzi-mirror-maker}, spec: {<<: *strimzi, kind: KafkaMirrorMaker2}}
  - {metadata: {name: strimzi-topic}, spec: {<<: *strimzi, kind: KafkaTopic}}
  - {metadata: {name: strimzi-user}, spec: {<<: *strimzi, kind: KafkaUser}}

  # CloudNativePG's phase is a sentence.
  - metadata: {name: cloudnative-pg-cluster}
    spec:
      group: postgresql.cnpg.io
      kind: Cluster
      failed: status.?phase.orValue('').matches('(?i)unrecoverable|unable|cannot|invalid')
      current: status.?phase.orValue('') == 'Cluster in healthy state'
      message: "status.phase + status.?phaseReason.optMap(r, ': ' + r).orValue('')"

  # Available is also false while the first Pods start, so only Reconciled shows a failure.
  - metadata: {name: prometheus}
    spec: &prometheus
      group: monitoring.coreos.com
      kind: Prometheus
      failed: status.?conditions.orValue([]).exists(c, c.type == 'Reconciled' && c.status == 'False')
      current: >-
        status.?conditions.orValue([]).exists(c, c.type == 'Available' && c.status == 'True') &&
        status.?updatedReplicas.orValue(status.?replicas.orValue(0)) >= status.?replicas.orValue(0)
  - {metadata: {name: prometheus-agent}, spec: {<<: *prometheus, kind: PrometheusAgent}}
  - {metadata: {name: prometheus-alertmanager}, spec: {<<: *prometheus, kind: Alertmanager}}
  - {metadata: {name: prometheus-thanos-ruler}, spec: {<<: *prometheus, kind: ThanosRuler}}

  # Knative uses Unknown for work in progress, and False only for failure.
  - metadata: {name: knative-serving}
    spec:
      group: serving.knative.dev
      failed: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False')
      current: *ready

  # Older releases of Gloo give the state as a number: 1 is accepted, 2 rejected and 3 a warning.
  - metadata: {name: gloo}
    spec: &gloo
      group: gloo.solo.io
      failed: >-
        (has(status.statuses) ? status.statuses.map(n, status.statuses[n]) : [status]).exists(s,
          s.?state.orValue(0) in [2, 3, 'Rejected', 'Warning'])
      current: >-
        [has(status.statuses) ? status.statuses.map(n, status.statuses[n]) : [status]].all(all,
          size(all) > 0 && all.all(s, s.?state.orValue(0) in [1, 'Accepted']))
      message: >-
        (has(status.statuses) ? status.statuses.map(n, status.statuses[n]) : [status]).filter(s, has(s.reason))[0].reason
  - {metadata: {name: gloo-gateway}, spec: {<<: *gloo, group: gateway.solo.io}}

  # A Subscription is well once its operator is installed, though an upgrade may wait for approval.
  - metadata: {name: olm-subscription}
    spec:
      group: operators.coreos.com
      kind: Subscription
      failed: >-
        status.?conditions.orValue([]).exists(c, c.status == 'True' &&
          c.type in ['CatalogSourcesUnhealthy', 'ResolutionFailed', 'InstallPlanFailed', 'BundleUnpackFailed'])
      current: >-
        has(status.installedCSV) && (status.?state.orValue('') == 'AtLatestKnown' ||
          status.?conditions.orValue([]).exists(c, c.type == 'InstallPlanPending' && c.?reason.orValue('') == 'RequiresApproval'))

  # The phase of GitOps Promoter's CommitStatus is the commit's, which the object only passes on.
  - metadata: {name: promoter-commit-status}
    spec:
      group: promoter.argoproj.io
      kind: CommitStatus
      failed: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status in ['False', false])
      current: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status in ['True', true])
