# A member in another namespace that has consented is explained by what its Pods name. The plugin has no such limit.
members: [StatefulSet/db]
group: {namespace: package, labels: {cli-utils.sigs.k8s.io/inventory-id: package_app}}
tenancy: {requireConsent: true}
given: [statefulset db, pod a, StatefulSet/db: {annotations: {config.k8s.io/owning-inventory: package_app}}]
fixtures:
  new-secret:
    Pod/a: {container: {envFrom: [secretRef: {name: login}]}}
    Secret/login: {created: 2s ago}
  names-payroll: [server web, ReplicaSet/web: {container: {env: [{name: A, value: payroll.hr.svc}]}}]
scenarios:
  a Secret that exists now:
    set: [new-secret, waiting a CreateContainerConfigError secret "login" not found]
    want: InProgress AwaitingRetry | exists now
  a Secret that has changed: {set: [new-secret, crashing a 40s], want: InProgress AwaitingRetry | has changed}
  a pull secret:
    set: [waiting a ErrImagePull 401 Unauthorized, Pod/a: {spec: {imagePullSecrets: [name: pull]}}]
    want: Failed | pull secret pull does not exist
  a claim:
    set:
      Pod/a:
        spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data-db-0}}]}
        status: {phase: Pending}
        conditions: {PodScheduled: False Unschedulable pod has unbound immediate PersistentVolumeClaims}
      PersistentVolumeClaim/data-db-0: {spec: {storageClassName: fsat}, status: {phase: Pending}}
    want: InProgress | claim data-db-0 | StorageClass fsat
  an address does not reveal another tenant's Services:
    members: [ReplicaSet/web]
    group: {namespace: ns}
    set: names-payroll
    want: Current
    waitWarning: AddressNotFound
  unless the group is trusted:
    members: [ReplicaSet/web]
    group: {namespace: ns}
    tenancy: {trusted: [ns]}
    set: names-payroll
    want: Current
    warning: AddressNotFound
