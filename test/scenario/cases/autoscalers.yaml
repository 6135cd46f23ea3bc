# What only scales or guards a workload does not stop the application, and so only warns.
golden: true
members: [HorizontalPodAutoscaler/it, ReplicaSet/web]
given:
  - server web
  - HorizontalPodAutoscaler/it: {created: 1s ago, spec: {scaleTargetRef: {kind: ReplicaSet, name: web}}}
    ScaledObject/it: {created: now, spec: {scaleTargetRef: {kind: ReplicaSet, name: web}}}
fixtures:
  metric: {HorizontalPodAutoscaler/it: {spec: {metrics: [type: $1]}}}
  by-cpu: {HorizontalPodAutoscaler/it: {spec: {metrics: [resource: {name: cpu, target: {type: Utilization}}]}}}
  budget: {PodDisruptionBudget/it: {status: {observedGeneration: 1}, conditions: {DisruptionAllowed: False SyncFailed $1}}}
scenarios:
  metrics do not come:
    steps:
      - {want: Current}
      - {set: {HorizontalPodAutoscaler/it: {conditions: {ScalingActive: False FailedGetResourceMetric}}}, want: Current}
      - {after: 299s, want: Current}
      - {after: 1s, want: Current, warning: AutoscalerInactive | FailedGetResourceMetric}
  the cluster has no such API: {set: metric External, want: Current, warning: AutoscalerInactive | external.metrics.k8s.io}
  another of its metrics works: {set: [metric Pods, HorizontalPodAutoscaler/it: {conditions: {ScalingActive: true}}], want: Current}
  a missing target says more:
    preflight: true
    set: [metric Pods, HorizontalPodAutoscaler/it: {spec: {scaleTargetRef: {name: wbe}}}]
    want: Current
    warning: TargetNotFound | wbe | web?
  no request: {preflight: true, set: by-cpu, want: Current, warning: RequestMissing | cpu | container app, reads: [LimitRange]}
  a default request: {preflight: true, set: [by-cpu, LimitRange/defaults: {}], want: Current, reads: [LimitRange]}
  a limit: {preflight: true, set: [by-cpu, ReplicaSet/web: {container: {resources: {limits: {cpu: 1}}}}], want: Current, reads: []}
  KEDA has no metrics:
    members: [ScaledObject/it, ReplicaSet/web]
    steps:
      - {set: {ScaledObject/it: {conditions: {Ready: False HPAMetricsUnavailable}}}, want: Current}
      - {after: 40s, want: Current}
      - {after: 260s, want: Current, warning: AutoscalerInactive | HPAMetricsUnavailable}
  KEDA refuses the spec:
    members: [ScaledObject/it, ReplicaSet/web]
    set: {ScaledObject/it: {conditions: {Ready: False ScaledObjectCheckFailed}}}
    want: Current
    warning: AutoscalerInactive | CheckFailed
  a budget cannot be computed:
    members: [PodDisruptionBudget/it]
    set: budget no scale
    want: Current
    warning: BudgetNotComputed | no scale
  a budget over a Job:
    members: [PodDisruptionBudget/it]
    set: budget jobs.batch does not implement the scale subresource
    want: Current
  a budget selects no Pod:
    preflight: true
    members: [PodDisruptionBudget/it, ReplicaSet/web]
    set: {PodDisruptionBudget/it: {spec: {selector: {matchLabels: {app: wbe}}}, status: {observedGeneration: 1}}}
    want: Current
    warning: TargetNotFound | app=wbe
    reads: [Pod]
