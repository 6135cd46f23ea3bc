apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: resourcegroup-operator-leader-election
  namespace: resourcegroup-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: resourcegroup-operator-leader-election
  namespace: resourcegroup-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: resourcegroup-operator-leader-election
subjects:
  - kind: ServiceAccount
    name: resourcegroup-operator
    namespace: resourcegroup-system
