# By default the lease's requests queue with those of every other ServiceAccount. An overloaded API server would then cost the
# operator its lease, and with it every status write.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: resourcegroup-operator-leader-election
spec:
  priorityLevelConfiguration:
    name: leader-election
  matchingPrecedence: 1000
  distinguisherMethod:
    type: ByUser
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            name: resourcegroup-operator
            namespace: resourcegroup-system
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, list, watch, create, update]
          # An overlay that moves the operator could not change a name here.
          namespaces: ["*"]
