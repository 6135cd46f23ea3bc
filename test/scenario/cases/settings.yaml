# Flags, annotations and permissions.
members: [Deployment/web]
scenarios:
  the flag sets the grace period: {recording: invalid-image, failAfter: 10s, phases: [InProgress, Failed 9-12s]}
  or turns it off: {recording: invalid-image, failAfter: never, phases: [InProgress]}
  the group's annotation overrides the flag:
    recording: invalid-image
    failAfter: never
    group: {annotations: {rgstatus.dev/fail-after: " 1m "}}
    except: {never: the annotation overrides the flag}
    phases: [InProgress, Failed 59-62s]
  in any spelling:
    recording: invalid-image
    failAfter: 10s
    group: {annotations: {rgstatus.dev/fail-after: Never}}
    phases: [InProgress]
  an annotation that cannot be read is ignored:
    recording: invalid-image
    failAfter: 10s
    ofGroup: true
    group: {annotations: {rgstatus.dev/fail-after: "60"}}
    phases: [InProgress, 'Failed 9-12s | InvalidAnnotation | "60"']
  so is a member's:
    members: [ConfigMap/settings]
    set: {ConfigMap/settings: {annotations: {rgstatus.dev/min-uptime: soon}}}
    want: Current
    warning: InvalidAnnotation | min-uptime | "soon"

  without the right to read Pods, the workload's own verdict stands:
    recording: healthy
    forbidden: [Pod]
    phases: [InProgress, Current 0-3s]
  Pods that cannot be read yet are no pass:
    recording: crash
    pending: [Pod]
    phases: [InProgress | Syncing]
  the Pods of a workload that has long been ready are not read:
    members: [StatefulSet/db]
    steps:
      - {set: [ready-statefulset db, pod a, running a 1h, StatefulSet/db: {reported: 6s ago}], want: Current, reads: [Pod]}
      - {after: 1m, want: Current, reads: []}

  an unused claim is Current by its class:
    recording: unused-claim
    members: [PersistentVolumeClaim/spare]
    given: {StorageClass/lazy: {volumeBindingMode: WaitForFirstConsumer}}
    phases: [Current]
  or by its Events, if classes may not be read:
    recording: unused-claim
    members: [PersistentVolumeClaim/spare]
    forbidden: [StorageClass]
    phases: [InProgress, Current]
  and not if its class does not exist:
    recording: unused-claim
    members: [PersistentVolumeClaim/spare]
    phases: [InProgress]

  a warning shows in the group's message:
    members: [RoleBinding/it]
    ofGroup: true
    set: {RoleBinding/it: {roleRef: {kind: Role, name: lease}}}
    want: "Current 1/1 ready; warning: RoleBinding/it: its Role lease does not exist"
    warning: RoleNotFound
  unless the group silences it:
    members: [RoleBinding/it]
    ofGroup: true
    group: {annotations: {rgstatus.dev/ignore-warnings: RoleNotFound}}
    set: {RoleBinding/it: {roleRef: {kind: Role, name: lease}}}
    want: Current | !warning
  or the member:
    members: [RoleBinding/it]
    set: {RoleBinding/it: {roleRef: {kind: Role, name: lease}, annotations: {rgstatus.dev/ignore-warnings: "RunStuck, RoleNotFound"}}}
    want: Current
  which silences no other:
    members: [RoleBinding/it]
    set: {RoleBinding/it: {roleRef: {kind: Role, name: lease}, annotations: {rgstatus.dev/ignore-warnings: RunStuck}}}
    want: Current
    warning: RoleNotFound
