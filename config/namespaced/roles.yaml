apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: resourcegroup-operator
  namespace: default
rules:
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list, watch]
  - apiGroups: [kpt.dev]
    resources: [resourcegroups/status]
    verbs: [get, update]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: resourcegroup-operator
  namespace: default
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: resourcegroup-operator
subjects:
  - kind: ServiceAccount
    name: resourcegroup-operator
    namespace: resourcegroup-system
