# As the operator of commit 541c734 wrote them, less the metadata that a server assigns.
apiVersion: kpt.dev/v1alpha1
kind: ResourceGroup
metadata:
  name: ready
spec:
  descriptor:
    links:
    - description: d
      url: u
    revision: '1'
    type: shop
  resources:
  - group: batch
    kind: Job
    name: migrate
    namespace: ''
  - group: ''
    kind: ResourceQuota
    name: q
    namespace: ''
status:
  conditions:
  - lastTransitionTime: '2026-12-25T15:48:41Z'
    reason: AllCurrent
    status: 'False'
    type: Reconciling
  - lastTransitionTime: '2026-12-25T15:48:35Z'
    reason: AllCurrent
    status: 'False'
    type: Stalled
  - lastTransitionTime: '2026-12-25T15:48:41Z'
    message: 2/2 ready
    reason: AllCurrent
    status: 'True'
    type: Ready
  - lastTransitionTime: '2026-12-25T15:48:35Z'
    message: ResourceQuota
    reason: HealthRule
    status: 'True'
    type: CustomHealth
  observedGeneration: 1
  resourceStatuses:
  - conditions:
    - lastTransitionTime: '2026-12-25T15:48:41Z'
      message: '2026-12-25T15:48:44Z'
      reason: TTLAfterFinished
      status: 'True'
      type: Expires
    group: batch
    kind: Job
    name: migrate
    namespace: ''
    status: Current
  - group: ''
    kind: ResourceQuota
    name: q
    namespace: ''
    status: Current
---
apiVersion: kpt.dev/v1alpha1
kind: ResourceGroup
metadata:
  labels:
    cli-utils.sigs.k8s.io/inventory-id: id
  name: waiting
spec:
  resources:
  - group: ''
    kind: ConfigMap
    name: absent
    namespace: ''
  subgroups:
  - name: ready
    namespace: ''
status:
  conditions:
  - lastTransitionTime: '2026-12-25T15:48:38Z'
    message: '1/2 ready; ConfigMap/absent: NotFound, does not exist in namespace stored'
    reason: ComponentNotFound
    status: 'True'
    type: Reconciling
  - lastTransitionTime: '2026-12-25T15:48:38Z'
    reason: ComponentNotFound
    status: 'False'
    type: Stalled
  - lastTransitionTime: '2026-12-25T15:48:38Z'
    message: '1/2 ready; ConfigMap/absent: NotFound, does not exist in namespace stored'
    reason: ComponentNotFound
    status: 'False'
    type: Ready
  observedGeneration: 1
  resourceStatuses:
  - conditions:
    - lastTransitionTime: '2026-12-25T15:48:38Z'
      message: does not exist in namespace stored
      reason: NotFound
      status: 'True'
      type: Reconciling
    group: ''
    kind: ConfigMap
    name: absent
    namespace: ''
    status: NotFound
  subgroupStatuses:
  - name: ready
    namespace: ''
    status: Current
---
apiVersion: rgstatus.dev/v1alpha1
kind: HealthRule
metadata:
  name: stored
spec:
  apiVersion: v1
  current: 'true'
  failed: 'false'
  inProgress: 'false'
  kind: ResourceQuota
  message: '''m'''
status:
  conditions:
  - lastTransitionTime: '2026-12-25T15:48:35Z'
    message: in use
    observedGeneration: 1
    reason: Compiled
    status: 'True'
    type: Ready
  observedGeneration: 1
