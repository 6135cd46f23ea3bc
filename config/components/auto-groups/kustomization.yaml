# Turns on automatic groups in any overlay: in each operator's arguments, and in its
# ClusterRole or Roles. docs/sources.md says what the permissions allow.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      kind: Deployment|StatefulSet
      labelSelector: app.kubernetes.io/name=resourcegroup-operator
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --auto-groups=helm,flux,argocd
  - target:
      kind: (Cluster)?Role
      name: resourcegroup-operator
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [kpt.dev], resources: [resourcegroups], verbs: [create, update, delete]}
      - op: add
        path: /rules/-
        value: {apiGroups: [""], resources: [secrets, configmaps, namespaces], verbs: [get]}
