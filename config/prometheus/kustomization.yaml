# Monitoring for the Prometheus Operator. Apply it beside the operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - monitor.yaml
  - alerts.yaml
