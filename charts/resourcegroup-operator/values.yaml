image:
  # No image is published. Build one with `make image`, and name it here.
  repository: resourcegroup-operator
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# All but one stand by, unless sharded is true. Then they divide the namespaces.
replicas: 1
sharded: false

# docs/performance.md gives the sizing. Keep goMemoryLimit at about 80% of the limit.
resources:
  requests:
    cpu: 100m
    memory: 96Mi
  limits:
    memory: 512Mi
goMemoryLimit: 400MiB

nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
priorityClassName: ""

# Any of helm, flux and argocd. docs/auto-groups.md says what the extra rights allow.
autoGroups: []

tenancy:
  # With any namespace here, the operator sees only those, and has no cluster-wide rights.
  watchNamespaces: []
  # Keeps each group to its own namespace, unless that is trusted.
  noCrossNamespaceRefs: false
  trustedNamespaces: []

monitoring:
  # A Service, a ServiceMonitor and alerts. It needs the Prometheus Operator.
  enabled: false
  # Labels by which your Prometheus selects the last two.
  labels: {}
  # A ConfigMap with the dashboard, labelled for Grafana's sidecar.
  dashboard: false
  # Opens the metrics port only to namespaces labelled metrics=enabled.
  networkPolicy: false

crds:
  # Helm leaves a CRD that someone else has installed alone. A tool that only renders
  # the chart, as Argo CD does, cannot see one: set this to false to keep kpt's.
  resourceGroups: true
  healthRules: true

# More of the operator's flags, such as --fail-after=2m.
extraArgs: []
