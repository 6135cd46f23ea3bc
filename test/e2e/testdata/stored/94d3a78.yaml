# As the operator of commit 94d3a78 wrote it, less the metadata that a server assigns.
apiVersion: kpt.dev/v1alpha1
kind: ResourceGroup
metadata:
  name: failing
spec:
  resources:
  - group: kustomize.toolkit.fluxcd.io
    kind: Kustomization
    name: apps
    namespace: ""
status:
  conditions:
  - lastTransitionTime: "2026-12-31T09:32:53Z"
    reason: ComponentFailed
    status: "False"
    type: Reconciling
  - lastTransitionTime: "2026-12-31T09:32:53Z"
    message: '0/1 ready; Kustomization/apps: ReconciliationFailed'
    reason: ComponentFailed
    status: "True"
    type: Stalled
  - lastTransitionTime: "2026-12-31T09:32:53Z"
    message: '0/1 ready; Kustomization/apps: ReconciliationFailed'
    reason: ComponentFailed
    status: "False"
    type: Ready
  observedGeneration: 1
  resourceStatuses:
  - conditions:
    - lastTransitionTime: "2026-12-31T09:32:53Z"
      message: its status gives no detail
      reason: ReconciliationFailed
      status: "True"
      type: Stalled
    - lastTransitionTime: "2026-01-01T00:00:00Z"
      message: generation 1 of main@sha1:1;
      reason: MayHeal
      status: "True"
      type: Failing
    group: kustomize.toolkit.fluxcd.io
    kind: Kustomization
    name: apps
    namespace: ""
    status: Failed
