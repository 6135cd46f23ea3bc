# Why a claim holds up a Pod.
golden: true
members: [Deployment/web]
given:
  - [rolling-update, unschedulable pod has unbound immediate PersistentVolumeClaims., mounts web-new]
  - StorageClass/local: {provisioner: kubernetes.io/no-provisioner}
    StorageClass/fast: {provisioner: disk.example.com}
    PersistentVolumeClaim/data: {created: 1h ago, spec: {resources: {requests: {storage: 8Gi}}}, status: {phase: Pending}}
fixtures:
  mounts:
    Pod/$1: {spec: {volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]}}
  class:
    PersistentVolumeClaim/data: {spec: {storageClassName: $1, accessModes: [ReadWriteOnce]}}
  volume:
    PersistentVolume/$1:
      labels: {tier: cold}
      spec: {capacity: {storage: $2}, accessModes: [ReadWriteOnce], storageClassName: local}
      status: {phase: $3}
  reserved:
    PersistentVolume/$1: {spec: {claimRef: {namespace: $2, name: $3}}}
  exclusive:
    - unschedulable 5 node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode.
    - PersistentVolumeClaim/data: {spec: {accessModes: [ReadWriteOncePod], volumeName: pv}, status: {phase: Bound}}
  deleted-in-use:
    - [old-pod, mounts web-old]
    - PersistentVolumeClaim/data: {deleted: 5m ago, metadata: {finalizers: [kubernetes.io/pvc-protection]}, status: {phase: Bound}}
scenarios:
  no default class: {want: "InProgress FailedBinding | claim data | no default StorageClass | fast, local"}
  a spare volume hides no missing class:
    set: [class quick, volume pv 8Gi Available]
    want: InProgress FailedBinding | StorageClass quick does not exist | the nearest volume, pv
  a volume of a class that has no object says more:
    set: [class manual, volume pv 3Gi Available, PersistentVolume/pv: {spec: {storageClassName: manual}}]
    want: InProgress FailedBinding | 3Gi | !does not exist
  classes that may not be read: {forbidden: [StorageClass], want: InProgress | no default}
  a new claim, with no right to look:
    forbidden: [StorageClass]
    set: [class fast, PersistentVolumeClaim/data: {created: 1s ago}]
    want: InProgress Unschedulable | unbound
  one that waits for the Pod:
    set: [class lazy, StorageClass/lazy: {provisioner: disk.example.com, volumeBindingMode: WaitForFirstConsumer}]
    want: InProgress Unschedulable | unbound
  a mistyped class: {set: class fsat, want: InProgress | fsat | fast}
  a silent provisioner: {set: class fast, want: InProgress | disk.example.com}
  too small:
    set: [class local, volume tiny 1Gi Available, volume small 3Gi Available, volume taken 9Gi Bound]
    want: InProgress | small | 3Gi | 8Gi
  another mode:
    set: [class local, volume pv 8Gi Available, PersistentVolumeClaim/data: {spec: {accessModes: [ReadWriteMany]}}]
    want: InProgress | ReadWriteOnce, not ReadWriteMany
  another class:
    set: [class local, volume pv 8Gi Available, PersistentVolume/pv: {spec: {storageClassName: manual}}]
    want: InProgress | manual, not local
  other labels:
    set: [class local, volume pv 8Gi Available, PersistentVolumeClaim/data: {spec: {selector: {matchLabels: {tier: hot}}}}]
    want: InProgress | tier=cold | tier=hot
  released: {set: [class local, volume pv 8Gi Released, reserved pv ns data], want: InProgress | Released}
  another tenant's:
    set: [class local, volume payroll 8Gi Released, reserved payroll hr payroll]
    want: InProgress | 8Gi | !payroll
  a named volume that is taken:
    set: [class local, volume pv 8Gi Bound, reserved pv hr payroll, PersistentVolumeClaim/data: {spec: {volumeName: pv}}]
    want: InProgress | another claim | !payroll
  a volume that fits: {set: [class local, volume pv 8Gi Available], want: InProgress Unschedulable | unbound}
  held by another Pod:
    set: [exclusive, old-pod, mounts web-old, Pod/web-old: {owner: ReplicaSet/other}]
    want: InProgress | ReadWriteOncePod | Pod web-old
  held by its own old Pod: {set: [exclusive, old-pod, mounts web-old], want: InProgress | ReadWriteOncePod | Recreate}
  in another zone:
    set:
      - [exclusive, volume pv 8Gi Bound, unschedulable 3 node(s) had volume node affinity conflict.]
      - PersistentVolume/pv: {spec: {nodeAffinity: {required: {nodeSelectorTerms: [matchExpressions: [{key: zone, operator: In, values: [d]}]]}}}}
    want: InProgress | zone=d
  a deleted claim is in use:
    members: [PersistentVolumeClaim/data]
    set: deleted-in-use
    want: Terminating | pvc-protection | Pod web-old
  a Pod needs that claim:
    set: [deleted-in-use, unschedulable persistentvolumeclaim "data" is being deleted.]
    want: InProgress | pvc-protection | Pod web-old
  a claim in another namespace names none of its neighbours:
    members: [PersistentVolumeClaim/data]
    group: {namespace: other}
    tenancy: {requireConsent: true}
    set: [deleted-in-use, PersistentVolumeClaim/data: {annotations: {rgstatus.dev/allow-groups-from: other}}]
    want: Terminating | !Pod
    wait: Terminating | Pod web-old
