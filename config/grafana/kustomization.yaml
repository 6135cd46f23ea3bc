# The dashboard, in a ConfigMap that Grafana's sidecar picks up. Without one, import dashboard.json.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: resourcegroup-operator-dashboard
    namespace: resourcegroup-system
    files: [dashboard.json]
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: "1"
