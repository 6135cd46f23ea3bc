apiVersion: v1
kind: ServiceAccount
metadata:
  name: resourcegroup-operator
  namespace: resourcegroup-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: resourcegroup-operator
rules:
  # A group may list any kind. There is no "get" here: on "*" it would include
  # nodes/proxy and pods/exec, which can run commands.
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  - apiGroups: [kpt.dev]
    resources: [resourcegroups/status]
    verbs: [get, update]
  - apiGroups: [rgstatus.dev]
    resources: [healthrules/status]
    verbs: [update]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: resourcegroup-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: resourcegroup-operator
subjects:
  - kind: ServiceAccount
    name: resourcegroup-operator
    namespace: resourcegroup-system
