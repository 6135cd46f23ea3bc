apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kpt.dev_resourcegroups.yaml
  - rgstatus.dev_healthrules.yaml
