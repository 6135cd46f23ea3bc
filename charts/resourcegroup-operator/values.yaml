image:
  # A release's chart names its image. In a checkout, build one with `make image`, and name it here.
  repository: resourcegroup-operator
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica leads and the rest are standbys. If sharded is true, they divide the namespaces instead.
replicas: 1
sharded: false

# docs/operating.md gives the sizing. Keep goMemoryLimit at about 80% of the limit.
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

# Gives the lease the priority of leader election in the API server, so that an overload does not stop the operator.
flowSchema: true

# Any of helm, flux and argocd. docs/sources.md says what the extra permissions allow.
autoGroups: []

tenancy:
  # If set, the operator watches only these namespaces, and can read nothing else.
  watchNamespaces: []
  # Keeps each group to its own namespace, unless that is trusted.
  noCrossNamespaceRefs: false
  # Groups in these namespaces can see members in any other. Empty means the operator's own and those
  # of Flux, Argo CD and Config Sync, or none with noCrossNamespaceRefs.
  trustedNamespaces: []

monitoring:
  # Serves metrics over HTTPS, to clients that are authorized to get /metrics. With false, anyone can read them.
  secure: true
  # A Service, a ServiceMonitor and alerts. It needs the Prometheus Operator.
  enabled: false
  # Labels by which your Prometheus selects the ServiceMonitor and the alerts.
  labels: {}
  # A ConfigMap with the dashboard, labelled for Grafana's sidecar.
  dashboard: false
  # Opens the metrics port only to namespaces labelled metrics=enabled.
  networkPolicy: false

crds:
  # Whether the operator may create each CRD if it is missing, and upgrade its own. It never changes kpt's or Config Sync's.
  resourceGroups: true
  healthRules: true

# More of the operator's flags, such as --fail-after=2m.
extraArgs: []
