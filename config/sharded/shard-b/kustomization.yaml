apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../manager
nameSuffix: -b
labels:
  - pairs:
      app.kubernetes.io/instance: shard-b
    includeSelectors: true
patches:
  - target:
      kind: Deployment
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --watch-label-selector=shard=b
  - patch: |
      $patch: delete
      apiVersion: v1
      kind: Namespace
      metadata:
        name: resourcegroup-system
