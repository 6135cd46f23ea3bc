# Custom resources.
members: [Widget/a]
fixtures:
  stalled: {Widget/a: {conditions: {Stalled: true, Reconciling: null}}}
  trying: {Widget/a: {conditions: {Stalled: null, Reconciling: true}}}
  behind: {Widget/a: {created: 1h ago, generation: 5, applied: now, reported: now, status: {observedGeneration: 4}}}
  refused:
    Widget/a:
      status:
        conditions: [{type: ReconcileSuccess, status: "False", reason: Unsupported, message: no scale down, lastTransitionTime: $1 ago}]
  errs: {$1: {created: now, conditions: {Synced: False ReconcileError its parent has no id}}}
  making: {$1: {created: now, conditions: {Ready: False Creating}}}
scenarios:
  a failure gets the grace period:
    steps:
      - {set: stalled, want: InProgress}
      - {after: 31s, want: Failed}
  a run that has ended does not:
    members: [Backup/a]
    final: true
    set: {Backup/a: {created: 2s ago, status: {phase: Failed, completionTime: 1s ago}}}
    want: Failed
  a failure that each retry hides for a moment still fails:
    steps:
      - {set: stalled, want: InProgress}
      - {after: 20s, set: trying, want: InProgress}
      - {after: 1s, set: stalled, want: InProgress}
      - {after: 10s, want: Failed}
      - {set: trying, want: Failed}
      - {after: 5s, want: InProgress}
      - {set: stalled, want: InProgress}
  what the controller says of a failure comes first:
    set: [broken-database, StatefulSet/db: {owner: Widget/a}, Widget/a: {conditions: {Stalled: True GaveUp no quorum since 1m ago}}]
    want: Failed GaveUp | no quorum; ImagePullBackOff | StatefulSet/db
  a rule that reads the time fails when that comes, and is not final:
    set:
      HealthRule/overdue: {spec: {group: x.test, failed: "now - timestamp(status.began) > duration('5m')", current: "false"}}
      Widget/a: {reported: now, status: {began: 4m ago}}
    want: InProgress
    steps: [{after: 61s, want: Failed RuleMatched}]

  a status with no generation is older than the spec:
    set: {Widget/a: {created: 1h ago, generation: 2, applied: now, reported: 1h ago, status: {phase: Running}}}
    want: InProgress LatestGenerationNotObserved
    steps: [{after: 10s, want: Current}]
  one that was created with its status does not wait:
    set: {Widget/a: {created: now, reported: 1s ago, conditions: {Ready: true}}}
    want: Current
  an answer ends that wait:
    set: {Widget/a: {created: 1h ago, generation: 2, applied: now, reported: 1h ago, status: {phase: Running}}}
    want: InProgress
    steps: [{after: 1s, set: {Widget/a: {reported: now}}, want: Current}]
  a controller that advances its generation only on success refuses the spec:
    set: [behind, refused 0s]
    want: InProgress Unsupported | scale down
    steps: [{after: 30s, want: Failed Unsupported}]
  its error is left over from an earlier spec:
    set: [behind, refused 5m]
    steps: [{after: 5m, want: InProgress LatestGenerationNotObserved | may be about an earlier spec | Unsupported}]
  it is behind because it has been paused:
    set: [behind, Widget/a: {status: {conditions: [{type: NoWarnings, status: "False", reason: reconciliation paused}]}}]
    want: InProgress Paused
  a run is suspended:
    members: [Backup/a]
    set: {Backup/a: {spec: {suspend: true}, conditions: {Suspended: true}}}
    want: InProgress Suspended

  an error waits for another custom resource that is being made:
    members: [Widget/a, Gadget/parent]
    given: [errs Widget/a, making Gadget/parent]
    steps:
      - {after: 5m, want: InProgress ReconcileError}
      - {set: {Gadget/parent: {conditions: {Ready: true}}}, want: InProgress ReconcileError}
      - {after: 29s, want: InProgress}
      - {after: 1s, want: Failed ReconcileError}
  but not for ever:
    members: [Widget/a, Gadget/other]
    given: [errs Widget/a, making Gadget/other]
    steps: [{after: 29m, want: InProgress}, {after: 1m, want: Failed}]
  nor for one that names it:
    members: [Widget/a, Gadget/topic]
    given: [errs Widget/a, making Gadget/topic, Gadget/topic: {labels: {cluster: a}}]
    steps: [{after: 30s, want: Failed}]
  two errors do not excuse each other:
    members: [Widget/a, Gadget/b]
    given: [errs Widget/a, errs Gadget/b]
    steps: [{after: 30s, want: Failed}]
  a heartbeat in another's status does not put it off:
    members: [Widget/a, Gadget/b]
    given: [errs Widget/a, Gadget/b: {reported: now, status: {phase: Running}}]
    steps:
      - {want: InProgress}
      - {after: 20s, set: {Gadget/b: {reported: now}}, want: InProgress}
      - {after: 10s, want: Failed}
  an error waits for a workload that it names:
    members: [Widget/a, StatefulSet/db]
    given: [errs Widget/a, Widget/a: {spec: {database: db}}, statefulset db, StatefulSet/db: {applied: now}]
    steps: [{after: 5m, want: InProgress ReconcileError}, {after: 26m, want: Failed}]
  not for one that has the name of its application:
    members: [Widget/a, StatefulSet/db]
    given: [errs Widget/a, Widget/a: {labels: {app.kubernetes.io/instance: db}}, statefulset db, StatefulSet/db: {applied: now}]
    steps: [{after: 30s, want: Failed ReconcileError}]
  nor for an autoscaler whose status keeps changing:
    members: [Widget/a, HorizontalPodAutoscaler/web]
    given: [errs Widget/a, Widget/a: {spec: {service: web}}, HorizontalPodAutoscaler/web: {created: now}]
    steps:
      - {after: 20s, set: {HorizontalPodAutoscaler/web: {reported: now}}, want: InProgress}
      - {after: 10s, want: Failed ReconcileError}
  and not for another:
    members: [Widget/a, StatefulSet/db]
    given: [errs Widget/a, statefulset db]
    steps: [{after: 30s, want: Failed ReconcileError}]
  a Gateway waits for the certificate that its annotation asks for:
    members: [Gateway/edge]
    set:
      Gateway/edge:
        created: now
        annotations: {cert-manager.io/issuer: acme}
        conditions: {ResolvedRefs: False InvalidCertificateRef no such Secret}
    steps: [{after: 9m, want: InProgress InvalidCertificateRef}, {after: 1m, want: Failed}]
