# The default install, with a group for every Helm release, Flux object and Argo CD Application.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../default
components:
  - ../components/auto-groups
