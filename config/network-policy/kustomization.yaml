# The default install, with the metrics port closed to all but labelled namespaces.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../default
  - metrics.yaml
