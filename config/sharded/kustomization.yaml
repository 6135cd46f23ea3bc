# Two operators that split the groups by label. Between them, the selectors must
# match every group exactly once.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../default
  - shard-b
patches:
  - target:
      kind: Deployment
      labelSelector: app.kubernetes.io/instance=main
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --watch-label-selector=shard!=b
